"""Clean documents, split them into passages, and assign labels and folds."""

from author_id.pipelines.clean.pipeline import build_cleaner_steps, create_pipeline

__all__ = ["build_cleaner_steps", "create_pipeline"]
