"""Detect out-of-domain passages: another language, or no language at all."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from author_id.attribution.likelihoods import check_channels, select_likelihood_members
from author_id.attribution.training import OutOfFoldScores
from author_id.component import Component
from author_id.utils.array_checks import check_floats

# The threshold on cross entropy, relative to the training median, is a + b / sqrt(length). New
# authors and topics stay below about 1.3 in a long text, and other languages lie above 1.65.
_THRESHOLD = 1.35, 3.5
# The width of the transition around the threshold has the same form.
_WIDTH = 0.03, 0.5
# A corpus that mixes languages or contains code raises the threshold to keep this fraction.
_MIN_TRAINING_COVERAGE = 0.99


class DomainDetector(Component):
    """Compares a passage's cross entropy per token with that of held-out training passages.

    Attributes:
        channels_: The likelihood channel of the member with the largest cross entropy, which
            models the most detail. If it is empty, every passage is in the domain.
        reference_entropy_: The cross entropy per token that the thresholds are multiples of.
    """

    def fit(self, scores: Mapping[str, OutOfFoldScores], lengths: np.ndarray) -> Self:
        channels, values, rows = select_likelihood_members(scores)
        channels = {
            name: index for name, index in channels.items() if index + 1 < values[name].shape[2]
        }
        self.channels_: dict[str, int] = {}
        self.reference_entropy_ = 1.0
        if channels:
            name = min(channels, key=lambda name: values[name][:, :, channels[name]].sum())
            self.channels_, lengths = {name: channels[name]}, lengths[rows]
            entropies = self._compute_entropies(values)
            thresholds = _evaluate_at_lengths(_THRESHOLD, lengths)
            min_reference = np.quantile(entropies / thresholds, _MIN_TRAINING_COVERAGE)
            self.reference_entropy_ = float(max(np.median(entropies), min_reference, 1e-6))
        return self

    def validate_state(self) -> None:
        check_floats(np.array(self.reference_entropy_), (), minimum=1e-6)

    def validate_input(self, X: Mapping[str, np.ndarray]) -> None:
        check_channels(X, self.channels_)
        check_channels(X, {name: index + 1 for name, index in self.channels_.items()})

    def predict_in_domain(
        self, scores: Mapping[str, np.ndarray], lengths: np.ndarray
    ) -> np.ndarray:
        """Return the probability that each passage is text of the training kind."""
        if not self.channels_:
            return np.ones(len(lengths))
        ratios = self._compute_entropies(scores) / self.reference_entropy_
        margins = _evaluate_at_lengths(_THRESHOLD, lengths) - ratios
        # This is the logistic function, in a form that cannot overflow.
        return (1 + np.tanh(margins / _evaluate_at_lengths(_WIDTH, lengths) / 2)) / 2

    def adjust_evidence(
        self, evidence: np.ndarray, scores: Mapping[str, np.ndarray], lengths: np.ndarray
    ) -> None:
        """Scale in place each row of `evidence` by its probability of being in the domain."""
        evidence *= self.predict_in_domain(scores, lengths)[:, None]

    def _compute_entropies(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the best label's cross entropy per token; a masked name is only one token."""
        ((name, index),) = self.channels_.items()
        # The next channel is the log-likelihood divided by the square root of the token count.
        totals, normalised = (scores[name][:, :, i].max(axis=1) for i in (index, index + 1))
        return normalised.astype(float) ** 2 / np.maximum(-totals, 1e-6)


def _evaluate_at_lengths(coefficients: tuple[float, float], lengths: np.ndarray) -> np.ndarray:
    return coefficients[0] + coefficients[1] / np.sqrt(lengths)
