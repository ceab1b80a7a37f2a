"""Views that hide letter case, layout, names and subject words from the verification features."""

import unicodedata
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from author_id.component import Transformer
from author_id.text.name_detection import MAX_NAME_SHARE, compute_name_shares
from author_id.text.names import replace_tokens
from author_id.text.splitting import split_words
from author_id.text.tokens import Tokens
from author_id.text.views import get_texts
from author_id.utils.array_checks import check_state
from author_id.utils.parallel import split_row_ranges

_BATCH_CHARACTERS = 2_000_000


def fold_case(text: str) -> str:
    """Return the lower case that `text` shares with its upper case, as "ß" does with "SS"."""
    return text.upper().lower()


class ContentMasker(Transformer):
    """Returns each passage as one lower-case line, with names and subject words masked.

    Capitals cannot mark a new name, because the result must not depend on letter case. A word is
    masked if it is a name in the cohort, or if a passage repeats it and fewer than `min_authors`
    of the cohort's authors use it.
    """

    def __init__(self, min_authors: PositiveInt = 3) -> None:
        self.min_authors = min_authors

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        tokens, authors = split_words(X["text"]), pd.factorize(X["author"])[0]
        words = tokens.rewrite(fold_case)
        is_common = np.diff(words.count_by_group(authors).indptr) >= self.min_authors
        self.common_words_ = sorted(np.array(words.types, object)[is_common])
        shares = compute_name_shares(tokens, authors)
        self.names_ = sorted({*map(fold_case, shares.index[shares > MAX_NAME_SHARE])})
        return self

    def validate_state(self) -> None:
        words = [*self.common_words_, *self.names_]
        check_state(all(isinstance(word, str) for word in words), "lists of words")

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        texts, masked = get_texts(X, "text"), []
        for rows in split_row_ranges(np.cumsum([0, *map(len, texts)]), _BATCH_CHARACTERS):
            # One blank line can change which line breaks count as paragraphs.
            folded = [fold_case(text).replace("\n\n", " ") for text in texts[rows]]
            masked += self._mask_texts(folded)
        return X.assign(text=pd.array(masked, "str"))

    def _mask_texts(self, texts: list[str]) -> list[str]:
        tokens, names, common_words = split_words(texts), {*self.names_}, {*self.common_words_}
        is_name = np.array([word in names for word in tokens.types], bool)
        is_rare = [word not in common_words and word[0].isalnum() for word in tokens.types]
        positions = np.flatnonzero(np.array(is_rare, bool)[tokens.ids])
        rows = np.searchsorted(tokens.offsets, positions, "right")
        keys = pd.Index(rows * len(tokens.types) + tokens.ids[positions])
        is_masked = is_name[tokens.ids]
        is_masked[positions[keys.duplicated(keep=False)]] = True
        return replace_tokens(texts, tokens, is_masked, np.zeros_like(is_masked))


class Outline(Transformer):
    """Reduces a character view to spaces and punctuation, with "a" for a word and "0" for a digit.

    Example:
        >>> "".join(Outline().transform(Tokens.from_lists(["Yes , it is 42!"])).to_lists()[0])
        'a , a a 00!'
    """

    def transform(self, X: Tokens) -> Tokens:
        classes = {"L": "a", "M": "a", "N": "0"}
        return X.rewrite(lambda each: classes.get(unicodedata.category(each[0])[0], each), "a")
