"""Build, fit and apply one ensemble member."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.member_inputs import NestedScores, assemble_input
from author_id.corpus.folds import split_groups
from author_id.corpus.targets import get_label_indices, get_labels
from author_id.errors import UserError, format_names
from author_id.graph.plan import Plan
from author_id.graph.specs import ComponentSpec, ModelSpec, translate_estimator_errors
from author_id.graph.transformers import validate_transformer_specs
from author_id.models.classifier_stacker import ClassifierStacker
from author_id.models.fold_average import FoldAverage
from author_id.models.member import (
    Classifier,
    Member,
    SkippedModel,
    fit_on_rows,
    restore_row_order,
    take_rows,
)
from author_id.models.stacker import Stacker

# With fewer passages, one fold is too small to blend on, and a fit per fold is cheap.
_MIN_PASSAGES_FOR_BLENDING = 2000
# This sample is enough to fit a blend's few weights for a member that is slow to score.
_MAX_BLEND_ROWS = 4000
_NESTED_FOLD_COUNT = 4
# A member fades out of the stacker within this fraction of one of its size limits.
_FADE_FRACTION = 0.2


@dataclass(frozen=True)
class OutOfFoldScores:
    """A member's scores for training passages, each from a fit that excluded that passage.

    Attributes:
        values: The scores, of shape (rows, labels, channels).
        rows: The sorted indices of the scored passages. A blended member scores only one fold.
        are_probabilities: Whether the softmax of the first channel is the member's prediction.
        notes: Diagnostics from the fit, for the user.
        likelihood_channel: The channel that holds a log-likelihood, if there is one.
        is_offset: Whether `values` are added to the stacker's output, instead of being stacked.
        skip_reason: Why the model was skipped, if it was. `values` then has no channels.
        strength: 1, or less if the corpus is close to one for which the model is skipped.
    """

    values: np.ndarray
    rows: np.ndarray
    are_probabilities: bool
    notes: tuple[str, ...] = ()
    likelihood_channel: int | None = None
    is_offset: bool = False
    skip_reason: str | None = None
    strength: float = 1.0

    def select_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the scores of the passages `rows`, a sorted subset of the scored ones."""
        is_whole = len(rows) == len(self.rows)
        return self.values if is_whole else self.values[self.rows.searchsorted(rows)]


def validate_specs(plan: Plan) -> None:
    """Reject a wrong class or argument, or a missing pretrained model, before any work starts."""
    validate_transformer_specs(plan)
    for spec in plan.models.values():
        build_member(spec).check_resources()
    build_stacker(plan.stacker)


def build_stacker(spec: ComponentSpec) -> Stacker | ClassifierStacker:
    """Return the unfitted stacker for `spec`."""
    stacker = spec.build()
    if isinstance(stacker, Stacker):
        return stacker.set_params(apply_asinh=spec.args.get("apply_asinh", True))
    if not hasattr(stacker, "predict_proba"):
        raise UserError(
            f"The `stacker` {spec.class_path} does not implement predict_proba(); use a "
            "scikit-learn-compatible classifier that does."
        )
    return ClassifierStacker(stacker)


def build_member(spec: ModelSpec) -> Member:
    """Return the unfitted member for `spec`, with its grid search and fold averaging."""
    member = estimator = spec.build()
    if not isinstance(estimator, Member):
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise UserError(
                f"Class {spec.class_path} does not implement fit() and predict(); use a "
                "scikit-learn-compatible classifier under `models`."
            )
        member = Classifier(estimator)
    if spec.grid:
        # Imported here because it loads scikit-learn, which the default preset does not need.
        from author_id.models.search import GridSearch

        member = GridSearch(member, spec.build_grid(type(estimator)))
        member.list_combinations()  # Validates the grid.
    return FoldAverage(member) if spec.fold_average else member


def fit_member(
    spec: ModelSpec, targets: pd.DataFrame, **inputs: Any
) -> tuple[Member, OutOfFoldScores]:
    """Return the fitted member, or a `SkippedModel`, and its out-of-fold scores."""
    member, y = build_member(spec), get_label_indices(targets)
    X = assemble_input(spec, inputs)
    size_reason = check_size_limits(spec, y.max() + 1, len(y))
    if skip_reason := size_reason or member.find_skip_reason(X, y):
        skipped = SkippedModel(skip_reason, channel_count=0).fit(X, y)
        rows = np.arange(len(y))
        return skipped, OutOfFoldScores(skipped.scores(X), rows, False, skip_reason=skip_reason)
    with translate_estimator_errors(spec):
        if any(isinstance(value, NestedScores) for value in inputs.values()):
            rows, scores = np.arange(len(y)), _score_second_level(member, spec, inputs, targets)
            member.fit(X, y, targets["group"].to_numpy())
        else:
            member, rows, scores = _fit_and_score_held_out(member, spec, X, targets)
    if not np.isfinite(scores).all():
        raise UserError(f"{spec.class_path} returned NaN or infinite scores; check its `args`.")
    return member, OutOfFoldScores(
        scores,
        rows,
        member.gives_probabilities,
        tuple(member.notes),
        member.likelihood_channel,
        member.is_offset,
        strength=_compute_strength(spec, y.max() + 1, len(y)) * member.compute_strength(X),
    )


