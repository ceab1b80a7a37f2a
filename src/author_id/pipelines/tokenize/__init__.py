"""Tokenize passages into views."""

from author_id.pipelines.tokenize.pipeline import create_pipeline

__all__ = ["create_pipeline"]
