"""Input files and directories, whether local, remote or inside an archive, as bytes or text."""

import codecs
import hashlib
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BufferedIOBase, BytesIO, IncrementalNewlineDecoder
from itertools import repeat
from typing import IO

from author_id.corpus import limits
from author_id.corpus.limits import make_size_error
from author_id.errors import UserError, format_error
from author_id.text.encoding import detect_encoding
from author_id.utils.files import record_input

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
ARCHIVE_SUFFIXES = frozenset({".zip", ".gz"})
_NON_DOCUMENT_SUFFIXES = TABLE_SUFFIXES | ARCHIVE_SUFFIXES | UNSUPPORTED_SUFFIXES | _MEDIA_SUFFIXES
SYSTEM_FILE_PATTERN = re.compile(
    r"\..*|~\$.*|.*~|__macosx|thumbs\.db|desktop\.ini|icon\r", re.IGNORECASE
)
# `__cts__.xml` is a catalogue entry in a corpus such as Perseus.
DOCUMENTATION_PATTERN = re.compile(
    r"(.*/)?(readme|licen[cs]e|copying|__cts__)(\.\w+)?", re.IGNORECASE
)
_LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_SIZES = range(120, 150)
CHUNK_BYTES, BATCH_ROWS = 8_000_000, 10_000
# Excludes NUL, which indicates UTF-16, and ESC, which indicates a 7-bit Japanese encoding.
_PLAIN_ASCII_BYTES = bytes(code for code in range(1, 128) if code != 0x1B)
_ENCODING_REMEDY = "or name its encoding with --encoding (input.encoding)."


class NotTextError(UserError):
    """Raised when no text encoding can be detected for a file."""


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

    def __str__(self) -> str:
        return self.display_path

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
            is_candidate = self.size in _LFS_POINTER_SIZES
            if is_candidate and (data := stream.read()).startswith(_LFS_POINTER_START):
                raise UserError(f"{self} is a Git LFS pointer; run `git lfs pull` to get the file.")
            yield BytesIO(data) if is_candidate else stream

    def read(self, max_bytes: int = limits.MAX_FILE_BYTES) -> bytes:
        content = BytesIO()
        with self.open() as stream:
            for chunk in iter_chunks(stream, self.display_path):
                content.write(chunk)
                if content.tell() > max_bytes:
                    raise make_size_error(self.display_path, max_bytes)
        return content.getvalue()

    def read_markup(self) -> bytes:
        """Return the bytes of XML or HTML, within the limits that bound its parsed tree."""
        data, max_count = self.read(limits.MAX_MARKUP_BYTES), limits.MAX_MARKUP_NODES
        node_count = sum(map(data.count, b"<=&")) if len(data) > max_count else 0
        limits.validate_count(node_count, max_count, "tags and attributes", self.display_path)
        return data

    def with_content(self, data: bytes) -> File:
        return File(self.name, self.display_path, len(data), partial(BytesIO, data))


@dataclass(frozen=True)
class Directory:
    """A directory or zip archive, with its files listed recursively."""

    display_path: str
    files: list[File]
    # The fields below describe a part of a directory that `layouts.splits` selected.
    notes: tuple[str, ...] = ()
    is_split: bool = False  # Whether it is named as a split, such as stylo's `primary_set`.
    has_labels: bool = True
    ground_truth: File | None = None
    held_out_files: tuple[File, ...] = ()

    def __post_init__(self) -> None:
        self.files.sort(key=lambda file: file.name)

    def __str__(self) -> str:
        return self.display_path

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


type Source = File | Directory


class TextReader:
    """Decodes a file once, with Unix line endings. `encoding` stays None for plain ASCII."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self.encoding = file, encoding

    @property
    def non_utf8_encoding(self) -> str:
        is_utf8 = codecs.lookup(self.encoding or "utf-8").name.startswith("utf-8")
        return "" if is_utf8 else str(self.encoding)

    def iter_lines(self) -> Iterator[str]:
        # pandas writes a whole JSON table on one line.
        max_length = (25 if self.file.suffix == ".json" else 2) * limits.MAX_TEXT_CHARACTERS
        remainder = ""
        for chunk in self.iter_chunks():
            *lines, tail = chunk.split("\n")
            if lines:
                lines[0], remainder = remainder + lines[0], ""
            remainder += tail
            yield from map(operator.add, lines, repeat("\n"))
            if len(remainder) > max_length:
                raise limits.make_length_error(f"A line of {self.file}")
        if remainder:
            yield remainder + "\n"

    def iter_chunks(self) -> Iterator[str]:
        path, newlines = self.file.display_path, IncrementalNewlineDecoder(None, translate=True)
        decoder = codecs.getincrementaldecoder(self.encoding or "ascii")()
        with self.file.open() as stream:
            try:
                for chunk in iter_chunks(stream, path):
                    # A stream is read once, so detection waits for a chunk that is not ASCII.
                    if not self.encoding and chunk.translate(None, _PLAIN_ASCII_BYTES):
                        self.encoding = detect_encoding(chunk)
                        if not self.encoding:
                            raise NotTextError(
                                f"{path} is not a text file; give it the suffix of its format, "
                                f"such as .pdf, {_ENCODING_REMEDY}"
                            )
                        decoder = codecs.getincrementaldecoder(self.encoding)()
                    yield newlines.decode(decoder.decode(chunk)).replace("\ufeff", "")
                yield newlines.decode(decoder.decode(b"", True), True)
            except UnicodeError:
                problem = f"{path} is not valid {self.encoding}"
                raise UserError(f"{problem}; save it as UTF-8, {_ENCODING_REMEDY}") from None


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
