"""Unsupervised 2D projections of the texts."""

import numpy as np
import pandas as pd

from author_id.exploration.term_counts import CorpusCounts, sum_rows_by_group
from author_id.features.frequent_words import compute_word_frequencies, extract_lower_case_words
from author_id.features.z_scores import compute_moments, compute_z_scores
from author_id.text.splitting import split_words
from author_id.utils.arrays import find_top_indices, normalise_rows

_VOCABULARY_SIZE = 150
_MAX_POINT_COUNT = 1000
# Word frequencies of shorter texts are too noisy, so those texts are grouped.
_MIN_WORD_COUNT = 200
_MAX_WORDS_PER_GROUP, _MIN_GROUP_COUNT = 1000, 30


def project_texts(corpus: CorpusCounts) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return points on the first two principal components of the word frequencies' z-scores.

    A point represents a group of `texts` texts, of which `id` is the first. The second table is
    the projection: each `word`'s `mean` and `std`, its `centre`, and its loadings `x` and `y`.
    """
    groups = _group_short_texts(corpus)
    word_indices = find_top_indices(corpus.words.matrix.sum(axis=0), _VOCABULARY_SIZE)
    _, first_rows, group_sizes = np.unique(groups, return_index=True, return_counts=True)
    sample = _sample_balanced(corpus.y[first_rows])
    counts = sum_rows_by_group(groups, corpus.words.matrix[:, word_indices])[sample].toarray()
    frequencies = counts / np.maximum(np.bincount(groups, corpus.lengths)[sample, None], 1)
    mean, std = compute_moments(frequencies)
    projection = pd.DataFrame({"word": corpus.words.terms[word_indices], "mean": mean, "std": std})
    z_scores = _standardise(frequencies, projection)
    # The padding guarantees two components for any vocabulary size.
    centred = np.pad(z_scores - z_scores.mean(axis=0), [(0, 0), (0, 2)])
    y, x = np.linalg.eigh(centred.T @ centred)[1][:-2, -2:].T
    projection = projection.assign(centre=z_scores.mean(axis=0), x=x, y=y)
    points = pd.DataFrame(
        {
            "label": np.array(corpus.labels, object)[corpus.y[first_rows[sample]]],
            "id": corpus.documents[first_rows[sample]],
            "texts": group_sizes[sample],
        }
    )
    return points.join(_apply_projection(frequencies, projection)), projection


def project_new_texts(texts: list[str], projection: pd.DataFrame) -> pd.DataFrame:
    """Return `x` and `y` on the map of `projection`; they are NaN for a text that is too short."""
    words = extract_lower_case_words(split_words(texts))
    frequencies = compute_word_frequencies(words, projection["word"].tolist())
    points = _apply_projection(frequencies.toarray(), projection)
    points[np.diff(words.offsets) < _MIN_WORD_COUNT] = np.nan
    return points


def _standardise(frequencies: np.ndarray, projection: pd.DataFrame) -> np.ndarray:
    mean, std = projection[["mean", "std"]].to_numpy().T
    # Unit rows, as in Cosine Delta, prevent one outlier from determining a component.
    return normalise_rows(compute_z_scores(frequencies, mean, std))


def _apply_projection(frequencies: np.ndarray, projection: pd.DataFrame) -> pd.DataFrame:
    centred = _standardise(frequencies, projection) - projection["centre"].to_numpy()
    return pd.DataFrame(centred @ projection[["x", "y"]].to_numpy(), columns=["x", "y"])


def project_distances(assignments: pd.DataFrame, distances: np.ndarray) -> pd.DataFrame:
    """Return `assignments` with the two principal coordinates, `x` and `y`, of `distances`."""
    # Imported here because the training report uses this module without it.
    from scipy.sparse.linalg import eigsh

    # Cosine and Manhattan distances are both squared Euclidean distances in some space.
    means = distances.mean(axis=0)
    centred = (means + means[:, None] - means.mean() - distances) / 2
    start = np.random.default_rng(0).random(len(distances))
    eigenvalues, eigenvectors = eigsh(centred, 2, which="LA", v0=start)
    y, x = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))).T
    return assignments.assign(x=x, y=y)


def _group_short_texts(corpus: CorpusCounts) -> np.ndarray:
    """Return each text's group index; consecutive short texts of one label share a group."""
    is_long, y = corpus.lengths >= _MIN_WORD_COUNT, corpus.y
    lengths = np.where(is_long, 0, corpus.lengths)
    words_per_group = np.clip(corpus.lengths.sum() / _MIN_GROUP_COUNT, 1, _MAX_WORDS_PER_GROUP)
    words_per_label = np.bincount(y, lengths)
    group_counts = np.maximum(np.round(words_per_label / words_per_group), 1)
    word_offsets = pd.Series(lengths).groupby(y).cumsum().to_numpy() - lengths
    index_within_label = word_offsets * group_counts[y] // (words_per_label[y] + 1)
    group_offsets = np.cumsum(group_counts) - group_counts
    groups = np.where(is_long, -1 - np.arange(len(y)), group_offsets[y] + index_within_label)
    return pd.factorize(groups)[0]


def _sample_balanced(y: np.ndarray) -> np.ndarray:
    """Return up to `_MAX_POINT_COUNT` indices, sampled round-robin from the labels in `y`."""
    order = np.random.default_rng(0).permutation(len(y))
    rank_within_label = pd.Series(y[order]).groupby(y[order]).cumcount().to_numpy()
    return np.sort(order[np.argsort(rank_within_label, kind="stable")[:_MAX_POINT_COUNT]])
