"""Remove what the author did not write: licences, footers, title pages, labels and bylines."""

import re
from collections import Counter
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from author_id.component import Transformer
from author_id.corpus.profile import get_profile
from author_id.text.affixes import find_recurring_affixes, remove_affixes
from author_id.text.front_matter import (
    MAX_FRONT_MATTER_LENGTH,
    has_prose,
    remove_byline,
    remove_front_matter,
    remove_signature,
)
from author_id.text.layout import remove_numbered_headings, remove_speaker_labels
from author_id.text.recurring import find_recurring_lines, remove_lines
from author_id.text.removals import add_removals
from author_id.text.running_heads import remove_running_heads
from author_id.text.views import get_texts, replace_texts
from author_id.utils.array_checks import check_array

_MIN_BOOK_LENGTH = 20_000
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
_BREAK_OR_MARKER = re.compile(r"[\n\r\[*]")
_ILLUSTRATION = re.compile(r"\[Illustration[^\[\]]{0,500}\]")


class BoilerplateStripper(Transformer):
    """Removes recurring lines, licences, front matter, speaker labels, bylines and signatures.

    Lines recur if they do so in the training texts, whatever their labels. The other rules read
    one text at a time. `get_removals` returns what each document lost.

    Attributes:
        recurring_hashes_: The hashes of the recurring lines. It is None in a model of format 1
            or 2, which also keeps speaker labels and numbered headings.
        strips_short_texts_: False in such a model if it changes only texts as long as a book.

    Example:
        >>> table = pd.DataFrame({"text": ["By Ann\\n\\nWe sailed at dawn."]})
        >>> BoilerplateStripper().fit_transform(table)["text"].tolist()
        ['We sailed at dawn.']
    """

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        self._clear_caches()
        hashes = find_recurring_lines(texts := get_texts(X, "text"))
        # In a closed set, such as spam and other mail, the template of a sentence is evidence.
        if not get_profile(X).closed_set:
            hashes |= find_recurring_affixes(texts)
        self.recurring_hashes_: np.ndarray | None = np.array(sorted(hashes), np.int64)
        self.strips_short_texts_ = True
        return self

    def validate_state(self) -> None:
        if self.recurring_hashes_ is not None:
            check_array(self.recurring_hashes_, np.int64, (None,))

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = get_texts(X, "text")
        min_length = 0 if self.strips_short_texts_ else _MIN_BOOK_LENGTH
        results = [_strip_text(text, self._hashes, min_length) for text in texts]
        removals = [counts for _, counts in results]
        if not any(removals):
            return X
        reason_counts = Counter(reason for counts in removals for reason in counts)
        summary = ", ".join(f"{reason} from {count:,}" for reason, count in reason_counts.items())
        note = f"Removed {summary} of {len(texts):,} texts."
        cleaned = [text for text, _ in results]
        return add_removals(replace_texts(X, texts, cleaned, note), texts, removals)

    @cached_property
    def _hashes(self) -> frozenset[int] | None:
        hashes = self.recurring_hashes_
        return None if hashes is None else frozenset(hashes.tolist())


def _strip_text(
    text: str, hashes: frozenset[int] | None, min_length: int
) -> tuple[str, dict[str, int]]:
    """Return `text` without boilerplate, and the number of removed characters by reason."""
    if len(text) <= min_length:
        return text, {}
    # Most short texts are one line, in which only a marker or recurring text can match.
    if not _BREAK_OR_MARKER.search(text):
        body = _remove_recurring_text(text, hashes)
        return body, {"recurring lines": len(text) - len(body)} if body != text else {}
    body = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    body = body.lstrip("\ufeff").strip()
    removals = {}

    def apply_rule(reason: str, result: str, max_fraction: float, may_empty: bool = False) -> None:
        nonlocal body
        removed_length = len(body) - len(result := result.strip())
        if (result or may_empty) and 0 < removed_length <= max_fraction * len(body):
            body, removals[reason] = result, removed_length

    # Explicit markers need no cap: a licence can be far longer than the poem that it wraps.
    apply_rule("Project Gutenberg licence", _extract_gutenberg_body(body), 1)
    is_book = bool(removals) or len(body) > _MIN_BOOK_LENGTH
    apply_rule("illustration captions", _ILLUSTRATION.sub("", body), 1)
    apply_rule("running heads", remove_running_heads(body), _MAX_REMOVED_FRACTION)
    if is_book and has_prose(body):
        apply_rule("front matter", remove_front_matter(body), _MAX_REMOVED_FRACTION)
    # These precede the last two rules, for which a footer would hide the ends of the text.
    if hashes is not None:
        apply_rule("speaker labels and stage directions", remove_speaker_labels(body), 1)
        apply_rule("recurring lines", _remove_recurring_text(body, hashes), 1, may_empty=True)
        apply_rule("headings", remove_numbered_headings(body), _MAX_REMOVED_FRACTION)
    if "\n" in body and has_prose(body):
        if "front matter" not in removals:
            apply_rule("byline", remove_byline(body), 1)
        apply_rule("signature", remove_signature(body, is_book), _MAX_REMOVED_FRACTION)
    return (body if removals else text), removals


def _remove_recurring_text(text: str, hashes: frozenset[int] | None) -> str:
    return remove_lines(remove_affixes(text, hashes), hashes) if hashes else text


def _extract_gutenberg_body(text: str) -> str:
    if "Gutenberg" not in text and "GUTENBERG" not in text:
        return text
    # Old files have the licence at either end, so search for its marker only near the start.
    end = _GUTENBERG_END.search(text)
    text = text[: end.start()] if end else text
    starts = [start.end() for start in _GUTENBERG_START.finditer(text, 0, MAX_FRONT_MATTER_LENGTH)]
    return text[max(starts, default=0) :]
