"""Score channels computed from per-token probabilities.

The channels are the log-likelihood, the log-likelihood / sqrt(length), and the sum of
tanh(x / 2) / sqrt(length), where x is a token's log-probability centred across labels. The third
bounds the influence of a single token.
"""

import numpy as np

from author_id.utils.jit import jit_compile, prefetch
from author_id.utils.simd import LANES, broadcast_value, load_lanes, store_lanes

CHANNEL_COUNT = 3
TOKEN, CONTEXT, _LOG_PRODUCT = range(3)
_PREFETCH_DISTANCE = 16
_BATCH_VALUES = 1 << 16


class LikelihoodTable:
    """Scores rows in which a probability is a token's TOKEN factor times the last CONTEXT factor.

    A row's first token takes the CONTEXT factor of its final one. Logarithms are computed once
    per factor, not per token.

    Args:
        factors: An array of shape (entries, 2, labels).
        entry_by_id: The index in `factors` of each token id.
    """

    def __init__(self, factors: np.ndarray, entry_by_id: np.ndarray) -> None:
        self._entry_by_id = entry_by_id
        self._values = np.empty((len(factors), 3, factors.shape[2]), np.float32)
        # In batches, the temporary arrays stay in the CPU cache.
        batch_size = -(-_BATCH_VALUES // factors.shape[2])
        for start in range(0, len(factors), batch_size):
            logarithms = np.log(batch := factors[start : start + batch_size])
            # `mean` is much slower than `einsum` along a short axis.
            scales = np.exp(np.einsum("ekl->ek", logarithms) / -factors.shape[2])
            _fill_table(batch, logarithms, scales, self._values[start : start + batch_size])

    def sum_rows(self, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return the `sums` for `convert_sums_to_channels` of the ragged array `ids`."""
        sums = np.zeros((len(offsets) - 1, 2, self._values.shape[2]), np.float32)
        _sum_rows(ids, offsets, self._entry_by_id, self._values, sums)
        return sums


def convert_sums_to_channels(sums: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return scores of shape (rows, labels, 3) for rows of `lengths` tokens.

    `sums` has the shape (rows, 2, labels), and holds the log-likelihoods and the votes.
    """
    channels = np.empty((len(sums), CHANNEL_COUNT, sums.shape[2]), np.float32)
    channels[:, 0] = sums[:, 0]
    sqrt_lengths = np.sqrt(np.maximum(lengths, 1), dtype=np.float32)
    np.divide(sums, sqrt_lengths[:, None, None], out=channels[:, 1:])
    return channels.mT


def compute_likelihood_channels(probabilities: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Convert `probabilities` of shape (tokens, labels) to scores of shape (rows, labels, 3)."""
    factors = np.ones((len(probabilities), 2, probabilities.shape[1]), np.float32)
    factors[:, TOKEN], ids = probabilities, np.arange(len(probabilities), dtype=np.int32)
    table = LikelihoodTable(factors, ids.astype(np.uint32))
    sums = table.sum_rows(ids, offsets - offsets[0])
    return convert_sums_to_channels(sums, np.diff(offsets)).copy()


@jit_compile
def _fill_table(
    factors: np.ndarray, logarithms: np.ndarray, scales: np.ndarray, table: np.ndarray
) -> None:
    """Write each entry's two factors times their `scales`, and the logarithm of their product."""
    for entry in range(len(table)):
        token_scale, context_scale = scales[entry, TOKEN], scales[entry, CONTEXT]
        for label in range(table.shape[2]):
            table[entry, TOKEN, label] = factors[entry, TOKEN, label] * token_scale
            table[entry, CONTEXT, label] = factors[entry, CONTEXT, label] * context_scale
            table[entry, _LOG_PRODUCT, label] = (
                logarithms[entry, TOKEN, label] + logarithms[entry, CONTEXT, label]
            )


@jit_compile
def _sum_rows(
    ids: np.ndarray,
    offsets: np.ndarray,
    entry_by_id: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    n_labels, last_token, one = table.shape[2], len(ids) - 1, broadcast_value(1)
    for row in range(len(sums)):
        start, stop = offsets[row], offsets[row + 1]
        for lane in range(0, n_labels if stop > start else 0, LANES):
            count, log_likelihood, votes = n_labels - lane, broadcast_value(0), broadcast_value(0)
            offset = 3 * n_labels * entry_by_id[ids[stop - 1]] + lane
            for token in range(start, stop):
                far_id = ids[np.uint64(min(token + 2 * _PREFETCH_DISTANCE, last_token))]
                near_id = ids[np.uint64(min(token + _PREFETCH_DISTANCE, last_token))]
                near_offset = 3 * n_labels * entry_by_id[np.uint32(near_id)] + lane
                prefetch(entry_by_id, far_id)
                prefetch(table, near_offset)
                prefetch(table, near_offset + 2 * n_labels + min(count, LANES) - 1)

                context = load_lanes(table, offset + CONTEXT * n_labels, count)
                offset = 3 * n_labels * entry_by_id[np.uint32(ids[np.uint64(token)])] + lane
                # This is exp(x), the probability divided by its geometric mean across labels.
                ratio = context * load_lanes(table, offset + TOKEN * n_labels, count)
                votes += (ratio - one) / (ratio + one)
                log_likelihood += load_lanes(table, offset + _LOG_PRODUCT * n_labels, count)
            store_lanes(sums, 2 * row * n_labels + lane, count, log_likelihood)
            store_lanes(sums, (2 * row + 1) * n_labels + lane, count, votes)
