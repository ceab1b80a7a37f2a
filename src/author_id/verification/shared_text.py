"""Find runs of words that recur among one author's texts, or that two authors' texts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from author_id.corpus.fingerprints import NO_HASH, hash_ngrams
from author_id.text.splitting import locate_tokens, split_words
from author_id.utils.parallel import split_row_ranges
from author_id.verification.masking import fold_case

# Joins the texts of one side. Cleaning removes control characters, so no text contains it.
TEXT_SEPARATOR = "\x03"
# A run has at least this many units. A unit is a word, a paragraph break or a text's start, and a
# text's end is two, so that a signature of `_MIN_WORDS` words is a run too.
_RUN_UNITS, _MIN_WORDS = 6, 4
_BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class HashedText:
    """A text, the hash of the run at each of its units, and each unit's character index."""

    text: str
    hashes: np.ndarray
    starts: np.ndarray


def hash_texts(texts: Sequence[str]) -> list[HashedText]:
    hashed = []
    for rows in split_row_ranges(np.cumsum([0, *map(len, texts)]), _BATCH_CHARACTERS):
        marked = [
            TEXT_SEPARATOR + text.replace("\n\n", f"{TEXT_SEPARATOR}\n") + 2 * TEXT_SEPARATOR
            for text in texts[rows]
        ]
        tokens = split_words(marked)
        is_word = np.array([token[0].isalnum() for token in tokens.types], bool)
        is_unit = is_word | [token == TEXT_SEPARATOR for token in tokens.types]
        positions = np.flatnonzero(is_unit[tokens.ids])
        units = tokens.rewrite(
            lambda token: (
                fold_case(token) if token[0].isalnum() or token == TEXT_SEPARATOR else None
            )
        )
        hashes = hash_ngrams(units, _RUN_UNITS)
        word_counts = np.convolve(is_word[tokens.ids[positions]], np.ones(_RUN_UNITS, np.int8))
        hashes[word_counts[_RUN_UNITS - 1 :] < _MIN_WORDS] = NO_HASH
        starts = (locate_tokens(marked, tokens)[0][positions] - 1).clip(0).astype(np.int32)
        for text, (first, stop) in zip(texts[rows], pairwise(units.offsets), strict=True):
            hashed.append(HashedText(text, hashes[first:stop], starts[first:stop]))
    return hashed


class TextSet:
    """Texts by one author, in which only the first occurrence of a run counts."""

    def __init__(self, texts: Sequence[HashedText]) -> None:
        self.texts = texts
        self.hashes = np.concatenate([text.hashes for text in texts])
        # Every text ends in `NO_HASH`, which sorts first.
        unique, first_indices = np.unique(self.hashes, return_index=True)
        self.unique_hashes, starts_repeat = unique[1:], self.hashes != NO_HASH
        starts_repeat[first_indices] = False
        self.is_repeat = _extend_runs(starts_repeat)

    def find_runs(self, hashes: np.ndarray, min_units: int) -> tuple[np.ndarray, float]:
        """Flag the runs of `hashes` with `min_units`, and return the fraction that all cover."""
        is_shared = _extend_runs(np.isin(self.hashes, hashes))
        fraction = float(is_shared[~self.is_repeat].mean())
        for first, stop in _find_edges(is_shared).reshape(-1, 2):
            is_shared[first:stop] = stop - first >= min_units
        return is_shared, fraction

    def remove_runs(self, is_shared: np.ndarray | bool = False) -> tuple[list[str], list[str]]:
        """Return each text without its repeats and the units `is_shared`, and the removed runs."""
        is_removed, texts, runs, offset = self.is_repeat | is_shared, [], [], 0
        if not is_removed.any():
            return [each.text for each in self.texts], []
        for each in self.texts:
            edges = _find_edges(is_removed[offset : (offset := offset + len(each.hashes))])
            bounds = [0, *each.starts.take(edges, mode="clip").tolist(), len(each.text)]
            parts = [each.text[start:end].strip() for start, end in pairwise(bounds)]
            texts.append(TEXT_SEPARATOR.join(filter(None, parts[::2])))
            runs += parts[1::2]
        return texts, runs


def find_matches(values: np.ndarray, sorted_values: np.ndarray) -> np.ndarray:
    """Return the index in `sorted_values` of each of `values` that it contains."""
    indices = sorted_values.searchsorted(values)
    return indices[indices < sorted_values.searchsorted(values, "right")]


def _extend_runs(is_start: np.ndarray) -> np.ndarray:
    """Flag every unit of the runs that begin at `is_start`."""
    return np.convolve(is_start, np.ones(_RUN_UNITS, bool))[: len(is_start)]


def _find_edges(flags: np.ndarray) -> np.ndarray:
    """Return the first and the stop index of each run of True, in one flat array."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False))
