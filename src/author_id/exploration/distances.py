"""Feature vectors of the texts, and the distances between them."""

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy.spatial.distance import pdist, squareform

from author_id.errors import UserError
from author_id.exploration.parameters import Distance, Percentage, validate_parameters
from author_id.features.frequent_words import FrequentWords
from author_id.features.ngrams import NGramIndex
from author_id.features.style_vectors import StyleVectors
from author_id.features.z_scores import compute_moments, compute_z_scores
from author_id.text.names import NameMasker
from author_id.text.splitting import split_characters, split_words
from author_id.text.tokens import Tokens
from author_id.utils.parallel import split_row_ranges

_DEFAULT_WORD_COUNTS = {"style": 2000, "cosine": 2000, "burrows": 150}
_DEFAULT_STYLE_CULLING = 5
# Bounds the dense style vectors, per view, to 80 MB.
_MAX_VALUES_PER_VIEW = 20_000_000
_MAX_FITTED_TOKENS, _MIN_FITTED_TEXTS, _BATCH_TOKENS = 1_000_000, 300, 500_000
_NEIGHBOUR_COUNT = 3


@validate_parameters
def compute_frequencies(
    samples: pd.DataFrame,
    tokens: Tokens,
    distance: Distance,
    features: PositiveInt | None,
    culling: Percentage | None,
) -> pd.DataFrame:
    """Return the relative frequencies of the most frequent words, indexed by the text's id."""
    counter = FrequentWords(features or _DEFAULT_WORD_COUNTS[distance], culling or 0)
    frequencies = counter.fit_transform(tokens).toarray()
    return pd.DataFrame(frequencies, pd.Index(samples["document"].array), counter.words_)


@validate_parameters
def compute_vectors(
    samples: pd.DataFrame,
    frequencies: pd.DataFrame,
    distance: Distance,
    features: PositiveInt | None,
    culling: Percentage | None,
) -> np.ndarray:
    """Return the z-scores that `distance` compares, of shape (texts, features)."""
    if distance == "style":
        min_share = (_DEFAULT_STYLE_CULLING if culling is None else culling) / 100
        max_features = features or _MAX_VALUES_PER_VIEW // len(samples)
        vectoriser = StyleVectors(min_share=min_share, max_features=max_features)
        masked_texts = NameMasker().fit_transform(samples)["text"]
        vectors = _compute_style_vectors(masked_texts, vectoriser)
    else:
        mean, std = compute_moments(values := frequencies.to_numpy(), ddof=1)
        vectors = compute_z_scores(values, mean, std)[:, np.isfinite(std)]
    if not vectors.any():
        raise UserError(
            "The selected features have the same frequencies in all texts; add texts that "
            "differ, increase --features or decrease --culling."
        )
    return vectors


def _compute_style_vectors(texts: pd.Series, vectoriser: StyleVectors) -> np.ndarray:
    """Vectorise the character and word n-grams of `texts`; fit a large corpus on a sample."""
    words, character_index, word_index = split_words(texts), NGramIndex(4), NGramIndex(2)
    fitted_count = max(len(words) * _MAX_FITTED_TOKENS // len(words.ids), _MIN_FITTED_TEXTS)
    sample = np.sort(np.random.default_rng(0).permutation(len(words))[:fitted_count])
    characters = character_index.fit_transform(split_characters(texts.iloc[sample]))
    vectors = vectoriser.fit_transform((characters, word_index.fit_transform(words[sample])))
    if len(sample) == len(words):
        return vectors
    vectors = np.empty((len(words), vectors.shape[1]), np.float32)
    for rows in split_row_ranges(words.offsets, _BATCH_TOKENS):
        characters = character_index.transform(split_characters(texts.iloc[rows]))
        vectors[rows] = vectoriser.transform((characters, word_index.transform(words[rows])))
    return vectors


def compute_distances(vectors: np.ndarray, distance: Distance) -> np.ndarray:
    """Return the square table of mean absolute differences ("burrows") or cosine distances."""
    if distance == "burrows":
        return squareform(pdist(vectors, "cityblock") / vectors.shape[1])
    products = vectors @ vectors.T
    return squareform(
        compute_cosine_distances(squareform(products, checks=False), products.diagonal())
    )


def compute_cosine_distances(products: np.ndarray, squared_norms: np.ndarray) -> np.ndarray:
    """Return the cosine distances for the condensed dot `products` of vectors."""
    scales = 1 / np.sqrt(np.maximum(squared_norms, 1e-24))
    return np.maximum(1 - products * squareform(np.outer(scales, scales), checks=False), 0)


def find_neighbours(samples: pd.DataFrame, distances: np.ndarray) -> pd.DataFrame:
    """Return each text's nearest neighbours, one per row, nearest first."""
    count, others = min(_NEIGHBOUR_COUNT, len(samples) - 1), distances.copy()
    np.fill_diagonal(others, np.inf)
    nearest = np.empty((len(samples), count), int)
    for rank in range(count):
        nearest[:, rank] = others.argmin(axis=1)
        np.put_along_axis(others, nearest[:, [rank]], np.inf, axis=1)
    rows, columns = np.repeat(np.arange(len(samples)), count), nearest.ravel()
    ids = samples["document"].array
    return pd.DataFrame(
        {"id": ids[rows], "neighbour": ids[columns], "distance": distances[rows, columns]}
    )
