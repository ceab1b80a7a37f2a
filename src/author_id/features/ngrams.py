"""Integer ids for the training n-grams, assigned once and shared by the ensemble members."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Annotated

import numpy as np
from pydantic import Field

from author_id.component import OnePassTransformer
from author_id.features import ngram_table
from author_id.features.ngram_table import EMPTY, FIRST_TOKEN, ORDER, PREFIX, SUFFIX, TOKEN
from author_id.text.tokens import RaggedIds, Tokens
from author_id.utils.array_checks import check_array, check_indices, check_state
from author_id.utils.jit import jit_compile
from author_id.utils.parallel import map_row_ranges

type PruneOrder = Annotated[int, Field(ge=2)] | None


@dataclass(frozen=True)
class NGrams(RaggedIds):
    """The id of the longest known n-gram at each token of each row, and at the row's end."""

    table: np.ndarray
    """One row for each n-gram: PREFIX, TOKEN, SUFFIX, ORDER."""
    order: int
    prune_from_order: int | None = None

    def find_pruned_ngrams(self, rows: np.ndarray) -> np.ndarray:
        """Return the sorted ids of the n-grams that an index fitted on `rows` would prune."""
        if self.prune_from_order is None:
            return np.zeros(0, np.int64)
        first_id = ngram_table.find_order_starts(self.table, self.prune_from_order)[-2]
        is_shared = ngram_table.find_shared_ngrams(self.ids, self.offsets, self.table, rows)
        return first_id + np.flatnonzero(~is_shared[first_id:])


class NGramIndex(OnePassTransformer):
    """Converts `Tokens` to `NGrams` by assigning an id to each training n-gram.

    Args:
        order: The maximum n-gram length in tokens.
        prune_from_order: An n-gram of this length or more is left out if it occurs in only one
            row, because such n-grams chain into the row's text. None keeps every n-gram.

    Attributes:
        vocabulary_: The distinct training tokens, sorted.
        table_: One row per n-gram, with the columns PREFIX, TOKEN, SUFFIX and ORDER.

    Example:
        >>> NGramIndex(order=2).fit(Tokens.from_lists([["the", "sea", "the"]])).vocabulary_
        ['sea', 'the']
    """

    def __init__(self, order: int = 3, prune_from_order: PruneOrder = 2) -> None:
        self.order = order
        self.prune_from_order = prune_from_order

    def fit_transform(self, X: Tokens, y: None = None, **resources: object) -> NGrams:
        self._clear_caches()
        # In their order of occurrence, the tokens would spell out the first texts.
        self.vocabulary_ = sorted(X.types[type_id] for type_id in np.flatnonzero(X.count_types()))
        tokens, offsets = self._encode_tokens(X)
        table = ngram_table.build_unigrams(FIRST_TOKEN + len(self.vocabulary_))
        ids = tokens + ngram_table.BOUNDARY
        for order in range(2, self.order + 1):
            prune = self.prune_from_order is not None and order >= self.prune_from_order
            table = ngram_table.append_order(table, tokens, offsets, ids, order, prune)
        self.table_ = table
        return NGrams(ids, offsets, table, self.order, self.prune_from_order)

    def validate_state(self) -> None:
        table, token_count = self.table_, FIRST_TOKEN + len(self.vocabulary_)
        check_array(table[:2], np.int32, (2, 4))
        check_state(table.flags.c_contiguous, "a row-major n-gram table")
        first_rows = ngram_table.build_unigrams(1)
        check_state((table[:2] == first_rows).all(), "the empty and boundary n-grams first")
        starts = ngram_table.find_order_starts(table, self.order)
        check_state(starts[:3] == [0, 1, 1 + token_count], "one unigram for each token")
        check_state(starts[-1] == len(table), f"n-grams of at most order {self.order}")
        check_indices(table[1:, TOKEN], np.int32, (None,), token_count)
        for order in range(1, self.order + 1):
            previous, start, stop = starts[order - 1 : order + 2]
            check_array(table[start:stop, ORDER], np.int32, (None,), order, order)
            for link in (PREFIX, SUFFIX):
                check_array(table[start:stop, link], np.int32, (None,), previous, start - 1)

    def transform(self, X: Tokens) -> NGrams:
        tokens, offsets = self._encode_tokens(X)
        ids, table, slots = np.empty_like(tokens), self.table_, self._slots

        def look_up_rows(rows: slice) -> None:
            row_offsets = offsets[rows.start : rows.stop + 1]
            ngram_table.look_up_ngrams(tokens, row_offsets, table, slots, self.order, ids)

        map_row_ranges(look_up_rows, offsets)
        return NGrams(ids, offsets, table, self.order, self.prune_from_order)

    def format_ngrams(self, ngram_ids: np.ndarray, separator: str = " ") -> list[str]:
        """Return the text of each n-gram, or "" if it has an empty token or a row's boundary."""
        tokens, names = ["", *self.vocabulary_], []
        for ngram_id in ngram_ids.tolist():
            parts = []
            while ngram_id != EMPTY:
                parts.append(tokens[self.table_[ngram_id, TOKEN]])
                ngram_id = self.table_[ngram_id, PREFIX]
            names.append(separator.join(reversed(parts)) if all(parts) else "")
        return names

    def _encode_tokens(self, X: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Return the vocabulary ids of `X`, with a boundary token after each row, and offsets."""
        type_ids = map(self._id_by_token.get, X.types, repeat(ngram_table.UNKNOWN_TOKEN))
        tokens = _remap_and_add_boundaries(X.ids, X.offsets, np.fromiter(type_ids, np.int32))
        return tokens, X.offsets + np.arange(len(X) + 1)

    @cached_property
    def _id_by_token(self) -> dict[str, int]:
        return {token: token_id for token_id, token in enumerate(self.vocabulary_, FIRST_TOKEN)}

    @cached_property
    def _slots(self) -> np.ndarray:
        return ngram_table.build_hash_slots(self.table_, len(self.table_))


@jit_compile
def _remap_and_add_boundaries(
    ids: np.ndarray, offsets: np.ndarray, vocabulary_ids: np.ndarray
) -> np.ndarray:
    tokens = np.empty(len(ids) + len(offsets) - 1, np.int32)
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            tokens[np.uint64(position + row)] = vocabulary_ids[np.uint32(ids[np.uint64(position)])]
        tokens[offsets[row + 1] + row] = ngram_table.BOUNDARY_TOKEN
    return tokens
