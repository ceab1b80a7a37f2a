"""Grid search for any member."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from author_id.errors import UserError, format_error, format_names
from author_id.models.inner_validation import Split, compute_cross_entropy, make_inner_splits
from author_id.models.member import Classifier, Member, MemberWrapper, fit_on_rows, take_rows
from author_id.models.stacker import Stacker
from author_id.utils.progress import track_progress


class GridSearch(MemberWrapper):
    """Fits `member` with the combination from `grid` that has the minimum inner-fold log loss.

    The search is part of `fit`, so it never sees a row on which the member is later scored.
    `table_` has a dict for each combination, with its `log_loss`, and `choice_` is the best one. If
    no validation split exists, each `log_loss` is None and the first combination is used.
    """

    def __init__(self, member: Member, grid: Mapping[str, Sequence[Any]], folds: int = 3) -> None:
        self.member = member
        self.grid = grid
        self.folds = folds

    @property
    def gives_probabilities(self) -> bool:
        return (self.best_ if "best_" in vars(self) else self.member).gives_probabilities

    def list_combinations(self) -> list[dict[str, Any]]:
        """Return all parameter combinations; raise `UserError` if `grid` is invalid."""
        target = _get_search_target(self.member)
        valid_params = target.get_params()
        for name, values in self.grid.items():
            if name not in valid_params:
                raise UserError(
                    f"`grid` names {name!r}, which is not a parameter of {type(target).__name__}; "
                    f"use {format_names(valid_params, max_count=60)}."
                )
            if isinstance(values, str) or not isinstance(values, Sequence) or not values:
                raise UserError(
                    f"`grid` has {values!r} for {name!r}; give a list of one or more values."
                )
        combinations = [
            dict(zip(self.grid, row, strict=True)) for row in product(*self.grid.values())
        ]
        for params in combinations:
            _validate_estimator_params(_get_search_target(self._clone_with_params(params)))
        return combinations

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        combinations = self.list_combinations()
        splits = make_inner_splits(y, groups, self.folds)
        losses = [
            _compute_validation_loss(self._clone_with_params(params), X, y, groups, splits)
            if splits
            else None
            for params in track_progress(combinations, "Searching the grid")
        ]
        best_params = combinations[int(np.nanargmin(np.array(losses, float))) if splits else 0]
        self.table_ = [
            {**_convert_to_json_value(params), "log_loss": loss}
            for params, loss in zip(combinations, losses, strict=True)
        ]
        self.choice_ = _convert_to_json_value(best_params)
        self.best_: Member = self._clone_with_params(best_params).fit(X, y, groups)
        return self

    def validate_input(self, X: Any) -> None:
        self.best_.validate_input(X)

    def scores(self, X: Any) -> np.ndarray:
        return self.best_.scores(X)

    def _clone_with_params(self, params: dict[str, Any]) -> Member:
        member = clone(self.member)
        _get_search_target(member).set_params(**clone(params, safe=False))
        return member


def _get_search_target(member: Member) -> Any:
    return member.estimator if isinstance(member, Classifier) else member


def _validate_estimator_params(estimator: Any) -> None:
    """Validate the parameters now; scikit-learn would do so only after feature extraction."""
    for nested_estimator in [estimator, *estimator.get_params().values()]:
        if isinstance(nested_estimator, BaseEstimator) and hasattr(
            nested_estimator, "_parameter_constraints"
        ):
            try:
                nested_estimator._validate_params()
            except ValueError as error:
                raise UserError(
                    f"`grid` contains an invalid value ({format_error(error)}); correct or remove "
                    "it."
                ) from error


def _compute_validation_loss(
    member: Member, X: Any, y: np.ndarray, groups: np.ndarray | None, splits: list[Split]
) -> float:
    fold_scores = [
        fit_on_rows(member, X, y, groups, train_rows).scores(take_rows(X, held_out))
        for train_rows, held_out in splits
    ]
    scores, y_true = np.concatenate(fold_scores), y[np.concatenate([rows for _, rows in splits])]
    if member.gives_probabilities:
        return compute_cross_entropy(scores[:, :, 0].astype(np.float64), y_true)
    return compute_cross_entropy(Stacker().fit(scores, y_true).decision_function(scores), y_true)


def _convert_to_json_value(value: Any) -> Any:
    """Return `value` in a JSON-serialisable form; an estimator becomes its `repr`."""
    if isinstance(value, dict):
        return {str(name): _convert_to_json_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_json_value(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, bool | int | float | str | None) else repr(value)
