"""Input files and directories, whether local, remote or inside an archive."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BufferedIOBase, BytesIO
from typing import IO

from author_id.corpus import limits
from author_id.corpus.limits import make_size_error
from author_id.errors import UserError, format_error
from author_id.utils.file_record import record_input

PARQUET_SUFFIXES = frozenset({".parquet", ".pq"})
JSON_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json"})
TABLE_SUFFIXES = PARQUET_SUFFIXES | JSON_SUFFIXES | {".csv", ".tsv", ".tab", ".xlsx", ".xlsm"}
UNSUPPORTED_SUFFIXES = frozenset(
    {".xls", ".ods", ".numbers", ".doc", ".pages", ".rtf", ".mobi", ".azw3", ".msg"}
    | {".tar", ".tgz", ".xz", ".bz2", ".7z", ".rar"}
)
# Media, and the files that accompany saved web pages and XML corpora.
_MEDIA_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".ico", ".mp3", ".mp4", ".lnk", ".woff2"}
    | {".css", ".js", ".dtd", ".rng", ".xsd", ".xsl", ".xslt"}
)
CHUNK_BYTES = 8_000_000
ARCHIVE_SUFFIXES = frozenset({".zip", ".gz"})
_NON_DOCUMENT_SUFFIXES = TABLE_SUFFIXES | ARCHIVE_SUFFIXES | UNSUPPORTED_SUFFIXES | _MEDIA_SUFFIXES
SYSTEM_FILE_PATTERN = re.compile(
    r"\..*|~\$.*|.*~|__macosx|thumbs\.db|desktop\.ini|icon\r", re.IGNORECASE
)
# `__cts__.xml` is a catalogue entry in a corpus such as Perseus.
DOCUMENTATION_PATTERN = re.compile(
    r"(.*/)?(readme|licen[cs]e|copying|__cts__)(\.\w+)?", re.IGNORECASE
)
_BUNDLED_FILE_PATTERNS = {
    "train": re.compile(r"train(ing)?([-_ ].*)?"),
    "test": re.compile(r"test(ing)?([-_ ](?!.*(label|answer|solution|y$)).*)?"),
    "sample_submission": re.compile(r"sample[-_ ]?submission"),
}
_LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_SIZES = range(120, 150)


class MissingInputError(UserError):
    """Raised when an input path does not exist or is an empty directory."""


@dataclass(frozen=True)
class File:
    """A lazily opened input file; `size` is in bytes, or -1 if unknown."""

    name: str  # Relative to its directory, with forward slashes.
    display_path: str  # The path for messages, without credentials.
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    # The path or URL, or None for an archive member, an upload or a pipe.
    location: str | None = field(default=None, repr=False)
    original: File | None = None  # The stored file, if this one is its decoded content.

    @cached_property
    def suffix(self) -> str:
        _, dot, extension = self.name.rpartition("/")[2].rpartition(".")
        return dot + extension.lower() if dot else ""

    @property
    def is_table(self) -> bool:
        return self.suffix in TABLE_SUFFIXES

    @property
    def is_table_or_archive(self) -> bool:
        return self.is_table or self.suffix in ARCHIVE_SUFFIXES

    @property
    def is_documentation(self) -> bool:
        return bool(DOCUMENTATION_PATTERN.fullmatch(self.name))

    @property
    def is_document(self) -> bool:
        return self.suffix not in _NON_DOCUMENT_SUFFIXES and not self.is_documentation

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.original.is_pipe if self.original else self.size < 0 and not self.location

    def compute_sha256(self) -> str:
        stored = self.original
        return stored.compute_sha256() if stored else hashlib.sha256(self.read()).hexdigest()

    def record_as_input(self) -> None:
        # An empty file may be the target of `>`, which the shell has created in the directory.
        if self.location and self.size:
            record_input(self.location)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.size > limits.MAX_FILE_BYTES:
            raise make_size_error(self.display_path, limits.MAX_FILE_BYTES)
        self.record_as_input()
        with translate_read_errors(self.display_path), self.opener() as stream:
            if self.size in _LFS_POINTER_SIZES:
                if (data := stream.read()).startswith(_LFS_POINTER_START):
                    raise UserError(
                        f"{self.display_path} is a Git LFS pointer, not the file itself; run "
                        "`git lfs pull` in its repository."
                    )
                yield BytesIO(data)
            else:
                yield stream

    def read(self, max_bytes: int = limits.MAX_FILE_BYTES) -> bytes:
        content = BytesIO()
        with self.open() as stream:
            for chunk in iter_chunks(stream, self.display_path):
                content.write(chunk)
                if content.tell() > max_bytes:
                    raise make_size_error(self.display_path, max_bytes)
        return content.getvalue()

    def with_content(self, data: bytes) -> File:
        return File(self.name, self.display_path, len(data), partial(BytesIO, data))


@dataclass(frozen=True)
class Directory:
    """A directory or zip archive, with its files listed recursively."""

    display_path: str
    files: list[File]
    # The fields below describe a part of a directory that `select_split` returned.
    notes: tuple[str, ...] = ()
    is_split: bool = False  # Whether it is named as a split, such as stylo's `primary_set`.
    has_labels: bool = True
    ground_truth: File | None = None
    held_out_files: tuple[File, ...] = ()

    def __post_init__(self) -> None:
        self.files.sort(key=lambda file: file.name)

    @cached_property
    def documents(self) -> list[File]:
        return [file for file in self.files if file.is_document]

    def get_subdirectory(self, name: str) -> Directory:
        files = [
            replace(file, name=file.name.removeprefix(f"{name}/"))
            for file in self.files
            if file.name.startswith(f"{name}/")
        ]
        return Directory(f"{self.display_path.rstrip('/')}/{name}", files)

    @property
    def is_parquet_dataset(self) -> bool:
        """Whether it has only Parquet files, documentation and markers such as `_SUCCESS`."""
        files = [file for file in self.files if not (file.is_documentation or file.name[0] == "_")]
        return bool(files) and all(file.suffix in PARQUET_SUFFIXES for file in files)

    def list_bundled_files(self, role: str) -> list[File]:
        """Return a competition download's tables for `role`: train, test or sample_submission."""
        files_by_stem: dict[str, File] = {}
        # An extracted file takes precedence over its archive.
        for file in sorted(self.files, key=lambda file: file.suffix in ARCHIVE_SUFFIXES):
            stem = file.name.partition(".")[0].lower()
            if (
                "/" not in file.name
                and file.is_table_or_archive
                and _BUNDLED_FILE_PATTERNS[role].fullmatch(stem)
            ):
                files_by_stem.setdefault(stem, file)
        return [files_by_stem[role]] if role in files_by_stem else list(files_by_stem.values())


