"""Stack the members' scores into predictions, and assemble the saved model."""

from author_id.pipelines.stack.pipeline import create_pipeline

__all__ = ["create_pipeline"]
