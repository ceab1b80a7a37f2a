"""Merge the groups of one label that share names, such as parts of one story."""

import numpy as np
import pandas as pd
from scipy import sparse

from author_id.corpus.duplicates import merge_pairs
from author_id.text.name_detection import NameCounts
from author_id.text.names import find_names_to_mask, get_work_indices
from author_id.utils.arrays import find_top_indices

_MIN_SIMILARITY = 0.3
# Holding out more of a label at once leaves too little to train on, and overstates the error.
_MAX_LABEL_FRACTION = 0.5
# A name in more groups than this identifies no work, and comparing them all is quadratic.
_MAX_GROUPS_PER_NAME = 200


def merge_by_shared_names(
    passages: pd.DataFrame, labels: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Return each passage's group after merging; `labels` and `groups` are zero-based indices.

    The most similar pairs merge first, and no merged group exceeds half of its label's groups.
    Nothing merges in a corpus whose names are evidence, and therefore not masked.
    """
    names = find_names_to_mask(passages)
    if names is None:
        return groups
    group_labels = labels[np.unique(groups, return_index=True)[1]]
    vectors = _compute_name_vectors(names, get_work_indices(passages), groups)
    roots = np.arange(len(group_labels))
    for members in pd.Series(group_labels).groupby(group_labels).indices.values():
        max_size = _MAX_LABEL_FRACTION * len(members)
        pairs = sparse.triu(vectors[members] @ vectors[members].T, 1, "coo")
        similar = np.flatnonzero(pairs.data > _MIN_SIMILARITY)
        similar = similar[find_top_indices(pairs.data[similar])]
        clusters = merge_pairs(pairs.row[similar], pairs.col[similar], len(members), max_size)
        roots[members] = members[clusters]
    return pd.factorize(roots[groups])[0]


def _compute_name_vectors(
    names: NameCounts, work_indices: np.ndarray, groups: np.ndarray
) -> sparse.csr_array:
    """Return the unit-norm TF-IDF vector of each group's names. A group consists of whole works."""
    works, first_rows = np.unique(work_indices, return_index=True)
    membership = sparse.csr_array((np.ones(len(works)), (works, groups[first_rows])))
    counts = names.counts[names.is_name] @ membership
    group_counts = np.diff(counts.indptr)
    counts = counts[(group_counts > 0) & (group_counts <= _MAX_GROUPS_PER_NAME)]
    idf = np.log(counts.shape[1] / np.diff(counts.indptr))
    vectors = sparse.csr_array(counts.T * idf)
    norms = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    return sparse.csr_array(vectors / np.where(norms > 0, norms, 1)[:, None])
