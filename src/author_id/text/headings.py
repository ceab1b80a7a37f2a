"""A view of the title or subject that opens each text."""

from typing import Self

import pandas as pd

from author_id.component import Transformer
from author_id.corpus.profile import get_profile
from author_id.text.normalising import PARAGRAPH_BREAK
from author_id.text.splitting import split_characters
from author_id.text.tokens import Tokens
from author_id.text.views import get_texts

_MAX_HEADING_LENGTH = 120


class Headings(Transformer):
    """Extracts the characters of a short first paragraph, for a closed set of labels.

    A title says more about a text's class than as many words of its body. In authorship
    attribution it would identify a book or an editor, so the view is otherwise empty.

    Attributes:
        is_enabled_: Whether `training.closed_set` is true.

    Example:
        >>> table = add_profile(pd.DataFrame({"text": ["Bins\\n\\nEmpty them."]}), closed_set=True)
        >>> Headings().fit_transform(table).to_lists()
        [['B', 'i', 'n', 's']]
    """

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        self.is_enabled_ = get_profile(X).closed_set
        return self

    def transform(self, X: pd.DataFrame) -> Tokens:
        texts = get_texts(X, "text") if self.is_enabled_ else [""] * len(X)
        search_end = _MAX_HEADING_LENGTH + len(PARAGRAPH_BREAK)
        headings = [text[: max(text.find(PARAGRAPH_BREAK, 0, search_end), 0)] for text in texts]
        return split_characters(headings)
