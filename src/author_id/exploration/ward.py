"""Ward linkage by the nearest-neighbour chain algorithm.

SciPy's `ward` gives the same tree, but reads a condensed table across its rows. For thousands of
texts that is several times slower, and the bootstrap builds many trees.
"""

import numpy as np

from author_id.utils.jit import jit_compile


def compute_linkage(distances: np.ndarray) -> np.ndarray:
    """Return SciPy's linkage matrix for the square table `distances`."""
    merges = _merge_clusters(np.square(distances, dtype=np.float64))
    order = np.argsort(merges[:, 2], kind="stable")
    nodes = np.concatenate([np.arange(len(distances)), len(distances) + np.argsort(order)])
    merges[:, :2] = np.sort(nodes[merges[:, :2].astype(int)])
    merges[:, 2] **= 0.5
    return merges[order]


@jit_compile
def _merge_clusters(squares: np.ndarray) -> np.ndarray:
    """Return the two nodes, squared height and size of each merge; `squares` is overwritten."""
    count = len(squares)
    merges, nodes, sizes = np.empty((count - 1, 4)), np.arange(count), np.ones(count)
    heights, chain, length = np.zeros(count), np.empty(count, np.int64), 0
    for merge in range(count - 1):
        if not length:
            chain[0], length = sizes.argmax(), 1
        while True:
            # The previous cluster of the chain wins a tie, so that the chain ends.
            left, right = chain[length - 1], chain[length - 2] if length > 1 else -1
            previous, minimum = right, squares[left, right] if length > 1 else np.inf
            for other in range(count):
                if squares[left, other] < minimum and sizes[other] and other != left:
                    right, minimum = other, squares[left, other]
            if right == previous:
                break
            chain[length], length = right, length + 1
        size, length = sizes[left] + sizes[right], length - 2
        for other in range(count):
            if sizes[other] and other != right:
                total = (sizes[left] + sizes[other]) * squares[left, other]
                total += (sizes[right] + sizes[other]) * squares[right, other]
                total -= sizes[other] * minimum
                squares[right, other] = squares[other, right] = total / (size + sizes[other])
        # Rounding must not sort a merge before those that it contains.
        heights[right] = max(minimum, heights[left], heights[right])
        merges[merge] = float(nodes[left]), float(nodes[right]), heights[right], size
        nodes[right], sizes[right], sizes[left] = count + merge, size, 0
    return merges
