"""Detect exact duplicates, and near duplicates that share half of their word 8-grams."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from author_id.corpus.fingerprints import compute_fingerprints, split_lower_case_words
from author_id.text.tokens import Tokens
from author_id.text.utf8 import convert_to_arrow
from author_id.utils.arrays import find_top_indices

_MIN_CONTAINMENT = 0.5
# An 8-gram in more distinct texts than this is boilerplate, such as a licence.
_MAX_DOCUMENT_FREQUENCY = 20
# Long texts are compared on one in `stride` of their 8-grams. The stride grows with the median text
# length in bytes.
_BYTES_PER_STRIDE, _MAX_STRIDE, _MIN_SAMPLED_NGRAMS = 1000, 16, 8
_BATCH_ROWS = 20_000
_MAX_LENGTH_RATIO = 3


def cluster_duplicates(texts: pa.LargeStringArray) -> np.ndarray:
    """Return a cluster id per text; duplicates and near duplicates share an id."""
    # Pairs are merged in descending order of overlap. Cluster size is capped at 5% of the distinct
    # texts, so that transitive overlaps cannot merge the whole corpus.
    first_copy_indices, contained_indices, container_indices = _find_duplicates(texts)
    max_cluster_size = max(
        _MAX_DOCUMENT_FREQUENCY, int(np.sum(first_copy_indices == np.arange(len(texts)))) // 20
    )
    clusters = merge_pairs(contained_indices, container_indices, len(texts), max_cluster_size)
    return clusters[first_copy_indices]


def merge_pairs(firsts: np.ndarray, seconds: np.ndarray, count: int, max_size: float) -> np.ndarray:
    """Return a cluster id for each of `count` indices; pairs merge in order, up to `max_size`."""
    clusters = np.arange(count)
    members: dict[int, list[int]] = {}
    for pair in zip(firsts.tolist(), seconds.tolist(), strict=True):
        roots = [int(clusters[index]) for index in pair]
        smaller, larger = sorted((members.setdefault(root, [root]) for root in roots), key=len)
        if smaller is not larger and len(smaller) + len(larger) <= max_size:
            clusters[smaller] = larger[0]
            larger.extend(members.pop(smaller[0]))
    return clusters


def describe_train_test_mismatch(
    train_documents: pd.DataFrame, test_documents: pd.DataFrame
) -> list[str]:
    """Return notes on test texts that duplicate training texts or differ greatly in length."""
    train, test = (convert_to_arrow(table["text"]) for table in (train_documents, test_documents))
    if not len(train) or not len(test):
        return []
    notes = []
    first_copies, contained, containers = _find_duplicates(pa.concat_arrays([train, test]))
    is_in_training = np.arange(len(first_copies)) < len(train)
    is_in_training[contained[containers < len(train)]] = True
    is_non_empty = pc.binary_length(test).to_numpy() > 0
    if duplicate_count := np.sum(is_in_training[first_copies[len(train) :]] & is_non_empty):
        notes.append(
            f"{duplicate_count:,} of {len(test):,} test texts are duplicates or near duplicates of "
            "a training text, which makes them easier than new texts."
        )
    train_median, test_median = (np.median(pc.utf8_length(texts)) for texts in (train, test))
    if max(train_median, test_median) > _MAX_LENGTH_RATIO * min(train_median, test_median):
        comparison = "longer" if test_median > train_median else "shorter"
        notes.append(
            f"The test texts are much {comparison} than the training texts (median "
            f"{test_median:,.0f} characters against {train_median:,.0f}), so the cross-validated "
            "metrics may not apply to them."
        )
    return notes


def _find_duplicates(texts: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each text's first exact copy, then the (contained, container) index pairs."""
    # Pairs consist of first copies only, and are sorted by descending overlap.
    target_stride = int(np.median(pc.binary_length(texts))) // _BYTES_PER_STRIDE
    stride = 1 << (min(max(target_stride, 1), _MAX_STRIDE).bit_length() - 1)
    words = split_lower_case_words(texts)
    first_copy_indices = _find_first_copies(texts, words)
    hashes, offsets = compute_fingerprints(words, stride)
    text_indices, ngram_counts = np.arange(len(texts)), np.diff(offsets)
    is_compared = (first_copy_indices == text_indices) & (
        ngram_counts >= min(stride, _MIN_SAMPLED_NGRAMS)
    )
    # The low bits of a key hold the index of its text, so that one sort groups the 8-grams.
    text_index_mask = np.uint64((1 << len(texts).bit_length()) - 1)
    keys = hashes & ~text_index_mask | np.repeat(text_indices.astype(np.uint64), ngram_counts)
    keys = keys[np.repeat(is_compared, ngram_counts)]
    return first_copy_indices, *_find_overlapping_pairs(
        *_build_shared_ngram_matrix(keys, text_index_mask, len(texts))
    )


