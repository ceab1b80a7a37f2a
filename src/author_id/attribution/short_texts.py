"""Calibrate texts that are shorter than the training passages."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd

from author_id.attribution.likelihoods import (
    check_channels,
    read_relative_likelihoods,
    select_likelihood_members,
)
from author_id.attribution.training import OutOfFoldScores
from author_id.component import Component
from author_id.corpus.profile import CorpusProfile
from author_id.corpus.targets import compute_class_prior, get_label_indices
from author_id.models.stacker import Stacker
from author_id.utils.array_checks import check_floats, check_state

# The ensemble's stacker is valid down to a quantile of the training lengths in this range. Short
# texts need this many rows below it; a few short documents among long ones never suffice.
_MIN_LENGTH_QUANTILES, _SHORT_ROW_COUNT = (0.01, 0.1), 20
# Neighbouring characters are correlated, so n of them carry evidence in proportion to
# n / (n + this length).
_HALF_SATURATION_LENGTH = 220
# Weights that differ by label, or that cancel one another, do not extrapolate to other lengths.
_RIDGE, _LABEL_RIDGE = 10.0, 10_000.0


class ShortTextCalibration(Component):
    """Moves a passage's logits towards the prior as it gets shorter than the training passages.

    The ensemble's per-label biases offset scores of the training length, so they alone would
    decide a short text. Relative likelihoods do not depend on length. A second stacker over
    those therefore takes over, and its evidence is scaled by the effective length. Without
    likelihood members, the ensemble's own evidence is scaled.

    Attributes:
        min_length_: The length from which the ensemble's logits are used unchanged.
        median_length_: The length that `stacker_` is calibrated for.
        channels_: The likelihood channel of each member that `stacker_` reads.
        stacker_: The stacker over relative likelihoods, or None if `channels_` is empty.
        log_prior_: The log prior that the logits of `stacker_` include.
    """

    def fit(
        self,
        scores: Mapping[str, OutOfFoldScores],
        targets: pd.DataFrame,
        lengths: np.ndarray,
        profile: CorpusProfile,
    ) -> Self:
        self.channels_, values, rows = select_likelihood_members(scores)
        short_quantile = float(np.clip(_SHORT_ROW_COUNT / len(lengths), *_MIN_LENGTH_QUANTILES))
        quantile = profile.interpolate(short_quantile, _MIN_LENGTH_QUANTILES[1])
        self.min_length_ = float(np.quantile(lengths, quantile))
        self.median_length_ = float(np.median(lengths))
        # The rows that `stacker_` will score are left out, so their predictions stay out of fold.
        long_rows = np.flatnonzero(lengths[rows] >= self.min_length_)
        targets = targets.iloc[rows[long_rows]]
        self.log_prior_ = np.log(compute_class_prior(targets))
        self.stacker_ = None
        if self.channels_:
            stacker, y = Stacker(_RIDGE, _LABEL_RIDGE), get_label_indices(targets)
            likelihoods = read_relative_likelihoods(values, self.channels_)
            X = stacker.prepare_rows(likelihoods.select_rows(long_rows), y)
            weights, groups = targets["weight"].to_numpy(), targets["group"].to_numpy()
            self.stacker_ = stacker.fit(X, y, weights, groups)
        return self

    def validate_state(self) -> None:
        check_floats(np.array([self.min_length_, self.median_length_]), (2,), minimum=1)
        check_floats(self.log_prior_, (None,))
        check_state(abs(np.exp(self.log_prior_).sum() - 1) < 1e-6, "a distribution")
        if self.stacker_:
            check_floats(self.stacker_.weights_, (len(self.log_prior_), len(self.channels_)))

    def validate_input(self, X: Mapping[str, np.ndarray]) -> None:
        check_channels(X, self.channels_)

    def adjust_evidence(
        self, evidence: np.ndarray, scores: Mapping[str, np.ndarray], lengths: np.ndarray
    ) -> None:
        """Change in place the short rows of `evidence`, which is logits minus the log prior."""
        rows = np.flatnonzero(lengths < self.min_length_)
        if not len(rows):
            return
        lengths = lengths[rows, None]
        if self.stacker_ is None:
            evidence[rows] *= _compute_evidence_ratio(lengths, self.min_length_)
            return
        likelihoods = read_relative_likelihoods(scores, self.channels_).read_rows(rows)
        short_evidence = self.stacker_.decision_function(likelihoods) - self.log_prior_
        short_evidence *= _compute_evidence_ratio(lengths, self.median_length_)
        # The weights add up to more than 1 in between, because the two sources partly differ.
        fraction = lengths / self.min_length_
        evidence[rows] = fraction * evidence[rows] + (1 - fraction**2) * short_evidence


def _compute_evidence_ratio(lengths: np.ndarray, reference_length: float) -> np.ndarray:
    """Return the evidence in texts of `lengths`, relative to that in `reference_length`."""
    reference = reference_length / (reference_length + _HALF_SATURATION_LENGTH)
    return lengths / (lengths + _HALF_SATURATION_LENGTH) / reference
