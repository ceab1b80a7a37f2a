"""Read-only datasets for the glossary and the stop words, at a local path or fsspec URL."""

from typing import Any

from author_id.datasets.bases import InputDataset
from author_id.text.word_lists import read_glossary, read_stop_words


class _WordListDataset[Words](InputDataset[Words]):
    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        super().__init__({"filepath": str(filepath)}, metadata)


class GlossaryDataset(_WordListDataset[dict[str, str]]):
    """Loads the `phrase = translation` lines of `filepath` as a dictionary."""

    def load(self) -> dict[str, str]:
        return read_glossary(*self.sources())


class StopWordsDataset(_WordListDataset[list[str]]):
    """Loads the whitespace-separated stop words of `filepath` as a list."""

    def load(self) -> list[str]:
        return read_stop_words(*self.sources())
