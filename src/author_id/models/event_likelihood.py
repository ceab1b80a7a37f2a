"""Kneser-Ney sums for many labels, where a table of factors would not fit the cache.

An event is a token with its context. Each distinct event is evaluated once, and events are sorted
so that consecutive ones share the probabilities of their shorter contexts.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from author_id.features.ngram_table import BOUNDARY, ORDER, SUFFIX
from author_id.models.kneser_ney import interpolate_events
from author_id.utils.jit import jit_compile, prefetch

_BATCH_VALUE_COUNT = 1 << 16
_PREFETCH_DISTANCE = 16


def iter_event_sums(
    table: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    token_count: int,
    orders: Sequence[int],
    ids: np.ndarray,
    offsets: np.ndarray,
    label_count: int,
) -> Iterator[np.ndarray]:
    """Yield for each of `orders` the result of `LikelihoodTable.sum_rows` for the rows of `ids`.

    `cells` holds the cell offsets, labels and weights, and `token_count` is the vocabulary size.
    """
    lengths, row_count = np.diff(offsets), len(offsets) - 1
    token_rows = np.repeat(np.arange(row_count, dtype=np.int32), lengths)
    # The extra last entry is the context of each row's first token.
    suffixes = _list_suffixes(table, np.append(ids, BOUNDARY), max(orders))
    previous_positions = np.arange(len(ids)) - 1
    previous_positions[offsets[:-1][lengths > 0]] = -1
    contexts = suffixes.take(previous_positions, axis=0)
    batch_size = max(_BATCH_VALUE_COUNT // label_count, 1)
    for order in orders:
        positions, event_offsets = _sort_events(suffixes[:-1, 1], contexts[:, 1:order])
        first_positions, rows = positions[event_offsets[:-1]], token_rows[positions]
        sums = np.zeros((row_count, 2, label_count), np.float32)
        event_contexts = contexts.take(first_positions, axis=0)[:, :order].copy()
        event_ngrams = suffixes.take(first_positions, axis=0)[:, 1 : order + 1].copy()
        by_length = np.full((order + 1, label_count), 1 / token_count, np.float32)
        for start in range(0, len(first_positions), batch_size):
            event_count = min(batch_size, len(first_positions) - start)
            values = np.empty((event_count, label_count), np.float32)
            interpolate_events(event_contexts, event_ngrams, start, *cells, by_length, values)
            _add_events(values, np.log(values), event_offsets[start:], rows, sums)
        yield sums


def _sort_events(tokens: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions sorted by token and context suffixes, and each event's first index."""
    # The key holds the low bits of each id. A collision only makes an event be evaluated twice.
    keys, bit_count = np.zeros(len(tokens), np.int64), min(62 // (contexts.shape[1] + 1), 30)
    for column in (tokens, *contexts.T):
        keys <<= bit_count
        keys |= column & ((1 << bit_count) - 1)
    positions = np.argsort(keys)
    is_new = np.zeros(len(tokens), bool)
    for column in (tokens, *contexts.T):
        is_new |= np.diff(column[positions], prepend=-2) != 0
    return positions, np.flatnonzero(np.append(is_new, True))


@jit_compile
def _list_suffixes(table: np.ndarray, ids: np.ndarray, max_length: int) -> np.ndarray:
    """Return each n-gram's suffixes of 0 to `max_length` tokens, or -1 where it is shorter."""
    suffixes = np.full((len(ids), max_length + 1), -1, np.int32)
    for index in range(len(ids)):
        prefetch(table, table.shape[1] * ids[min(index + _PREFETCH_DISTANCE, len(ids) - 1)])
        ngram = np.int32(ids[index])
        for length in range(table[ngram, ORDER], -1, -1):
            if length <= max_length:
                suffixes[index, length] = ngram
            ngram = table[ngram, SUFFIX]
    return suffixes


@jit_compile
def _add_events(
    probabilities: np.ndarray,
    log_probabilities: np.ndarray,
    event_offsets: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each event's log-probabilities and votes to `sums` of the `rows` that it occurs in."""
    label_count = probabilities.shape[1]
    votes = np.empty(label_count, np.float32)
    for event in range(len(probabilities)):
        total = np.float32(0)
        for label in range(label_count):
            total += log_probabilities[event, label]
        geometric_mean = np.exp(total / np.float32(label_count))
        for label in range(label_count):
            probability = probabilities[event, label]
            votes[label] = (probability - geometric_mean) / (probability + geometric_mean)
        for row in rows[event_offsets[event] : event_offsets[event + 1]]:
            for label in range(label_count):
                sums[row, 0, label] += log_probabilities[event, label]
            for label in range(label_count):
                sums[row, 1, label] += votes[label]