def score_member(spec: ModelSpec, fitted: Member, **inputs: Any) -> np.ndarray:
    """Return the scores of the `fitted` member for new rows, of shape (rows, labels, channels)."""
    return fitted.scores(assemble_input(spec, inputs))


def compute_nested_scores(
    spec: ModelSpec, targets: pd.DataFrame, cv_scores: OutOfFoldScores, **inputs: Any
) -> NestedScores:
    """Cross-fit a member again without each fold, for a model that reads its scores."""
    y, folds = get_label_indices(targets), targets["fold"].to_numpy()
    values_by_fold = {fold: cv_scores.values.copy() for fold in np.unique(folds).tolist()}
    if cv_scores.skip_reason:
        return NestedScores(cv_scores.values, values_by_fold)
    member = build_member(spec)
    X = assemble_input(spec, inputs)
    for fold, values in values_by_fold.items():
        rows = np.flatnonzero(folds != fold)
        if (is_rare := np.bincount(y[rows], minlength=y.max() + 1) < 2).any():
            rare_labels = format_names(np.array(get_labels(targets))[is_rare])
            raise UserError(
                f"There are too few texts by {rare_labels} for nested cross-validation; add "
                "texts, or remove the model that reads other models' scores."
            )
        groups = targets["group"].to_numpy()[rows]
        inner_folds = split_groups(y[rows], groups, _NESTED_FOLD_COUNT)
        values[rows] = member.fit_cross_scores(take_rows(X, rows), y[rows], inner_folds, groups)
    return NestedScores(cv_scores.values, values_by_fold)


def format_skip_note(model: str, skip_reason: str) -> str:
    """Return the diagnostic that tells the user why `model` is not in the ensemble."""
    return f"Skipped model {model!r}: {skip_reason}."


def check_size_limits(spec: ModelSpec, label_count: int, passage_count: int) -> str | None:
    """Return the limit of `spec` that the corpus violates, with the actual count."""
    if spec.most_labels and label_count > spec.most_labels:
        return f"{label_count:,} labels exceed most_labels={spec.most_labels}"
    if spec.most_passages and passage_count > spec.most_passages:
        return f"{passage_count:,} passages exceed most_passages={spec.most_passages}"
    if spec.least_passages and passage_count < spec.least_passages:
        return f"{passage_count:,} passages are fewer than least_passages={spec.least_passages}"
    return None


def _compute_strength(spec: ModelSpec, label_count: int, passage_count: int) -> float:
    """Return a value that falls linearly from 1 to 0 at the nearest size limit of `spec`."""
    used_fraction = max(
        label_count / (spec.most_labels or np.inf),
        passage_count / (spec.most_passages or np.inf),
        (spec.least_passages or 0) / passage_count,
    )
    return float(min((1 - used_fraction) / _FADE_FRACTION, 1))


def _fit_and_score_held_out(
    member: Member, spec: ModelSpec, X: Any, targets: pd.DataFrame
) -> tuple[Member, np.ndarray, np.ndarray]:
    """Cross-fit or blend `member`, and return it with the scored rows and their scores."""
    y = get_label_indices(targets)
    folds, groups = targets["fold"].to_numpy(), targets["group"].to_numpy()
    in_blend_fold = folds == folds.min()
    can_blend = len(y) >= _MIN_PASSAGES_FOR_BLENDING and np.isin(y, y[in_blend_fold]).all()
    if spec.cross_fit or spec.fold_average or not (can_blend or member.is_slow_to_score):
        return member, np.arange(len(y)), member.fit_cross_scores(X, y, folds, groups)
    if not can_blend:
        rows = _sample_rows(np.arange(len(y)), y, folds)
        scores = member.fit_cross_scores(take_rows(X, rows), y[rows], folds[rows], groups[rows])
        return member, rows, scores
    member = fit_on_rows(member, X, y, groups, np.flatnonzero(~in_blend_fold))
    blend_rows = np.flatnonzero(in_blend_fold)
    rows = _sample_rows(blend_rows, y, folds) if member.is_slow_to_score else blend_rows
    # The scores are held out only if they are computed before training continues.
    scores = member.scores(take_rows(X, rows))
    return member.continue_fit(take_rows(X, blend_rows), y[blend_rows]), rows, scores


def _score_second_level(
    member: Member, spec: ModelSpec, inputs: dict[str, Any], targets: pd.DataFrame
) -> np.ndarray:
    """Return the out-of-fold scores of a member whose input depends on the held-out fold."""
    y = get_label_indices(targets)
    folds, groups = targets["fold"].to_numpy(), targets["group"].to_numpy()
    fold_scores = []
    for fold in np.unique(folds).tolist():
        X = assemble_input(spec, inputs, held_out_fold=fold)
        fitted = fit_on_rows(member, X, y, groups, np.flatnonzero(folds != fold))
        fold_scores.append(fitted.scores(take_rows(X, np.flatnonzero(folds == fold))))
    return restore_row_order(fold_scores, folds)


def _sample_rows(rows: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return a sample of `rows` that contains every (label, fold) pair among them."""
    _, first_indices = np.unique([y[rows], folds[rows]], axis=1, return_index=True)
    random_indices = np.random.default_rng(0).permutation(len(rows))[:_MAX_BLEND_ROWS]
    return rows[np.union1d(first_indices, random_indices)]
