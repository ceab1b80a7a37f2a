"""Resolve a local path, a URL or an archive to the file or directory to read.

Archives are opened within the size limits, and are not extracted to disk.
"""

import gzip
import io
import os
import posixpath
import sys
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import (
    ARCHIVE_SUFFIXES,
    SYSTEM_FILE_PATTERN,
    Directory,
    File,
    MissingInputError,
    Source,
    is_system_file,
    iter_chunks,
    translate_read_errors,
)
from author_id.utils.files import Location, record_input
from author_id.utils.filesystems import (
    get_filesystem,
    is_remote,
    open_remote,
    resolve_location,
    translate_remote_errors,
)
from author_id.utils.redaction import redact_location

STANDARD_INPUT = "-"
_ENCRYPTED_FLAG = 0x1
# Office stores a password-protected document in an OLE container, not in a zip archive.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Prose compresses about threefold. Data above this ratio is measured before it is parsed, which
# is quick, whereas parsing it up to a limit would take minutes and gigabytes.
_SUSPICIOUS_RATIO = 20
_MIN_MEASURED_BYTES = 32_000_000


def locate_source(path: Location | File, where_to_get: str | None = None) -> Source:
    """Return the source at `path`, unwrapping archives and single-table directories."""
    if isinstance(path, File):
        return unwrap_source(path)
    record_input(path)
    try:
        return unwrap_source(resolve_source(os.fspath(path)))
    except MissingInputError as error:
        if where_to_get:
            raise MissingInputError(f"{str(error).partition('; ')[0]}; {where_to_get}") from None
        raise


def unwrap_source(source: Source) -> Source:
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        if isinstance(source, Directory):
            if not source.files:
                raise MissingInputError(f"{source} is empty; add the texts to it.")
            if len(source.files) > 1 or not source.files[0].is_table_or_archive:
                return source
            source = source.files[0]
        if source.suffix not in ARCHIVE_SUFFIXES:
            return source
        source = _unpack_zip(source) if source.suffix == ".zip" else _unpack_gzip(source)
    raise UserError(
        f"{source} has archives nested over {limits.MAX_ARCHIVE_DEPTH} deep; unpack it first."
    )


def locate_sibling(location: str | None, path: str) -> Source | None:
    """Return the source at `path`, relative to the directory of `location`, if there is one."""
    if location is None or is_remote(path) or (is_remote(location) and path.startswith("/")):
        return None
    # A signed URL's query is valid for that file only, and may contain slashes.
    location = location.partition("?")[0] if is_remote(location) else resolve_location(location)
    # A web server may not list its directories.
    with suppress(UserError):
        source = resolve_source(posixpath.join(posixpath.dirname(location), path))
        return replace(source, name=path) if isinstance(source, File) else source
    return None


def resolve_source(path: str) -> Source:
    """Return the file or directory at `path`, with no archive unwrapped."""
    if path == STANDARD_INPUT:
        return File("-", "Standard input", -1, lambda: nullcontext(sys.stdin.buffer))
    if not path.strip():
        raise UserError("The path of an input is empty; name a file or a directory.")
    location = resolve_location(path)
    with translate_read_errors(redact_location(path)):
        if is_remote(location):
            return _resolve_remote(location)
        if (local := Path(location)).is_dir():
            files = []
            for name, entry in walk_directory(location, "", {local.resolve()}):
                display_path, opener = f"{path.rstrip('/')}/{name}", partial(_open_file, entry)
                files.append(File(name, display_path, entry.stat().st_size, opener, entry.path))
            return Directory(path, files)
        file = File(local.name, path, local.stat().st_size, partial(_open_file, local), location)
        return file if local.is_file() else replace(file, size=-1, location=None)


def _open_file(path: Location) -> IO[bytes]:
    return Path(path).open("rb")


def walk_directory(
    directory: str, prefix: str, ancestors: set[Path]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield (`prefix` + relative path, entry) per file, skipping symlinks to `ancestors`."""
    with os.scandir(directory) as listing:
        entries = [entry for entry in listing if not SYSTEM_FILE_PATTERN.fullmatch(entry.name)]
    for entry in entries:
        # Escape undecodable bytes, because the name is stored as a document id.
        name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
        if entry.is_file():
            yield name, entry
        elif (
            entry.is_dir()
            and not Path(entry, "runs", "steps").is_dir()  # A data directory of this program.
            and (real_path := Path(entry).resolve()) not in ancestors
        ):
            yield from walk_directory(entry.path, f"{name}/", ancestors | {real_path})


def _resolve_remote(url: str) -> Source:
    display_path = redact_location(url).rstrip("/")
    filesystem, root = get_filesystem(url)
    with translate_remote_errors():
        info = filesystem.info(root)
        listing = filesystem.find(root, detail=True) if info["type"] == "directory" else {}
    if info["type"] != "directory":
        name, size = display_path.rpartition("/")[2], info.get("size") or -1
        return File(name, display_path, size, partial(open_remote, filesystem, root), url)
    files = []
    for path, info in listing.items():
        name = path.removeprefix(root).lstrip("/")
        if name and not name.endswith("/") and not is_system_file(name):
            opener = partial(open_remote, filesystem, path)
            location = f"{url.rstrip('/')}/{name}"
            files.append(File(name, f"{display_path}/{name}", info["size"], opener, location))
    return Directory(display_path, files)


def open_zip(file: File) -> zipfile.ZipFile:
    """Open `file` without extracting it, and check its declared sizes against the limit."""
    data = file.read()
    if data.startswith(_OLE_SIGNATURE):
        raise UserError(
            f"{file} is encrypted or in an old Office format; save a copy without a "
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
        raise UserError(f"{file} is encrypted with a password; unpack it first.")
    return archive


def list_zip_files(file: File) -> list[File]:
    """Return the members of the zip `file`, which are read lazily."""
    archive = open_zip(file)
    files = []
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/").removeprefix("./")
        opener = partial(archive.open, entry)
        files.append(File(name, f"{file}/{name}", entry.file_size, opener))
        if entry.file_size > max(limits.MAX_LINES, _SUSPICIOUS_RATIO * entry.compress_size):
            with files[-1].open() as stream:
                deque(iter_chunks(stream, files[-1].display_path), maxlen=0)
    return [member for member in files if not member.name.endswith("/")]


def _unpack_zip(file: File) -> Source:
    """Return the single file or the directory in the zip `file`."""
    files = [member for member in list_zip_files(file) if not is_system_file(member.name)]
    # Strip the common prefix that zipping a directory adds.
    while files and len({file.name.partition("/")[:2] for file in files}) == 1:
        if "/" not in files[0].name:
            return files[0]
        files = [replace(file, name=file.name.partition("/")[2]) for file in files]
    return Directory(file.display_path, files)


def _unpack_gzip(file: File) -> File:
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
