"""Estimate the probability that a text is by an author outside the training labels."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
import pandas as pd

from author_id.attribution.domain import DomainDetector
from author_id.attribution.likelihoods import (
    check_channels,
    get_passage_lengths,
    read_relative_likelihoods,
    select_likelihood_members,
)
from author_id.attribution.pooling import Predictions
from author_id.attribution.training import OutOfFoldScores
from author_id.component import Component
from author_id.corpus.profile import get_profile
from author_id.corpus.targets import compute_class_prior, get_label_indices, get_labels
from author_id.errors import UserError
from author_id.utils.array_checks import check_floats, check_state

UNKNOWN = "<unknown>"
UNKNOWN_PRIOR = 0.3

# The log likelihood ratio of known against unknown author is linear in `compute_features`. A
# corpus has too few authors to fit the weights, so `benchmarks.open_set_weights` does.
LONG_DOCUMENT_WEIGHTS = np.array([0.94, 2.34, -2.05, -0.7, 0, 0])
SHORT_TEXT_WEIGHTS = np.array([-0.27, 5.03, -2.28, -1.69, 0.9, 0.76])
# Comparison with a few candidates cannot rule out a more similar outsider.
_MAX_RATIO_PER_LABEL = 1.5
# Outsiders look less like a known author as texts get longer, with half the effect at this length.
_HALF_EFFECT_LENGTH = 1000
# A text's position is 0 for the average impostor and 1 for the author's average held-out text.
_NEUTRAL_POSITION, _MAX_POSITION = 0.8, 1.2
_POSITION_NOISE_FACTOR = 3


class OpenSet(Component):
    """Weighs the predicted author against an unknown one.

    Two things separate a known author's text from an outsider's: the ensemble's margin, and where
    the author's relative likelihoods lie between those of held-out passages by other labels
    (impostors) and by that author. Neither needs a third label.

    Attributes:
        is_exhaustive_: Whether `training.closed_set` declared that the labels cover every text.
        domain_: The detector of foreign text and gibberish.
        channels_: The likelihood channel of each language model.
        impostor_means_: For each label and member, the mean over the other labels' passages.
        scales_: The standard deviation of each member's relative likelihood.
        separation_: How far the true label lies above `impostor_means_`, in `scales_`.
        long_weight_: The corpus profile's weight on `LONG_DOCUMENT_WEIGHTS`.
    """

    long_weight_ = 1.0

    def fit(
        self,
        scores: Mapping[str, OutOfFoldScores],
        targets: pd.DataFrame,
        passages: pd.DataFrame,
        domain: DomainDetector,
    ) -> Self:
        lengths = get_passage_lengths(passages)
        self.has_reserved_label_ = UNKNOWN in get_labels(targets)
        profile = get_profile(passages)
        self.long_weight_, self.is_exhaustive_ = profile.long_weight, profile.closed_set
        self.prior_ = compute_class_prior(targets)
        self.median_length_ = float(np.median(lengths))
        self.domain_ = domain
        self.channels_, values, rows = select_likelihood_members(scores)

        y, weights = get_label_indices(targets)[rows], targets["weight"].to_numpy()[rows]
        true_likelihoods = np.empty((len(y), len(self.channels_)), np.float32)
        sums = np.zeros((len(self.prior_), len(self.channels_)))
        for batch_rows, batch in self._iter_likelihoods(values):
            true_likelihoods[batch_rows] = batch[np.arange(len(batch)), y[batch_rows]]
            sums += np.einsum("r,rlm->lm", weights[batch_rows].astype(np.float32), batch)
        label_weights = np.bincount(y, weights, len(self.prior_))[:, None]
        true_sums = np.zeros(sums.shape)
        np.add.at(true_sums, y, true_likelihoods * weights[:, None])
        self.impostor_means_ = (sums - true_sums) / (weights.sum() - label_weights)
        advantages = true_likelihoods - self.impostor_means_[y]
        mean_advantages = weights @ advantages / weights.sum()
        variances = weights @ (advantages - mean_advantages) ** 2 / weights.sum()
        self.scales_ = np.maximum(np.sqrt(variances), 1e-6)
        self.separation_ = max(float(_average(mean_advantages / self.scales_)), 1e-3)
        return self

    def validate_state(self) -> None:
        check_floats(self.prior_, (None,), minimum=np.finfo(float).tiny)
        check_state(abs(self.prior_.sum() - 1) < 1e-6, "a distribution")
        check_floats(self.impostor_means_, (len(self.prior_), len(self.channels_)))
        check_floats(self.scales_, (len(self.channels_),), minimum=1e-6)
        check_floats(np.array([self.separation_, self.median_length_]), (2,), minimum=1e-3)
        check_state(0 <= self.long_weight_ <= 1, "a weight from 0 to 1")

    def validate_input(self, X: Mapping[str, np.ndarray]) -> None:
        check_channels(X, self.channels_)
        self.domain_.validate_input(X)

    def check_available(self) -> None:
        """Raise a `UserError` if the answer for an unknown author would be ambiguous."""
        if self.has_reserved_label_:
            raise UserError(
                f"The label {UNKNOWN!r} is reserved in open-set prediction; rename it and train "
                "again."
            )

    def predict_unknown(
        self,
        predictions: Predictions,
        scores: Mapping[str, np.ndarray],
        passages: pd.DataFrame,
        allow_unknown: bool = True,
    ) -> np.ndarray:
        """Return the probability that each document's author is none of the labels.

        For a closed set without `allow_unknown`, it is 0 in the domain. Outside it, it is the value
        that lowers the top label's confidence to its prior.
        """
        lengths = get_passage_lengths(passages)
        in_domain = predictions.average_passages(self.domain_.predict_in_domain(scores, lengths))
        if self.is_exhaustive_ and not allow_unknown:
            probabilities = predictions.probabilities
            top_priors = self.prior_[probabilities.argmax(axis=1)]
            return (1 - in_domain) * np.maximum(1 - top_priors / probabilities.max(axis=1), 0)
        weights = SHORT_TEXT_WEIGHTS + self.long_weight_ * (
            LONG_DOCUMENT_WEIGHTS - SHORT_TEXT_WEIGHTS
        )
        log_ratios = self.compute_features(predictions, scores, lengths) @ weights
        inverse_ratios = np.exp(-log_ratios) + 1 / (_MAX_RATIO_PER_LABEL * len(self.prior_))
        known = 1 / (1 + UNKNOWN_PRIOR / (1 - UNKNOWN_PRIOR) * inverse_ratios)
        return 1 - known * in_domain

    def compute_features(
        self, predictions: Predictions, scores: Mapping[str, np.ndarray], lengths: np.ndarray
    ) -> np.ndarray:
        """Return the features of each document's most probable label, one row per document."""
        top_labels = predictions.probabilities.argmax(axis=1)
        passage_labels = top_labels[predictions.document_indices]
        advantages = np.empty((len(lengths), len(self.channels_)), np.float32)
        for rows, batch in self._iter_likelihoods(scores):
            advantages[rows] = batch[np.arange(len(batch)), passage_labels[rows]]
        z_scores = _average((advantages - self.impostor_means_[passage_labels]) / self.scales_)
        positions = predictions.average_passages(z_scores) / self.separation_
        is_counted = predictions.passage_weights > 0
        total_lengths = np.bincount(predictions.document_indices, lengths * is_counted).clip(1)
        # The position counts for less where the labels are poorly separated or the text is short.
        variances = (1 + self.median_length_ / total_lengths) / self.separation_**2
        reliabilities = 1 / (1 + _POSITION_NOISE_FACTOR * variances)
        top_probabilities = predictions.probabilities.max(axis=1).astype(float)
        features = [
            _compute_margins(np.log(predictions.probabilities / self.prior_), top_labels),
            reliabilities * (np.clip(positions, 0, _MAX_POSITION) - _NEUTRAL_POSITION),
            total_lengths / (total_lengths + _HALF_EFFECT_LENGTH),
            np.ones(len(top_labels)),
            _compress(np.log(top_probabilities / (1 - top_probabilities + 1e-7))),
            np.full(len(top_labels), np.log(len(self.prior_))),
        ]
        return np.column_stack(features)

    def _iter_likelihoods(
        self, scores: Mapping[str, np.ndarray]
    ) -> Iterator[tuple[slice, np.ndarray]]:
        if self.channels_:
            yield from read_relative_likelihoods(scores, self.channels_).iter_batches()


def _compute_margins(evidence: np.ndarray, top_labels: np.ndarray) -> np.ndarray:
    """Return the top label's lead over the runner-up and the mean label, compressed."""
    rows = np.arange(len(evidence))
    top_evidence, mean_evidence = evidence[rows, top_labels], evidence.mean(axis=1)
    evidence[rows, top_labels] = -np.inf
    return _compress(top_evidence - (mean_evidence + evidence.max(axis=1)) / 2)


def _compress(log_odds: np.ndarray) -> np.ndarray:
    """Return values that are about `log_odds` up to 3, and grow logarithmically beyond."""
    return 3 * np.arcsinh(log_odds / 3)


def _average(values: np.ndarray) -> np.ndarray:
    """Return the mean over the last axis, or 0 if that is empty."""
    return values.sum(axis=-1) / max(values.shape[-1], 1)
