"""A user's own component. `needs_trust/custom.zip` stores it under this module path."""

import numpy as np
from scipy import sparse

from author_id.component import Transformer


class LetterProjection(Transformer):
    """Stores a CSC matrix, which no built-in component of format 1 does."""

    def fit(self, X, y=None):
        self.projection_ = sparse.csc_array(np.triu(np.ones((6, 5))))
        return self

    def transform(self, X):
        counts = [[text.count(letter) for letter in "shxyLr"] for text in X["text"]]
        return np.array(counts, float) @ self.projection_
