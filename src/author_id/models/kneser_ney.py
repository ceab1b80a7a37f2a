"""Compiled loops for interpolated Kneser-Ney smoothing, for all labels at once.

A cell is an (n-gram, label) pair that occurs in training. The cells of an n-gram are contiguous, as
in a CSR matrix, so time and memory are proportional to the number of cells.
"""

import numpy as np

from author_id.features.ngram_table import EMPTY, ORDER, PREFIX, SUFFIX
from author_id.models.likelihood import CONTEXT, TOKEN
from author_id.utils.array_checks import InvalidStateError
from author_id.utils.jit import jit_compile, prefetch
from author_id.utils.simd import LANES, load_lanes, store_lanes

# The highest order uses raw counts; lower orders use continuation counts.
_LOWER, _TOP = 0, 1
_DISCOUNTED, _BACKOFF = 0, 1
# Very small discounts at a high order could otherwise underflow a float32.
_MIN_FACTOR = np.float32(1e-30)
_PREFETCH_DISTANCE = 8


@jit_compile
def build_cells(
    ids: np.ndarray,
    offsets: np.ndarray,
    suffixes: np.ndarray,
    rows_by_label: np.ndarray,
    y: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each n-gram's cell offset, each cell's label and each token position's cell."""
    ends = np.zeros(len(suffixes) + 1, np.uint32)
    labels, cells = np.zeros(0, np.uint16), np.zeros(len(ids), np.uint32)
    # The first pass counts the cells of each n-gram, and the second fills them.
    for is_fill_pass in range(2):
        last_label = np.zeros(len(suffixes), np.uint16)
        for row in rows_by_label:
            label = y[row]
            for position in range(offsets[row], offsets[row + 1]):
                prefetch_index = ids[min(position + 2 * _PREFETCH_DISTANCE, len(ids) - 1)]
                prefetch(last_label, prefetch_index)
                prefetch(ends, prefetch_index + 1)
                prefetch(suffixes, prefetch_index)
                ngram = ids[position]
                while last_label[ngram] != label + 1:
                    last_label[ngram] = label + 1
                    if is_fill_pass:
                        labels[ends[ngram + 1]] = label
                    ends[ngram + 1] += 1
                    ngram = suffixes[ngram]
                cells[position] = ends[ids[position] + 1] - 1
        if not is_fill_pass:
            total = 0
            for ngram in range(1, len(ends)):
                ends[ngram], total = total, total + ends[ngram]
            labels = np.zeros(total, np.uint16)
    return ends, labels, cells


@jit_compile
def link_cells(table: np.ndarray, cell_offsets: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each cell, the same label's cells of the n-gram's prefix and suffix."""
    links = np.empty((len(labels), 2), np.uint32)
    for ngram in range(len(table)):
        prefix = np.int64(cell_offsets[table[ngram, PREFIX]])
        suffix = np.int64(cell_offsets[table[ngram, SUFFIX]])
        prefix_stop = np.int64(cell_offsets[table[ngram, PREFIX] + 1])
        suffix_stop = np.int64(cell_offsets[table[ngram, SUFFIX] + 1])
        for cell in range(cell_offsets[ngram], cell_offsets[ngram + 1]):
            while prefix < prefix_stop and labels[prefix] != labels[cell]:
                prefix += 1
            while suffix < suffix_stop and labels[suffix] != labels[cell]:
                suffix += 1
            if prefix == prefix_stop or suffix == suffix_stop:
                raise InvalidStateError("An n-gram has a label that its prefix or suffix lacks.")
            links[cell, 0], links[cell, 1] = prefix, suffix
    return links


@jit_compile
def add_counts(
    counts: np.ndarray, cells: np.ndarray, offsets: np.ndarray, rows: np.ndarray, increment: int
) -> None:
    """Add `increment` to the count of the cell at each token position in `rows`."""
    for row in rows:
        for position in range(offsets[row], offsets[row + 1]):
            counts[cells[position]] += increment


@jit_compile
def move_counts_to_suffixes(
    counts: np.ndarray, ngrams: np.ndarray, cell_offsets: np.ndarray, links: np.ndarray
) -> None:
    """Make `counts` what it would be if the table lacked the sorted `ngrams`."""
    for ngram in ngrams[::-1]:
        for cell in range(cell_offsets[ngram], cell_offsets[ngram + 1]):
            counts[links[cell, 1]] += counts[cell]
            counts[cell] = 0


@jit_compile
def smooth_counts(
    counts: np.ndarray,
    links: np.ndarray,
    discounts: np.ndarray,
    totals: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fill `weights` with each cell's discounted probability and backoff weight.

    `counts` records a position under its longest n-gram only; it is propagated to the suffixes.
    """
    for cell in range(len(counts) - 1, -1, -1):
        prefix, suffix = links[cell, 0], links[cell, 1]
        if prefix == cell:
            break
        prefetch_index = max(cell - 2 * _PREFETCH_DISTANCE, 0)
        prefetch(weights, 4 * links[prefetch_index, 0])
        prefetch(weights, 4 * links[prefetch_index, 1])
        prefetch(totals, 2 * links[prefetch_index, 0])
        # The occurrences that no n-gram continues were pruned, and their mass goes to the backoff.
        raw_count = weights[cell, _TOP, _DISCOUNTED] + np.float32(counts[cell])
        pruned_count = max(raw_count - totals[cell, _TOP], np.float32(0))
        for level in (_LOWER, _TOP):
            weights[cell, level, _BACKOFF] += pruned_count
            totals[cell, level] += pruned_count
            count = weights[cell, level, _DISCOUNTED] + np.float32(counts[cell])
            discount = discounts[min(int(count), 3)]
            weights[suffix, level, _DISCOUNTED] += (
                count if level == _TOP else min(count, np.float32(1))
            )
            weights[cell, level, _DISCOUNTED] = count - discount
            weights[prefix, level, _BACKOFF] += discount
            totals[prefix, level] += count
    for cell in range(len(counts)):
        prefetch(totals, 2 * links[min(cell + 4 * _PREFETCH_DISTANCE, len(counts) - 1), 0])
        for level in (_LOWER, _TOP):
            total = totals[cell, level]
            weights[cell, level, _DISCOUNTED] /= max(totals[links[cell, 0], level], np.float32(1))
            weights[cell, level, _BACKOFF] = weights[cell, level, _BACKOFF] / total if total else 1


@jit_compile
def find_required_ngrams(
    ids: np.ndarray, table: np.ndarray, factor_indices: np.ndarray
) -> np.ndarray:
    """Return the distinct `ids` and all their suffixes, unsorted.

    `factor_indices` is a scratch array with one entry per n-gram, and may be uninitialised.
    """
    required_ngrams = np.empty(min(len(ids) * table[-1, ORDER] + 1, len(table)), np.int32)
    step = required_count = 0
    while step < len(ids) + required_count:
        if step < len(ids):
            prefetch(factor_indices, ids[min(step + 2 * _PREFETCH_DISTANCE, len(ids) - 1)])
            ngram = ids[step]
        else:
            far_index = min(step - len(ids) + 2 * _PREFETCH_DISTANCE, required_count - 1)
            prefetch(table, 4 * required_ngrams[far_index])
            ngram = table[required_ngrams[step - len(ids)], SUFFIX]
        index = factor_indices[ngram]
        if index >= required_count or required_ngrams[index] != ngram:
            required_ngrams[required_count], factor_indices[ngram] = ngram, required_count
            required_count += 1
        step += 1
    return required_ngrams[:required_count]


@jit_compile
def compute_factors(
    required_ngrams: np.ndarray,
    table: np.ndarray,
    cell_offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    order: int,
    factor_indices: np.ndarray,
    factors: np.ndarray,
) -> None:
    """Fill `factors[factor_indices[ngram]]` for the sorted `required_ngrams`.

    The caller sets `factors[0]`. A token's probability is the TOKEN factor of its n-gram times the
    CONTEXT factor of the previous n-gram. CONTEXT is the product of all backoff weights, and TOKEN
    divides out those that do not apply.
    """
    factor_indices[EMPTY], width = 0, 2 * factors.shape[2]
    for index in range(len(required_ngrams)):
        if index + 2 * _PREFETCH_DISTANCE < len(required_ngrams):
            far_ngram = required_ngrams[index + 2 * _PREFETCH_DISTANCE]
            near_ngram = required_ngrams[index + _PREFETCH_DISTANCE]
            prefetch(table, 4 * far_ngram)
            prefetch(cell_offsets, far_ngram)
            prefetch(factor_indices, table[near_ngram, PREFIX])
            prefetch(factor_indices, table[near_ngram, SUFFIX])
            prefetch(labels, cell_offsets[near_ngram])
            for cell in range(cell_offsets[near_ngram], cell_offsets[near_ngram + 1], 4):
                prefetch(weights, 4 * cell)
        ngram = required_ngrams[index]
        length, suffix_index = table[ngram, ORDER], factor_indices[table[ngram, SUFFIX]]
        if length > order:
            factor_indices[ngram] = suffix_index
            continue
        factor_indices[ngram] = index
        for lane in range(0, width, LANES):
            inherited = load_lanes(factors, suffix_index * width + lane, width - lane)
            store_lanes(factors, index * width + lane, width - lane, inherited)
        # With an inconsistent table the entry may be uninitialised; min() keeps it in bounds.
        prefix = min(factor_indices[table[ngram, PREFIX]], index)
        for cell in range(cell_offsets[ngram], cell_offsets[ngram + 1]):
            label = labels[cell]
            if length > 0:
                discounted = weights[cell, _TOP if length == order else _LOWER, _DISCOUNTED]
                factors[index, TOKEN, label] += discounted / factors[prefix, CONTEXT, label]
            if length < order:
                backoff = weights[cell, _TOP if length == order - 1 else _LOWER, _BACKOFF]
                context_factor = factors[index, CONTEXT, label] * backoff
                factors[index, CONTEXT, label] = max(context_factor, _MIN_FACTOR)


@jit_compile
def interpolate_events(
    context_suffixes: np.ndarray,
    ngram_suffixes: np.ndarray,
    start: int,
    cell_offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    by_length: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Fill `probabilities`, of shape (events, labels), for the events from index `start` on.

    `by_length[k]` holds the previous event's probabilities from its n-grams of up to k tokens. Only
    those from the first suffix that differs are computed again.
    """
    order, label_count = context_suffixes.shape[1], by_length.shape[1]
    for event in range(start, start + len(probabilities)):
        is_shared = event > 0
        for length in range(order):
            context, ngram = context_suffixes[event, length], ngram_suffixes[event, length]
            is_shared = (
                is_shared
                and context == context_suffixes[event - 1, length]
                and ngram == ngram_suffixes[event - 1, length]
            )
            if is_shared:
                continue
            level, values = _TOP if length == order - 1 else _LOWER, by_length[length + 1]
            for label in range(label_count):
                values[label] = by_length[length, label]
            if context >= 0:
                for cell in range(cell_offsets[context], cell_offsets[context + 1]):
                    value = values[labels[cell]] * weights[cell, level, _BACKOFF]
                    values[labels[cell]] = max(value, _MIN_FACTOR)
            if ngram >= 0:
                for cell in range(cell_offsets[ngram], cell_offsets[ngram + 1]):
                    values[labels[cell]] += weights[cell, level, _DISCOUNTED]
        for label in range(label_count):
            probabilities[event - start, label] = by_length[order, label]
