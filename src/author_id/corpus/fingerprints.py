"""Hashes of word n-grams, which find text that occurs twice.

Saved verifiers store fingerprints, so the hash function is part of the archive format.
"""

import zlib

import numpy as np

from author_id.text.splitting import split_words
from author_id.text.tokens import Tokens
from author_id.text.utf8 import Texts
from author_id.utils.jit import jit_compile

NO_HASH = 0
_FINGERPRINT_ORDER = 8
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def split_lower_case_words(texts: Texts) -> Tokens:
    return split_words(texts).rewrite(lambda token: token.lower() if token[0].isalnum() else None)


def compute_fingerprints(words: Tokens, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashes of one in `stride` 8-grams, a power of two, and each row's offset.

    The hash selects the sample, so two copies of a text have the same one.
    """
    hashes = hash_ngrams(words, _FINGERPRINT_ORDER)
    is_sampled = (hashes & np.uint64((stride - 1) << 32) == 0) & (hashes != NO_HASH)
    positions = np.flatnonzero(is_sampled)
    return hashes[positions], np.searchsorted(positions, words.offsets)


def hash_ngrams(words: Tokens, order: int) -> np.ndarray:
    """Return the hash of the n-gram that starts at each word, or `NO_HASH` near a row's end."""
    codes = np.fromiter(map(zlib.crc32, map(str.encode, words.types)), np.uint64)
    return _hash_ngrams(codes, words.ids, words.offsets, order)


@jit_compile
def _hash_ngrams(codes: np.ndarray, ids: np.ndarray, offsets: np.ndarray, order: int) -> np.ndarray:
    hashes = np.full(len(ids), NO_HASH, np.uint64)
    for row in range(len(offsets) - 1):
        for start in range(offsets[row], offsets[row + 1] - order + 1):
            value = np.uint64(0)
            for position in range(start, start + order):
                value = (value + codes[np.uint32(ids[np.uint64(position)])]) * _MULTIPLIER
            hashes[start] = value
    return hashes
