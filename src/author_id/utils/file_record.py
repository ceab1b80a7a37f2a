"""The record of a command's inputs and outputs, which keeps an output from replacing either.

Local files are compared by inode, which covers hard links, symbolic links and letter case.
Outside `record_files`, as in the Python API, nothing is recorded or rejected.
"""

import os
import stat
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from os.path import isabs, realpath
from pathlib import PurePath
from typing import IO, Any

from author_id.errors import UserError
from author_id.utils.filesystems import get_filesystem, is_remote, resolve_location
from author_id.utils.redaction import redact_location

# Module state and not a context variable, because readers run in worker threads too.
_input_names: dict[Hashable, str] = {}
_output_keys: dict[str, list[Hashable]] = {}


@contextmanager
def record_files() -> Iterator[None]:
    """Record the inputs and outputs of one command. Standard output is the first output."""
    _output_keys["standard output"] = [_get_stream_key(sys.stdout)]
    try:
        yield
    finally:
        _input_names.clear()
        _output_keys.clear()


def record_input(location: object) -> None:
    """Record a file, a directory or `-`; raise a UserError if it is or contains an output."""
    if not _output_keys:
        return
    key = _get_stream_key(sys.stdin) if location == "-" else _get_key(_resolve_storage(location))
    if key:
        _input_names.setdefault(key, "on standard input" if location == "-" else str(location))
        for output in _output_keys:
            reject_overwrite(output)


def record_output(location: str) -> None:
    """Record a file to be written; raise a UserError if it is an input or another output."""
    *other_paths, path = (realpath(_resolve_storage(each)) for each in (*_output_keys, location))
    if path in other_paths:
        raise UserError(f"Two outputs name the same file, {location}; change one of them.")
    _output_keys[location] = _list_output_keys(location)
    reject_overwrite(location)


def reject_overwrite(location: str) -> None:
    """Raise a UserError if `location` is a recorded input, or an existing file in one."""
    for key in _output_keys[location] if location in _output_keys else _list_output_keys(location):
        if key in _input_names:
            raise UserError(
                f"Writing {redact_location(location)} would overwrite the input "
                f"{redact_location(_input_names[key])}; choose another output path."
            )


def _resolve_storage(location: object) -> str:
    """Return the path or URL that stores the data: the last part of `zip://a.csv::b.zip`."""
    # The files of a directory arrive resolved, and resolving each again would slow the reader.
    if isabs(text := str(location)):  # noqa: PTH117
        return text
    if is_remote(resolved := resolve_location(text)):
        return resolve_location(resolved.rpartition("::")[2])
    return resolved


def _get_key(storage: str) -> Hashable:
    """Return a value that identifies a file or directory, or None for a missing local one."""
    if is_remote(storage):
        filesystem, path = get_filesystem(storage)
        return filesystem.protocol, PurePath(path.strip("/"))
    with suppress(OSError, ValueError):
        return (status := os.stat(storage)).st_dev, status.st_ino  # noqa: PTH116
    return None


def _list_output_keys(location: str) -> list[Hashable]:
    """Return the keys of the file at `location` and of its directories, if that file exists."""
    storage = _resolve_storage(location)
    filesystem, path = get_filesystem(storage if is_remote(storage) else realpath(storage))
    if not filesystem.isfile(path):
        return []
    paths = [file := PurePath(path), *file.parents]
    if is_remote(storage):
        return [(filesystem.protocol, each.relative_to(each.anchor)) for each in paths]
    return [_get_key(str(each)) for each in paths]


def _get_stream_key(stream: IO[Any] | None) -> Hashable:
    """Return the key of the regular file that `stream` is redirected to, or None."""
    with suppress(OSError, ValueError):
        if stream and stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
            return status.st_dev, status.st_ino
    return None
