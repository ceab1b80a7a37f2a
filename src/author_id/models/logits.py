"""Logits as scores, and their loss."""

import numpy as np
from scipy.special import log_softmax

from author_id.models.member import centre_scores


def convert_logits_to_scores(logits: np.ndarray) -> np.ndarray:
    """Return binary or multiclass `logits` as scores whose softmax is the model's prediction."""
    if logits.ndim == 1 or logits.shape[1] == 1:
        logits = np.column_stack([np.zeros(len(logits)), logits])
    return centre_scores(logits)


def compute_cross_entropy(logits: np.ndarray, y: np.ndarray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(y)), y].mean())
