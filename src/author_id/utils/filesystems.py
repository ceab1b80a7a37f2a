"""Resolve a location (a path or an fsspec URL), and read remote files."""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from author_id.errors import UserError, format_error
from author_id.utils.redaction import redact_location

_LOCAL_SCHEME = re.compile(r"\A(file://(localhost(?=/))?|local://)", re.IGNORECASE)
_REMOTE_BUFFER_BYTES = 1 << 20


def resolve_location(location: object, base: Path | None = None) -> str:
    """Return a remote URL unchanged, and any other `location` as a local path.

    `file://` is removed and `~` is expanded. A relative path is joined to `base`, which defaults
    to the current directory. Symbolic links are not followed.
    """
    text = os.fspath(location) if isinstance(location, os.PathLike) else str(location)
    text = _LOCAL_SCHEME.sub("", text)
    if is_remote(text):
        return text
    # Path.expanduser raises for a name such as `~draft.csv`, which is not a user's home.
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    return (path.absolute() if base is None else base / path).as_posix()


def is_remote(resolved_location: str) -> bool:
    return "://" in resolved_location


def get_filesystem(location: object) -> tuple[Any, str]:
    """Return the fsspec file system of `location` and the path within it."""
    # Imported here to shorten the start-up of prediction with a local model.
    import fsspec

    resolved = resolve_location(location)
    if not is_remote(resolved):
        # fsspec.url_to_fs would split a file name at `::`.
        return fsspec.filesystem("file"), resolved
    try:
        with translate_remote_errors():
            return fsspec.url_to_fs(resolved)
    except OSError as error:
        raise UserError(
            f"{redact_location(resolved)} cannot be opened ({error.strerror}); check the URL, and "
            "install the fsspec backend of its protocol with pip."
        ) from None


def open_remote(filesystem: Any, path: str) -> BinaryIO:
    """Open a buffered reader; fsspec's files lack parts of the API, such as `readline(size)`."""
    with translate_remote_errors():
        stream = io.BufferedReader(_RemoteReader(filesystem.open(path, "rb")), _REMOTE_BUFFER_BYTES)
    # Raises an access error here, because zipfile would report it as a damaged archive.
    stream.peek()
    return stream


@contextmanager
def translate_remote_errors() -> Iterator[None]:
    """Re-raise a file system's error as an OSError with a redacted message and no cause.

    Each remote file system has its own exception classes, and they quote the complete URL.
    """
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        # Such as botocore's NoCredentialsError and Google's DefaultCredentialsError.
        if "Credential" in type(error).__name__:
            raise UserError(
                f"The remote storage needs credentials ({format_error(error)}); set them in the "
                "provider's environment variables, such as AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or in its configuration file."
            ) from None
        raise _convert_to_os_error(error) from None


def _convert_to_os_error(error: Exception) -> OSError:
    # fsspec reports every failed HTTP request as FileNotFoundError, caused by the real error.
    cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
    if status := getattr(cause, "status", None):
        code = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT}.get(status, errno.EIO)
        return OSError(code, f"HTTP status {status}")
    if isinstance(cause, PermissionError):
        return OSError(errno.EACCES, format_error(cause))
    is_connection_error = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
    if isinstance(error, FileNotFoundError) and not is_connection_error:
        return OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    return OSError(
        getattr(cause, "errno", None) or errno.EIO, format_error(cause) or repr(type(cause))
    )


class _RemoteReader:
    """Applies `translate_remote_errors` to a stream's methods, and not to the caller's parsing."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._stream, name)
        return translate_remote_errors()(attribute) if callable(attribute) else attribute

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        # SFTP's files return None, where `BufferedReader` needs the new position.
        with translate_remote_errors():
            self._stream.seek(offset, whence)
            return int(self._stream.tell())
