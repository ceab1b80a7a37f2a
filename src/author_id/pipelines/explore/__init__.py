"""Cluster a corpus by style, with or without labels."""

from author_id.pipelines.explore.pipeline import build_steps, create_pipeline

__all__ = ["build_steps", "create_pipeline"]
