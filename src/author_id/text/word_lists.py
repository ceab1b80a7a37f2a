"""Parsers for the glossary and stop-word files."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from author_id.errors import UserError
from author_id.text.encoding import detect_encoding
from author_id.text.normalising import normalise_unicode

APOSTROPHES = "'’‘ʼ`´"
_PHRASE_TRANSLATION_TABLE = str.maketrans({**dict.fromkeys(APOSTROPHES, "'"), "_": None})
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SEPARATOR = re.compile(r"=>|->|→|=")
_QUOTED = re.compile(r'["“”]([^"“”]*)["“”]')


def normalise_phrase(phrase: str) -> str:
    """Return `phrase` with normalised case, apostrophes and spacing, and no italic underscores."""
    return " ".join(
        unicodedata.normalize("NFC", phrase).translate(_PHRASE_TRANSLATION_TABLE).lower().split()
    )


def read_glossary(path: str | Path) -> dict[str, str]:
    return parse_glossary(_read_text(path), str(path))


def read_stop_words(path: str | Path) -> list[str]:
    return parse_stop_words(_read_text(path), str(path))


def parse_glossary(text: str, source: str = "the glossary") -> dict[str, str]:
    """Parse `phrase = English` lines, skipping those with an empty translation."""
    entries: dict[str, tuple[int, str]] = {}
    for line_number, line in _iter_content_lines(text):
        fields = _SEPARATOR.split(line) if _SEPARATOR.search(line) else re.split(r"\t+", line)
        if len(fields) != 2 or not any(map(str.isalnum, fields[0])):
            raise UserError(
                f"Line {line_number} of {source} is {line[:60]!r}; write it as `phrase = English`, "
                "or start it with # to make it a comment."
            )
        phrase, translation = normalise_phrase(_strip_quotes(fields[0])), _strip_quotes(fields[1])
        if not translation:
            continue
        first_line, first_translation = entries.setdefault(phrase, (line_number, translation))
        if first_translation.lower() != translation.lower():
            raise UserError(
                f"Lines {first_line} and {line_number} of {source} have different "
                f"translations for {phrase!r}; remove one of them."
            )
    return {phrase: translation for phrase, (_, translation) in entries.items()}


def parse_stop_words(text: str, source: str = "the stop words") -> list[str]:
    """Parse words separated by whitespace, commas or semicolons."""
    words: list[str] = []
    for line_number, line in _iter_content_lines(text):
        if _SEPARATOR.search(line):
            raise UserError(
                f"Line {line_number} of {source} is {line[:60]!r}, which is a glossary entry; "
                "list only words in this file."
            )
        words += re.findall(r'[^\s,;"“”]+', normalise_phrase(line))
    return list(dict.fromkeys(words))


def _read_text(path: str | Path) -> str:
    from author_id.utils.files import open_input

    try:
        with open_input(path) as file:
            data = file.read()
    except OSError as error:
        reason = error.strerror or "no such file"
        raise UserError(
            f"The word list {path} cannot be read ({reason}); check the path."
        ) from error
    if encoding := detect_encoding(data):
        with suppress(UnicodeError):
            return data.decode(encoding)
    raise UserError(f"The word list {path} is not plain text; save it as UTF-8 text.")


def _iter_content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the 1-based number and content of each non-empty line, without comments."""
    for line_number, line in enumerate(text.splitlines(), 1):
        if content := _COMMENT.sub("", normalise_unicode(line)).strip():
            yield line_number, content


def _strip_quotes(text: str) -> str:
    text = " ".join(text.split())
    return match[1].strip() if (match := _QUOTED.fullmatch(text)) else text
