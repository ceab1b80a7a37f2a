"""The input and the output directory of the `explore` pipeline."""

from pathlib import PurePosixPath

import pandas as pd

from author_id.datasets.bases import PathDataset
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


class TextFilesDataset(PathDataset[dict[str, str]]):
    """Loads and saves a directory of UTF-8 files, as their contents by name.

    See `PathDataset` for the arguments and attributes.

    Example:
        >>> TextFilesDataset(filepath="exploration").save({"tree.nwk": "(a,b);"})
    """

    def load(self) -> dict[str, str]:
        paths = self._fs.ls(self._get_load_path().as_posix(), detail=False)
        return {PurePosixPath(path).name: self._fs.cat_file(path).decode() for path in paths}

    def save(self, data: dict[str, str]) -> None:
        directory = self._get_url(self._get_save_path())
        for name, content in data.items():
            with open_atomic(f"{directory}/{name}") as stream:
                stream.write(content.encode())
