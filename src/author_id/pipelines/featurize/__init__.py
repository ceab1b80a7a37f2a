"""Transform views into feature sets."""

from author_id.pipelines.featurize.pipeline import create_pipeline

__all__ = ["create_pipeline"]