def _find_first_copies(texts: pa.LargeStringArray, words: Tokens) -> np.ndarray:
    """Return the index of the first text with the same `words` or, without any, characters."""
    buffers = [None, pa.py_buffer(words.offsets * words.ids.itemsize), pa.py_buffer(words.ids)]
    id_strings = pa.Array.from_buffers(pa.large_binary(), len(texts), buffers)
    word_keys, text_keys = (x.dictionary_encode().indices.to_numpy() for x in (id_strings, texts))
    keys = np.where(np.diff(words.offsets) > 0, word_keys, -1 - text_keys)
    _, first_indices, key_indices = np.unique(keys, return_index=True, return_inverse=True)
    return first_indices[key_indices]


def _build_shared_ngram_matrix(
    keys: np.ndarray, text_index_mask: np.uint64, n_texts: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the texts x 8-grams matrix of shared 8-grams, and each text's 8-gram count."""
    keys.sort()
    keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
    text_indices = (keys & text_index_mask).astype(np.int32)
    equals_previous = np.concatenate([[False], (keys[1:] ^ keys[:-1]) <= text_index_mask, [False]])
    shared_indices = np.flatnonzero((equals_previous[1:] | equals_previous[:-1])[: len(keys)])
    ngram_indices = np.cumsum(~equals_previous[shared_indices]) - 1
    is_boilerplate = np.bincount(ngram_indices)[ngram_indices] > _MAX_DOCUMENT_FREQUENCY
    ngram_counts = np.bincount(text_indices, minlength=n_texts)
    ngram_counts -= np.bincount(text_indices[shared_indices[is_boilerplate]], minlength=n_texts)
    coordinates = text_indices[shared_indices[~is_boilerplate]], ngram_indices[~is_boilerplate]
    values, shape = np.ones(len(coordinates[0]), np.int32), (n_texts, len(shared_indices) + 1)
    return sparse.csr_array((values, coordinates), shape), ngram_counts


def _find_overlapping_pairs(
    ngram_matrix: sparse.csr_array, ngram_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    transposed = ngram_matrix.T.tocsr()
    candidates = np.flatnonzero(
        np.diff(ngram_matrix.indptr) >= np.maximum(_MIN_CONTAINMENT * ngram_counts, 1)
    )
    batches = []
    for rows in np.array_split(candidates, len(candidates) // _BATCH_ROWS + 1):
        overlaps = (ngram_matrix[rows] @ transposed).tocoo()
        pairs = np.stack([rows[overlaps.row], overlaps.col])
        containment = overlaps.data / ngram_counts[pairs[0]]
        is_duplicate = (containment >= _MIN_CONTAINMENT) & (pairs[0] != pairs[1])
        batches.append((pairs[:, is_duplicate], containment[is_duplicate]))
    pairs, containment = map(np.hstack, zip(*batches, strict=True))
    contained_indices, container_indices = pairs[:, find_top_indices(containment)]
    return contained_indices, container_indices
