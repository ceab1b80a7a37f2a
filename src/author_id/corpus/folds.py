"""Assign passages to cross-validation folds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from author_id.corpus.duplicates import cluster_duplicates
from author_id.corpus.shared_names import merge_by_shared_names
from author_id.errors import UserError, format_names
from author_id.text.utf8 import convert_to_arrow
from author_id.utils.arrays import find_top_indices
from author_id.utils.diagnostics import add_notes
from author_id.utils.jit import jit_compile

MAX_USER_FOLDS = 100


def split_groups(
    y: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: int = 0
) -> np.ndarray:
    """Return a zero-based fold per row: stratified by `y`, balanced, and keeping `groups` intact.

    Every label with two or more rows is in every training split; a label with a single group is
    split into contiguous segments. There are fewer folds if the median label has fewer groups.
    """
    rows = np.arange(len(y))
    units = rows if groups is None else _factorise(groups)
    return _split_into_folds(_factorise(y), units, [rows], n_folds, seed)[0]


def assign_folds(passages: pd.DataFrame, n_folds: int = 5, seed: int = 0) -> pd.DataFrame:
    """Return each passage's `fold` and `group`, the smallest unit that is held out together."""
    labels, label_names = pd.factorize(passages["label"])
    if (has_too_few := np.bincount(labels) < 2).any():
        raise UserError(
            f"There is too little text by {format_names(label_names[has_too_few])} for "
            "cross-validation; give each label two texts or one long one, or remove it."
        )
    index, documents = passages.index, _factorise(passages["document"])
    texts = _join_passages(passages["text"], documents)
    clusters = _factorise(cluster_duplicates(texts)[documents])
    groups = (
        _merge_clusters_by_group(clusters, passages["group"]) if "group" in passages else clusters
    )

    if "fold" in passages:
        folds = _parse_user_folds(passages["fold"], labels, label_names)
        final_groups = _factorise(groups * MAX_USER_FOLDS + folds)
        notes = [f"The {folds.max() + 1} folds are those of your fold column."]
        if final_groups.max() > groups.max():
            notes.append(
                "The fold column separates near duplicates or texts of one group, "
                "so the cross-validated metrics may be optimistic."
            )
        return add_notes(pd.DataFrame({"fold": folds, "group": final_groups}, index), *notes)

    merged_groups = merge_by_shared_names(passages, labels, groups)
    finer_groupings = [clusters, documents, np.arange(len(labels))]
    folds, final_groups, was_segmented = _split_into_folds(
        labels, merged_groups, finer_groupings, n_folds, seed
    )
    notes = []
    cluster_sizes = np.bincount(clusters[np.unique(documents, return_index=True)[1]])
    if duplicate_count := cluster_sizes[cluster_sizes > 1].sum():
        notes.append(
            f"{duplicate_count:,} of {cluster_sizes.sum():,} training texts are duplicates or "
            "near duplicates; each set of duplicates is held out together."
        )
    if was_segmented.any():
        notes.append(
            f"There are too few documents or groups by {format_names(label_names[was_segmented])} "
            "to hold one out, so contiguous segments are held out and the cross-validated metrics "
            "are optimistic."
        )
    if (count := folds.max() + 1) < n_folds:
        notes.append(f"There are only enough documents or groups for {count} folds, not {n_folds}.")
    if merged_groups.max() < groups.max():
        notes.append(
            "Texts of one label that share names are held out together, which merges "
            f"{groups.max() + 1:,} documents or groups into {merged_groups.max() + 1:,}."
        )
    return add_notes(pd.DataFrame({"fold": folds, "group": final_groups}, index), *notes)


def _factorise(values: np.ndarray | pd.Series) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]


def _join_passages(texts: pd.Series, documents: np.ndarray) -> pa.LargeStringArray:
    # A pandas aggregation would make one Python call for each document.
    passages = convert_to_arrow(texts).take(documents.argsort(kind="stable"))
    lists = pa.LargeListArray.from_arrays(np.cumsum([0, *np.bincount(documents)]), passages)
    return pc.binary_join(lists, pa.scalar(" ", pa.large_string()))


def _merge_clusters_by_group(clusters: np.ndarray, user_groups: pd.Series) -> np.ndarray:
    """Merge the `clusters` that share a value of `user_groups`, ignoring blank values."""
    # Imported here to shorten the start-up of prediction, which assigns no folds.
    from scipy.sparse.csgraph import connected_components

    group_indices = pd.factorize(user_groups.mask(user_groups == ""))[0]
    edges = clusters[group_indices >= 0], group_indices[group_indices >= 0] + len(clusters)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), (2 * len(clusters),) * 2)
    return _factorise(connected_components(graph, directed=False)[1][clusters])


