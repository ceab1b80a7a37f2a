"""Find the reference authors whose texts a case repeats, without storing those texts."""

import hashlib
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import pairwise
from typing import Self

import numpy as np

from author_id.component import Component
from author_id.corpus.fingerprints import compute_fingerprints, split_lower_case_words
from author_id.corpus.labels import normalise_label
from author_id.corpus.pairs import Pairs
from author_id.utils.array_checks import check_array, check_indices
from author_id.utils.diagnostics import get_notes

# Saved verifiers store one in this many fingerprints, so the value is part of the archive format.
_STRIDE = 4
# This many shared fingerprints are about 80 words of verbatim text.
_MIN_SHARED_COUNT = 20


def list_fingerprints(texts: Sequence[str]) -> list[np.ndarray]:
    """Return the sorted fingerprints of each of `texts`."""
    hashes, offsets = compute_fingerprints(split_lower_case_words(texts), _STRIDE)
    return [np.unique(hashes[start:stop]) for start, stop in pairwise(offsets)]


def is_repeated(fingerprints: np.ndarray, others: np.ndarray) -> bool:
    """Return whether at least half of `fingerprints` are in the sorted array `others`."""
    return len(_find_matches(fingerprints, others)) >= max(2, len(fingerprints) / 2)


def compute_sha256(texts: Iterable[str]) -> str:
    """Return the SHA-256 of `texts` in UTF-8, separated by NUL characters."""
    digest = hashlib.sha256()
    for index, text in enumerate(texts):
        digest.update(b"\0" * bool(index) + text.encode())
    return digest.hexdigest()


class ReferenceIndex(Component):
    """The authors, fingerprints and provenance of the reference."""

    def fit(self, raw: Pairs, reference: Pairs) -> Self:
        documents = reference.documents
        self.labels_ = documents.groupby("author")["label"].first().tolist()
        self.document_count_, self.pair_count_ = len(documents), len(reference.table)
        self.sha256_ = compute_sha256(sorted(raw.documents["text"]))
        self.notes_, self.version_ = get_notes(documents), version("author-id")
        fingerprints = list_fingerprints(documents["text"].tolist())
        hashes = np.concatenate(fingerprints)
        authors = np.repeat(documents["author"].to_numpy(np.int32), [*map(len, fingerprints)])
        unique, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        # A phrase that several authors use identifies none of them.
        is_exclusive = np.bincount(inverse, authors != authors[first][inverse], len(unique)) == 0
        self.hashes_, self.hash_authors_ = unique[is_exclusive], authors[first][is_exclusive]
        return self

    def validate_state(self) -> None:
        check_array(self.hashes_, np.uint64, (None,))
        check_indices(self.hash_authors_, np.int32, self.hashes_.shape, len(self.labels_))

    def find_copied_authors(self, fingerprints: np.ndarray) -> set[int]:
        counts = np.bincount(self.hash_authors_[_find_matches(fingerprints, self.hashes_)])
        min_count = np.clip(len(fingerprints) / 2, 2, _MIN_SHARED_COUNT)
        return set(np.flatnonzero(counts >= min_count).tolist())

    def find_named_authors(self, names: str) -> set[int]:
        """Return the authors in `names`, which is slash-separated; `Author_Title` also matches."""
        keys = [*map(normalise_label, [names, *names.split("/")])]
        labels = enumerate(map(normalise_label, self.labels_))
        return {
            author
            for author, label in labels
            for key in keys
            if label and (key == label or key.startswith((f"{label}_", f"{label} - ")))
        }


def _find_matches(values: np.ndarray, sorted_values: np.ndarray) -> np.ndarray:
    """Return the index in `sorted_values` of each of `values` that it contains."""
    indices = np.searchsorted(sorted_values, values)
    return indices[indices < np.searchsorted(sorted_values, values, "right")]
