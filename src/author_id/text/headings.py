"""A view of the title or subject that opens each text."""

from typing import Self

import numpy as np
import pandas as pd

from author_id.component import Transformer
from author_id.text.cleaning import is_document_corpus
from author_id.text.normalising import PARAGRAPH_BREAK
from author_id.text.splitting import split_characters
from author_id.text.tokens import Tokens
from author_id.text.views import get_texts

_MAX_HEADING_LENGTH = 120
_MIN_HEADING_FRACTION = 0.75


class Headings(Transformer):
    """Extracts the characters of a short first paragraph, if most training texts have one.

    A title is more informative than the same number of body words. In a long-document corpus it
    would leak the book or its author, so the view is empty there.

    Attributes:
        is_enabled_: Whether the corpus has short texts, and over 75% of them have a heading.

    Example:
        >>> table = pd.DataFrame({"document": ["a"], "text": ["Bins\\n\\nEmpty them."]})
        >>> Headings().fit_transform(table).to_lists()
        [['B', 'i', 'n', 's']]
    """

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        uncut_documents = X[~X["document"].duplicated(keep=False)]
        heading_count = sum(map(bool, map(_extract_heading, get_texts(uncut_documents, "text"))))
        has_headings = heading_count > _MIN_HEADING_FRACTION * X["document"].nunique()
        self.is_enabled_ = has_headings and not is_document_corpus(X)
        return self

    def transform(self, X: pd.DataFrame) -> Tokens:
        if not self.is_enabled_:
            return Tokens(np.zeros(0, np.int32), np.zeros(len(X) + 1, np.int64), [])
        return split_characters([*map(_extract_heading, get_texts(X, "text"))])


def _extract_heading(text: str) -> str:
    end = text.find(PARAGRAPH_BREAK, 0, _MAX_HEADING_LENGTH + len(PARAGRAPH_BREAK))
    return text[: max(end, 0)]
