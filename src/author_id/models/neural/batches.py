"""Network inputs built from feature sets, and their division into batches."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from author_id.features.embedded import FIRST_WORD, OUT_OF_VOCABULARY, PADDING, EmbeddedTokens
from author_id.utils.arrays import find_top_indices

# Sorting by length within pools of this many batches limits padding, but varies batches by epoch.
_BATCHES_PER_POOL = 32
_MAX_SCORING_TOKENS, _MAX_SCORING_ROWS = 2048, 512


class Inputs(Protocol):
    lengths: np.ndarray
    """The token count of each row, or ones for fixed-size rows."""

    def get_batch(self, rows: np.ndarray, max_length: int | None) -> tuple[np.ndarray, ...]:
        """Return the network's arguments for `rows`, truncated to `max_length` tokens."""


class MatrixInputs:
    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.lengths = np.ones(matrix.shape[0], int)

    def get_batch(self, rows: np.ndarray, max_length: int | None) -> tuple[np.ndarray, ...]:
        values = self.matrix[rows]
        return (np.asarray(values.toarray() if sparse.issparse(values) else values, np.float32),)


class TokenInputs:
    """Right-padded token rows. An empty row becomes one out-of-vocabulary token."""

    def __init__(self, tokens: EmbeddedTokens, learned_ids: np.ndarray) -> None:
        self.tokens = tokens
        self.lengths = np.maximum(np.diff(tokens.offsets), 1)
        self.embedding_index_by_id = np.full(len(tokens.vectors), OUT_OF_VOCABULARY)
        self.embedding_index_by_id[PADDING] = PADDING
        self.embedding_index_by_id[learned_ids] = FIRST_WORD + np.arange(len(learned_ids))

    def get_batch(self, rows: np.ndarray, max_length: int | None) -> tuple[np.ndarray, ...]:
        """Return each token's index in the network's embedding table, and its initial vector."""
        ids, mask = _pad_rows(self.tokens.ids, self.tokens.offsets, rows, max_length)
        ids[~mask[:, 0], 0] = OUT_OF_VOCABULARY
        return self.embedding_index_by_id[ids], self.tokens.vectors[ids]


class SubwordInputs:
    """Right-padded ids from a pretrained tokenizer. An empty row becomes the id 0."""

    def __init__(self, rows: Iterable[np.ndarray]) -> None:
        rows = list(rows)
        self.ids = np.concatenate([np.zeros(0, np.int32), *rows])
        self.offsets = np.cumsum([0, *map(len, rows)])
        self.lengths = np.maximum(np.diff(self.offsets), 1)

    def get_batch(self, rows: np.ndarray, max_length: int | None) -> tuple[np.ndarray, ...]:
        """Return the ids and the attention mask."""
        ids, mask = _pad_rows(self.ids, self.offsets, rows, max_length)
        mask[:, 0] = True
        return ids, mask


def make_training_batches(
    lengths: np.ndarray, batch_size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return shuffled batches of rows of similar length, each of at least `batch_size` rows."""
    batches = []
    for pool in _split_rows(rng.permutation(len(lengths)), batch_size * _BATCHES_PER_POOL):
        batches += _split_rows(pool[np.argsort(lengths[pool], kind="stable")], batch_size)
    return [batches[index] for index in rng.permutation(len(batches))]


def make_scoring_batches(lengths: np.ndarray) -> list[np.ndarray]:
    """Return batches with a bounded token count, in descending order of row length."""
    rows, batches = find_top_indices(lengths), []
    while len(rows):
        batch_size = np.clip(_MAX_SCORING_TOKENS // lengths[rows[0]], 1, _MAX_SCORING_ROWS)
        batches.append(rows[:batch_size])
        rows = rows[batch_size:]
    return batches


def make_unpadded_batches(lengths: np.ndarray) -> list[np.ndarray]:
    """Return scoring batches in each of which all rows have the same length."""
    equal_length_groups = (np.flatnonzero(lengths == length) for length in np.unique(lengths))
    return [
        rows[batch] for rows in equal_length_groups for batch in make_scoring_batches(lengths[rows])
    ]


def _pad_rows(
    flat_ids: np.ndarray, offsets: np.ndarray, rows: np.ndarray, max_length: int | None
) -> tuple[np.ndarray, np.ndarray]:
    starts = offsets[rows]
    lengths = (offsets[rows + 1] - starts).clip(max=max_length)
    positions = np.arange(max(lengths.max(), 1))
    mask = positions < lengths[:, None]
    ids = np.full(mask.shape, PADDING, np.int64)
    ids[mask] = flat_ids[(starts[:, None] + positions)[mask]]
    return ids, mask


def _split_rows(rows: np.ndarray, batch_size: int) -> list[np.ndarray]:
    return np.array_split(rows, max(1, len(rows) // batch_size))
