"""Ward clustering, the choice of the cluster count, and the bootstrap."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from author_id.errors import UserError
from author_id.exploration.distances import convert_to_cosine_distances, find_nearest_rows
from author_id.exploration.parameters import Distance, validate_parameters
from author_id.exploration.statistics import compute_keyness
from author_id.exploration.trees import list_clades

# Each bootstrap tree takes time quadratic in the number of texts, so a large corpus gets fewer.
_MAX_REPLICATE_COUNT, _MIN_REPLICATE_COUNT, _MAX_REPLICATED_VALUES = 100, 5, 100_000_000
_MAX_BLOCK_COUNT, _MIN_BLOCK_COUNT, _MAX_BLOCK_VALUES = 200, 16, 150_000_000
_CANDIDATE_COUNT, _MIN_RELATIVE_GAP = 200, 0.1
# Overlapping n-grams repeat their evidence, so a replicate draws only a fraction of them.
_NGRAM_OVERLAP = 4


def compute_linkage(distances: np.ndarray) -> np.ndarray:
    return hierarchy.ward(squareform(distances))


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
    """Return the count whose clusters keep near neighbours together most significantly.

    The silhouette would instead choose a cluster for each pair of texts on one subject.
    """
    text_count = len(distances)
    neighbours = find_nearest_rows(distances, max(2, round(text_count**0.5 / 3)))
    # An author with two texts has one near neighbour, and the next is at an average distance.
    gaps = distances.mean(axis=1, keepdims=True) - np.take_along_axis(distances, neighbours, 1)
    is_near = gaps >= _MIN_RELATIVE_GAP * np.median(gaps[:, 0])

    def score_count(count: int) -> np.ndarray:
        clusters = _cut_tree(linkage, count)
        sizes = np.bincount(clusters)
        chance = float(sizes @ (sizes - 1)) / (text_count * (text_count - 1))
        inner_count = np.sum(clusters[neighbours] == clusters[:, None], where=is_near)
        return compute_keyness(inner_count, is_near.sum() - inner_count, chance)

    # The spacing includes every count up to about 30.
    counts = np.unique(np.geomspace(2, text_count // 2 + 1, _CANDIDATE_COUNT).round().astype(int))
    return int(counts[np.argmax([*map(score_count, counts)])])


def _cut_tree(linkage: np.ndarray, count: int) -> np.ndarray:
    """Return each text's index among exactly `count` clusters, even if merge heights are tied."""
    ranked = linkage.copy()
    ranked[:, 2] = np.arange(1, len(linkage) + 1)
    indices = hierarchy.fcluster(ranked, len(linkage) + 1 - count, "distance")
    return pd.Index(pd.unique(indices[hierarchy.leaves_list(linkage)])).get_indexer(indices)


def choose_replicate_count(text_count: int) -> int:
    count = _MAX_REPLICATED_VALUES // text_count**2
    return min(max(count, _MIN_REPLICATE_COUNT), _MAX_REPLICATE_COUNT)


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
    pair_sums = np.empty((len(blocks), text_count * (text_count - 1) // 2), np.float32)
    squared_norms = np.empty((len(blocks), text_count), np.float32)
    for index, columns in enumerate(blocks):
        block = vectors.take(np.sort(columns), axis=1)
        squared_norms[index] = np.einsum("rc,rc->r", block, block)
        if distance == "burrows":
            pair_sums[index] = pdist(block, "cityblock")
        else:
            pair_sums[index] = squareform(block @ block.T, checks=False)
    draw_count = max(len(blocks) // (_NGRAM_OVERLAP if distance == "style" else 1), 1)
    uniform = np.full(len(blocks), 1 / len(blocks))
    draws = generator.multinomial(draw_count, uniform, choose_replicate_count(text_count))
    for weights in draws.astype(np.float32):
        if distance == "burrows":
            yield weights @ pair_sums
        else:
            dot_products = squareform(weights @ pair_sums)
            np.fill_diagonal(dot_products, weights @ squared_norms)
            yield convert_to_cosine_distances(dot_products)
