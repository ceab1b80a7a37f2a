"""Fit and apply each model, in a namespace of its own."""

from author_id.pipelines.train.pipeline import create_pipeline

__all__ = ["create_pipeline"]
