"""The input and the output directory of the `explore` pipeline."""

from pathlib import PurePosixPath
from typing import Any

import fsspec
import pandas as pd
from kedro.io.core import AbstractVersionedDataset, Version, get_protocol_and_path

from author_id.datasets.corpus import TrainingInput
from author_id.exploration.texts import read_corpus
from author_id.utils.files import open_atomic


class CorpusInput(TrainingInput):
    """Loads the documents in `train`, with a `label` column only if they have labels.

    See `RawInput` for the arguments and attributes.

    Example:
        >>> documents = CorpusInput(train="letters/").load()
    """

    def sources(self) -> list[str]:
        """Return the whole input, since its disputed files are read too."""
        # The base class also validates the path, and lists the files of a manifest.
        return [*super().sources(), *([self._train] if isinstance(self._train, str) else [])]

    def load(self) -> pd.DataFrame:
        if not isinstance(self._train, str):
            return super().load()
        return read_corpus(self._train, self._options)


class TextFilesDataset(AbstractVersionedDataset[dict[str, str], dict[str, str]]):
    """Loads and saves a directory of UTF-8 files, as their contents by name.

    Args:
        filepath: The local path or fsspec URL of the directory.
        version: The Kedro load and save versions; None disables versioning.
        metadata: Arbitrary metadata, which Kedro ignores.

    Attributes:
        metadata: The `metadata` argument.

    Example:
        >>> TextFilesDataset(filepath="exploration").save({"tree.nwk": "(a,b);"})
    """

    def __init__(
        self, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        self._protocol, path = get_protocol_and_path(filepath, version)
        self._fs, self.metadata = fsspec.filesystem(self._protocol), metadata
        super().__init__(PurePosixPath(path), version, self._fs.exists, self._fs.glob)

    def load(self) -> dict[str, str]:
        paths = self._fs.ls(self._get_load_path().as_posix(), detail=False)
        return {PurePosixPath(path).name: self._fs.cat_file(path).decode() for path in paths}

    def save(self, data: dict[str, str]) -> None:
        directory = self._fs.unstrip_protocol(self._get_save_path().as_posix())
        for name, content in data.items():
            with open_atomic(f"{directory}/{name}") as stream:
                stream.write(content.encode())

    def _exists(self) -> bool:
        return self._fs.exists(self._get_load_path().as_posix())

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "protocol": self._protocol, "version": self._version}
