"""Prepare the cleaned texts of a case for scoring."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from author_id.verification.copies import ReferenceIndex, is_repeated, list_fingerprints
from author_id.verification.trials import TEXT_SEPARATOR

_SEGMENT_LENGTH = 2_000


@dataclass(frozen=True)
class Side:
    """The known or the questioned text of a pair.

    Attributes:
        text: What the methods read: the cleaned text, or a sample of an overlong one.
        length: The character count of the whole cleaned text.
        fingerprints: The result of `list_fingerprints` for the whole cleaned text.
        copied_authors: The reference authors whose text it repeats.
    """

    text: str
    length: int
    fingerprints: np.ndarray
    copied_authors: set[int]


@dataclass(frozen=True)
class Case:
    """One pair, with the reference authors that must not take part in its comparison."""

    known: Side
    questioned: Side
    excluded_authors: frozenset[int]

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.known.text), len(self.questioned.text)

    @property
    def is_copy(self) -> bool:
        """Whether the known text contains most of the questioned text, or the reverse."""
        sides = self.known.fingerprints, self.questioned.fingerprints
        return self.known.text == self.questioned.text or is_repeated(*sorted(sides, key=len))


def build_cases(
    texts: list[str], pairs: pd.DataFrame, index: ReferenceIndex, max_lengths: np.ndarray
) -> list[Case]:
    """Return a case for each of `pairs`, which refer to the cleaned `texts` by position."""
    fingerprints = list_fingerprints(texts)
    copied_authors = [*map(index.find_copied_authors, fingerprints)]

    def build_side(rows: tuple[int, ...], max_length: int) -> Side:
        # Sorting makes the result independent of the order of the known texts.
        text = TEXT_SEPARATOR.join(sorted({texts[row] for row in rows} - {""}))
        hashes = np.concatenate([np.empty(0, np.uint64), *(fingerprints[row] for row in rows)])
        authors = set[int]().union(*(copied_authors[row] for row in rows))
        return Side(sample_text(text, max_length), len(text), np.unique(hashes), authors)

    # Pairs usually share one tuple of known rows; hashing it for each pair would be quadratic.
    known_sets = {id(rows): rows for rows in pairs["known"]}
    sides = {rows: build_side(rows, max_lengths[0]) for rows in set(known_sets.values())}
    known = {key: sides[rows] for key, rows in known_sets.items()}
    questioned = {row: build_side((row,), max_lengths[1]) for row in set(pairs["questioned"])}
    names = pairs["author"].fillna("") if "author" in pairs else [""] * len(pairs)
    named_authors = {name: index.find_named_authors(name) for name in set(names)}
    cases = []
    for rows, row, name in zip(pairs["known"], pairs["questioned"], names, strict=True):
        first, second = known[id(rows)], questioned[row]
        excluded = first.copied_authors | second.copied_authors | named_authors[name]
        cases.append(Case(first, second, frozenset(excluded)))
    return cases


def sample_text(text: str, max_length: int) -> str:
    """Return `text`, or evenly spaced segments of it with about `max_length` characters."""
    if len(text) <= max_length:
        return text
    segment_count = max(1, max_length // _SEGMENT_LENGTH)
    length = max_length // segment_count
    starts = np.linspace(0, len(text) - length, segment_count).astype(int)
    return " ".join(text[start : start + length] for start in starts)
