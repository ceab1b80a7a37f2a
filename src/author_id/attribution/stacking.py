"""Stack the members' scores into calibrated probabilities for each document."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.calibration import (
    AnyStacker,
    Calibration,
    fit_folds,
    get_stacking_folds,
    pool_out_of_fold,
)
from author_id.attribution.domain import DomainDetector
from author_id.attribution.likelihoods import get_passage_lengths
from author_id.attribution.pooling import (
    Predictions,
    compute_probabilities,
    compute_series_weights,
    pool_passages,
)
from author_id.attribution.short_texts import ShortTextCalibration
from author_id.attribution.training import OutOfFoldScores
from author_id.component import Component
from author_id.corpus.profile import get_profile
from author_id.corpus.targets import get_label_indices
from author_id.models.lazy_scores import LazyScores
from author_id.models.stacker import Stacker
from author_id.text.splitting import split_characters
from author_id.text.views import get_texts
from author_id.utils.allocator import return_freed_memory
from author_id.utils.array_checks import check_state

# The offsets keep their full weight unless the training rows have more information than this.
_OFFSET_PRIOR_PRECISION = 20
_MAX_OFFSET_ROWS = 2000


class Ensemble(Component):
    """Stacks cross-fitted members on all rows, then blends in the others on the first fold.

    Attributes:
        stages_: The member names and the calibration of each stage. A later stage also reads the
            logits of the previous one.
        offset_names_: The members whose bounded log odds are added to the last stage's logits.
        offset_weight_: The factor from 0 to 1 on those log odds.
        adjustments_: The corrections for passages unlike the training ones, in order.
        alphabet_: Every character of the training passages.
        cv_metrics_: The out-of-fold metrics for documents, if they were recorded.
    """

    cv_metrics_: dict[str, float] | None = None
    offset_weight_ = 1.0

    def fit_predict_out_of_fold(
        self,
        scores: Mapping[str, OutOfFoldScores],
        targets: pd.DataFrame,
        passages: pd.DataFrame,
        stacker: AnyStacker | None = None,
        domain: DomainDetector | None = None,
    ) -> Predictions:
        """Fit, and return out-of-fold predictions for the rows that every member scored.

        The fitted detector `domain` removes the evidence of out-of-domain passages.
        """
        self._clear_caches()
        # With many labels this method sets the peak, and its arrays cannot reuse the free heap.
        return_freed_memory()
        self.alphabet_ = "".join(sorted(split_characters(passages["text"]).types))
        self.stages_: list[tuple[list[str], Calibration]] = []
        logits, previous_rows = None, np.arange(len(targets))
        stacked = sorted(name for name in scores if not scores[name].is_offset) or sorted(scores)
        self.offset_names_ = sorted(scores.keys() - stacked)
        for row_count in sorted({len(scores[name].rows) for name in stacked}, reverse=True):
            names = [name for name in stacked if len(scores[name].rows) == row_count]
            rows = scores[names[0]].rows
            previous_logits = None if logits is None else logits[previous_rows.searchsorted(rows)]
            channels = _concatenate_channels(previous_logits, [scores[n].values for n in names])
            channels = replace(
                channels, strengths=_list_strengths(channels, [scores[n] for n in names])
            )
            if logits is not None:
                # The previous stage's logits are calibrated, so a blend is linear in them.
                stacker = Stacker(apply_asinh=False)
            stage, stage_targets = Calibration(), targets.iloc[rows]
            folds = get_stacking_folds(stage_targets)
            logits, correlations = fit_folds(channels, stage_targets, folds, stacker, stage)
            self.stages_.append((names, stage))
            previous_rows = rows
        lengths, profile = get_passage_lengths(passages), get_profile(passages)
        self.adjustments_: list[ShortTextCalibration | DomainDetector] = [
            ShortTextCalibration().fit(scores, targets, lengths, profile)
        ]
        # In a closed set, a foreign quotation is evidence for the label that quotes most.
        if domain and not profile.closed_set:
            self.adjustments_.append(domain)
        values = {name: each.select_rows(rows) for name, each in scores.items()}
        if self.offset_names_:
            offsets = sum(values[name][:, :, 0] for name in self.offset_names_)
            self.offset_weight_ = _fit_offset_weight(logits, offsets, stage_targets)
            self.offset_weight_ *= max(scores[name].strength for name in self.offset_names_)
        logits = self._adjust_logits(self._add_offsets(logits, values), values, passages.iloc[rows])
        return_freed_memory()
        return pool_out_of_fold(logits, correlations, stage_targets)

    @property
    def labels(self) -> list[str]:
        return self.stages_[0][1].labels_

    @property
    def member_names(self) -> list[str]:
        return [name for names, _ in self.stages_ for name in names] + self.offset_names_

    def validate_input(self, X: Mapping[str, np.ndarray]) -> None:
        logits = None
        for names, stage in self.stages_:
            label_counts = {X[name].shape[1] for name in names}
            check_state(label_counts == {len(stage.labels_)}, f"{len(stage.labels_)} labels")
            channels = _concatenate_channels(logits, [X[name][:1] for name in names])
            stage.stacker_.validate_input(channels.read_rows(slice(None)))
            logits = stage.compute_logits(channels)
        check_state(0 <= self.offset_weight_ <= 1, "an offset weight from 0 to 1")
        for name in self.offset_names_:
            check_state(X[name].shape[1:] == (len(self.labels), 1), "one offset for each label")
        for adjustment in self.adjustments_:
            adjustment.validate_input(X)

    def compute_logits(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the last stage's logits, which hold for passages like the training ones."""
        logits = None
        for names, stage in self.stages_:
            channels = _concatenate_channels(logits, [scores[name] for name in names])
            logits = stage.compute_logits(channels)
        return self._add_offsets(logits, scores)

    def _add_offsets(self, logits: Any, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        for name in self.offset_names_:
            logits += self.offset_weight_ * scores[name][:, :, 0]
        return logits

    def compute_adjusted_logits(
        self, scores: Mapping[str, np.ndarray], passages: pd.DataFrame
    ) -> np.ndarray:
        """Return logits of shape (passages, labels) that hold for any length and language."""
        return self._adjust_logits(self.compute_logits(scores), scores, passages)

    def _adjust_logits(
        self, logits: np.ndarray, scores: Mapping[str, np.ndarray], passages: pd.DataFrame
    ) -> np.ndarray:
        """Apply `adjustments_` to `logits` in place, and return them."""
        log_prior, lengths = np.log(self.stages_[0][1].prior_), get_passage_lengths(passages)
        logits -= log_prior
        for adjustment in self.adjustments_:
            adjustment.adjust_evidence(logits, scores, lengths)
        logits[self.find_unreadable_rows(passages)] = 0
        logits += log_prior
        return logits

    def find_unreadable_rows(self, passages: pd.DataFrame) -> list[int]:
        """Return the indices of the `passages` for which `has_evidence` is false."""
        texts, (letters, _) = get_texts(passages, "text"), self._letters_and_punctuation
        # Nearly every text has a known letter, and this test for one needs no Python call.
        rows = np.flatnonzero(np.fromiter(map(letters.isdisjoint, texts), bool, len(texts)))
        return [row for row in rows.tolist() if not self.has_evidence(texts[row])]

    def pool_passages(self, logits: np.ndarray, passages: pd.DataFrame) -> Predictions:
        """Return the predictions for each series of `passages`, or else for each `document`."""
        _, stage = self.stages_[-1]
        if "group_by" not in passages:
            return stage.pool_logits(logits, passages["document"])
        is_readable = np.ones(len(passages), bool)
        is_readable[self.find_unreadable_rows(passages)] = False
        weights = compute_series_weights(passages, is_readable, stage.correlation_)
        return pool_passages(
            logits, passages["group_by"], stage.labels_, stage.prior_, 1.0, weights=weights
        )

    def predict(self, scores: Mapping[str, np.ndarray], passages: pd.DataFrame) -> Predictions:
        """Return the predictions from each member's `scores` for `passages`."""
        return self.pool_passages(self.compute_adjusted_logits(scores, passages), passages)

    def has_evidence(self, text: str) -> bool:
        """Return whether `text` has a known letter, or known punctuation and no letters at all."""
        letters, punctuation = self._letters_and_punctuation
        if not letters.isdisjoint(text):
            return True
        return not punctuation.isdisjoint(text) and not any(map(str.isalpha, text))

    @cached_property
    def _letters_and_punctuation(self) -> tuple[frozenset[str], frozenset[str]]:
        visible_characters = frozenset("".join(self.alphabet_.split()))
        letters = frozenset(filter(str.isalpha, visible_characters))
        return letters, visible_characters - letters


def _fit_offset_weight(logits: Any, offsets: Any, targets: pd.DataFrame) -> float:
    """Return the factor on `offsets` from one Newton step on the log loss, shrunk towards 1."""
    rows = slice(None, None, len(targets) // _MAX_OFFSET_ROWS + 1)
    probabilities, y = compute_probabilities(logits[rows]), get_label_indices(targets)[rows]
    deviations = offsets[rows] - np.vecdot(probabilities, offsets[rows])[:, None]
    gain = deviations[np.arange(len(y)), y].sum() + _OFFSET_PRIOR_PRECISION
    curvature = np.sum(probabilities * deviations**2) + _OFFSET_PRIOR_PRECISION
    return float(np.clip(gain / curvature, 0, 1))


def _concatenate_channels(logits: np.ndarray | None, scores: list[np.ndarray]) -> LazyScores:
    previous_stage = [] if logits is None else [logits[:, :, None]]
    return LazyScores.from_arrays([*previous_stage, *scores])


def _list_strengths(channels: LazyScores, members: list[OutOfFoldScores]) -> np.ndarray:
    """Return each channel's strength, shifted so that the strongest one never fades."""
    strengths = [each.strength for each in members for _ in range(each.values.shape[2])]
    # In a blend, the first channel holds the previous stage's logits.
    strengths = [1.0] * (channels.shape[2] - len(strengths)) + strengths
    return np.add(strengths, 1 - max(strengths))
