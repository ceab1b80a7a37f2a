"""Find the reference authors whose texts a case repeats, without storing those texts."""

import hashlib
from collections.abc import Sequence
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
from author_id.verification.shared_text import find_matches

# Saved verifiers store one in this many fingerprints, so the value is part of the archive format.
_STRIDE = 4
# This many shared fingerprints are about 80 words of verbatim text.
_MIN_SHARED_COUNT = 20


def list_fingerprints(texts: Sequence[str]) -> list[np.ndarray]:
    """Return the sorted fingerprints of each of `texts`."""
    hashes, offsets = compute_fingerprints(split_lower_case_words(texts), _STRIDE)
    return [np.unique(hashes[start:stop]) for start, stop in pairwise(offsets)]


class ReferenceIndex(Component):
    """The authors, fingerprints and provenance of the reference."""

    def fit(self, raw: Pairs, reference: Pairs) -> Self:
        documents = reference.documents
        self.labels_ = documents.groupby("author")["label"].first().tolist()
        self.document_count_, self.pair_count_ = len(documents), len(reference.table)
        self.sha256_ = hashlib.sha256("\0".join(sorted(raw.documents["text"])).encode()).hexdigest()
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
        counts = np.bincount(self.hash_authors_[find_matches(fingerprints, self.hashes_)])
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
