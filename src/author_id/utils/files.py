"""Open local and remote files for reading, and for atomic writes."""

import errno
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from author_id.errors import UserError
from author_id.utils.file_record import record_input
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
    try:
        status = path.stat()
    except FileNotFoundError:
        return _replace_local_file(path.resolve())
    if (descriptor := _find_inherited_descriptor(path, status)) is not None:
        # Reopening or replacing the file would discard what `>>` appends to.
        return os.fdopen(os.dup(descriptor), "wb")
    if not stat.S_ISREG(status.st_mode):
        # A pipe or a device such as /dev/stdout cannot be replaced.
        return path.open("wb")
    return _replace_local_file(path.resolve())


def _find_inherited_descriptor(path: Path, status: os.stat_result) -> int | None:
    """Return the descriptor that the shell has redirected to `path`, if there is one."""
    if match := _DESCRIPTOR_PATH.fullmatch(path.as_posix()):
        return int(match[1])
    for descriptor in (_STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), status):
                return descriptor
    return None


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
