"""Open zip and gzip archives within the size limits, without extracting them to disk."""

import gzip
import io
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import Directory, File, is_system_file, iter_chunks, translate_read_errors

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
        opener = partial(archive.open, entry)
        files.append(File(name, f"{file.display_path}/{name}", entry.file_size, opener))
        if entry.file_size > max(limits.MAX_LINES, _SUSPICIOUS_RATIO * entry.compress_size):
            with files[-1].open() as stream:
                deque(iter_chunks(stream, files[-1].display_path), maxlen=0)
    return [member for member in files if not member.name.endswith("/")]


def unpack_zip(file: File) -> File | Directory:
    """Return the single file or the directory in the zip `file`."""
    files = [member for member in list_zip_files(file) if not is_system_file(member.name)]
    # Strip the common prefix that zipping a directory adds.
    while files and len({file.name.partition("/")[:2] for file in files}) == 1:
        if "/" not in files[0].name:
            return files[0]
        files = [replace(file, name=file.name.partition("/")[2]) for file in files]
    return Directory(file.display_path, files)


def unpack_gzip(file: File) -> File:
    """Return a `File` that decompresses the gzip `file` as it is read."""

    @contextmanager
    def open_decompressed() -> Iterator[IO[bytes]]:
        # The size in the trailer is modulo 4 GiB and covers only the last member of the file.
        if file.size >= 0:
            with file.open() as packed, gzip.open(packed) as stream:
                for _ in iter_chunks(stream, file.display_path):
                    if _MIN_MEASURED_BYTES < stream.tell() < _SUSPICIOUS_RATIO * packed.tell():
                        break
        with file.open() as packed, gzip.open(packed) as stream:
            yield stream  # type: ignore[misc]

    return File(file.name[:-3], file.display_path, -1, open_decompressed, file.location, file)
