"""95% confidence intervals."""

import numpy as np
import pandas as pd

from author_id.attribution.metrics import compute_log_losses

Z_SCORE = 1.96


def estimate_intervals(
    probabilities: np.ndarray, y: np.ndarray, groups: np.ndarray
) -> dict[str, float]:
    """Return `log_loss` and `accuracy`, each with bounds that end in `_low` and `_high`."""
    loss, low, high = compute_mean_interval(compute_log_losses(probabilities, y), groups)
    accuracy = compute_clustered_proportion_interval(probabilities.argmax(axis=1) == y, groups)
    suffixes = ("", "_low", "_high")
    names = [metric + suffix for metric in ("log_loss", "accuracy") for suffix in suffixes]
    return dict(zip(names, (loss, max(low, 0.0), high, *accuracy), strict=True))


def compute_mean_interval(
    values: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Return (mean, low, high) of `values`, with a standard error clustered by `groups`."""
    weights = np.ones(len(values)) if weights is None else weights
    weights = weights / weights.sum()
    mean = float(weights @ values)
    residuals = np.bincount(pd.factorize(groups)[0], weights * (values - mean))
    variance = residuals @ residuals * len(residuals) / max(len(residuals) - 1, 1)
    margin = Z_SCORE * float(np.sqrt(variance))
    return mean, mean - margin, mean + margin


def compute_clustered_proportion_interval(
    successes: np.ndarray, groups: np.ndarray
) -> tuple[float, float, float]:
    """Return (proportion, low, high): Wilson's interval at the effective sample size."""
    mean, _, mean_high = compute_mean_interval(successes, groups)
    variance = ((mean_high - mean) / Z_SCORE) ** 2
    sample_size = float(len(pd.unique(groups)))
    if 0 < successes.sum() < len(successes):
        sample_size = min(mean * (1 - mean) / max(variance, 1e-12), len(successes))
    low, high = compute_wilson_interval(np.array(successes.mean()), sample_size)
    return float(successes.mean()), float(low), float(high)


def compute_wilson_interval(
    proportion: np.ndarray, sample_size: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return (low, high) of Wilson's score interval, which stays wide at `proportion` 0 or 1."""
    correction = Z_SCORE**2 / sample_size
    centre = proportion + correction / 2
    margin = np.sqrt(correction * (proportion * (1 - proportion) + correction / 4))
    low, high = (centre - margin) / (1 + correction), (centre + margin) / (1 + correction)
    return np.clip(low, 0, proportion), np.clip(high, proportion, 1)
