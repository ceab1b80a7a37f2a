"""One interpolated Kneser-Ney language model for each label."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Self

import numpy as np

from author_id.errors import UserError
from author_id.features.ngram_table import ORDER, SUFFIX, find_order_starts
from author_id.features.ngrams import NGrams
from author_id.models import kneser_ney
from author_id.models.event_likelihood import iter_event_sums
from author_id.models.likelihood import (
    CHANNEL_COUNT,
    CONTEXT,
    TOKEN,
    LikelihoodTable,
    convert_sums_to_channels,
)
from author_id.models.member import Member
from author_id.models.score_arrays import allocate_scores, map_folds
from author_id.utils.array_checks import check_array, check_indices, check_offsets, check_state
from author_id.utils.parallel import map_row_ranges, split_row_ranges
from author_id.utils.simd import LANES

# The tokens of a batch share the work on equal n-grams.
_BATCH_TOKENS = 1 << 19
# The limits on n-grams times labels: for a table of all n-grams, and for any with many labels.
_MAX_FULL_TABLE_VALUES, _MAX_WIDE_VALUES = 1 << 23, 1 << 21


@dataclass(repr=False, eq=False)
class LanguageModel(Member):
    """Scores `NGrams` by their likelihood under each label's Kneser-Ney language model.

    Args:
        orders: The n-gram orders to evaluate. Each contributes three channels.
        discounts: The discounts for counts of 1, 2, and 3 or more.

    Attributes:
        n_labels_: The number of labels.
        n_tokens_: The vocabulary size, including one entry for unknown tokens.
        cell_offsets_: The first cell of each n-gram. A cell is an (n-gram, label) pair.
        cell_labels_: The label of each cell.
        counts_: The number of token positions whose longest n-gram is in each cell.

    Example:
        >>> ngrams = NGramIndex(5).fit_transform(split_characters(texts))
        >>> LanguageModel(orders=[3, 5]).fit_cross_scores(ngrams, y, folds)
    """

    orders: Sequence[int] = (3,)
    discounts: Sequence[float] = (0.85, 1.19, 1.53)

    @property
    def channel_count(self) -> int:
        return CHANNEL_COUNT * len(set(self.orders))

    @property
    def likelihood_channel(self) -> int:
        return self.channel_count - CHANNEL_COUNT

    def fit(self, X: NGrams, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        cells = self._fit_counts(X, y)
        if X.prune_from_order:
            # `X` may be a subset of the rows that the index was fitted on.
            links = kneser_ney.link_cells(X.table, self.cell_offsets_, self.cell_labels_)
            self.counts_ = self._count_subset(X, cells, links, np.ones(len(y), bool))
        return self

    def validate_state(self) -> None:
        check_indices(self.cell_labels_, np.uint16, (None,), self.n_labels_)
        check_offsets(self.cell_offsets_, np.uint32, None, len(self.cell_labels_))
        check_array(self.counts_, np.int32, self.cell_labels_.shape, minimum=0)

    def validate_input(self, X: NGrams) -> None:
        check_state(len(self.cell_offsets_) == len(X.table) + 1, "one offset for each n-gram")
        check_state(all(1 <= order <= X.order for order in self.orders), f"orders 1 to {X.order}")

    def scores(self, X: NGrams) -> np.ndarray:
        weights = self._get_weights(X.table)
        full_tables = getattr(self, "_full_tables", None) or self._build_full_tables(X, weights)
        self._full_tables = full_tables
        scores = allocate_scores(len(X), self.n_labels_, self.channel_count)

        def score_range(rows: slice) -> None:
            tokens = _slice_ragged_rows(X.ids, X.offsets, rows)
            output_rows = np.arange(rows.start, rows.stop)
            self._write_channels(X.table, *tokens, weights, full_tables, scores, output_rows)

        map_row_ranges(score_range, X.offsets)
        return scores

    def compute_token_probabilities(self, X: NGrams) -> np.ndarray:
        """Return the highest-order probabilities of shape (tokens, labels), including row ends."""
        weights = self._get_weights(X.table)
        ((factors, indices),) = self._iter_factors(X.table, weights, X.ids, [max(self.orders)])
        # A row starts with the context of the boundary token, which also ends every row.
        entries = indices[X.ids]
        return factors[entries, TOKEN] * factors[np.roll(entries, 1), CONTEXT]

    def fit_cross_scores(
        self, X: NGrams, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        cells = self._fit_counts(X, y)
        links = kneser_ney.link_cells(X.table, self.cell_offsets_, self.cell_labels_)
        scores = allocate_scores(len(y), self.n_labels_, self.channel_count)

        def score_fold(fold: int) -> None:
            rows = np.flatnonzero(folds == fold)
            counts = self._count_subset(X, cells, links, folds != fold)
            validation_ngrams, weights = X[rows], self._smooth_counts(counts, links)
            # These tables serve one fold, which must use most of their n-grams to pay for them.
            is_large = len(validation_ngrams.ids) > 2 * len(X.table)
            full_tables = self._build_full_tables(validation_ngrams, weights) if is_large else None
            tokens = validation_ngrams.ids, validation_ngrams.offsets
            self._write_channels(X.table, *tokens, weights, full_tables, scores, rows)

        map_folds(score_fold, folds, self.n_labels_)
        return scores

    def _fit_counts(self, X: NGrams, y: np.ndarray) -> np.ndarray:
        """Fit the counts, and return the cell of each token position."""
        self._validate_arguments(X)
        self._clear_caches()
        self.n_labels_ = int(y.max()) + 1
        # The extra entry represents all unknown tokens.
        self.n_tokens_ = int(np.sum(X.table[:, ORDER] == 1)) + 1
        rows_by_label = np.argsort(y, kind="stable")
        self.cell_offsets_, self.cell_labels_, cells = kneser_ney.build_cells(
            X.ids, X.offsets, X.table[:, SUFFIX].copy(), rows_by_label, y.astype(np.int64)
        )
        self.counts_ = np.zeros(len(self.cell_labels_), np.int32)
        kneser_ney.add_counts(self.counts_, cells, X.offsets, rows_by_label, 1)
        return cells

    def _count_subset(
        self, X: NGrams, cells: np.ndarray, links: np.ndarray, is_train: np.ndarray
    ) -> np.ndarray:
        """Return the counts of a model whose index, too, was fitted on the `is_train` rows only."""
        counts = self.counts_.copy()
        kneser_ney.add_counts(counts, cells, X.offsets, np.flatnonzero(~is_train), -1)
        # A validation row must not keep an n-gram from being pruned, since a new text cannot.
        pruned_ngrams = X.find_pruned_ngrams(np.flatnonzero(is_train))
        kneser_ney.move_counts_to_suffixes(counts, pruned_ngrams, self.cell_offsets_, links)
        return counts

    def _validate_arguments(self, X: NGrams) -> None:
        if not isinstance(X, NGrams):
            raise UserError(
                f"LanguageModel requires n-gram ids, but got {type(X).__name__}; set `input` to an "
                "NGramIndex feature set."
            )
        if not self.orders or not all(1 <= order <= X.order for order in self.orders):
            raise UserError(
                f"`orders` must be between 1 and {X.order}, the order of the input; got "
                f"{self.orders}."
            )
        if len(self.discounts) != 3 or not all(
            0 < discount <= count for count, discount in enumerate(self.discounts, 1)
        ):
            raise UserError(
                "`discounts` must be [d1, d2, d3] with 0 < d1 <= 1, 0 < d2 <= 2, 0 < d3 <= 3; got "
                f"{self.discounts}."
            )

    def _get_weights(self, table: np.ndarray) -> np.ndarray:
        if not hasattr(self, "_weights"):
            links = kneser_ney.link_cells(table, self.cell_offsets_, self.cell_labels_)
            self._weights = self._smooth_counts(self.counts_, links)
        return self._weights

    def _smooth_counts(self, counts: np.ndarray, links: np.ndarray) -> np.ndarray:
        weights = np.zeros((len(counts), 2, 2), np.float32)
        totals = np.zeros((len(counts), 2), np.float32)
        kneser_ney.smooth_counts(
            counts, links, np.array([0, *self.discounts], np.float32), totals, weights
        )
        return weights

    def _write_channels(
        self,
        table: np.ndarray,
        ids: np.ndarray,
        offsets: np.ndarray,
        weights: np.ndarray,
        full_tables: list[LikelihoodTable] | None,
        scores: np.ndarray,
        output_rows: np.ndarray,
    ) -> None:
        """Set `scores[output_rows]` to the channels of the rows of `ids`."""
        table_orders = self._get_table_orders(table)
        event_orders = sorted(set(self.orders))[len(table_orders) :]
        cells = self.cell_offsets_, self.cell_labels_, weights
        for batch_rows in split_row_ranges(offsets, _BATCH_TOKENS):
            batch, rows = _slice_ragged_rows(ids, offsets, batch_rows), output_rows[batch_rows]
            factors = self._iter_factors(table, weights, batch[0], table_orders)
            tables = full_tables or starmap(LikelihoodTable, factors)
            sums: Iterator[np.ndarray] = (each.sum_rows(*batch) for each in tables)
            if event_orders:
                arguments = cells, self.n_tokens_, event_orders, *batch, self.n_labels_
                sums = chain(sums, iter_event_sums(table, *arguments))
            lengths = np.diff(batch[1])
            for index, each in enumerate(sums):
                channels = slice(CHANNEL_COUNT * index, CHANNEL_COUNT * (index + 1))
                scores[rows, :, channels] = convert_sums_to_channels(each, lengths)

    def _get_table_orders(self, table: np.ndarray) -> list[int]:
        """Return the orders that are faster to score with a `LikelihoodTable` than by event."""
        orders = sorted(set(self.orders))
        if self.n_labels_ <= LANES:
            return orders
        return [order for order in orders if self._count_values(table, order) <= _MAX_WIDE_VALUES]

    def _count_values(self, table: np.ndarray, order: int) -> int:
        """Return the number of labels times the number of n-grams of up to `order` tokens."""
        return self.n_labels_ * find_order_starts(table, order)[-1]

    def _build_full_tables(self, X: NGrams, weights: np.ndarray) -> list[LikelihoodTable] | None:
        """Return the tables of all n-grams, or None if they are too large or `X` too short."""
        orders = self._get_table_orders(X.table)
        is_large = self._count_values(X.table, max(orders, default=0)) > _MAX_FULL_TABLE_VALUES
        if is_large or 4 * len(X.ids) < len(X.table):
            return None
        return [*starmap(LikelihoodTable, self._iter_factors(X.table, weights, None, orders))]

    def _iter_factors(
        self, table: np.ndarray, weights: np.ndarray, ids: np.ndarray | None, orders: list[int]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield for each order the factors of `ids`, or of all n-grams, and each one's index."""
        if ids is None:
            required_ngrams = np.arange(len(table), dtype=np.int32)
        else:
            required_ngrams = np.sort(
                kneser_ney.find_required_ngrams(ids, table, np.empty(len(table), np.uint32))
            )
        for order in orders:
            # An n-gram longer than `order` shares the factors of its suffix.
            entry_count = bisect_right(required_ngrams, order, key=lambda row: table[row, ORDER])
            factor_indices = np.empty(len(table), np.uint32)
            factors = np.empty((entry_count, 2, self.n_labels_), np.float32)
            factors[:1, TOKEN], factors[:1, CONTEXT] = 1 / self.n_tokens_, 1
            cells = self.cell_offsets_, self.cell_labels_, weights
            kneser_ney.compute_factors(
                required_ngrams, table, *cells, order, factor_indices, factors
            )
            yield factors, factor_indices


def _slice_ragged_rows(
    ids: np.ndarray, offsets: np.ndarray, rows: slice
) -> tuple[np.ndarray, np.ndarray]:
    """Return a view of the `ids` of `rows`, and the row offsets within that view."""
    row_offsets = offsets[rows.start : rows.stop + 1]
    return ids[row_offsets[0] : row_offsets[-1]], row_offsets - row_offsets[0]
