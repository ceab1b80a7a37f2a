"""The stacker: a softmax over the members' scores, with weights shared across labels."""

from typing import Self

import numpy as np

from author_id.component import Component
from author_id.models.lazy_scores import LazyScores, concatenate_channels
from author_id.models.stacker_objective import Penalties, StackerObjective
from author_id.models.stacker_rows import (
    StackerRows,
    build_stacker_rows,
    centre_labels,
    compute_logits,
    transform_asinh,
)
from author_id.utils.array_checks import check_floats, check_state
from author_id.utils.parallel import limit_blas_threads

_NEGATIVE_RIDGE_ROW_COUNT = 10_000
# Between these logit variances, a fit with the strong ridge penalty gradually takes over.
_WEAK_LOGIT_VARIANCES, _STRONG_RIDGE = (0.8, 1.2), 10_000.0


class Stacker(Component):
    """Converts scores of shape (rows, labels, channels) to logits.

    Each channel has one weight shared by all labels, penalised by `ridge`, so a few texts suffice
    to fit it. Per-label offsets have the stronger penalty `label_ridge`, and grow with the data.
    `apply_asinh` compresses extreme scores, such as those of a near duplicate or a repeated name.
    """

    def __init__(
        self, ridge: float = 1.0, label_ridge: float = 30.0, apply_asinh: bool = False
    ) -> None:
        self.apply_asinh = apply_asinh
        self.ridge = ridge
        self.label_ridge = label_ridge

    @limit_blas_threads()
    def prepare_rows(self, scores: LazyScores, y: np.ndarray) -> StackerRows:
        """Return an `X` for `fit`, whose row subsets the fits of all folds can share."""
        return build_stacker_rows(scores, y, self.apply_asinh)

    @limit_blas_threads()
    def fit(
        self,
        X: np.ndarray | StackerRows,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> Self:
        row_weights = np.ones(len(y)) if sample_weight is None else sample_weight
        total_weight = row_weights.sum()
        # For per-label offsets, a group (such as a book) is one observation, whatever its length.
        mean_group_weight = (
            1 if groups is None else np.sum(np.bincount(groups, row_weights) ** 2) / total_weight
        )
        label_ridge = self.label_ridge * max(mean_group_weight, 1)
        # With few rows, correlated channels get large weights of opposite sign, which do not
        # generalise to other text lengths. Negative weights therefore have a stronger penalty.
        negative_ridge = self.ridge * max(_NEGATIVE_RIDGE_ROW_COUNT / total_weight, 1)
        if not isinstance(X, StackerRows):
            X = self.prepare_rows(LazyScores.from_arrays([X]), y)
        self.channel_scale_ = X.channel_scale
        objective = StackerObjective(X, row_weights)
        fitted = objective.minimise(Penalties(self.ridge, negative_ridge, label_ridge))
        self.weights_ = (fitted.shared + fitted.per_label) / objective.scale
        self.bias_ = fitted.bias
        # If the true weights are all small, the fitted ones are mostly noise.
        variance = X.compute_logit_variance(self.weights_)
        if fraction := np.interp(variance, _WEAK_LOGIT_VARIANCES, (1, 0)):
            penalties = Penalties(self.ridge, _STRONG_RIDGE, max(label_ridge, _STRONG_RIDGE))
            shared, per_label, bias = objective.minimise(penalties, start=fitted)
            self.weights_ += fraction * ((shared + per_label) / objective.scale - self.weights_)
            self.bias_ += fraction * (bias - self.bias_)
        return self

    def validate_state(self) -> None:
        check_floats(self.weights_, (None, None))
        check_floats(self.bias_, self.weights_.shape[:1])
        # A constant channel has an infinite `channel_scale_`, and with `apply_asinh` its weights
        # are zero.
        is_constant = self.channel_scale_ == np.inf
        check_floats(np.where(is_constant, 1, self.channel_scale_), self.weights_.shape[1:], 1e-7)
        check_state(not (self.apply_asinh and self.weights_[:, is_constant].any()), "zero weights")

    def validate_input(self, X: np.ndarray) -> None:
        check_state(X.shape[1:] == self.weights_.shape, f"scores of shape {self.weights_.shape}")

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        by_label = centre_labels(concatenate_channels([X]).transpose(1, 2, 0))
        if self.apply_asinh:
            centre_labels(transform_asinh(by_label, self.channel_scale_))
        return compute_logits(by_label, self.weights_, self.bias_).T.astype(np.float64)
