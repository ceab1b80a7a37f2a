"""The memory layout of scores, and the concurrency of the folds that fill them."""

from collections.abc import Callable

import numpy as np

from author_id.utils.parallel import get_cpu_count, map_in_threads

# Above this, an array with a value for each passage and label dominates time and memory.
MAX_DENSE_LABELS = 100
# Each fold in progress holds its own model and scores, which are large with many labels.
_MAX_MANY_LABEL_THREADS = 2


def allocate_scores(row_count: int, label_count: int, channel_count: int) -> np.ndarray:
    """Return uninitialised scores of shape (rows, labels, channels); many labels are contiguous."""
    if label_count > MAX_DENSE_LABELS:
        return np.empty((row_count, channel_count, label_count), np.float32).mT
    return np.empty((row_count, label_count, channel_count), np.float32)


def get_fold_thread_count(label_count: int) -> int:
    """Return the number of folds to process at once."""
    if label_count > MAX_DENSE_LABELS:
        return min(get_cpu_count(), _MAX_MANY_LABEL_THREADS)
    return get_cpu_count()


def map_folds(function: Callable[[int], None], folds: np.ndarray, label_count: int) -> None:
    """Call `function` in threads with each distinct value of `folds`."""
    map_in_threads(function, np.unique(folds), get_fold_thread_count(label_count))
