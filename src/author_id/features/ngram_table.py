"""Build and search the table of n-grams.

An n-gram is its prefix (all but the last token) plus a token, and links to its suffix (all but
the first). Each text position stores only the id of the longest known n-gram that ends there;
the suffix links give the shorter ones. Ids increase with the n-gram order.
"""

from bisect import bisect_left

import numpy as np

from author_id.utils.jit import jit_compile, prefetch

PREFIX, TOKEN, SUFFIX, ORDER = range(4)
# N-gram 0 is empty, and n-gram 1 is the boundary token, which begins and ends each row.
EMPTY, BOUNDARY = 0, 1
UNKNOWN_TOKEN, BOUNDARY_TOKEN, FIRST_TOKEN = -1, 0, 1
# The ORDER column of a candidate n-gram holds the index of the one row that contains it.
_ROW, _SEVERAL_ROWS, _NO_ROW = ORDER, -1, -2
_INITIAL_CAPACITY = 250_000
_PREFETCH_DISTANCE = 12
_MAX_STREAMS = 32
_POSITION, _STOP, _CONTEXT, _INITIAL_SLOT = range(4)


def build_unigrams(token_count: int) -> np.ndarray:
    """Return a table of the empty n-gram and one unigram for each token, in the tokens' order."""
    table = np.full((1 + token_count, 4), EMPTY, np.int32)
    table[:, TOKEN], table[BOUNDARY:, ORDER] = np.arange(UNKNOWN_TOKEN, token_count), 1
    return table


def append_order(
    table: np.ndarray,
    tokens: np.ndarray,
    offsets: np.ndarray,
    ids: np.ndarray,
    order: int,
    prune: bool,
) -> np.ndarray:
    """Return `table` with the n-grams of `order` added, and extend `ids` to them in place.

    With `prune`, an n-gram that occurs in only one row is left out.
    """
    id_range = find_order_starts(table, order)[order - 1], len(table)
    # Slots use index 0 to mean empty, so candidate 0 is a placeholder.
    candidates, size, row_count = np.zeros((1, 4), np.int32), 1, len(offsets) - 1
    while row_count:
        extra_capacity = max(len(candidates), min(len(tokens), _INITIAL_CAPACITY))
        candidates = np.concatenate([candidates, np.empty((extra_capacity, 4), np.int32)])
        slots = build_hash_slots(candidates, size)
        row_count, size = _extend_ngrams(
            tokens, offsets[: row_count + 1], ids, order, id_range, candidates, size, slots
        )
    selected = np.arange(1, size)
    if prune:
        selected = selected[candidates[1:size, _ROW] == _SEVERAL_ROWS]
    # In their order of occurrence, the n-grams would spell out the text.
    keys = candidates[selected, PREFIX].astype(np.int64) << 32 | candidates[selected, TOKEN]
    selected = selected[np.argsort(keys)]
    new_ids = np.concatenate([np.arange(len(table), dtype=np.int32), candidates[:size, SUFFIX]])
    new_ids[len(table) + selected] = len(table) + np.arange(len(selected))
    _replace_ids(ids, new_ids)
    ngrams = candidates.take(selected, axis=0)
    ngrams[:, ORDER] = order
    return np.concatenate([table, ngrams])


def find_order_starts(table: np.ndarray, max_order: int) -> list[int]:
    """Return the first row in `table` of each order from 0 to `max_order` + 1."""
    # np.searchsorted would copy the strided column.
    return [bisect_left(table[:, ORDER], order) for order in range(max_order + 2)]


def build_hash_slots(table: np.ndarray, size: int) -> np.ndarray:
    """Build an open-addressing index of the first `size` n-grams, sized for all of `table`."""
    slots = np.zeros(1 << (2 * len(table)).bit_length(), np.int32)
    _fill_slots(table, size, slots)
    return slots


@jit_compile
def _hash_ngram(prefix: int, token: int, slots: np.ndarray) -> int:
    """Hash an n-gram to its initial slot."""
    hash_value = prefix * 0x2545F4914F6CDD1D + token * 0x5851F42D4C957F2D
    return (hash_value >> 32) & (len(slots) - 1) & 0x7FFFFFFF


@jit_compile
def _find_slot(
    prefix: int, token: int, slot: int, flat_table: np.ndarray, slots: np.ndarray
) -> np.uint64:
    """Probe linearly from `slot`; return the slot that has the n-gram, or the first empty one."""
    row = 4 * slots[np.uint64(slot)]
    while row and (
        flat_table[np.uint64(row + PREFIX)] != prefix or flat_table[np.uint64(row + TOKEN)] != token
    ):
        slot = (slot + 1) & (len(slots) - 1)
        row = 4 * slots[np.uint64(slot)]
    return np.uint64(slot)


@jit_compile
def _fill_slots(table: np.ndarray, size: int, slots: np.ndarray) -> None:
    for ngram_id in range(BOUNDARY, size):
        prefetch_id = min(ngram_id + _PREFETCH_DISTANCE, size - 1)
        prefetch(slots, _hash_ngram(table[prefetch_id, PREFIX], table[prefetch_id, TOKEN], slots))
        slot = _hash_ngram(table[ngram_id, PREFIX], table[ngram_id, TOKEN], slots)
        while slots[slot] != EMPTY:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = ngram_id


