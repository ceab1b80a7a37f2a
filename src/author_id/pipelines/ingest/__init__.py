"""Validate the raw inputs and convert them to document tables."""

from author_id.pipelines.ingest.pipeline import create_pipeline

__all__ = ["create_pipeline"]
