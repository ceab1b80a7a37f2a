"""Metrics of verification results."""

from typing import Any

import numpy as np


def compute_metrics(log10_lr: Any, decisions: Any, same: np.ndarray) -> dict[str, float]:
    """Return the AUC and Cllr of the ratios, c@1, and PAN 2014's score, given the truth `same`.

    Cllr is the cost in bits; a constant ratio of 1 costs 1. c@1 credits an inconclusive decision
    with the overall accuracy. PAN multiplies it by the AUC of one score for each problem, which
    is 0.5 for an abstention.
    """
    from sklearn.metrics import log_loss, roc_auc_score

    probabilities, is_abstention = 1 / (1 + 10**-log10_lr), decisions == "inconclusive"
    class_weights = 1 / np.where(same, same.sum(), (~same).sum())
    c_at_1 = np.mean(decisions == np.where(same, "same", "different")) * (1 + is_abstention.mean())
    return {
        "AUC": roc_auc_score(same, log10_lr),
        "Cllr": log_loss(same, probabilities, sample_weight=class_weights) / np.log(2),
        "c@1": c_at_1,
        "PAN score": c_at_1 * roc_auc_score(same, np.where(is_abstention, 0.5, probabilities)),
    }
