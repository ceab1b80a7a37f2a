"""Tokenize passages into views."""

from author_id.pipelines.tokenize.pipeline import build_steps, create_pipeline

__all__ = ["build_steps", "create_pipeline"]
