"""The record of a command's inputs and outputs, which keeps an output from replacing either.

Files are compared by inode, which covers hard links, symbolic links and letter case. Outside
`record_files`, as in the Python API, nothing is recorded or rejected.
"""

import os
import stat
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from author_id.errors import UserError
from author_id.utils.filesystems import (
    get_filesystem,
    is_remote,
    resolve_location,
    translate_remote_errors,
)
from author_id.utils.redaction import redact_location


@dataclass
class _FileRecord:
    # The location of each input file or directory, by its key.
    inputs: dict[Hashable, str] = field(default_factory=dict)
    # For each output that exists, the keys of its file and of the directories that contain it.
    outputs: dict[str, list[Hashable]] = field(default_factory=dict)
    output_paths: set[str] = field(default_factory=set)
    stdout_key: Hashable = None


# Not a context variable, because readers run in worker threads too.
_record: _FileRecord | None = None


@contextmanager
def record_files() -> Iterator[None]:
    """Record the inputs and outputs of one command."""
    global _record
    previous_record, _record = _record, _FileRecord(stdout_key=_get_stream_key(sys.stdout))
    try:
        yield
    finally:
        _record = previous_record


def record_input(location: object) -> None:
    """Record a file, a directory or `-`; raise a UserError if it is or contains an output."""
    if _record is None or (key := _get_input_key(str(location))) is None:
        return
    name = "on standard input" if location == "-" else redact_location(location)
    _record.inputs.setdefault(key, name)
    if key == _record.stdout_key:
        raise UserError(
            f"Standard output is redirected to the input {name}; redirect it to another file."
        )
    for output in _record.outputs:
        reject_overwrite(output)


def record_output(location: str) -> None:
    """Record a file to be written; raise a UserError if it is an input or another output."""
    if _record is None:
        return
    target = _resolve_storage_location(location)
    if not is_remote(target):
        # A device or a pipe, such as /dev/null, has no content to lose.
        if Path(target).exists() and not Path(target).is_file():
            return
        target = os.path.realpath(target)
    if target in _record.output_paths:
        raise UserError(
            f"Two outputs name the same file, {redact_location(location)}; choose another path "
            "for one of them."
        )
    _record.output_paths.add(target)
    _record.outputs[location] = _list_output_keys(target)
    reject_overwrite(location)


def is_recorded_output(location: str) -> bool:
    return _record is not None and location in _record.outputs


def reject_overwrite(location: str) -> None:
    """Raise a UserError if the recorded output `location` is an input, or a file in one."""
    if _record is None:
        return
    for key in _record.outputs.get(location, ()):
        if key in _record.inputs:
            raise UserError(
                f"Writing {redact_location(location)} would overwrite the input "
                f"{_record.inputs[key]}; choose another output path."
            )


def _resolve_storage_location(location: str) -> str:
    """Return the location that stores the data: the last part of `zip://a.csv::b.zip`."""
    resolved = resolve_location(location)
    return resolve_location(resolved.rpartition("::")[2]) if is_remote(resolved) else resolved


def _get_input_key(location: str) -> Hashable:
    if location == "-":
        return _get_stream_key(sys.stdin)
    return _get_key(_resolve_storage_location(location))


def _get_key(resolved_location: str) -> Hashable:
    """Return a value that identifies a file or directory, or None for a missing local one."""
    if is_remote(resolved_location):
        filesystem, path = get_filesystem(resolved_location)
        return type(filesystem), PurePosixPath(path.strip("/"))
    with suppress(OSError, ValueError):
        status = os.stat(resolved_location)  # noqa: PTH116
        return status.st_dev, status.st_ino
    return None


def _list_output_keys(target: str) -> list[Hashable]:
    if not is_remote(target):
        paths = [target, *map(str, Path(target).parents)]
        return [*map(_get_key, paths)] if _get_key(target) else []
    filesystem, path = get_filesystem(target)
    try:
        with translate_remote_errors():
            filesystem.info(path)
    except OSError as error:
        # After any other error, the file may exist.
        if isinstance(error, FileNotFoundError):
            return []
    remote_path = PurePosixPath(path.strip("/"))
    return [(type(filesystem), each) for each in (remote_path, *remote_path.parents)]


def _get_stream_key(stream: IO[Any] | None) -> Hashable:
    """Return the key of the regular file that `stream` is redirected to, or None."""
    with suppress(OSError, ValueError):
        if stream and stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
            return status.st_dev, status.st_ino
    return None
