"""The base classes of the project's datasets. Each takes `metadata`, which Kedro ignores."""

from pathlib import PurePosixPath
from typing import Any

import fsspec
from kedro.io import AbstractDataset, DatasetError
from kedro.io.core import AbstractVersionedDataset, Version, get_protocol_and_path

from author_id.utils.redaction import redact_parameters


class InputDataset[Data](AbstractDataset[None, Data]):
    """A read-only dataset. `locations` has its paths, URLs or lists of those, by argument."""

    def __init__(self, locations: dict[str, Any], metadata: dict[str, Any] | None) -> None:
        self._locations = {name: value for name, value in locations.items() if value is not None}
        self.metadata = metadata

    def sources(self) -> list[str]:
        """Return the paths of the files and directories that `load` reads."""
        return [*map(str, self._locations.values())]

    def save(self, data: None) -> None:
        raise DatasetError(f"{self!r} is read-only; edit its file directly.")

    def _describe(self) -> dict[str, Any]:
        return redact_parameters(self._locations)


class PathDataset[Data](AbstractVersionedDataset[Data, Data]):
    """One file or directory at a local path or fsspec URL; `version` None disables versioning."""

    def __init__(
        self, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        self._protocol, path = get_protocol_and_path(filepath, version)
        self._fs, self.metadata = fsspec.filesystem(self._protocol), metadata
        super().__init__(PurePosixPath(path), version, self._fs.exists, self._fs.glob)

    def _get_url(self, path: PurePosixPath) -> str:
        return self._fs.unstrip_protocol(path.as_posix())

    def _exists(self) -> bool:
        return self._fs.exists(self._get_load_path().as_posix())

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "protocol": self._protocol, "version": self._version}
