"""Views that drop most characters, so that a short n-gram spans more of the text."""

import unicodedata

import numpy as np

from author_id.component import Transformer
from author_id.text.tokens import Tokens

_RUN_TOKEN = "a"


class Punctuation(Transformer):
    """Reduces a character view to punctuation, line breaks and character classes.

    A capital becomes "A", a digit "0", and a run of other letters and spaces one "a".

    Example:
        >>> Punctuation().transform(Tokens.from_lists(["Yes, 42!"])).to_lists()
        [['A', 'a', ',', 'a', '0', '0', '!']]
    """

    def transform(self, X: Tokens) -> Tokens:
        classes = X.rewrite(_classify_character)
        run_id = classes.types.index(_RUN_TOKEN) if _RUN_TOKEN in classes.types else -1
        in_run = classes.ids == run_id
        starts_token = np.ones(len(in_run) + 1, bool)
        starts_token[1:-1] = ~(in_run[1:] & in_run[:-1])
        starts_token[X.offsets] = True
        positions = np.flatnonzero(starts_token[:-1])
        return Tokens(classes.ids[positions], np.searchsorted(positions, X.offsets), classes.types)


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


def _classify_character(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM" or character == " ":
        return "A" if category == "Lu" else _RUN_TOKEN
    return "0" if category[0] == "N" else character
