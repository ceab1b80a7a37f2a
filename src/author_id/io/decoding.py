"""Decode bytes to text with Unix line endings, one chunk at a time."""

import codecs
import io
from collections.abc import Iterator

from author_id.corpus import limits
from author_id.corpus.limits import make_length_error
from author_id.errors import UserError
from author_id.io.entries import CHUNK_BYTES, File
from author_id.text.encoding import detect_encoding

# Excludes NUL, which indicates UTF-16, and ESC, which indicates a 7-bit Japanese encoding.
_PLAIN_ASCII_BYTES = bytes(code for code in range(1, 128) if code != 0x1B)


class NotTextError(UserError):
    """Raised when no text encoding can be detected for a file."""


class TextReader:
    """Reads a file once, after which `encoding` is its encoding, or None for plain ASCII."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding

    @property
    def non_utf8_encoding(self) -> str | None:
        is_utf8 = self.encoding is None or codecs.lookup(self.encoding).name.startswith("utf-8")
        return None if is_utf8 else self.encoding

    def get_notes(self) -> list[str]:
        note = f"{self.file.display_path} was read as {self.encoding}."
        return [note] if self.non_utf8_encoding else []

    def read_text(self) -> str:
        text = ""
        for chunk in self.iter_chunks():
            text += chunk
            if len(text) > limits.MAX_TEXT_CHARACTERS:
                raise make_length_error(self.file.display_path)
        return text

    def iter_lines(self) -> Iterator[str]:
        # pandas writes a whole JSON table on one line.
        is_json = self.file.suffix == ".json"
        partial_line: list[str] = []
        line_count = 0
        for chunk in self.iter_chunks():
            *complete_lines, remainder = chunk.split("\n")
            if complete_lines:
                complete_lines[0], partial_line = "".join([*partial_line, complete_lines[0]]), []
            partial_line.append(remainder)
            if sum(map(len, partial_line)) > (25 if is_json else 2) * limits.MAX_TEXT_CHARACTERS:
                raise make_length_error(f"A line of {self.file.display_path}")
            line_count += len(complete_lines)
            limits.validate_count(line_count, limits.MAX_LINES, "lines", self.file.display_path)
            yield from (line + "\n" for line in complete_lines)
        if any(partial_line):
            yield "".join([*partial_line, "\n"])

    def iter_chunks(self) -> Iterator[str]:
        newline_decoder = io.IncrementalNewlineDecoder(None, translate=True)
        decoder = None
        byte_count = 0
        try:
            with self.file.open() as stream:
                # Extend the chunk to a line ending, so no multi-byte sequence is split.
                while chunk := stream.read(CHUNK_BYTES) + stream.readline(CHUNK_BYTES):
                    byte_count += len(chunk)
                    limits.validate_unpacked_size(byte_count, self.file.display_path)
                    # Defer detection until a chunk contains more than plain ASCII.
                    if decoder is None and (
                        self.encoding or chunk.translate(None, _PLAIN_ASCII_BYTES)
                    ):
                        self.encoding = self.encoding or self._detect_encoding(chunk)
                        decoder = codecs.getincrementaldecoder(self.encoding)()
                    text = decoder.decode(chunk) if decoder else chunk.decode("ascii")
                    yield newline_decoder.decode(text).replace("\ufeff", "")
            yield newline_decoder.decode(decoder.decode(b"", True) if decoder else "", True)
        except UnicodeError:
            raise UserError(
                f"{self.file.display_path} is not valid {self.encoding}; save it as UTF-8, or "
                "name its encoding with --encoding (input.encoding)."
            ) from None

    def _detect_encoding(self, data: bytes) -> str:
        encoding = detect_encoding(data)
        if encoding is None:
            raise NotTextError(
                f"{self.file.display_path} is not a text file; give it the suffix of its format, "
                "such as .pdf, or name its encoding with --encoding (input.encoding)."
            )
        return encoding
