"""Resolve a local path or URL to the file or directory to read."""

import os
import posixpath
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.archives import unpack_gzip, unpack_zip
from author_id.io.entries import (
    ARCHIVE_SUFFIXES,
    SYSTEM_FILE_PATTERN,
    Directory,
    File,
    MissingInputError,
    is_system_file,
    translate_read_errors,
)
from author_id.io.layouts.splits import Role, find_ground_truth, select_split
from author_id.io.options import InputOptions
from author_id.utils.file_record import record_input
from author_id.utils.files import Location
from author_id.utils.filesystems import (
    get_filesystem,
    is_remote,
    open_remote,
    resolve_location,
    translate_remote_errors,
)
from author_id.utils.redaction import redact_location

STANDARD_INPUT = "-"


def locate_source(path: Location | File, where_to_get: str | None = None) -> File | Directory:
    """Return the source at `path`, unwrapping archives and single-table directories."""
    if isinstance(path, File):
        return unwrap_source(path)
    record_input(path)
    try:
        return unwrap_source(_resolve_source(os.fspath(path)))
    except MissingInputError as error:
        if where_to_get:
            raise MissingInputError(f"{str(error).partition('; ')[0]}; {where_to_get}") from None
        raise


def unwrap_source(source: File | Directory) -> File | Directory:
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        if isinstance(source, Directory):
            if not source.files:
                raise MissingInputError(f"{source.display_path} is empty; add the texts to it.")
            if len(source.files) > 1 or not source.files[0].is_table_or_archive:
                return source
            source = source.files[0]
        if source.suffix not in ARCHIVE_SUFFIXES:
            return source
        source = unpack_zip(source) if source.suffix == ".zip" else unpack_gzip(source)
    raise UserError(
        f"{source.display_path} has archives nested over {limits.MAX_ARCHIVE_DEPTH} deep; "
        "unpack it first."
    )


def locate_split(path: Location | File, role: Role, options: InputOptions) -> File | Directory:
    return select_role(locate_source(path, options.where_to_get), role, options)


def select_role(
    source: File | Directory, role: Role, options: InputOptions, is_bundled: bool = False
) -> File | Directory:
    """Return the part of `source` for `role`, if it contains training and test input.

    `is_bundled` means that `source` is the training input, although `role` is "test".
    """
    if isinstance(source, File):
        return source
    # In a separate test input, `unknown` is one of the labels, unless it is a PAN problem.
    is_corpus = role == "train" or is_bundled
    separates_unknown = not options.learn_unknown if is_corpus else bool(find_ground_truth(source))
    if split := select_split(source, role, separates_unknown):
        return unwrap_source(split)
    if source.is_parquet_dataset:
        return source
    files = [file for file in source.files if not file.is_documentation]
    tables = [file for file in files if file.is_table_or_archive]
    # A single text file cannot be a training corpus, so it is a table or accompanies one.
    max_text_files = 1 if role == "train" else 0
    candidates = tables or files
    if len(files) - len(tables) <= max_text_files and len(candidates) == 1:
        return source if any("/" in file.name for file in files) else unwrap_source(candidates[0])
    return source


def get_bundled_path(path: str, role: str) -> str:
    """Return the path of the table for `role` in an extracted download, or else `path`."""
    source = _resolve_source(path)
    if isinstance(source, File) or source.is_parquet_dataset:
        return path
    files = source.list_bundled_files(role) if source.list_bundled_files("train") else []
    return f"{path.rstrip('/')}/{files[0].name}" if len(files) == 1 else path


def locate_parent(file: File) -> Directory:
    """Return the directory that contains `file`, which is empty if `file` has no location."""
    parent = None
    # A web server may not list its directories.
    with suppress(UserError):
        parent = _resolve_source(posixpath.dirname(file.location)) if file.location else None
    return parent if isinstance(parent, Directory) else Directory(file.display_path, [])


def locate_relative_path(file: File, path: str) -> File | Directory | None:
    """Return the source at `path`, relative to the directory of `file`, if there is one."""
    if file.location is None or is_remote(path) or (is_remote(file.location) and path[0] == "/"):
        return None
    with suppress(MissingInputError):
        source = _resolve_source(posixpath.join(posixpath.dirname(file.location), path))
        return replace(source, name=path) if isinstance(source, File) else source
    return None


def find_sample_submission(test: str, is_beside: bool) -> str | None:
    """Return the path of the sample submission in `test`, or beside it if `is_beside`."""
    with suppress(UserError):
        source = locate_source(test)
        if isinstance(source, Directory) and source.list_bundled_files("sample_submission"):
            return get_bundled_path(test, "sample_submission")
    if not is_beside:
        return None
    location = test.replace(os.sep, "/")
    # A signed URL's query is valid for that file only, and may contain slashes.
    if is_remote(location):
        location = location.partition("?")[0]
    parent, slash, _ = location.rpartition("/")
    for suffix in (".csv", ".zip", ".csv.zip"):
        path = f"{parent}{slash}sample_submission{suffix}"
        with suppress(UserError):
            return path if isinstance(_resolve_source(path), File) else None
    return None


def _resolve_source(path: str) -> File | Directory:
    if path == STANDARD_INPUT:
        return File("-", "Standard input", -1, lambda: nullcontext(sys.stdin.buffer))
    if not path.strip():
        raise UserError("The path of an input is empty; name a file or a directory.")
    location = resolve_location(path)
    with translate_read_errors(redact_location(path)):
        if is_remote(location):
            return _resolve_remote(location)
        if not (local := Path(location)).is_dir():
            file = File(
                local.name, path, local.stat().st_size, partial(_open_file, local), location
            )
            return file if local.is_file() else replace(file, size=-1, location=None)
        files = []
        for name, entry in walk_directory(location, "", {local.resolve()}):
            display_path, opener = f"{path.rstrip('/')}/{name}", partial(_open_file, entry)
            files.append(File(name, display_path, entry.stat().st_size, opener, entry.path))
        return Directory(path, files)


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


def _resolve_remote(url: str) -> File | Directory:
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