@jit_compile
def _extend_ngrams(
    tokens: np.ndarray,
    offsets: np.ndarray,
    ids: np.ndarray,
    order: int,
    id_range: tuple[int, int],
    candidates: np.ndarray,
    size: int,
    slots: np.ndarray,
) -> tuple[int, int]:
    """Extend to `order` those of `ids` that lie in `id_range`, until `candidates` could be full.

    A new id is the end of `id_range` plus an index in `candidates`. Return the number of rows that
    remain and the new `size`. The reverse order makes the lookups independent.
    """
    flat_candidates, (first_id, next_id) = candidates.ravel(), id_range
    for row in range(len(offsets) - 2, -1, -1):
        start, stop = offsets[row], offsets[row + 1]
        if size + stop - start > len(candidates):
            return row + 1, size
        for position in range(stop - 1, start - (order == 2), -1):
            if position > 2 * _PREFETCH_DISTANCE:
                far, near = position - 2 * _PREFETCH_DISTANCE, position - _PREFETCH_DISTANCE
                prefetch(slots, _hash_ngram(ids[far - 1], tokens[far], slots))
                prefetch(candidates, 4 * slots[_hash_ngram(ids[near - 1], tokens[near], slots)])
            prefix, token = ids[position - 1] if position > start else BOUNDARY, tokens[position]
            if prefix < first_id or ids[position] < first_id:
                continue
            initial_slot = _hash_ngram(prefix, token, slots)
            slot = _find_slot(prefix, token, initial_slot, flat_candidates, slots)
            if slots[slot] == EMPTY:
                slots[slot] = size
                candidates[size, PREFIX], candidates[size, TOKEN] = prefix, token
                candidates[size, SUFFIX], candidates[size, _ROW] = ids[position], row
                size += 1
            index = slots[slot]
            candidates[index, _ROW] = row if candidates[index, _ROW] == row else _SEVERAL_ROWS
            ids[position] = next_id + index
    return 0, size


@jit_compile
def _replace_ids(ids: np.ndarray, new_ids: np.ndarray) -> None:
    """Set `ids` to `new_ids[ids]`; NumPy would first copy `ids` to 64 bits."""
    for position in range(len(ids)):
        ids[position] = new_ids[np.uint32(ids[position])]


@jit_compile
def find_shared_ngrams(
    ids: np.ndarray, offsets: np.ndarray, table: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return whether each n-gram of `table` occurs in at least two of `rows`."""
    ngram_rows = np.full(len(table), _NO_ROW, np.int32)
    for row in rows:
        for position in range(offsets[row], offsets[row + 1]):
            _record_row(ngram_rows, ids[position], row)
    for ngram in range(len(table) - 1, EMPTY, -1):
        if ngram_rows[ngram] != _NO_ROW:
            _record_row(ngram_rows, table[ngram, SUFFIX], ngram_rows[ngram])
    return ngram_rows == _SEVERAL_ROWS


@jit_compile
def _record_row(ngram_rows: np.ndarray, ngram: int, row: int) -> None:
    previous = ngram_rows[np.uint32(ngram)]
    is_only_row = (previous == _NO_ROW) | (previous == row)
    ngram_rows[np.uint32(ngram)] = row if is_only_row else _SEVERAL_ROWS


@jit_compile
def look_up_ngrams(
    tokens: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    slots: np.ndarray,
    order: int,
    ids: np.ndarray,
) -> None:
    """Write to `ids` the longest known n-gram at each token, backing off along suffix links.

    Each lookup depends on the previous one, so row ranges are interleaved to hide memory latency.
    """
    row_count, start_context = len(offsets) - 1, BOUNDARY if order > 1 else EMPTY
    active_count, flat_table = min(row_count, _MAX_STREAMS), table.ravel()
    streams = np.empty((active_count, 4), np.int64)
    for stream in range(active_count):
        first = offsets[stream * row_count // active_count]
        stop = offsets[(stream + 1) * row_count // active_count]
        initial_slot = _hash_ngram(start_context, tokens[first], slots)
        streams[stream] = first, stop, start_context, initial_slot
    while active_count:
        for stream in range(active_count):
            prefetch(flat_table, 4 * slots[np.uint64(streams[stream, _INITIAL_SLOT])])
        for stream in range(active_count):
            position, context = streams[stream, _POSITION], streams[stream, _CONTEXT]
            token = tokens[np.uint64(position)]
            ngram_id = slots[
                _find_slot(context, token, streams[stream, _INITIAL_SLOT], flat_table, slots)
            ]
            if ngram_id == EMPTY and context != EMPTY:
                context = flat_table[np.uint64(4 * context + SUFFIX)]
            else:
                ids[np.uint64(position)] = context = ngram_id
                if token == BOUNDARY_TOKEN:
                    context = start_context
                elif flat_table[np.uint64(4 * ngram_id + ORDER)] == order:
                    context = flat_table[np.uint64(4 * ngram_id + SUFFIX)]
                position += 1
                if position == streams[stream, _STOP]:
                    active_count -= 1
                    for field in range(4):
                        streams[stream, field] = streams[active_count, field]
                    break
                streams[stream, _POSITION], token = position, tokens[np.uint64(position)]
            initial_slot = _hash_ngram(context, token, slots)
            prefetch(slots, initial_slot)
            prefetch(flat_table, 4 * context)
            streams[stream, _CONTEXT], streams[stream, _INITIAL_SLOT] = context, initial_slot
