"""Reject a command whose output is one of its inputs, however either location is spelt."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from author_id.errors import UserError
from author_id.utils.files import _resolve_output_path as resolve_output_path
from author_id.utils.files import validate_output
from author_id.utils.filesystems import (
    get_filesystem,
    is_remote,
    resolve_location,
    translate_remote_errors,
)
from author_id.utils.redaction import redact_location


def reject_overwrite(output: str | None, inputs: Iterable[str | None]) -> None:
    """Raise a UserError if `output` exists and is one of `inputs` or a file in one of them.

    `inputs` is consumed only if `output` exists.
    """
    if not output:
        return
    validate_output(output)
    target = _resolve_storage_location(output)
    if not _is_existing_file(target):
        return
    has_overlap = _is_in_remote_input if is_remote(target) else _is_in_local_input
    for location in filter(None, inputs):
        if has_overlap(target, location):
            raise UserError(
                f"Writing {redact_location(output)} would overwrite the input "
                f"{_format_input(location)}; choose another output path."
            )


def reject_stdout_to_input(inputs: Iterable[str | None]) -> None:
    """Raise a UserError if standard output is redirected to a file in `inputs`."""
    stdout_status = _stat_stream(sys.stdout)
    if stdout_status is None or not stat.S_ISREG(stdout_status.st_mode):
        return
    for location in filter(None, inputs):
        if (status := _stat_input(location)) and os.path.samestat(status, stdout_status):
            raise UserError(
                f"Standard output is redirected to the input {_format_input(location)}; "
                "redirect it to another file."
            )


def _resolve_storage_location(location: str) -> str:
    """Return the location that stores the data: the last part of `zip://a.csv::b.zip`."""
    resolved = resolve_location(location)
    return resolve_location(resolved.rpartition("::")[2]) if is_remote(resolved) else resolved


def _is_existing_file(target: str) -> bool:
    if not is_remote(target):
        return resolve_output_path(target).is_file()
    filesystem, path = get_filesystem(target)
    try:
        with translate_remote_errors():
            filesystem.info(path)
    except OSError as error:
        # After any other error, the file may exist.
        return not isinstance(error, FileNotFoundError)
    return True


def _is_in_remote_input(target: str, location: str) -> bool:
    source = _resolve_storage_location(location)
    if not is_remote(source):
        return False
    target_filesystem, target_path = get_filesystem(target)
    source_filesystem, source_path = get_filesystem(source)
    return type(target_filesystem) is type(source_filesystem) and (
        f"{target_path.strip('/')}/".startswith(f"{source_path.strip('/')}/")
    )


def _is_in_local_input(target: str, location: str) -> bool:
    """Compare inodes, which also covers hard links, symbolic links and letter case."""
    from author_id.io.sources import walk_directory

    target_path = resolve_output_path(target)
    target_status, status = target_path.stat(), _stat_input(location)
    if status is None or not stat.S_ISDIR(status.st_mode):
        return status is not None and os.path.samestat(status, target_status)
    directory = Path(_resolve_storage_location(location)).resolve()
    if target_path.resolve().is_relative_to(directory):
        return True
    # The reader reports a directory that cannot be listed.
    with suppress(OSError):
        entries = walk_directory(str(directory), "", {directory})
        return any(os.path.samestat(entry.stat(), target_status) for _, entry in entries)
    return False


def _stat_input(location: str) -> os.stat_result | None:
    """Return None for an input that is remote or missing."""
    if location == "-":
        return _stat_stream(sys.stdin)
    source = _resolve_storage_location(location)
    with suppress(OSError):
        return None if is_remote(source) else Path(source).stat()
    return None


def _stat_stream(stream: IO[Any] | None) -> os.stat_result | None:
    with suppress(OSError, ValueError):
        return os.fstat(stream.fileno()) if stream else None
    return None


def _format_input(location: str) -> str:
    return "on standard input" if location == "-" else redact_location(location)
