"""Convert method scores to likelihood ratios, using the trials at the lengths of the case."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from author_id.component import Component
from author_id.utils.array_checks import check_array
from author_id.verification.trials import AUTHOR_GROUP_COUNT, MAX_SOURCE_PAIRS

# Trials match a case if both lengths are within this many doublings of it.
_LENGTH_RADIUS = 0.75
_MIN_SOURCE_PAIRS = 30
_MIN_CORRELATION_Z_SCORE = 2.0
_L2_PENALTY, _NEWTON_STEPS = 0.1, 8
_SMOOTHING = 0.25
# Longer texts are sampled down, because scores at lengths that no trial has are not calibrated.
_LENGTH_PERCENTILE, _LENGTH_MARGIN = 90, 1.25
_DEVIATION_PERCENTILE, _DEVIATION_MARGIN = 95, 1.5
# The subject similarities of the typical and of the closest different-author trials.
_SUBJECT_PERCENTILES = 50, 99
# The trials cover this multiple of their closest similarity, and any that chance words give.
_SUBJECT_MARGIN, _CHANCE_SUBJECT = 1.25, 0.1
# Multiplies the trials' slope, because a case's subject is usually new to the cohort.
_SUBJECT_GAIN = 2.8
# A shared subject lowers a log10 ratio no further than this, which is below a decision's default.
_SUBJECT_FLOOR = 0.25
_MAX_CACHED_MODELS = 1000
_EPSILON = 1e-9


@dataclass(frozen=True)
class Trials:
    """Scored trials, one for each row.

    Attributes:
        scores: The out-of-fold score of each method.
        deviations: The out-of-fold score of `DomainCheck`.
        subjects: The subject similarity of the two samples.
        lengths: The character counts of the known and the questioned sample.
        authors: The author indices of the known and the questioned sample.
        source_pairs: The index of the pair of texts that the samples were taken from.
    """

    scores: np.ndarray
    deviations: np.ndarray
    subjects: np.ndarray
    lengths: np.ndarray
    authors: np.ndarray
    source_pairs: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Trials:
        return Trials(*(values[rows] for values in vars(self).values()))

    @property
    def same(self) -> np.ndarray:
        return self.authors[:, 0] == self.authors[:, 1]

    def count_source_pairs(self, same: bool) -> int:
        return len(np.unique(self.source_pairs[self.same == same]))


class RatioModel:
    """Logistic fusion of the scores of `trials`, at equal priors.

    Trials from one author are dependent, so the number of authors sets the label smoothing, and
    the number of distinct pairs sets `bounds`: N pairs cannot show an error rate below 1 / (N + 1).
    Only a model that `is_informative` can `fuse` scores.
    """

    def __init__(self, trials: Trials, subject_gain: float) -> None:
        self.trials, self.subject_gain, same = trials, subject_gain, trials.same
        same_count, different_count = map(trials.count_source_pairs, (True, False))
        author_pair_count = len(np.unique(np.sort(trials.authors[~same]) @ [1 << 32, 1]))
        self.bounds = -np.log10(same_count + 1), np.log10(author_pair_count + 1)
        self.is_informative, self.max_deviation = False, np.inf
        if not (same_count and different_count):
            return
        deviation = np.percentile(np.abs(trials.deviations[same]), _DEVIATION_PERCENTILE)
        self.max_deviation = _DEVIATION_MARGIN * float(deviation)
        self._fit_weights(same_count + different_count)
        if not self.weights.any():
            return
        fused, subjects = trials.scores @ self.weights, trials.subjects[~same]
        # Without a relation, a rank correlation's standard error is 1 / sqrt(observations).
        ranks = fused.argsort().argsort()
        z_score = np.corrcoef(ranks, same)[0, 1] * np.sqrt(same_count + different_count)
        # Each fitted weight is a further chance of a correlation.
        self.is_informative = bool(z_score >= _MIN_CORRELATION_Z_SCORE * len(self.weights) ** 0.25)
        self.typical_subject, closest = np.percentile(subjects, _SUBJECT_PERCENTILES)
        self.max_subject = _SUBJECT_MARGIN * closest
        # Where the correlation is weak, shared rare words are habits rather than a subject.
        x, y = subjects - subjects.mean(), fused[~same] - fused[~same].mean()
        correlation = max(x @ y, 0) / np.sqrt((x @ x) * (y @ y) + _EPSILON)
        self.subject_slope = subject_gain * correlation * (x @ y) / (x @ x + _EPSILON)

    def fuse(self, scores: np.ndarray, subjects: np.ndarray | float) -> np.ndarray:
        """Return the unbounded log10 ratio of each row of `scores`, given its subject similarity.

        A positive ratio loses what different-author trials gain from being as close in subject.
        Beyond what the trials cover, the rest shrinks in proportion.
        """
        ratios, covered = scores @ self.weights + self.bias, max(self.max_subject, _CHANCE_SUBJECT)
        excess = np.maximum(np.minimum(subjects, self.max_subject) - self.typical_subject, 0)
        adjusted = (ratios - self.subject_slope * excess) * covered / np.maximum(subjects, covered)
        return np.minimum(ratios, np.maximum(adjusted, _SUBJECT_FLOOR))

    def cross_validate(self) -> np.ndarray:
        """Return each trial's log10 ratio from a model fitted without its known author."""
        groups = self.trials.authors % AUTHOR_GROUP_COUNT
        log10_lr = np.zeros(len(groups))
        for group in np.unique(groups[:, 0]):
            model = RatioModel(self.trials[(groups != group).all(axis=1)], self.subject_gain)
            if model.is_informative:
                trials = self.trials[rows := groups[:, 0] == group]
                log10_lr[rows] = model.fuse(trials.scores, trials.subjects).clip(*model.bounds)
        return log10_lr

    def _fit_weights(self, total_weight: int) -> None:
        same, scores = self.trials.same, self.trials.scores.astype(float)
        row_weights = total_weight / 2 / np.where(same, same.sum(), (~same).sum())
        smoothing = _SMOOTHING / (len(np.unique(self.trials.authors[same])) + 2 * _SMOOTHING)
        targets = np.where(same, 1 - smoothing, smoothing)
        mean, scale = scores.mean(axis=0), scores.std(axis=0) + _EPSILON
        design = np.asfortranarray(np.c_[(scores - mean) / scale, np.ones(len(same))])
        penalties, solution = np.diag([_L2_PENALTY] * len(mean) + [0]), np.zeros(len(mean) + 1)
        for _ in range(_NEWTON_STEPS):
            fitted = expit(design @ solution)
            gradient = design.T @ (row_weights * (fitted - targets)) + penalties @ solution
            hessian = design.T * (row_weights * fitted * (1 - fitted)) @ design + penalties
            solution -= np.linalg.solve(hessian, gradient)
            # A score with a negative weight is dropped: similarity must never lower the ratio.
            is_dropped = np.append(solution[:-1] < 0, False)
            design[:, is_dropped] = solution[is_dropped] = 0
        solution /= np.log(10)
        self.weights = solution[:-1] / scale
        self.bias = float(solution[-1] - self.weights @ mean)


