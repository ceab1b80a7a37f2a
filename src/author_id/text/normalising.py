"""Normalise Unicode, whitespace, line wrapping and typography."""

import re
import unicodedata
from typing import Literal, Self

import pandas as pd

from author_id.component import Transformer
from author_id.corpus.profile import get_profile
from author_id.text.outlines import extract_marks
from author_id.text.running_heads import SENTENCE_ENDS
from author_id.text.views import SURFACE_COLUMN, get_texts, replace_texts

PARAGRAPH_BREAK = "\n\n"

# The joiners U+200C and U+200D are preserved: Persian, Hindi and emoji sequences need them.
_CHARACTER_REPLACEMENTS = {
    **dict.fromkeys(map(chr, [*range(9), *range(0x0E, 0x20), *range(0x7F, 0xA0)]), ""),
    **dict.fromkeys("\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff", ""),
    **dict.fromkeys("\u2066\u2067\u2068\u2069", ""),
    **dict.fromkeys(map(chr, [0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]), " "),
    **dict.fromkeys("\r\v\f\u2028", "\n"),
    "\u2029": PARAGRAPH_BREAK,
}
_REPLACED_CHARACTER = re.compile(f"[{''.join(_CHARACTER_REPLACEMENTS)}]")
_BLANK_LINE = re.compile(r"\n\s*\n")
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff00-\uff60"
# Starting with a literal, followed by a lookbehind, lets `re` use its fast literal search.
_WRAP_WITHOUT_SPACE = re.compile(
    rf"\n(?:(?<=[^\W\d_]-\n)(?=[^\W\d_])|(?<=[{_UNSPACED_SCRIPTS}]\n)(?=[{_UNSPACED_SCRIPTS}]))"
)

# All quotes map to the apostrophe, which is indistinguishable from a closing single quote.
_PUNCTUATION_REPLACEMENTS = {
    **dict.fromkeys(["« ", " »", *'"`´‘’‚‛“”„‟«»‹›ʼ「」『』'], "'"),
    **dict.fromkeys(["--", " - ", *"‒–―⸺⸻"], "—"),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys(["…", ". . ."], "..."),
    **{f" {punctuation}": punctuation for punctuation in ";:!?,"},
    **{letter: unicodedata.normalize("NFKC", letter) for letter in "ﬀﬁﬂﬃﬄſ"},
    **{f"{title}. ": f"{title} " for title in ("Mr", "Mrs", "Ms", "Dr", "St", "Messrs")},
}
_PATTERN_REPLACEMENTS = [
    ("—", re.compile(r"—(?<=\d—)(?=\d)"), "-"),
    ("—", re.compile("—[—\\- ]+"), "—"),
    ("...", re.compile(r"\.\.\.(?: ?\.)*+ ?"), "... "),
    ("''", re.compile("''+"), "'"),
]
_SPACING_REPLACEMENTS = {
    " —": "—",
    " ...": "...",
    "... '": "...'",
    " \n": "\n",
    "',": ",'",
    "'.": ".'",
}


class Normaliser(Transformer):
    """Normalises Unicode, whitespace, line wraps and typography.

    Typography and letter case are real habits, but an edition or a keyboard changes them. The
    marks as typed therefore move to `SURFACE_COLUMN`, which only a bounded member reads.

    Args:
        typography: "auto" does that, or acts as "keep" for a closed set. "fold" leaves only the
            letter case in `SURFACE_COLUMN`. "keep" leaves everything in the text.

    Attributes:
        normalises_typography_: Whether `transform` normalises typography.
        unwraps_lines_: Whether `transform` joins the lines of each paragraph.
        adds_surface_: Whether `transform` adds `SURFACE_COLUMN`.

    Example:
        >>> table = pd.DataFrame({"text": ["“Wait--no.”"]})
        >>> Normaliser("fold").fit_transform(table)["text"].tolist()
        ["'Wait—no.'"]
    """

    def __init__(self, typography: Literal["auto", "keep", "fold"] = "auto") -> None:
        self.typography = typography

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        keeps_typography = self.typography == "keep" or (
            self.typography == "auto" and get_profile(X).closed_set
        )
        # A model of format 1 or 2 can have other combinations of these three.
        self.normalises_typography_ = self.adds_surface_ = not keeps_typography
        self.unwraps_lines_ = True
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = get_texts(X, "text")
        cleaned = typed = [*map(normalise_unicode, texts)]
        if self.normalises_typography_:
            cleaned = [*map(normalise_typography, typed)]
            note = "Normalised quotes, dashes, italics and spacing"
        else:
            cleaned = [*map(unwrap_lines, typed)] if self.unwraps_lines_ else typed
            note = "Preserved quotes, dashes, italics and letter case as evidence"
        result = replace_texts(X, texts, cleaned, f"{note} (typography={self.typography}).")
        if self.adds_surface_:
            marks = extract_marks(result["text"] if self.typography == "fold" else typed)
            result[SURFACE_COLUMN] = pd.array(marks, "str")
        return result


def normalise_unicode(text: str) -> str:
    """Return `text` in NFC with plain whitespace, no control characters and no trailing spaces."""
    if not text.isprintable():
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
        if not text.replace("\n", "").isprintable():
            text = _REPLACED_CHARACTER.sub(lambda match: _CHARACTER_REPLACEMENTS[match[0]], text)
        text = "\n".join(map(str.rstrip, text.split("\n")))
    return unicodedata.normalize("NFC", text).strip()


def unwrap_lines(text: str) -> str:
    """Return `text` with one line per paragraph, single spaces and blank lines as separators."""
    paragraphs = _BLANK_LINE.split(text)
    if len(paragraphs) == 1 and _has_paragraph_per_line(lines := text.split("\n")):
        paragraphs = lines
    return PARAGRAPH_BREAK.join(filter(None, map(_unwrap_paragraph, paragraphs)))


def _has_paragraph_per_line(lines: list[str]) -> bool:
    return all(line.endswith(SENTENCE_ENDS) for line in lines[:-1]) or (
        len(lines) > 4 and sum(line.endswith(SENTENCE_ENDS) for line in lines) > 0.75 * len(lines)
    )


def _unwrap_paragraph(paragraph: str) -> str:
    if "\n" in paragraph:
        paragraph = "\n".join(map(str.strip, paragraph.split("\n")))
        paragraph = _WRAP_WITHOUT_SPACE.sub("", paragraph).replace("\n", " ")
    return (
        " ".join(paragraph.split()) if "  " in paragraph or "\t" in paragraph else paragraph.strip()
    )


def normalise_typography(text: str) -> str:
    """Return `text` unwrapped, with one form for each punctuation mark that varies by edition."""
    text = unwrap_lines(text.replace("_", "").replace("*", ""))
    for punctuation, replacement in _PUNCTUATION_REPLACEMENTS.items():
        text = text.replace(punctuation, replacement)
    for required_substring, pattern, replacement in _PATTERN_REPLACEMENTS:
        if required_substring in text:
            text = pattern.sub(replacement, text)
    for substring, replacement in _SPACING_REPLACEMENTS.items():
        text = text.replace(substring, replacement)
    return text.rstrip()
