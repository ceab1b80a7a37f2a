"""Open zip and gzip archives within the size limits, without extracting them to disk."""

import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import IO

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import (
    CHUNK_BYTES,
    Directory,
    File,
    build_directory,
    is_system_file,
    translate_read_errors,
)

_ENCRYPTED_FLAG = 0x1
# Office stores a password-protected document in an OLE container, not in a zip archive.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Prose compresses about threefold. Data above this ratio is measured before it is parsed, which
# is quick, whereas parsing it up to a limit would take minutes and gigabytes.
_SUSPICIOUS_RATIO = 20
_MIN_MEASURED_BYTES = 32_000_000


def open_zip(file: File) -> zipfile.ZipFile:
    """Open `file` without extracting it, and check its declared sizes against the limit."""
    data = file.read()
    if data.startswith(_OLE_SIGNATURE):
        raise UserError(
            f"{file.display_path} is encrypted or in an old Office format; save a copy without a "
            "password, as DOCX or xlsx."
        )
    with translate_read_errors(file.display_path):
        try:
            # macOS writes UTF-8 names without setting the UTF-8 flag.
            archive = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
        except UnicodeError:
            archive = zipfile.ZipFile(io.BytesIO(data))
    # `zipfile` stops reading at the declared sizes, so they are reliable upper bounds.
    unpacked_bytes = sum(entry.file_size for entry in archive.infolist())
    limits.validate_unpacked_size(unpacked_bytes, file.display_path)
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in archive.infolist()):
        raise UserError(f"{file.display_path} is encrypted with a password; unpack it first.")
    return archive


def list_zip_files(file: File) -> list[File]:
    """Return the members of the zip `file`, which are read lazily."""
    archive = open_zip(file)
    files = []
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/").removeprefix("./")
        display_path = f"{file.display_path}/{name}"
        if entry.file_size > max(limits.MAX_LINES, _SUSPICIOUS_RATIO * entry.compress_size):
            with translate_read_errors(display_path), archive.open(entry) as stream:
                _validate_unpacked_data(stream, lambda: 0, display_path)
        if not name.endswith("/"):
            files.append(File(name, display_path, entry.file_size, partial(archive.open, entry)))
    return files


def unpack_zip(file: File) -> File | Directory:
    """Return the single file or the directory in the zip `file`."""
    files = [member for member in list_zip_files(file) if not is_system_file(member.name)]
    # Strip the common prefix that zipping a directory adds.
    while files and len({file.name.partition("/")[:2] for file in files}) == 1:
        if "/" not in files[0].name:
            return files[0]
        files = [replace(file, name=file.name.partition("/")[2]) for file in files]
    return build_directory(file.display_path, files)


def unpack_gzip(file: File) -> File:
    """Return a `File` that decompresses the gzip `file` as it is read."""

    @cache
    def validate_once() -> None:
        # The size in the trailer is modulo 4 GiB and covers only the last member of the file.
        with file.open() as compressed, gzip.open(compressed) as stream:
            _validate_unpacked_data(stream, compressed.tell, file.display_path)

    @contextmanager
    def open_decompressed() -> Iterator[IO[bytes]]:
        if file.size >= 0:
            validate_once()
        with file.open() as compressed, gzip.open(compressed) as stream:
            yield stream  # type: ignore[misc]

    return File(file.name[:-3], file.display_path, -1, open_decompressed, file.location, file)


def _validate_unpacked_data(
    stream: io.Reader[bytes], count_packed_bytes: Callable[[], int], display_path: str
) -> None:
    """Check `stream` against the limits for as long as its compression ratio is suspicious."""
    byte_count = line_count = 0
    while chunk := stream.read(CHUNK_BYTES):
        byte_count += len(chunk)
        line_count += chunk.count(b"\n" if b"\n" in chunk else b"\r")
        limits.validate_unpacked_size(byte_count, display_path)
        limits.validate_count(line_count, limits.MAX_LINES, "lines", display_path)
        if _MIN_MEASURED_BYTES < byte_count < _SUSPICIOUS_RATIO * count_packed_bytes():
            return
