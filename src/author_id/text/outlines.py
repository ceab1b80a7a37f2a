"""Views that drop most characters, so that a short n-gram spans more of the text."""

import unicodedata
from itertools import pairwise

import numpy as np
import pandas as pd

from author_id.component import Transformer
from author_id.text.splitting import split_characters
from author_id.text.tokens import Tokens
from author_id.text.utf8 import Texts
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
        return X.rewrite(
            lambda each: _classify_character(each.replace(" ", _RUN_TOKEN)), _RUN_TOKEN
        )


class SurfaceMarks(Transformer):
    """Splits the column that `extract_marks` fills into characters.

    The view is empty if the cleaner `normalise` keeps typography in the text.
    """

    def transform(self, X: pd.DataFrame) -> Tokens:
        return split_characters(X[SURFACE_COLUMN] if SURFACE_COLUMN in X else [""] * len(X))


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


def extract_marks(texts: Texts) -> list[str]:
    """Reduce `texts` as `Punctuation` does, but keep the spaces next to a mark.

    Example:
        >>> extract_marks(["“No, not I”"])
        ['“Aa, a A”']
    """
    classes = split_characters(texts).rewrite(_classify_character, _RUN_TOKEN)
    codes = np.array([*map(ord, classes.types)], "<u4")[classes.ids]
    # A space between two runs is dropped with the second. No text starts or ends with a space.
    in_run, is_kept = codes == ord(_RUN_TOKEN), np.ones(len(codes), bool)
    joins_runs = np.flatnonzero(in_run[:-2] & (codes[1:-1] == ord(" ")) & in_run[2:]) + 1
    is_kept[joins_runs] = is_kept[joins_runs + 1] = False
    offsets = classes.offsets - 2 * joins_runs.searchsorted(classes.offsets)
    joined = codes[is_kept].tobytes().decode("utf-32-le")
    return [joined[start:end] for start, end in pairwise(offsets.tolist())]


def _classify_character(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM":
        return "A" if category == "Lu" else _RUN_TOKEN
    return "0" if category[0] == "N" else character
