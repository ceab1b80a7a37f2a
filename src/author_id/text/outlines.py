"""Views that drop most characters, so that a short n-gram spans more of the text."""

import unicodedata

import numpy as np
import pandas as pd

from author_id.component import Transformer
from author_id.text.splitting import split_characters
from author_id.text.tokens import Tokens
from author_id.text.views import SURFACE_COLUMN

_RUN_TOKEN = "a"


class Punctuation(Transformer):
    """Reduces a character view to punctuation, line breaks and character classes.

    A capital becomes "A", a digit "0", and a run of other letters and spaces one "a".

    Example:
        >>> Punctuation().transform(Tokens.from_lists(["Yes, 42!"])).to_lists()
        [['A', 'a', ',', 'a', '0', '0', '!']]
    """

    def transform(self, X: Tokens) -> Tokens:
        return _merge_runs(
            X.rewrite(lambda each: _classify_character(each.replace(" ", _RUN_TOKEN)))
        )


class SurfaceMarks(Transformer):
    """Like `Punctuation` for the text as it was typed, but keeps the spaces next to a mark.

    The view is empty if the cleaner `normalise` keeps typography in the text.

    Example:
        >>> table = pd.DataFrame({"surface_text": ["“No, not I”"]})
        >>> "".join(SurfaceMarks().transform(table).to_lists()[0])
        '“Aa, a A”'
    """

    def transform(self, X: pd.DataFrame) -> Tokens:
        characters = split_characters(X[SURFACE_COLUMN] if SURFACE_COLUMN in X else [""] * len(X))
        classes = characters.rewrite(_classify_character)
        in_run = _find_token(classes, _RUN_TOKEN)
        joins_words = _find_token(classes, " ")
        joins_words[1:-1] &= in_run[:-2] & in_run[2:]
        # A row has no space at either end, so the neighbours are in the same row.
        ids = np.where(joins_words, np.roll(classes.ids, 1), classes.ids)
        return _merge_runs(Tokens(ids, classes.offsets, classes.types))


class Stubs(Transformer):
    """Replaces each token with its lowercase prefix, as a language-independent stem.

    Args:
        length: The prefix length in characters.

    Example:
        >>> Stubs().transform(Tokens.from_lists([["Wandering", "go"]])).to_lists()
        [['wande', 'go']]
    """

    def __init__(self, length: int = 5) -> None:
        self.length = length

    def transform(self, X: Tokens) -> Tokens:
        return X.rewrite(lambda token: token[: self.length].lower())


def _find_token(tokens: Tokens, token: str) -> np.ndarray:
    return tokens.ids == (tokens.types.index(token) if token in tokens.types else -1)


def _merge_runs(classes: Tokens) -> Tokens:
    """Replace consecutive `_RUN_TOKEN`s in a row by one."""
    in_run = _find_token(classes, _RUN_TOKEN)
    starts_token = np.ones(len(in_run) + 1, bool)
    starts_token[1:-1] = ~(in_run[1:] & in_run[:-1])
    starts_token[classes.offsets] = True
    positions = np.flatnonzero(starts_token[:-1])
    offsets = np.searchsorted(positions, classes.offsets)
    return Tokens(classes.ids[positions], offsets, classes.types)


def _classify_character(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM":
        return "A" if category == "Lu" else _RUN_TOKEN
    return "0" if category[0] == "N" else character
