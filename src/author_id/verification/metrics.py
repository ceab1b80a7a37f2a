"""Metrics of verification results. `same` is the boolean ground truth."""

import numpy as np


def compute_auc(scores: np.ndarray, same: np.ndarray) -> float:
    """Return the probability that a same-author pair outscores a different-author pair."""
    different = np.sort(scores[~same])
    ranks = [np.searchsorted(different, scores[same], side) for side in ("left", "right")]
    return float(np.mean(ranks) / len(different))


def compute_cllr(log10_lr: np.ndarray, same: np.ndarray) -> float:
    """Return the log-likelihood-ratio cost in bits; a constant ratio of 1 costs 1."""
    costs = np.logaddexp2(0, np.where(same, -1, 1) * log10_lr * np.log2(10))
    return float((costs[same].mean() + costs[~same].mean()) / 2)


def compute_c_at_1(decisions: np.ndarray, same: np.ndarray) -> float:
    """Return PAN's accuracy, which credits an inconclusive decision with the overall accuracy."""
    accuracy = np.mean(decisions == np.where(same, "same", "different"))
    return float(accuracy * (1 + np.mean(decisions == "inconclusive")))
