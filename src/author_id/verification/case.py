"""Prepare the cleaned texts of a case for scoring."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from author_id.verification.copies import ReferenceIndex, list_fingerprints
from author_id.verification.shared_text import TEXT_SEPARATOR, TextSet, find_matches, hash_texts

_SEGMENT_LENGTH = 2_000
_MIN_COPY_FRACTION = 0.5
# Texts share short runs by chance. Removing one from the shorter side ends its effect, and the
# longer side, which is costly to featurize again, loses only runs of this many words.
_MIN_LONG_RUN = 12
_MAX_CACHED_SIDES = 4096


@dataclass(frozen=True)
class Side:
    """The known or the questioned texts of a pair.

    Attributes:
        text: What the methods read: the remaining text, or a sample of an overlong one.
        length: The character count of the remaining text.
        removed_runs: The runs of words that recur in this side or that the other side shares.
    """

    text: str
    length: int
    removed_runs: list[str]

    @classmethod
    def from_texts(cls, texts: list[str], removed_runs: list[str], max_length: int) -> Side:
        text = TEXT_SEPARATOR.join(filter(None, texts))
        return cls(_sample_text(text, max_length), len(text), removed_runs)


@dataclass(frozen=True)
class Case:
    """One pair, with the reference authors that must not take part in its comparison.

    Attributes:
        is_copy: Whether most of one side is also in the other.
        is_recognised: Whether only style, and no name or copied text, excludes the authors.
    """

    known: Side
    questioned: Side
    excluded_authors: frozenset[int]
    is_copy: bool
    is_recognised: bool = False

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.known.text), len(self.questioned.text)

    def exclude_recognised(self, author: int) -> Case:
        return replace(self, excluded_authors=frozenset([author]), is_recognised=True)


def build_cases(
    texts: list[str], pairs: pd.DataFrame, index: ReferenceIndex, max_lengths: np.ndarray
) -> list[Case]:
    """Return a case for each of `pairs`, which refer to the cleaned `texts` by position."""
    hashed, (empty,) = hash_texts(texts), hash_texts([""])
    copied_authors = [*map(index.find_copied_authors, list_fingerprints(texts))]
    find_named_authors = cache(index.find_named_authors)

    @lru_cache(_MAX_CACHED_SIDES)
    def build_side(rows: tuple[int, ...], max_length: int) -> tuple[TextSet, Side, set[int]]:
        # Sorting makes the result independent of the order of the texts.
        distinct = sorted({texts[row]: row for row in rows}.items())
        text_set = TextSet([hashed[row] for _, row in distinct] or [empty])
        authors = set[int]().union(*(copied_authors[row] for row in rows))
        return text_set, Side.from_texts(*text_set.remove_runs(), max_length), authors

    cases = []
    names = pairs["author"].fillna("") if "author" in pairs else [""] * len(pairs)
    for *rows, name in zip(pairs["known"], pairs["questioned"], names, strict=True):
        built = map(build_side, rows, max_lengths.tolist(), strict=True)
        text_sets, sides, authors = map(list, zip(*built, strict=True))
        known_hashes, questioned_hashes = (each.unique_hashes for each in text_sets)
        shared, is_copy = known_hashes[find_matches(questioned_hashes, known_hashes)], False
        for side, text_set in enumerate(text_sets if len(shared) else ()):
            is_longer = len(text_set.hashes) > len(text_sets[1 - side].hashes)
            is_shared, fraction = text_set.find_runs(shared, _MIN_LONG_RUN if is_longer else 0)
            is_copy |= fraction >= _MIN_COPY_FRACTION
            if is_shared.any():
                remaining, runs = text_set.remove_runs(is_shared)
                sides[side] = Side.from_texts(remaining, runs, max_lengths[side])
        excluded = frozenset(find_named_authors(name).union(*authors))
        cases.append(Case(sides[0], sides[1], excluded, is_copy))
    return cases


def _sample_text(text: str, max_length: int) -> str:
    """Return `text`, or evenly spaced segments of it with about `max_length` characters."""
    if len(text) <= max_length:
        return text
    segment_count = max(1, max_length // _SEGMENT_LENGTH)
    length = max_length // segment_count
    starts = np.linspace(0, len(text) - length, segment_count).astype(int)
    return TEXT_SEPARATOR.join(text[start : start + length] for start in starts)
