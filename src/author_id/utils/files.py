"""Open local and remote files, write them atomically, and keep outputs from replacing inputs.

Within `record_files`, every input and output is recorded. Local files are compared by inode, which
covers hard links, symbolic links and letter case. Outside it, as in the Python API, nothing is.
"""

import errno
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from os.path import isabs, realpath
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO

from author_id.errors import UserError
from author_id.utils.filesystems import (
    get_filesystem,
    is_remote,
    open_remote,
    resolve_location,
    translate_remote_errors,
)
from author_id.utils.redaction import redact_location

Location = str | os.PathLike[str]

_DESCRIPTOR_PATH = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR = 1, 2
_MAX_IN_MEMORY_UPLOAD_BYTES = 64 << 20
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
    validate_output(location)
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


def open_input(location: object) -> BinaryIO:
    """Record `location` as an input, and open it for reading. Errors contain no credentials."""
    record_input(location)
    if not is_remote(resolved := resolve_location(location)):
        return Path(resolved).open("rb")
    try:
        return open_remote(*get_filesystem(resolved))
    except FileNotFoundError, PermissionError:
        raise
    except OSError as error:
        raise UserError(
            f"{redact_location(location)} cannot be opened ({error.strerror}); check the URL and "
            "the connection."
        ) from None


@contextmanager
def open_atomic(path: Location) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `path`, a file or fsspec URL, if the `with` body succeeds."""
    validate_output(path)
    resolved = resolve_location(path)
    open_output = _open_remote_output if is_remote(resolved) else _open_local_output
    with _translate_write_errors(path), open_output(resolved) as stream:
        yield stream


def validate_output(location: Location) -> None:
    """Raise a UserError if `location` is a directory or lies in a bucket that does not exist."""
    filesystem, path = get_filesystem(location)
    with _translate_write_errors(location), translate_remote_errors():
        # `makedirs` would create a missing bucket. An absolute path has no bucket.
        bucket = "" if is_remote(path) else path.partition("/")[0].removeprefix(Path(path).drive)
        if bucket and not filesystem.exists(bucket):
            raise UserError(
                f"{redact_location(location)} cannot be written: the bucket {bucket!r} does not "
                "exist or is not accessible; check its name and the credentials."
            )
        # For HTTP, `isdir` is true of every URL that responds.
        if not is_remote(path) and filesystem.isdir(path):
            raise UserError(f"{redact_location(location)} is a directory; specify a file path.")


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


@contextmanager
def _translate_write_errors(location: Location) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(
            f"{redact_location(location)} cannot be written ({error.strerror or error}); check "
            "the free space and permissions, or specify another path."
        ) from error


def _open_local_output(resolved_location: str) -> AbstractContextManager[BinaryIO]:
    path = Path(resolved_location)
    # Reopening or replacing a file that the shell has opened would discard what `>>` appends to.
    if match := _DESCRIPTOR_PATH.fullmatch(resolved_location):
        return os.fdopen(os.dup(int(match[1])), "wb")
    for descriptor in (_STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return os.fdopen(os.dup(descriptor), "wb")
    # A pipe or a device cannot be replaced.
    is_special = path.exists() and not path.is_file()
    return path.open("wb") if is_special else _replace_local_file(path.resolve())


@contextmanager
def _replace_local_file(target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = Path(_generate_temporary_name(str(target)))
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                # Before the first write, so that private contents are never readable by others.
                _copy_permissions(target.stat(), temporary)
            yield stream
        os.replace(temporary, target)  # noqa: PTH105
    finally:
        with suppress(OSError):
            temporary.unlink()


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    # Only root may set the owner, only a member may set the group, and Windows has neither.
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError, AttributeError):
            os.chown(path, owner, group)
    # FAT and some network mounts have no modes to set.
    with suppress(PermissionError):
        path.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def _open_remote_output(url: str) -> Iterator[BinaryIO]:
    """Yield a local buffer and upload it, so that the caller's errors are not translated."""
    from tempfile import SpooledTemporaryFile

    filesystem, target = get_filesystem(url)
    if is_remote(target):
        raise OSError(errno.EROFS, "the protocol is read-only")
    temporary = _generate_temporary_name(target)
    with SpooledTemporaryFile(_MAX_IN_MEMORY_UPLOAD_BYTES) as buffer:
        yield buffer  # type: ignore[misc]
        buffer.seek(0)
        with translate_remote_errors():
            filesystem.makedirs(filesystem._parent(target), exist_ok=True)
            try:
                with filesystem.open(temporary, "wb") as stream:
                    shutil.copyfileobj(buffer, stream)
                filesystem.mv(temporary, target)
            except BaseException:
                with suppress(OSError):
                    filesystem.rm_file(temporary)
                raise


def _generate_temporary_name(target: str) -> str:
    return f"{target}.{uuid.uuid4().hex[:8]}.part"
