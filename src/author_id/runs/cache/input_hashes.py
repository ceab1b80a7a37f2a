"""Hashes and change stamps of the user's input files."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fsspec.implementations.local import LocalFileSystem

from author_id.errors import UserError
from author_id.io.sources import STANDARD_INPUT, walk_directory
from author_id.runs.cache.code_hashes import compute_digest
from author_id.utils.filesystems import get_filesystem, resolve_location, translate_remote_errors
from author_id.utils.redaction import redact_location

# Hashing a larger file, such as word vectors, would cost more than recomputing its nodes.
_MAX_HASHED_BYTES = 500_000_000
_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "mtime", "LastModified", "last_modified", "created")


def format_file_stamp(info: dict[str, Any]) -> str:
    """Return the size and the ETag or modification time from fsspec's file `info`."""
    version = next((info[name] for name in _VERSION_FIELDS if info.get(name)), "")
    return f"{info.get('size')} {version}"


def compute_directory_stamp(listing: dict[str, dict[str, Any]]) -> str:
    """Return a digest of the stamps in `listing`, the result of `find(detail=True)`."""
    return compute_digest(sorted(map(format_file_stamp, listing.values())))


@dataclass(frozen=True)
class _FileStatus:
    path: str
    size: int
    stamp: str


@dataclass(frozen=True)
class InputSnapshot:
    """The listing of an input file or directory at the start of a run."""

    display_path: str
    filesystem: Any
    path: str
    files: dict[str, _FileStatus]

    @classmethod
    def from_location(cls, location: str, filesystem: Any = None) -> Self:
        """List `location`. `files` is empty for a missing path, and for a pipe (readable once)."""
        if location == STANDARD_INPUT:
            return cls(location, None, location, {})
        filesystem, path = (
            get_filesystem(location) if filesystem is None else (filesystem, location)
        )
        return cls(redact_location(location), filesystem, path, _list_files(filesystem, path))

    def compute_hash(self) -> str | None:
        """Return the SHA-256 of a file, or a digest of a directory's file names and hashes."""
        try:
            hashes = {name: self._hash_file(file) for name, file in sorted(self.files.items())}
        except OSError:
            # The node that reads the file reports the error.
            return None
        return hashes.get("") or (compute_digest(hashes) if hashes else None)

    def validate_unchanged(self) -> None:
        if self.files and _list_files(self.filesystem, self.path) != self.files:
            raise UserError(
                f"{self.display_path} changed during the run; run again once it is saved."
            )

    def _hash_file(self, file: _FileStatus) -> str:
        if file.size > _MAX_HASHED_BYTES and not file.stamp.endswith(" "):
            return f"size and time {file.stamp}"
        with translate_remote_errors(), self.filesystem.open(file.path, "rb") as stream:
            digest = hashlib.sha256()
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
        return digest.hexdigest()


def _list_files(filesystem: Any, path: str) -> dict[str, _FileStatus]:
    try:
        if isinstance(filesystem, LocalFileSystem):
            return dict(_iter_local_files(Path(resolve_location(path))))
        with translate_remote_errors():
            filesystem.invalidate_cache()
            info = filesystem.info(path)
            is_directory = info["type"] == "directory"
            listing = filesystem.find(path, detail=True) if is_directory else {path: info}
    except OSError:
        return {}
    return {
        name.removeprefix(path): _FileStatus(name, info.get("size") or 0, format_file_stamp(info))
        for name, info in listing.items()
    }


def _iter_local_files(path: Path) -> Iterator[tuple[str, _FileStatus]]:
    if path.is_dir():
        for name, entry in walk_directory(str(path), "", {path.resolve()}):
            yield name, _stat_local_file(entry)
    elif path.is_file():
        yield "", _stat_local_file(path)


def _stat_local_file(entry: Any) -> _FileStatus:
    # Tools can reset mtime, but not ctime.
    status = entry.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return _FileStatus(entry.__fspath__(), status.st_size, stamp)


def collect_argument_stamps(argument: str) -> list[tuple[str, str]]:
    """Return (name, stamp) for the files at `argument`, such as a pretrained model's directory."""
    # A component's argument may match a path by coincidence, so read no file and do not recurse.
    try:
        path = Path(resolve_location(argument))
        if not (re.search(r"\w", argument) and path.exists()):
            return []
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [(file.name, _stat_local_file(file).stamp) for file in files if file.is_file()]
    except OSError, ValueError, RuntimeError:
        return []
