"""The dataset for a file of pretrained word vectors."""

from typing import Any

from kedro.io import AbstractDataset, DatasetError

from author_id.errors import UserError
from author_id.features.vector_files import NO_FILE_MESSAGE
from author_id.utils.filesystems import get_filesystem, resolve_location, translate_remote_errors
from author_id.utils.redaction import redact_location


class VectorFileDataset(AbstractDataset[None, str]):
    """Loads the path of a word vector file, so that its reader can load only the needed words.

    Args:
        source: The local path or fsspec URL of the file. None is an error only on `load`.
        metadata: Arbitrary metadata, which Kedro ignores.

    Attributes:
        metadata: The `metadata` argument.

    Example:
        >>> path = VectorFileDataset(source="glove.6B.100d.txt").load()
    """

    def __init__(self, source: str | None = None, metadata: dict[str, Any] | None = None) -> None:
        self._source = source
        self.metadata = metadata

    def sources(self) -> list[str]:
        return [] if self._source is None else [str(self._source)]

    def load(self) -> str:
        if self._source is None:
            raise UserError(NO_FILE_MESSAGE)
        if not self._exists():
            raise UserError(
                f"There is no file {redact_location(self._source)}; set `pretrained_vectors` to "
                "a file of word vectors, or to null."
            )
        return resolve_location(self._source)

    def save(self, data: None) -> None:
        raise DatasetError("Pretrained vectors are an input and cannot be saved.")

    def _exists(self) -> bool:
        if self._source is None:
            return False
        filesystem, path = get_filesystem(self._source)
        try:
            with translate_remote_errors():
                return bool(filesystem.info(path)["type"] != "directory")
        except FileNotFoundError:
            return False
        except OSError as error:
            raise UserError(
                f"{redact_location(self._source)} cannot be read ({error.strerror}); check "
                "`pretrained_vectors` and the access rights."
            ) from None

    def _describe(self) -> dict[str, Any]:
        return {"source": self._source and redact_location(self._source)}
