"""Ward clustering, the choice of the cluster count, and the bootstrap."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from author_id.errors import UserError
from author_id.exploration.distances import compute_cosine_distances
from author_id.exploration.parameters import Distance, validate_parameters
from author_id.exploration.trees import list_clades

# Each bootstrap tree takes time quadratic in the number of texts, so a large corpus gets fewer.
_MAX_REPLICATE_COUNT, _MAX_REPLICATED_VALUES = 100, 100_000_000
_MAX_BLOCK_COUNT, _MIN_BLOCK_COUNT, _MAX_BLOCK_VALUES = 200, 16, 150_000_000
# In standard deviations. Without the limit, each pair of texts on one subject would be a cluster.
_MAX_SIMILARITY = 3
# The correlation has the exponent 0.5, with which groups of similar authors become clusters.
_VARIANCE_EXPONENT = 0.6
# Overlapping n-grams repeat their evidence, so a replicate draws only a fraction of them.
_NGRAM_OVERLAP = 4


def compute_linkage(distances: np.ndarray) -> np.ndarray:
    return hierarchy.ward(squareform(distances, checks=False))


@validate_parameters
def assign_clusters(
    samples: pd.DataFrame, distances: np.ndarray, linkage: np.ndarray, clusters: PositiveInt | None
) -> pd.DataFrame:
    """Return each text's `id`, `label` and `cluster`, numbered from 1 in the order of the tree."""
    text_count = len(samples)
    if clusters and clusters > text_count:
        raise UserError(
            f"{clusters:,} clusters exceed the {text_count:,} texts; decrease --clusters."
        )
    clusters = clusters or _choose_cluster_count(distances, linkage)
    table = pd.DataFrame({"id": samples["document"].array, "label": samples["label"].array})
    return table.assign(cluster=_cut_tree(linkage, clusters) + 1)


def _choose_cluster_count(distances: np.ndarray, linkage: np.ndarray) -> int:
    """Return the count for which sharing a cluster correlates most with being similar."""
    count, order = len(distances), hierarchy.leaves_list(linkage)
    pairs = squareform(distances, checks=False)
    similarities = np.minimum(pairs.mean() - pairs, _MAX_SIMILARITY * pairs.std())
    table = squareform(similarities - similarities.mean())[np.ix_(order, order)]
    # In the order of the tree, each cluster is a range of rows.
    ranges = [slice(position, position + 1) for position in np.argsort(order).tolist()]
    blocks = []
    for left, right in linkage[:-1, :2].astype(int).tolist():
        blocks.append(table[ranges[left], ranges[right]])
        ranges.append(slice(ranges[left].start, ranges[right].stop))
    covariances = np.cumsum([block.sum(dtype=float) for block in blocks])
    fractions = np.cumsum([block.size for block in blocks]) / len(pairs)
    scores = covariances / (fractions * (1 - fractions)) ** _VARIANCE_EXPONENT
    return count - 1 - int(np.argmax(scores))


def _cut_tree(linkage: np.ndarray, count: int) -> np.ndarray:
    """Return each text's index among exactly `count` clusters, even if merge heights are tied."""
    ranked = linkage.copy()
    ranked[:, 2] = np.arange(1, len(linkage) + 1)
    indices = hierarchy.fcluster(ranked, len(linkage) + 1 - count, "distance")
    return pd.Index(pd.unique(indices[hierarchy.leaves_list(linkage)])).get_indexer(indices)


def choose_replicate_count(text_count: int) -> int:
    return min(_MAX_REPLICATED_VALUES // text_count**2, _MAX_REPLICATE_COUNT)


def bootstrap_clades(vectors: np.ndarray, distance: Distance) -> dict[int, float]:
    """Return the fraction of bootstrap trees that contain each clade."""
    counts = Counter(
        clade
        for distances in _iter_resampled_distances(vectors, distance)
        for clade in list_clades(hierarchy.ward(distances))
    )
    return {clade: count / choose_replicate_count(len(vectors)) for clade, count in counts.items()}


def _iter_resampled_distances(vectors: np.ndarray, distance: Distance) -> Iterator[np.ndarray]:
    """Yield condensed distances for features drawn with replacement, in random blocks.

    Dot products and absolute differences are sums over features, so each block is computed once.
    """
    generator, (text_count, feature_count) = np.random.default_rng(0), vectors.shape
    block_count = min(max(_MAX_BLOCK_VALUES // text_count**2, _MIN_BLOCK_COUNT), _MAX_BLOCK_COUNT)
    blocks = np.array_split(generator.permutation(feature_count), min(block_count, feature_count))
    draw_count = max(len(blocks) // (_NGRAM_OVERLAP if distance == "style" else 1), 1)
    uniform = np.full(len(blocks), 1 / len(blocks))
    draws = generator.multinomial(draw_count, uniform, choose_replicate_count(text_count))
    is_drawn = draws.any(axis=0)
    pair_sums = np.empty((is_drawn.sum(), text_count * (text_count - 1) // 2), np.float32)
    squared_norms = np.empty((is_drawn.sum(), text_count), np.float32)
    for index, columns in enumerate(compress(blocks, is_drawn)):
        block = vectors.take(np.sort(columns), axis=1)
        squared_norms[index] = np.einsum("rc,rc->r", block, block)
        if distance == "burrows":
            pair_sums[index] = pdist(block, "cityblock")
        else:
            pair_sums[index] = squareform(block @ block.T, checks=False)
    for weights in draws[:, is_drawn].astype(np.float32):
        sums = weights @ pair_sums
        yield (
            sums
            if distance == "burrows"
            else compute_cosine_distances(sums, weights @ squared_norms)
        )