class Calibrator(Component):
    """Stores the scored trials, and fits a `RatioModel` for the lengths of each case."""

    def fit(
        self, trials: pd.DataFrame, scores: np.ndarray, deviations: np.ndarray, subjects: np.ndarray
    ) -> Self:
        self._clear_caches()
        self.scores_, self.deviations_, self.subjects_ = scores, deviations, subjects
        self.are_drawn_ = bool(trials["is_drawn"].all())
        self.lengths_ = trials[["known_length", "questioned_length"]].to_numpy(np.int64)
        self.authors_ = trials[["known_author", "questioned_author"]].to_numpy(np.int64)
        self.source_pairs_ = trials["source_pair"].to_numpy(np.int64)
        same = trials[trials["known_author"] == trials["questioned_author"]]
        longest = same.groupby("source_pair")[["known_length", "questioned_length"]].max()
        self.supported_lengths_ = np.percentile(longest, _LENGTH_PERCENTILE, axis=0)
        return self

    @property
    def max_lengths(self) -> np.ndarray:
        """The longest known and questioned text that the trials calibrate."""
        return (_LENGTH_MARGIN * self.supported_lengths_).astype(int)

    def validate_state(self) -> None:
        trial_count = len(self.scores_)
        check_array(self.scores_, np.float64, (trial_count, None))
        check_array(self.deviations_, np.float64, (trial_count,))
        if self.subjects_ is not None:
            check_array(self.subjects_, np.float64, (trial_count,))
        check_array(self.lengths_, np.int64, (trial_count, 2), minimum=1)
        check_array(self.authors_, np.int64, (trial_count, 2), minimum=0)
        check_array(self.source_pairs_, np.int64, (trial_count,), 0, MAX_SOURCE_PAIRS)
        check_array(self.supported_lengths_, np.float64, (2,), minimum=1)

    def get_model(self, lengths: Iterable[int], excluded_authors: Iterable[int] = ()) -> RatioModel:
        """Return the model for (known, questioned) `lengths`, rounded to a quarter doubling."""
        clipped = map(min, lengths, self.supported_lengths_.tolist(), strict=True)
        log_lengths = (round(4 * math.log2(max(length, 1))) / 4 for length in clipped)
        return self._fit_model(frozenset(excluded_authors), *log_lengths)

    @cached_property
    def _fit_model(self) -> Callable[..., RatioModel]:
        # Format 2 has no subject similarities; equal ones leave every ratio as it is.
        subjects = np.ones(len(self.scores_)) if self.subjects_ is None else self.subjects_
        measures = self.scores_, self.deviations_, subjects
        trials = Trials(*measures, self.lengths_, self.authors_, self.source_pairs_)
        # Different-author pairs that a user supplies are already as close in subject as the case.
        gain = _SUBJECT_GAIN if self.subjects_ is not None and self.are_drawn_ else 0
        trial_lengths = np.log2(trials.lengths.T, order="C")

        @lru_cache(_MAX_CACHED_MODELS)
        def fit_model(excluded_authors: frozenset[int], *log_lengths: float) -> RatioModel:
            distances = np.maximum(*np.abs(trial_lengths - np.reshape(log_lengths, (2, 1))))
            for author in excluded_authors:
                distances[np.logical_or(*np.equal(author, trials.authors.T))] = np.inf
            return RatioModel(_select_trials(trials, distances), gain)

        return fit_model


def _select_trials(trials: Trials, distances: np.ndarray) -> Trials:
    """Return the trials at small `distances`, widening the range until both classes have enough."""
    radius = _LENGTH_RADIUS
    for rows in map(np.flatnonzero, (trials.same, ~trials.same)):
        nearest = np.full(MAX_SOURCE_PAIRS + 1, np.inf)
        np.minimum.at(nearest, trials.source_pairs[rows], distances[rows])
        nearest = np.sort(nearest[nearest < np.inf])
        radius = nearest[: min(_MIN_SOURCE_PAIRS, (3 * len(nearest) + 3) // 4)].max(initial=radius)
    return trials[np.flatnonzero(distances <= radius)]
