"""Hashes and change stamps of the user's input files."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from fsspec.implementations.local import LocalFileSystem

from author_id.errors import UserError
from author_id.io.sources import STANDARD_INPUT, walk_directory
from author_id.runs.cache.observation import MAX_HASHED_BYTES, get_stamp
from author_id.runs.records.stamps import format_file_stamp, list_files
from author_id.utils.filesystems import get_filesystem, resolve_location, translate_remote_errors
from author_id.utils.redaction import redact_location
from author_id.utils.source_hashes import compute_digest


@dataclass(frozen=True)
class InputSnapshot:
    """The listing of an input file or directory at the start of a run."""

    display_path: str
    filesystem: Any
    path: str
    files: dict[str, tuple[str, int, str]]
    """The path, size and stamp of each file, by its name within `path`."""

    @classmethod
    def from_location(cls, location: str, filesystem: Any = None) -> Self:
        """List `location`. `files` is empty for a missing path, and for a pipe (readable once)."""
        if location == STANDARD_INPUT:
            return cls(location, None, location, {})
        filesystem, path = (
            get_filesystem(location) if filesystem is None else (filesystem, location)
        )
        return cls(redact_location(location), filesystem, path, _list_files(filesystem, path))

    @cached_property
    def content_hash(self) -> str | None:
        """The SHA-256 of a file, or a digest of a directory's file names and hashes."""
        try:
            hashes = {name: self._hash_file(*file) for name, file in sorted(self.files.items())}
        except OSError:
            # The node that reads the file reports the error.
            return None
        return hashes.get("") or (compute_digest(hashes) if hashes else None)

    def validate_unchanged(self) -> None:
        if self.files and _list_files(self.filesystem, self.path) != self.files:
            raise UserError(
                f"{self.display_path} changed during the run; run again once it is saved."
            )

    def _hash_file(self, path: str, size: int, stamp: str) -> str:
        if size > MAX_HASHED_BYTES and not stamp.endswith(" "):
            return f"size and time {stamp}"
        with translate_remote_errors(), self.filesystem.open(path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


def _list_files(filesystem: Any, path: str) -> dict[str, tuple[str, int, str]]:
    try:
        if isinstance(filesystem, LocalFileSystem):
            root = Path(resolve_location(path))
            files: Iterable[tuple[str, Any]] = [("", root)] if root.is_file() else []
            if root.is_dir():
                files = walk_directory(str(root), "", {root.resolve()})
            return {
                name: (os.fspath(file), file.stat().st_size, get_stamp(file))
                for name, file in files
            }
        with translate_remote_errors():
            listing = list_files(filesystem, path)
    except OSError:
        return {}
    return {
        name: (
            posixpath.join(path, name) if name else path,
            info.get("size") or 0,
            format_file_stamp(info),
        )
        for name, info in listing.items()
    }


def collect_argument_stamps(argument: str) -> list[tuple[str, str]]:
    """Return (name, stamp) for the files at `argument`, such as a pretrained model's directory."""
    # A component's argument may match a path by coincidence, so read no file and do not recurse.
    try:
        path = Path(resolve_location(argument))
        if not (re.search(r"\w", argument) and path.exists()):
            return []
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [(file.name, get_stamp(file)) for file in files if file.is_file()]
    except OSError, ValueError, RuntimeError:
        return []
