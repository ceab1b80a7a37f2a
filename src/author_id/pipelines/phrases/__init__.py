"""List the French phrases that are missing from the glossary."""

from author_id.pipelines.phrases.nodes import list_foreign_phrases
from author_id.pipelines.phrases.pipeline import create_pipeline

__all__ = ["create_pipeline", "list_foreign_phrases"]
