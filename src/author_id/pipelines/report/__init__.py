"""Compute the metrics and render the report."""

from author_id.pipelines.report.pipeline import create_pipeline

__all__ = ["create_pipeline"]