def iter_chunks(stream: IO[bytes] | BufferedIOBase, display_path: str) -> Iterator[bytes]:
    """Yield chunks that end at a line break, and enforce the limits on bytes and lines."""
    byte_count = line_count = 0
    while chunk := stream.read(CHUNK_BYTES) + stream.readline(CHUNK_BYTES):
        byte_count += len(chunk)
        line_count += max(chunk.count(b"\n"), chunk.count(b"\r") if b"\r" in chunk else 0)
        limits.validate_unpacked_size(byte_count, display_path)
        limits.validate_count(line_count, limits.MAX_LINES, "lines", display_path)
        yield chunk


def is_system_file(name: str) -> bool:
    return any(SYSTEM_FILE_PATTERN.fullmatch(part) for part in name.split("/"))


@contextmanager
def translate_read_errors(display_path: str) -> Iterator[None]:
    """Convert any error in opening or parsing a file to a `UserError` that names `display_path`."""
    try:
        yield
    except UserError, MemoryError:
        raise
    except FileNotFoundError:
        raise MissingInputError(f"{display_path} does not exist; check the path.") from None
    except Exception as error:
        # Parsers raise all kinds of exceptions on damaged data, including `OSError` with no errno.
        if isinstance(error, OSError) and error.errno:
            problem = f"cannot be read ({error.strerror}); check the path and access"
        else:
            reason = "".join(filter(str.isprintable, format_error(error)))[:200]
            problem = (
                f"cannot be read ({reason or type(error).__name__}); it may be damaged or not "
                "match its suffix, so download or save it again"
            )
        raise UserError(f"{display_path} {problem}.") from error
