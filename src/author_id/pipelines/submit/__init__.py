"""Format the ensemble's predictions as tables."""

from author_id.pipelines.submit.pipeline import create_pipeline

__all__ = ["create_pipeline"]
