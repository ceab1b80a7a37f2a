"""Split long documents into passages of approximately equal length."""

import re
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from author_id.component import Transformer
from author_id.corpus.profile import LONG_DOCUMENT_CHARACTERS, get_profile
from author_id.text.views import SURFACE_COLUMN, get_texts
from author_id.utils.diagnostics import add_notes

_WHITESPACE = re.compile(r"\s")
_MAX_WORD_LENGTH = 40
# A small long-document corpus gets shorter passages, so that the stacker has enough rows.
_TARGET_PASSAGE_COUNT, _MIN_PASSAGE_SIZE = 100, 600
# In a short-text corpus, a text is split if it exceeds this multiple of the 99th percentile
# length, or `_MAX_UNCUT_LENGTH`, because the stacker's weights do not extrapolate that far.
_OUTLIER_LENGTH_RATIO, _MAX_UNCUT_LENGTH = 3, 5 * LONG_DOCUMENT_CHARACTERS


class PassageCutter(Transformer):
    """Splits long documents into passages of approximately equal length.

    In a long-document corpus, every document longer than 1.5 passages is split. In a short-text
    corpus, only texts much longer than the training texts are split. A mixed corpus profile
    interpolates between the two.

    Args:
        size: The passage length in characters for a long-document corpus. A small corpus gets
            shorter passages.

    Attributes:
        size_: The fitted passage length in characters.
        max_uncut_length_: The maximum length of a text that is not split.

    Example:
        >>> documents = as_documents(["word " * 40_000])
        >>> len(PassageCutter(size=2000).fit_transform(documents))
        100
    """

    def __init__(self, size: int = 1500) -> None:
        self.size = size

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        lengths, min_size = [*map(len, get_texts(X, "text"))], min(self.size, _MIN_PASSAGE_SIZE)
        long_size = int(np.clip(sum(lengths) / _TARGET_PASSAGE_COUNT, min_size, self.size))
        percentile_99_length = int(np.percentile([0, *lengths], 99))
        short_size = max(min_size, min(percentile_99_length, LONG_DOCUMENT_CHARACTERS))
        outlier_length = min(_OUTLIER_LENGTH_RATIO * percentile_99_length, _MAX_UNCUT_LENGTH)
        profile = get_profile(X)
        self.size_ = int(profile.interpolate(short_size, long_size))
        self.max_uncut_length_ = max(1.5 * self.size_, profile.interpolate(outlier_length, 0))
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        lengths = np.fromiter(map(len, get_texts(X, "text")), int)
        is_long = lengths > self.max_uncut_length_
        if not is_long.any():
            return X
        passage_counts = np.where(is_long, np.round(lengths / self.size_), 1).astype(int)
        names = [
            name
            for name in X.columns
            if name in ("text", SURFACE_COLUMN) or self._is_long_text_column(X[name][is_long])
        ]
        passages = X.drop(columns=names).iloc[np.repeat(np.arange(len(X)), passage_counts)]
        passages = passages.reset_index(drop=True)
        for name in names:
            passages[name] = _split_texts(get_texts(X, name), passage_counts)
        note = (
            f"Cut {is_long.sum():,} long documents into {passage_counts[is_long].sum():,} "
            f"passages of about {self.size_:,} characters."
        )
        return add_notes(passages[X.columns], note)

    def _is_long_text_column(self, column: pd.Series) -> bool:
        """Return whether to split `column` too; a copy per passage would use quadratic memory."""
        if column.name in ("document", "file", "group", "fold", "group_by"):
            return False
        return pd.api.types.is_string_dtype(column) and column.str.len().max() > self.size_


def _split_texts(texts: list[str], passage_counts: np.ndarray) -> list[str]:
    return [
        passage
        for text, count in zip(texts, passage_counts.tolist(), strict=True)
        for passage in ([text] if count == 1 else split_text(text, count))
    ]


def split_text(text: str, passage_count: int) -> list[str]:
    """Split `text` into `passage_count` passages, at whitespace where there is any nearby."""
    ends = [len(text) * index // passage_count for index in range(1, passage_count)]
    spaces = [_WHITESPACE.search(text, end, end + _MAX_WORD_LENGTH) for end in ends]
    ends = [space.start() if space else end for end, space in zip(ends, spaces, strict=True)]
    return [text[start:end].strip() for start, end in pairwise([0, *ends, len(text)])]
