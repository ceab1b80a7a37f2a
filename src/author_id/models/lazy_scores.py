"""Read the members' scores in batches of rows, so that they are never copied as a whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from author_id.models.score_arrays import MAX_DENSE_LABELS, allocate_scores

_BATCH_VALUE_COUNT = 1 << 19


@dataclass(frozen=True)
class LazyScores:
    """Scores of shape (rows, labels, channels), of which `read_rows` computes the given rows.

    `strengths` holds a value for each channel, from 1 down to 0 for one that is not to be used.
    """

    read_rows: Callable[[slice | np.ndarray], np.ndarray]
    shape: tuple[int, ...]
    strengths: np.ndarray | float = 1.0

    @classmethod
    def from_arrays(cls, arrays: Sequence[np.ndarray]) -> Self:
        """Return the channels of all `arrays`, which have the same rows and labels."""
        shape = *arrays[0].shape[:2], sum(array.shape[2] for array in arrays)
        return cls(lambda rows: concatenate_channels([array[rows] for array in arrays]), shape)

    def select_rows(self, rows: np.ndarray) -> Self:
        """Return the scores of the row indices `rows`."""
        return type(self)(lambda subset: self.read_rows(rows[subset]), (len(rows), *self.shape[1:]))

    def iter_batches(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield consecutive row ranges with their scores, in sizes that fit the CPU cache."""
        row_count, label_count, channel_count = self.shape
        batch_size = max(_BATCH_VALUE_COUNT // max(label_count * channel_count, 1), 1)
        for start in range(0, row_count, batch_size):
            rows = slice(start, start + batch_size)
            yield rows, self.read_rows(rows)


def concatenate_channels(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Return a float32 copy of the channels of `arrays`, of shape (rows, labels, channels)."""
    row_count, label_count = arrays[0].shape[:2]
    channel_count = sum(array.shape[2] for array in arrays)
    # NumPy's loops are fast only along a long, contiguous axis: the labels or else the rows.
    if label_count > MAX_DENSE_LABELS:
        scores = allocate_scores(row_count, label_count, channel_count)
    else:
        scores = np.empty((label_count, channel_count, row_count), np.float32).transpose(2, 0, 1)
    return np.concatenate(arrays, axis=2, out=scores)
