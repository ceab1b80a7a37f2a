"""Assemble extracted text into paragraphs, and rejoin words that a line break splits."""

import re
from collections.abc import Iterable

# Marks a line break that is content, as opposed to a line break in the source of the markup.
LINE_BREAK = "\u2028"
# Stands for the hyphen and the line break of a hyphenated word, as in PDFium's output.
HYPHENATION_MARK = "\ufffe"

_WHITESPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_PADDED_LINE_BREAK = re.compile(f" ?{LINE_BREAK} ?")
_HYPHENATED_WORD = re.compile(rf"\b(\w+){HYPHENATION_MARK}\n?(\w+)")
_COMPOUND_WORD = re.compile(r"\b(?=(\w+-\w+))")
_WORD = re.compile(r"\w+")
_MIN_HYPHENATION_RATE = 0.02


def join_paragraphs(segments: Iterable[str]) -> str:
    """Join the non-blank `segments` with blank lines, and collapse the whitespace in each."""
    text = "\n\n".join(
        _WHITESPACE.sub(" ", paragraph)
        if "\n" in paragraph or "\t" in paragraph or "  " in paragraph
        else paragraph
        for paragraph in filter(None, map(str.strip, segments))
    )
    return _PADDED_LINE_BREAK.sub("\n", text) if LINE_BREAK in text else text


def join_hyphenated_words(text: str, line_count: int) -> str:
    """Replace each `HYPHENATION_MARK` with a hyphen in a compound, and remove it otherwise."""
    if HYPHENATION_MARK not in text:
        return text
    spellings = {*_COMPOUND_WORD.findall(text.lower()), *_WORD.findall(text.lower())}
    # Without automatic hyphenation, the few lines that end in a hyphen end inside compounds.
    has_hyphenation = text.count(HYPHENATION_MARK) > _MIN_HYPHENATION_RATE * line_count

    def join_parts(match: re.Match[str]) -> str:
        compound, word = f"{match[1]}-{match[2]}", match[1] + match[2]
        is_word = (has_hyphenation and not match[2].istitle()) or word.lower() in spellings
        return word if is_word and compound.lower() not in spellings else compound

    return _HYPHENATED_WORD.sub(join_parts, text).replace(HYPHENATION_MARK, "-")
