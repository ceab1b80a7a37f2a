"""Zero-initialised word vectors, for a network that learns its embedding from the labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import PositiveInt

from author_id.component import Transformer
from author_id.features.embedded import FIRST_WORD, OUT_OF_VOCABULARY, EmbeddedTokens
from author_id.text.tokens import Tokens


@dataclass(repr=False, eq=False)
class BlankVectors(Transformer):
    """Converts `Tokens` to `EmbeddedTokens` with all-zero vectors.

    Args:
        size: The vector dimension.
        min_count: The minimum number of occurrences of a vocabulary word.
        max_words: The maximum vocabulary size; the most frequent words are selected.

    Attributes:
        words_: The vocabulary; `words_[i]` has the id `FIRST_WORD + i`.

    Example:
        >>> BlankVectors().fit(Tokens.from_lists([["sea", "sea", "gull"]])).words_
        ['sea']
    """

    size: PositiveInt = 100
    min_count: PositiveInt = 2
    max_words: PositiveInt = 50_000

    def fit(self, X: Tokens, y: None = None) -> Self:
        self._clear_caches()
        type_ids = X.find_frequent_types(self.max_words, self.min_count)
        self.words_ = [X.types[type_id] for type_id in type_ids]
        return self

    def transform(self, X: Tokens) -> EmbeddedTokens:
        ids = np.array(
            [self._id_by_word.get(word, OUT_OF_VOCABULARY) for word in X.types], np.int32
        )
        vectors = np.zeros((FIRST_WORD + len(self.words_), self.size), np.float32)
        return EmbeddedTokens(ids[X.ids], X.offsets, vectors)

    @cached_property
    def _id_by_word(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words_, FIRST_WORD)}
