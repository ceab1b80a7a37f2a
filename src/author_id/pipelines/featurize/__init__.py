"""Transform views into feature sets."""

from author_id.pipelines.featurize.pipeline import build_steps, create_pipeline

__all__ = ["build_steps", "create_pipeline"]
