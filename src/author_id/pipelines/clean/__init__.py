"""Clean documents, split them into passages, and assign labels and folds."""

from author_id.pipelines.clean.pipeline import create_pipeline

__all__ = ["create_pipeline"]