def _parse_user_folds(column: pd.Series, labels: np.ndarray, label_names: pd.Index) -> np.ndarray:
    values = column.astype("str").fillna("").str.strip()
    if (values == "").any():
        raise UserError(
            "The fold column is blank for some texts; fill it in, or remove the column "
            "to assign folds automatically."
        )
    numeric_values = pd.to_numeric(values, errors="coerce")
    folds, distinct_values = pd.factorize(
        values if numeric_values.isna().any() else numeric_values, sort=True
    )
    if not 2 <= len(distinct_values) <= MAX_USER_FOLDS:
        raise UserError(
            f"The fold column must contain 2 to {MAX_USER_FOLDS} different values, not "
            f"{len(distinct_values):,}; change it, or remove it to assign folds automatically."
        )
    if (is_in_one_fold := _count_partitions_per_label(labels, folds) < 2).any():
        raise UserError(
            f"The fold column puts every text by {format_names(label_names[is_in_one_fold])} in "
            "one fold, which leaves it no training data; distribute each label over two or "
            "more folds."
        )
    return folds


def _count_pairs(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)))


def _count_partitions_per_label(labels: np.ndarray, partitions: np.ndarray) -> np.ndarray:
    """Return the number of distinct `partitions` in which each label occurs."""
    return np.bincount(_count_pairs(partitions, labels).indices)


def _split_into_folds(
    labels: np.ndarray,
    groups: np.ndarray,
    finer_groupings: list[np.ndarray],
    n_folds: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the folds, the final groups, and a mask of the labels that were segmented."""
    is_divisible = np.bincount(labels) > 1
    was_segmented = np.zeros(len(is_divisible), bool)
    needs_segmenting = is_divisible & (_count_partitions_per_label(labels, groups) < 2)
    while True:
        if needs_segmenting.any():
            groups = _split_into_segments(
                labels, groups, finer_groupings, needs_segmenting, n_folds
            )
            was_segmented |= needs_segmenting
        folds = _assign_groups_to_folds(_count_pairs(groups, labels), n_folds, seed)[groups]
        # Groups that mix labels can confine a label to one fold; segment it and retry.
        needs_segmenting = (
            is_divisible & ~was_segmented & (_count_partitions_per_label(labels, folds) < 2)
        )
        if not needs_segmenting.any():
            return folds, groups, was_segmented


def _split_into_segments(
    labels: np.ndarray,
    groups: np.ndarray,
    finer_groupings: list[np.ndarray],
    needs_segmenting: np.ndarray,
    segment_count: int,
) -> np.ndarray:
    """Regroup the labels in `needs_segmenting` by their coarsest grouping with 2+ units."""
    groups, next_group = groups.copy(), groups.max() + 1
    rows_by_label = np.split(labels.argsort(kind="stable"), np.cumsum(np.bincount(labels)))
    for label in np.flatnonzero(needs_segmenting):
        rows = rows_by_label[label]
        units = next(
            units for grouping in finer_groupings if (units := _factorise(grouping[rows])).any()
        )
        groups[rows] = (
            next_group + label * segment_count + units * segment_count // (units.max() + 1)
        )
    return _factorise(groups)


def _assign_groups_to_folds(counts: sparse.csr_array, n_folds: int, seed: int) -> np.ndarray:
    """Return a fold per row of the groups x labels matrix `counts`, largest groups first."""
    # With more folds, a label would lose a large part of its text while its rivals lose none.
    n_folds = min(n_folds, max(2, int(np.median(np.bincount(counts.indices)))))
    # Unlike a permutation, random keys keep the order of the other groups when one is added.
    shuffled = np.random.default_rng(seed).random(counts.shape[0]).argsort()
    order = shuffled[find_top_indices(counts.sum(axis=1)[shuffled])]
    offsets, labels = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
    return _fill_folds_greedily(order, offsets, labels, counts.data, counts.sum(axis=0), n_folds)


@jit_compile
def _fill_folds_greedily(
    order: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    label_totals: np.ndarray,
    n_folds: int,
) -> np.ndarray:
    """Assign each group to the fold with the fewest rows of its labels.

    Ties go to the first fold, so equal labels lose equal amounts of text in each fold, and one more
    text does not move the texts of other labels.
    """
    folds = np.zeros(len(order), np.int64)
    fold_label_counts = np.zeros((len(label_totals), n_folds))
    for group in order:
        best_fold, min_cost = 0, np.inf
        for fold in range(n_folds):
            cost = 0.0
            for entry in range(offsets[group], offsets[group + 1]):
                fold_count = fold_label_counts[labels[entry], fold]
                total = label_totals[labels[entry]]
                cost += counts[entry] * fold_count / (total * total)
                if fold_count > 0 and fold_count + counts[entry] == total:
                    cost += len(label_totals)  # The whole label would be in this fold.
            if cost < min_cost:
                best_fold, min_cost = fold, cost
        folds[group] = best_fold
        for entry in range(offsets[group], offsets[group + 1]):
            fold_label_counts[labels[entry], best_fold] += counts[entry]
    return folds
