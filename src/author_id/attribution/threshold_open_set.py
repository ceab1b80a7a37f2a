"""The open-set thresholds that format-1 models store. They are loaded, and never fitted."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from author_id.attribution.likelihoods import check_channels, get_passage_lengths
from author_id.attribution.pooling import Predictions
from author_id.component import Component
from author_id.errors import UserError
from author_id.utils.array_checks import check_floats


class ThresholdOpenSet(Component):
    """Rejects a prediction whose weighted margin and likelihood fall below a threshold.

    It has the prediction methods of `OpenSet`.
    """

    unavailable_reason_: str
    member_: str
    channel_: int
    min_likelihood_: float
    passage_counts_: list[int]
    thresholds_: list[float]
    weights_: np.ndarray

    def validate_state(self) -> None:
        if not self.unavailable_reason_:
            check_floats(self.weights_, (2,), minimum=0)
            check_floats(np.array(self.thresholds_), (len(self.passage_counts_),))

    def validate_input(self, X: Mapping[str, np.ndarray]) -> None:
        if not self.unavailable_reason_:
            check_channels(X, {self.member_: self.channel_})

    def check_available(self) -> None:
        """Raise a `UserError` if the model was saved without thresholds."""
        if self.unavailable_reason_:
            raise UserError(
                "This model was saved in format 1 without open-set thresholds; train it again to "
                "use open-set prediction."
            )

    def predict_unknown(
        self,
        predictions: Predictions,
        scores: Mapping[str, np.ndarray],
        passages: pd.DataFrame,
        allow_unknown: bool = True,
    ) -> np.ndarray:
        """Return an uncalibrated probability that outweighs the top label below the threshold."""
        if not allow_unknown:
            return np.zeros(len(predictions.documents))

        def average(values: np.ndarray) -> np.ndarray:
            return np.apply_along_axis(predictions.average_passages, 0, values)

        log_probabilities = average(np.log(predictions.passage_probabilities))
        ranked = np.sort(log_probabilities, axis=1)
        margins = ranked[:, -1] - (ranked[:, -2] + ranked[:, :-1].mean(axis=1)) / 2
        likelihoods = average(scores[self.member_][:, :, self.channel_])
        likelihoods = likelihoods[np.arange(len(margins)), log_probabilities.argmax(axis=1)]
        likelihoods = likelihoods / average(get_passage_lengths(passages))
        passage_counts = np.bincount(predictions.document_indices)
        thresholds = np.interp(
            np.log(passage_counts), np.log(self.passage_counts_), self.thresholds_
        )
        distances = np.column_stack([margins, likelihoods]) @ self.weights_ - thresholds
        odds = predictions.probabilities.max(axis=1) * np.exp(-np.clip(2 * distances, -30, 30))
        return np.where(likelihoods < self.min_likelihood_, 1, odds / (1 + odds))
