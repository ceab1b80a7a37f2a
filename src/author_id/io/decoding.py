"""Decode bytes to text with Unix line endings, one chunk at a time."""

import codecs
import io
import operator
from collections.abc import Iterator
from itertools import repeat

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import File, iter_chunks
from author_id.text.encoding import detect_encoding

# Excludes NUL, which indicates UTF-16, and ESC, which indicates a 7-bit Japanese encoding.
_PLAIN_ASCII_BYTES = bytes(code for code in range(1, 128) if code != 0x1B)
_REMEDY = "or name its encoding with --encoding (input.encoding)."


class NotTextError(UserError):
    """Raised when no text encoding can be detected for a file."""


class TextReader:
    """Reads a file once, after which `encoding` is its encoding, or None for plain ASCII."""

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
                raise limits.make_length_error(f"A line of {self.file.display_path}")
        if remainder:
            yield remainder + "\n"

    def iter_chunks(self) -> Iterator[str]:
        path, newlines = self.file.display_path, io.IncrementalNewlineDecoder(None, translate=True)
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
                                f"such as .pdf, {_REMEDY}"
                            )
                        decoder = codecs.getincrementaldecoder(self.encoding)()
                    yield newlines.decode(decoder.decode(chunk)).replace("\ufeff", "")
                yield newlines.decode(decoder.decode(b"", True), True)
            except UnicodeError:
                problem = f"{path} is not valid {self.encoding}"
                raise UserError(f"{problem}; save it as UTF-8, {_REMEDY}") from None
