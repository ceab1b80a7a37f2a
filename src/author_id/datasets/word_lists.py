"""Read-only datasets for the glossary and the stop words."""

from typing import Any, NoReturn

from kedro.io import AbstractDataset, DatasetError

from author_id.text.word_lists import read_glossary, read_stop_words
from author_id.utils.redaction import redact_location


class _WordListDataset[Words](AbstractDataset[Words, Words]):
    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        self._filepath = str(filepath)
        self.metadata = metadata

    def sources(self) -> list[str]:
        return [self._filepath]

    def save(self, data: Words) -> NoReturn:
        raise DatasetError(
            f"{redact_location(self._filepath)} is read-only; edit the file directly."
        )

    def _describe(self) -> dict[str, Any]:
        return {"filepath": redact_location(self._filepath)}


class GlossaryDataset(_WordListDataset[dict[str, str]]):
    """Loads a file of `phrase = translation` lines as a dictionary.

    Args:
        filepath: The local path or fsspec URL of the file.
        metadata: Arbitrary metadata, which Kedro ignores.

    Attributes:
        metadata: The `metadata` argument.

    Example:
        >>> GlossaryDataset(filepath="glossary.txt").load()
        {'oui': 'yes'}
    """

    def load(self) -> dict[str, str]:
        return read_glossary(self._filepath)


class StopWordsDataset(_WordListDataset[list[str]]):
    """Loads a file of whitespace-separated stop words as a list.

    Args:
        filepath: The local path or fsspec URL of the file.
        metadata: Arbitrary metadata, which Kedro ignores.

    Attributes:
        metadata: The `metadata` argument.

    Example:
        >>> StopWordsDataset(filepath="stop_words.txt").load()
        ['a', 'the']
    """

    def load(self) -> list[str]:
        return read_stop_words(self._filepath)
