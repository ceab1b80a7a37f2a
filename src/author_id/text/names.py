"""Replace names with a placeholder, so that a work's characters cannot decide its author."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from author_id.component import Transformer
from author_id.text.lengths import LONG_DOCUMENT_CHARACTERS
from author_id.text.name_detection import MAX_RUN_LENGTH, NameCounts, join_unspaced_letters
from author_id.text.splitting import locate_tokens, split_words
from author_id.text.tokens import Tokens
from author_id.text.utf8 import convert_to_arrow, get_utf8_buffers
from author_id.text.views import get_text_column
from author_id.utils.array_checks import check_state
from author_id.utils.diagnostics import add_notes
from author_id.utils.parallel import split_row_ranges

# One rare capital letter: every view reads it as a capitalised word.
PLACEHOLDER = "Ɲ"

# In shorter works, such as news articles, names that recur in this many works are evidence.
_LONG_WORK_CHARACTERS, _MIN_RECURRING_WORK_COUNT = 8000, 8
_BATCH_BYTES = 1_000_000


class NameMasker(Transformer):
    """Returns the table with each name in the columns `fields` replaced by `PLACEHOLDER`.

    Names are found in the training texts, by work: a `group`, or else a `document`. A capitalised
    word that training never saw is masked too, so known and new names give the same text.

    Args:
        when: "auto" masks in a long-document corpus, unless its works are short and their names
            recur from work to work. "always" and "never" override that.
        fields: The columns to mask, where the table has them.
    """

    def __init__(
        self,
        when: Literal["auto", "always", "never"] = "auto",
        fields: Sequence[str] = ("text", "translated"),
    ) -> None:
        self.when = when
        self.fields = fields

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        self._clear_caches()
        names = find_names_to_mask(X, self.when)
        self.is_enabled_ = names is not None
        if names is not None:
            self.names_ = sorted(compress(names.terms, names.is_name))
            self.known_words_ = sorted(compress(names.terms, ~names.is_name))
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
        if not self.is_enabled_:
            return X
        columns = {field: convert_to_arrow(X[field]) for field in self.fields if field in X}
        result = add_notes(
            X, f"Masked names, so that they cannot decide the author (when={self.when})."
        )
        if not columns:
            return result
        _, offsets = get_utf8_buffers(next(iter(columns.values())))
        batches = [
            self._mask_columns([column[rows].to_pylist() for column in columns.values()])
            for rows in split_row_ranges(offsets, _BATCH_BYTES)
        ]
        for field, chunks in zip(columns, zip(*batches, strict=True), strict=True):
            result[field] = pd.array(pa.chunked_array(chunks), "str")
        return result

    def is_masked(self, word: str) -> bool:
        """Return whether `transform` replaces `word`, which is a token or an unspaced run."""
        if not self.is_enabled_:
            return False
        names, known_words = self._word_sets
        if word in names:
            return True
        is_capitalised = self.is_cased_ and word[0].isupper()
        return is_capitalised and word not in known_words and word.lower() not in known_words

    def _mask_columns(self, columns: list[list[str]]) -> list[pa.Array]:
        # Most rows of `translated` equal those of `text`, and are masked only once.
        texts = list(dict.fromkeys(text for column in columns for text in column))
        masked = dict(zip(texts, self._mask_texts(texts), strict=True))
        return [convert_to_arrow([masked[text] for text in column]) for column in columns]

    def _mask_texts(self, texts: list[str]) -> list[str]:
        tokens = split_words(texts)
        terms, run_starts = join_unspaced_letters(tokens, self.run_length_)
        is_masked = np.array([*map(self.is_masked, terms.types)], bool)[terms.ids]
        continues_run = np.zeros(len(is_masked), bool)
        for step in range(1, self.run_length_):
            continues_run[run_starts[is_masked[run_starts]] + step] = True
        return _replace_tokens(texts, tokens, is_masked | continues_run, continues_run)

    @cached_property
    def _word_sets(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.names_), frozenset(self.known_words_)


def find_names_to_mask(
    passages: pd.DataFrame, when: str = "auto", tokens: Tokens | None = None
) -> NameCounts | None:
    """Return the names that `NameMasker(when)` masks in `passages`, or None if it masks nothing.

    Pass `tokens` if the texts are already split into words.
    """
    if when == "never" or (when == "auto" and not has_long_source_documents(passages)):
        return None
    texts, work_indices = get_text_column(passages, "text"), get_work_indices(passages)
    names = NameCounts.from_tokens(split_words(texts) if tokens is None else tokens, work_indices)
    is_masked = (
        when == "always"
        or np.median(np.bincount(work_indices, texts.str.len().fillna(0))) > _LONG_WORK_CHARACTERS
        or names.compute_typical_work_count() < _MIN_RECURRING_WORK_COUNT
    )
    return names if is_masked else None


def has_long_source_documents(passages: pd.DataFrame) -> bool:
    """Return whether `passages` come from a long-document corpus."""
    lengths = passages["text"].str.len().fillna(0).to_numpy()
    document_lengths = np.bincount(_get_document_indices(passages), lengths)
    return bool(np.median(document_lengths) > LONG_DOCUMENT_CHARACTERS)


def get_work_indices(passages: pd.DataFrame) -> np.ndarray:
    """Return the index of each row's work: its `group` if that is not blank, else its document."""
    document_indices = _get_document_indices(passages)
    if "group" not in passages:
        return document_indices
    group_indices = pd.factorize(passages["group"].mask(passages["group"] == ""))[0]
    return pd.factorize(np.where(group_indices < 0, -1 - document_indices, group_indices))[0]


def _get_document_indices(passages: pd.DataFrame) -> np.ndarray:
    if "document" not in passages:
        return np.arange(len(passages))
    return pd.factorize(passages["document"])[0]


def _replace_tokens(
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
