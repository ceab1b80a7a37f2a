"""Predict the labels of new texts with the saved model."""

from author_id.pipelines.predict.pipeline import create_pipeline

__all__ = ["create_pipeline"]
