"""Calibrate a verifier on a reference, and apply it to known and questioned texts."""

from author_id.pipelines.verify.pipeline import create_pipeline

__all__ = ["create_pipeline"]
