"""A ragged array of integer-encoded tokens."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from author_id.utils.arrays import find_top_indices
from author_id.utils.jit import jit_compile

_DROPPED = -1


@dataclass(frozen=True)
class RaggedIds:
    """Rows of integer ids, where row `r` is `ids[offsets[r]:offsets[r + 1]]`."""

    ids: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        starts = np.array(self.offsets[:-1][rows])
        offsets = np.concatenate([[0], np.cumsum(self.offsets[1:][rows] - starts)])
        return replace(self, ids=_copy_rows(self.ids, starts, offsets), offsets=offsets)


@dataclass(frozen=True)
class Tokens(RaggedIds):
    """Rows of tokens, stored as integer ids.

    Attributes:
        ids: Indices into `types`. They are local to this object; features fit a vocabulary.
        offsets: Row `r` is `ids[offsets[r]:offsets[r + 1]]`.
        types: The distinct tokens.

    Example:
        >>> tokens = Tokens.from_lists([["a", "b"], ["a"]])
        >>> tokens.ids.tolist(), tokens.offsets.tolist(), tokens.types
        ([0, 1, 0], [0, 2, 3], ['a', 'b'])
    """

    types: list[str]

    @classmethod
    def from_lists(cls, rows: Iterable[Sequence[str]]) -> Self:
        id_by_token: dict[str, int] = {}
        ids: list[int] = []
        offsets = [0]
        for row in rows:
            ids.extend(id_by_token.setdefault(token, len(id_by_token)) for token in row)
            offsets.append(len(ids))
        return cls(np.array(ids, np.int32), np.array(offsets, np.int64), list(id_by_token))

    def to_lists(self) -> list[list[str]]:
        flat_tokens = np.array(self.types, dtype=object)[self.ids].tolist()
        return [flat_tokens[start:end] for start, end in pairwise(self.offsets.tolist())]

    def count_types(self) -> np.ndarray:
        """Return the occurrence count of each of `types`."""
        counts = np.zeros(len(self.types), np.int64)
        # `np.bincount` would first copy all ids to 64 bits.
        np.add.at(counts, self.ids, 1)
        return counts

    def find_frequent_types(self, max_count: int, min_occurrences: int = 0) -> np.ndarray:
        """Return the ids of up to `max_count` most frequent `types`, by descending count."""
        counts = self.count_types()
        top_counts = counts[find_top_indices(counts, max_count)]
        min_count = max(top_counts.min(initial=len(self.ids)), min_occurrences)
        # Ties are alphabetical, because tokens in their order of occurrence spell out a text.
        ids = np.array(sorted(np.flatnonzero(counts >= min_count), key=self.types.__getitem__), int)
        return ids[find_top_indices(counts[ids], max_count)]

    def count_by_group(self, group_indices: np.ndarray) -> sparse.csr_array:
        """Return the counts of shape (types, groups), given the zero-based group of each row."""
        columns = np.repeat(group_indices.astype(np.int32), np.diff(self.offsets))
        shape = len(self.types), group_indices.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(columns), np.float32), (self.ids, columns)), shape)

    def rewrite(self, rule: Callable[[str], str | None], run_token: str | None = None) -> Tokens:
        """Apply `rule` once to each distinct token; a result of None drops the token.

        Consecutive results that equal `run_token` become one.
        """
        id_by_token: dict[str, int] = {}
        new_ids = [
            _DROPPED if token is None else id_by_token.setdefault(token, len(id_by_token))
            for token in map(rule, self.types)
        ]
        run_id = id_by_token.get(run_token, _DROPPED) if run_token else _DROPPED
        ids, offsets = _replace_ids(self.ids, self.offsets, np.array(new_ids, np.int32), run_id)
        return Tokens(ids, offsets, list(id_by_token))


@jit_compile
def _copy_rows(ids: np.ndarray, starts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    result = np.empty(offsets[-1], ids.dtype)
    for row, start in enumerate(starts):
        for index in range(offsets[row + 1] - offsets[row]):
            result[np.uint64(offsets[row] + index)] = ids[np.uint64(start + index)]
    return result


@jit_compile
def _replace_ids(
    ids: np.ndarray, offsets: np.ndarray, new_ids: np.ndarray, run_id: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and offsets of `Tokens.rewrite`; NumPy would first copy `ids` to 64 bits."""
    result, ends, count = np.empty(len(ids), np.int32), np.zeros(len(offsets), np.int64), 0
    for row in range(1, len(offsets)):
        in_run = False
        for old_id in ids[offsets[row - 1] : offsets[row]]:
            new_id = result[np.uint64(count)] = new_ids[np.uint32(old_id)]
            count += (new_id != _DROPPED) & ((new_id != run_id) | (not in_run))
            in_run = new_id == run_id
        ends[row] = count
    return result[:count], ends
