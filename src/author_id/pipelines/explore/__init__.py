"""Cluster a corpus by style, with or without labels."""

from author_id.pipelines.explore.pipeline import create_pipeline

__all__ = ["create_pipeline"]
