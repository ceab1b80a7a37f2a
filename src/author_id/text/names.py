"""Replace names with a placeholder, so that a work's characters cannot decide its author."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Literal, Self
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa

from author_id.component import Transformer
from author_id.corpus.profile import get_profile
from author_id.text.name_detection import MAX_RUN_LENGTH, NameCounts, join_unspaced_letters
from author_id.text.splitting import locate_tokens, split_words
from author_id.text.tokens import Tokens
from author_id.text.utf8 import convert_to_arrow, get_utf8_buffers
from author_id.text.views import PLACEHOLDER, get_text_column
from author_id.utils.array_checks import check_state
from author_id.utils.diagnostics import add_notes
from author_id.utils.parallel import split_row_ranges

# In short works such as news articles, names that recur in many works are evidence. Masking fades
# in as works grow over this range of characters, or as a name's works fall over this range.
_WORK_LENGTH_RANGE, _WORK_COUNT_RANGE = (6000, 10_000), (6, 10)
_BATCH_BYTES = 1_000_000


@dataclass(repr=False, eq=False)
class NameMasker(Transformer):
    """Returns the table with each name in the columns `fields` replaced by `PLACEHOLDER`.

    Names are found in the training texts, by work: a `group`, or else a `document`. A capitalised
    word that training never saw is masked too, so known and new names give the same text.

    Args:
        when: "auto" masks in a long-document corpus, unless its works are short and their names
            recur from work to work. Between those cases it masks a fraction of the names.
            "always" and "never" override that.
        fields: The columns to mask, where the table has them.
    """

    when: Literal["auto", "always", "never"] = "auto"
    fields: Sequence[str] = ("text", "translated")

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        self._clear_caches()
        names, self.masked_fraction_ = _find_names(X, self.when)
        self.is_enabled_ = names is not None
        if names is not None:
            # With the lower-case forms, a text that is retyped in one case gets the same masks.
            known_words = {*compress(names.terms, ~names.is_name)}
            known_words |= {word.lower() for word in known_words}
            found = {*compress(names.terms, names.is_name)}
            self.names_ = sorted(found | {name.lower() for name in found} - known_words)
            self.known_words_ = sorted(known_words)
            self.is_cased_, self.run_length_ = names.is_cased, names.run_length
        return self

    def validate_state(self) -> None:
        if self.is_enabled_:
            words = [*self.names_, *self.known_words_]
            check_state(all(isinstance(word, str) for word in words), "lists of words")
            check_state(
                self.run_length_ in range(1, MAX_RUN_LENGTH + 1),
                f"a run length from 1 to {MAX_RUN_LENGTH}",
            )

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if not (self.is_enabled_ and (fields := [each for each in self.fields if each in X])):
            return X
        columns = [convert_to_arrow(X[field]) for field in fields]
        result = add_notes(
            X, f"Masked names, so that they cannot decide the author (when={self.when})."
        )
        _, offsets = get_utf8_buffers(columns[0])
        batches = [
            self._mask_columns([column[rows].to_pylist() for column in columns])
            for rows in split_row_ranges(offsets, _BATCH_BYTES)
        ]
        for field, chunks in zip(fields, zip(*batches, strict=True), strict=True):
            result[field] = pd.array(pa.chunked_array(chunks), "str")
        return result

    def is_masked(self, word: str) -> bool:
        """Return whether `transform` replaces `word`, which is a token or an unspaced run."""
        if not self.is_enabled_:
            return False
        names, known_words = self._word_sets
        is_capitalised = self.is_cased_ and word[0].isupper()
        is_name = word in names or (
            is_capitalised and word not in known_words and word.lower() not in known_words
        )
        return is_name and _is_sampled(word, self.masked_fraction_)

    def _mask_columns(self, columns: list[list[str]]) -> list[pa.Array]:
        # Most rows of `translated` equal those of `text`, and are masked only once.
        texts = list(dict.fromkeys(text for column in columns for text in column))
        masked = dict(zip(texts, self._mask_texts(texts), strict=True))
        return [convert_to_arrow([masked[text] for text in column]) for column in columns]

    def _mask_texts(self, texts: list[str]) -> list[str]:
        tokens = split_words(texts)
        terms, run_starts = join_unspaced_letters(tokens, self.run_length_)
        is_masked = np.array([*map(self.is_masked, terms.types)], bool)[terms.ids]
        # In a text in capitals, a capital does not mark an unseen word as a name.
        if any(is_upper := [*map(str.isupper, texts)]):
            in_capitals = np.repeat(is_upper, np.diff(tokens.offsets))
            is_name = np.array([self.is_masked(term.lower()) for term in terms.types], bool)
            is_masked[in_capitals] &= is_name[terms.ids[in_capitals]]
        continues_run = np.zeros(len(is_masked), bool)
        for step in range(1, self.run_length_):
            continues_run[run_starts[is_masked[run_starts]] + step] = True
        return replace_tokens(texts, tokens, is_masked | continues_run, continues_run)

    @cached_property
    def _word_sets(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.names_), frozenset(self.known_words_)


def find_names_to_mask(passages: pd.DataFrame) -> NameCounts | None:
    """Return the names that `NameMasker()` masks in `passages`, or None if it masks nothing."""
    names, fraction = _find_names(passages, "auto")
    if names is None or fraction == 1:
        return names
    is_sampled = np.array([_is_sampled(term, fraction) for term in names.terms], bool)
    return replace(names, is_name=names.is_name & is_sampled)


def _find_names(passages: pd.DataFrame, when: str) -> tuple[NameCounts | None, float]:
    """Return the names in `passages` and the fraction of them to mask; None if that is zero."""
    fraction = get_profile(passages).long_weight if when == "auto" else float(when == "always")
    if not fraction:
        return None, 0.0
    texts, work_indices = get_text_column(passages, "text"), get_work_indices(passages)
    names = NameCounts.from_tokens(split_words(texts), work_indices)
    if when == "auto":
        work_lengths = np.bincount(work_indices, texts.str.len().fillna(0))
        length_weight = np.interp(np.median(work_lengths), _WORK_LENGTH_RANGE, (0, 1))
        count_weight = np.interp(names.compute_typical_work_count(), _WORK_COUNT_RANGE, (1, 0))
        fraction *= float(max(length_weight, count_weight))
    return names if fraction else None, fraction


def _is_sampled(word: str, fraction: float) -> bool:
    """Return True for a fixed pseudo-random `fraction` of all words, whatever their case."""
    return fraction == 1 or crc32(word.lower().encode()) < fraction * 2**32


def get_work_indices(passages: pd.DataFrame) -> np.ndarray:
    """Return the index of each row's work: its `group` if that is not blank, else its document."""
    document_indices = pd.factorize(passages.get("document", np.arange(len(passages))))[0]
    if "group" not in passages:
        return document_indices
    group_indices = pd.factorize(passages["group"].mask(passages["group"] == ""))[0]
    return pd.factorize(np.where(group_indices < 0, -1 - document_indices, group_indices))[0]


def replace_tokens(
    texts: list[str], tokens: Tokens, is_masked: np.ndarray, continues_run: np.ndarray
) -> list[str]:
    """Replace the masked tokens by `PLACEHOLDER`, or by nothing where they continue a run."""
    positions = np.flatnonzero(is_masked)
    starts, ends = (bounds[positions].tolist() for bounds in locate_tokens(texts, tokens))
    replacements = ["" if flag else PLACEHOLDER for flag in continues_run[positions].tolist()]
    masked_texts = []
    row_ranges = pairwise(np.searchsorted(positions, tokens.offsets).tolist())
    for text, (first, stop) in zip(texts, row_ranges, strict=True):
        parts: list[str] = []
        copied_until = 0
        for index in range(first, stop):
            parts += text[copied_until : starts[index]], replacements[index]
            copied_until = ends[index]
        masked_texts.append("".join(parts) + text[copied_until:])
    return masked_texts
