"""Locate cleaned segments in the original text."""

import unicodedata

import numpy as np

from author_id.text.splitting import split_characters

_ANCHOR_LENGTH = 40


def locate_segments(original: str, segments: list[str]) -> np.ndarray:
    """Return the (start, end) character offsets in `original` of each of the cleaned `segments`.

    Cleaning removes text and rewrites punctuation, so only letters and digits are matched, and the
    offsets exclude punctuation at either end of a segment.
    """
    letters, sources = _extract_letters(original)
    bounds, position = [], 0
    for segment in (_extract_letters(segment)[0] for segment in segments):
        start = max(letters.find(segment[:_ANCHOR_LENGTH], position), position)
        tail = segment[-_ANCHOR_LENGTH:]
        earliest_tail = start + len(segment) - len(tail)
        position = max(letters.find(tail, earliest_tail), earliest_tail) + len(tail)
        bounds.append((start, max(position - 1, start)))
    offsets = np.append(sources, len(original)).take(bounds, mode="clip")
    return np.minimum(offsets + np.array([0, 1]), len(original))


def _extract_letters(text: str) -> tuple[str, np.ndarray]:
    """Return the folded letters and digits of `text`, and the offset that each comes from."""
    characters = split_characters([text])
    folded = [
        "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))
        for character in characters.types
    ]
    lengths = np.array([*map(len, folded)], int)[characters.ids]
    letters = text.translate(dict(zip(map(ord, characters.types), folded, strict=True)))
    return letters, np.repeat(np.arange(len(text)), lengths)
