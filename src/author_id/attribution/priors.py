"""What the training labels say about a new text before it is read."""

import numpy as np
import pandas as pd

from author_id.corpus.targets import get_label_indices, get_labels

_MIN_EXHAUSTIVE_TEXTS_PER_LABEL = 50


def compute_class_prior(targets: pd.DataFrame) -> np.ndarray:
    """Return each label's share of the weights; a label with no rows counts as half a row."""
    totals = np.bincount(get_label_indices(targets), targets["weight"], len(get_labels(targets)))
    totals[totals == 0] = 0.5
    return totals / totals.sum()


def has_exhaustive_labels(targets: pd.DataFrame) -> bool:
    """Return whether the corpus is many short texts per label, such as a contest table or spam."""
    passage_counts = targets["document"].value_counts(sort=False).to_numpy()
    min_document_count = _MIN_EXHAUSTIVE_TEXTS_PER_LABEL * len(get_labels(targets))
    return bool(np.median(passage_counts) == 1 and len(passage_counts) >= min_document_count)
