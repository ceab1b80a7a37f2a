"""The dataset for a file of pretrained word vectors."""

from contextlib import suppress
from typing import Any

from author_id.datasets.bases import InputDataset
from author_id.errors import UserError
from author_id.features.vector_files import NO_FILE_MESSAGE
from author_id.io.entries import File, MissingInputError
from author_id.io.sources import resolve_source
from author_id.utils.filesystems import resolve_location
from author_id.utils.redaction import redact_location


class VectorFileDataset(InputDataset[str]):
    """Loads the path or URL `source`, so that the file's reader can load only the needed words."""

    def __init__(self, source: str | None = None, metadata: dict[str, Any] | None = None) -> None:
        super().__init__({"source": source}, metadata)

    def load(self) -> str:
        if (source := self._locations.get("source")) is None:
            raise UserError(NO_FILE_MESSAGE)
        if not self._exists():
            raise UserError(
                f"There is no file {redact_location(source)}; set `pretrained_vectors` to a file "
                "of word vectors, or to null."
            )
        return resolve_location(source)

    def _exists(self) -> bool:
        with suppress(MissingInputError):
            return any(isinstance(resolve_source(path), File) for path in self.sources())
        return False
