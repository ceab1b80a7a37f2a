"""The interface of a verification method."""

from typing import Any, Self

import numpy as np
import pandas as pd

from author_id.component import Component

FEATURE_COLUMNS = ["feature", "input", "contribution", "known", "questioned", "reference"]


class Method(Component):
    """Scores pairs of texts against a cohort of reference passages; higher means same author.

    `X` is the method's configured input, or a tuple of several, with one row for each text.
    """

    def fit(self, X: Any, authors: np.ndarray) -> Self:
        """Store the cohort `X`, where `authors` holds the author index of each row."""
        raise NotImplementedError

    def score_pairs(self, X: Any, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        """Return a score for each (known row, questioned row) of `X` in `pairs`.

        Only the cohort rows with the indices `background` may be used, and a score must not
        depend on the other pairs.
        """
        raise NotImplementedError

    def find_authors(self, X: Any, rows: np.ndarray, background: np.ndarray) -> np.ndarray:
        """Return the author in `background` who seems to have written each of `rows`, or -1.

        Only the first method of a preset is asked.
        """
        return np.full(len(rows), -1)

    def explain_pair(self, X: Any, pair: np.ndarray, background: np.ndarray) -> pd.DataFrame:
        """Return `FEATURE_COLUMNS` for one pair, or no rows if the score has no decomposition.

        `input` indexes the method's inputs; the last three columns are relative frequencies.
        """
        return pd.DataFrame(columns=FEATURE_COLUMNS)

    def describe(self) -> str:
        """Return the method's sentences for the report."""
        return f"{self!r}."
