"""Turn probabilities into answers: a label, its confidence, or the reason for no answer."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from author_id.attribution.likelihoods import get_passage_lengths
from author_id.attribution.open_set import UNKNOWN, OpenSet
from author_id.attribution.pooling import Predictions
from author_id.attribution.stacking import Ensemble
from author_id.attribution.threshold_open_set import ThresholdOpenSet
from author_id.text.views import get_texts

UNKNOWN_INDEX, NO_LABEL_INDEX = -1, -2
EMPTY, TOO_SHORT, ANOTHER_LANGUAGE = "empty", "too short", "another language"

# A text of fewer characters is reported as too short, unless its top label reaches this share.
_SHORT_TEXT_LENGTH, _MIN_SHORT_TEXT_PROBABILITY = 50, 0.75
# Another genre can be out of domain too, so only a probability below this means another language.
_MAX_FOREIGN_IN_DOMAIN = 1e-4


class Decisions(NamedTuple):
    """The answer for each document, or for each series of documents.

    Attributes:
        probabilities: The shares among the known labels, of shape (documents, labels).
        label_indices: The index of the predicted label, `UNKNOWN_INDEX` for an unknown author, or
            `NO_LABEL_INDEX` for an empty text.
        unknown_probabilities: The probability that the author is none of the labels. For a closed
            set it is 0 except for out-of-domain text, unless an unknown author was allowed.
        reasons: Why the text carries little or no evidence: `EMPTY`, `TOO_SHORT`,
            `ANOTHER_LANGUAGE`, or "" for a regular answer.
    """

    probabilities: np.ndarray
    label_indices: np.ndarray
    unknown_probabilities: np.ndarray
    reasons: np.ndarray

    @property
    def confidences(self) -> np.ndarray:
        """The probability that each of `label_indices` is correct; 0 for `NO_LABEL_INDEX`."""
        indices, unknown = self.label_indices, self.unknown_probabilities
        known = (1 - unknown) * self.probabilities[np.arange(len(indices)), indices]
        return np.where(indices >= 0, known, unknown * (indices == UNKNOWN_INDEX))

    def get_predicted_labels(self, labels: list[str]) -> np.ndarray:
        """Return each document's entry of `labels`, `UNKNOWN`, or None for an empty text."""
        return np.array([*labels, None, UNKNOWN], object)[self.label_indices]


def decide_labels(
    ensemble: Ensemble,
    open_set: OpenSet | ThresholdOpenSet,
    predictions: Predictions,
    passages: pd.DataFrame,
    allow_unknown: bool,
    **scores: np.ndarray,
) -> Decisions:
    """Return the answers for `predictions`, which `ensemble` made from `scores` of `passages`."""
    probabilities, lengths = predictions.probabilities, get_passage_lengths(passages)
    unknown = open_set.predict_unknown(predictions, scores, passages, allow_unknown)
    label_indices, top_probabilities = probabilities.argmax(axis=1), probabilities.max(axis=1)
    if allow_unknown:
        label_indices[unknown > (1 - unknown) * top_probabilities] = UNKNOWN_INDEX

    has_text = [bool(text) and not text.isspace() for text in get_texts(passages, "text")]
    total_lengths = np.bincount(predictions.document_indices, lengths * has_text)
    is_short = total_lengths < _SHORT_TEXT_LENGTH
    reasons = np.full(len(probabilities), "", object)
    reasons[is_short & (top_probabilities < _MIN_SHORT_TEXT_PROBABILITY)] = TOO_SHORT
    is_foreign = np.zeros(len(passages), bool)
    if isinstance(open_set, OpenSet):  # Format 1 has no domain detector.
        is_foreign = open_set.domain_.predict_in_domain(scores, lengths) < _MAX_FOREIGN_IN_DOMAIN
        is_foreign &= ~is_short[predictions.document_indices]
    is_foreign[ensemble.find_unreadable_rows(passages)] = True
    reasons[predictions.average_passages(is_foreign) > 0.5] = ANOTHER_LANGUAGE
    reasons[total_lengths == 0], label_indices[total_lengths == 0] = EMPTY, NO_LABEL_INDEX
    return Decisions(probabilities, label_indices, unknown, reasons)
