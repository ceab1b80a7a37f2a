"""Remove licences, running heads, title pages, bylines and signatures from texts."""

import re
from collections import Counter
from typing import Self

import pandas as pd

from author_id.component import Transformer
from author_id.text.cleaning import is_document_corpus, replace_texts
from author_id.text.front_matter import (
    MAX_FRONT_MATTER_LENGTH,
    has_prose,
    remove_byline,
    remove_closing_headings,
    remove_front_matter,
    remove_signature,
)
from author_id.text.lengths import LONG_DOCUMENT_CHARACTERS
from author_id.text.removals import add_removals
from author_id.text.running_heads import remove_running_heads
from author_id.text.views import get_texts

# A longer text is treated as a book, even if the training corpus had short texts.
_MIN_BOOK_LENGTH = 10 * LONG_DOCUMENT_CHARACTERS
# A rule that infers boilerplate from its appearance is skipped if it would remove more than this.
_MAX_REMOVED_FRACTION = 0.2

_GUTENBERG_START = re.compile(
    r"^[ \t\ufeff]*(?:\*{3} ?START OF (?:TH(?:E|IS) )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
    r"(?:[^*]{0,300}\*{3}|.*)|\*END\*? ?THE SMALL PRINT.*(?:\n.*\*END\*.*)?)",
    re.I | re.M,
)
_GUTENBERG_END = re.compile(
    r"\n[ \t]{0,20}(?:\*[ *]{0,20}(?i:END OF (?:TH(?:E|IS) )?(?:COPYRIGHTED )?PROJECT GUTENBERG)"
    r"|E(?i:ND OF (?:TH(?:E|IS) )?PROJECT GUTENBERG(?:['’]s |(?:-tm)? e-?(?:book|text)))"
    r"|[ *]{0,20}(?:START: FULL LICENSE|THE FULL PROJECT GUTENBERG LICENSE))"
)
_ILLUSTRATION = re.compile(r"\[Illustration[^\[\]]{0,500}\]")


class BoilerplateStripper(Transformer):
    """Removes licences, running heads, bylines, signatures, and the front matter of books.

    A book has over 20,000 characters or a Project Gutenberg header. In a short-text corpus, only
    texts of that length are changed. `get_removals` returns what each document lost.

    Attributes:
        is_document_corpus_: Whether the training texts are files or long documents.

    Example:
        >>> table = pd.DataFrame({"text": ["By Ann\\n\\nWe sailed at dawn."], "file": ["a.txt"]})
        >>> BoilerplateStripper().fit_transform(table)["text"].tolist()
        ['We sailed at dawn.']
    """

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        self.is_document_corpus_ = is_document_corpus(X)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = get_texts(X, "text")
        min_length = 0 if self.is_document_corpus_ else _MIN_BOOK_LENGTH
        results = [_strip(text) if len(text) > min_length else (text, {}) for text in texts]
        removals = [counts for _, counts in results]
        if not any(removals):
            return X
        reason_counts = Counter(reason for counts in removals for reason in counts)
        summary = ", ".join(f"{reason} from {count:,}" for reason, count in reason_counts.items())
        note = f"Removed {summary} of {len(texts):,} texts."
        cleaned = [text for text, _ in results]
        return add_removals(replace_texts(X, texts, cleaned, note), texts, removals)


def strip_boilerplate(text: str) -> str:
    """Return `text` without boilerplate, or unchanged if it has none."""
    return _strip(text)[0]


def _strip(text: str) -> tuple[str, dict[str, int]]:
    """Return `text` without boilerplate, and the number of removed characters by reason."""
    body = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    body = body.lstrip("\ufeff").strip()
    removals = {}

    def apply_rule(reason: str, result: str, max_fraction: float) -> None:
        nonlocal body
        result = result.strip()
        if result and 0 < (removed_length := len(body) - len(result)) <= max_fraction * len(body):
            body, removals[reason] = result, removed_length

    # Explicit markers need no cap: a licence can be far longer than the poem that it wraps.
    apply_rule("Project Gutenberg licence", _extract_gutenberg_body(body), 1)
    is_book = bool(removals) or len(body) > _MIN_BOOK_LENGTH
    apply_rule("illustration captions", _ILLUSTRATION.sub("", body), 1)
    apply_rule("running heads", remove_running_heads(body), _MAX_REMOVED_FRACTION)
    if has_prose(body):
        if is_book:
            apply_rule("front matter", remove_front_matter(body), _MAX_REMOVED_FRACTION)
        if "front matter" not in removals:
            apply_rule("byline", remove_byline(body), 1)
        without_signature = remove_closing_headings(body) if is_book else remove_signature(body)
        apply_rule("signature", without_signature, _MAX_REMOVED_FRACTION)
    return (body if removals else text), removals


def _extract_gutenberg_body(text: str) -> str:
    if "Gutenberg" not in text and "GUTENBERG" not in text:
        return text
    # Old files have the licence at either end, so search for its marker only near the start.
    end = _GUTENBERG_END.search(text)
    text = text[: end.start()] if end else text
    starts = [start.end() for start in _GUTENBERG_START.finditer(text, 0, MAX_FRONT_MATTER_LENGTH)]
    return text[max(starts, default=0) :]
