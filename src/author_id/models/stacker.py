"""The stacker: a softmax over the members' scores, with weights shared across labels."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from author_id.component import Component
from author_id.models.lazy_scores import LazyScores, concatenate_channels
from author_id.models.stacker_rows import (
    StackerRows,
    build_stacker_rows,
    centre_labels,
    transform_asinh,
)
from author_id.utils.array_checks import check_floats, check_state
from author_id.utils.jit import jit_compile
from author_id.utils.parallel import limit_blas_threads
from author_id.utils.simd import LANES, broadcast_value, load_lanes, store_lanes, sum_lanes

_NEGATIVE_RIDGE_ROW_COUNT = 10_000
# Between these logit variances, a fit with the strong ridge penalty gradually takes over.
_WEAK_LOGIT_VARIANCES, _STRONG_RIDGE = (0.8, 1.2), 10_000.0
# The factor per row on the penalties of a channel of strength 0, which leaves it no weight.
_MAX_FADE_RIDGE = 30
# The typical second derivative of the cross entropy with respect to a logit.
_CURVATURE = 0.1
_TOLERANCE = 1e-5


@dataclass(repr=False, eq=False)
class Stacker(Component):
    """Converts scores of shape (rows, labels, channels) to logits.

    Each channel has one weight shared by all labels, penalised by `ridge`, so a few texts suffice
    to fit it. Per-label offsets have the stronger penalty `label_ridge`, and grow with the data.
    `apply_asinh` compresses extreme scores, such as those of a near duplicate or a repeated name.
    """

    ridge: float = 1.0
    label_ridge: float = 30.0
    apply_asinh: bool = False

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
        if not isinstance(X, StackerRows):
            X = self.prepare_rows(LazyScores.from_arrays([X]), y)
        row_weights = np.ones(len(y)) if sample_weight is None else sample_weight
        total_weight = row_weights.sum()
        # For per-label offsets, a group (such as a book) is one observation, whatever its length.
        group_weights = np.zeros(0) if groups is None else np.bincount(groups, row_weights)
        group_weight = max(float(group_weights @ group_weights / total_weight), 1)
        label_ridge = self.label_ridge * group_weight
        # Half an observation per label keeps the weights finite on separable data.
        smoothing = min(0.5 * X.label_count / total_weight, 0.2)
        # With few rows, correlated channels get large weights of opposite sign, which do not
        # generalise to other text lengths. Negative weights therefore have a stronger penalty.
        negative_ridge = self.ridge * max(_NEGATIVE_RIDGE_ROW_COUNT / total_weight, 1)
        self.channel_scale_ = X.channel_scale
        minimise_loss = partial(_minimise_loss, X, y, row_weights, smoothing, self.ridge)
        self.weights_, self.bias_ = minimise_loss(negative_ridge, label_ridge)
        # If the true weights are all small, the fitted ones are mostly noise.
        variance = np.vecdot(self.weights_ @ X.covariance, self.weights_).mean()
        if fraction := np.interp(variance, _WEAK_LOGIT_VARIANCES, (1, 0)):
            weights, bias = minimise_loss(_STRONG_RIDGE, max(label_ridge, _STRONG_RIDGE))
            self.weights_ += fraction * (weights - self.weights_)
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
        scores = centre_labels(concatenate_channels([X]))
        if self.apply_asinh:
            centre_labels(transform_asinh(scores, self.channel_scale_))
        weights = self.weights_.astype(np.float32, order="F")
        return np.einsum("rlc,lc->rl", scores, weights) + self.bias_


def _minimise_loss(
    X: StackerRows,
    y: np.ndarray,
    row_weights: np.ndarray,
    smoothing: float,
    positive_ridge: float,
    negative_ridge: float,
    label_ridge: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and biases with the least penalised cross entropy."""
    # Imported here because prediction does not need the optimiser.
    from scipy.optimize import minimize

    label_count, channel_count = shape = X.label_count, len(X.covariance)
    total_weight = row_weights.sum()
    # The penalties apply to standardised channels, so a larger scale increases them.
    scale = np.sqrt(np.diag(X.covariance))
    scale[scale < 1e-6] = np.inf
    scale *= (_MAX_FADE_RIDGE * total_weight) ** ((1 - X.strengths) / 2)

    # The channels are nearly collinear, so the optimiser converges quickly only in a basis that
    # whitens the Hessian, including the penalties.
    eigenvalues, basis = np.linalg.eigh(_CURVATURE * X.covariance / np.outer(scale, scale))
    eigenvalues = np.maximum(eigenvalues, 1e-8)
    label_fractions = (np.bincount(y, row_weights, label_count) + 0.5) / total_weight
    shared_basis = basis / np.sqrt(eigenvalues + positive_ridge / total_weight)
    offset_steps = (np.outer(label_fractions, eigenvalues) + label_ridge / total_weight) ** -0.5
    bias_steps = (label_fractions * _CURVATURE) ** -0.5
    rows = X.values, X.labels, X.multiplicities, X.indices, y.astype(np.int64), row_weights.copy()
    weights = np.zeros((label_count, -(-channel_count // LANES) * LANES), np.float32)

    def unpack_point(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offsets = (point[channel_count:-label_count].reshape(shape) * offset_steps) @ basis.T
        return shared_basis @ point[:channel_count], offsets, point[-label_count:] * bias_steps

    def evaluate_point(point: np.ndarray) -> tuple[float, np.ndarray]:
        shared, offsets, bias = unpack_point(point)
        weights[:, :channel_count] = (shared + offsets) / scale
        loss, gradients, bias_gradients = _sum_losses(*rows, smoothing, weights, bias)
        gradients = gradients[:, :channel_count] / scale
        ridge_gradient = np.where(shared < 0, negative_ridge, positive_ridge) * shared
        loss += (ridge_gradient @ shared + label_ridge * np.vdot(offsets, offsets)) / 2
        parts = [
            (gradients.sum(axis=0) + ridge_gradient) @ shared_basis,
            (gradients + label_ridge * offsets) @ basis * offset_steps,
            bias_gradients * bias_steps,
        ]
        return loss / total_weight, np.concatenate(parts, axis=None) / total_weight

    zeros = np.zeros(channel_count + label_count * (channel_count + 1))
    result = minimize(
        evaluate_point, zeros, jac=True, method="L-BFGS-B", options={"ftol": _TOLERANCE}
    )
    shared, offsets, bias = unpack_point(result.x)
    return (shared + offsets) / scale, bias


@jit_compile
def _sum_losses(
    values: np.ndarray,
    labels: np.ndarray,
    multiplicities: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    row_weights: np.ndarray,
    smoothing: float,
    weights: np.ndarray,
    bias: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the cross entropy of `rows`, and its gradients for `weights` and `bias`.

    `weights` is padded with zeros to whole SIMD vectors, which cancel the values read past a row.
    """
    (_, candidate_count, channel_count), width = values.shape, weights.shape[1]
    loss, gradients, bias_gradients = 0.0, np.zeros_like(weights), np.zeros_like(bias)
    logits, odds = np.empty_like(multiplicities), np.empty_like(multiplicities)
    smooth_targets = smoothing / len(bias) * multiplicities
    for index, row in enumerate(rows):
        max_logit, total = np.float32(-np.inf), np.float32(0)
        for candidate in range(candidate_count):
            label, sums = labels[row, candidate], broadcast_value(0)
            start = (row * candidate_count + candidate) * channel_count
            for lane in range(0, width, LANES):
                scores = load_lanes(values, start + lane, values.size - start - lane)
                sums += scores * load_lanes(weights, label * width + lane, LANES)
            logit = sum_lanes(sums) + np.float32(bias[label])
            logits[candidate], max_logit = logit, max(logit, max_logit)
        for candidate in range(candidate_count):
            odds[candidate] = multiplicities[candidate] * np.exp(logits[candidate] - max_logit)
            total += odds[candidate]
        log_total, inverse_total = np.log(total) + max_logit, np.float32(1) / total
        for candidate in range(candidate_count):
            label = labels[row, candidate]
            target = smooth_targets[candidate] + (1 - smoothing) * (label == y[index])
            loss += row_weights[index] * target * (log_total - logits[candidate])
            residual = np.float32(row_weights[index] * (odds[candidate] * inverse_total - target))
            bias_gradients[label] += residual
            start = (row * candidate_count + candidate) * channel_count
            for lane in range(0, width, LANES):
                scores = load_lanes(values, start + lane, values.size - start - lane)
                sums = load_lanes(gradients, label * width + lane, LANES)
                sums += scores * broadcast_value(residual)
                store_lanes(gradients, label * width + lane, LANES, sums)
    return loss, gradients, bias_gradients
