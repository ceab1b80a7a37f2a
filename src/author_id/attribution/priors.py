"""Class priors."""

import numpy as np
import pandas as pd

from author_id.corpus.targets import get_label_indices, get_labels


def compute_class_prior(targets: pd.DataFrame) -> np.ndarray:
    """Return each label's share of the weights; a label with no rows counts as half a row."""
    totals = np.bincount(get_label_indices(targets), targets["weight"], len(get_labels(targets)))
    totals[totals == 0] = 0.5
    return totals / totals.sum()
