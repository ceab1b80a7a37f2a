"""The stacker's penalised cross entropy, and its minimisation."""

from typing import NamedTuple

import numpy as np

from author_id.models.stacker_rows import StackerRows

# The typical second derivative of the cross entropy with respect to a logit.
_CURVATURE = 0.1
_TOLERANCE = 1e-6
# The factor per row on the penalties of a channel of strength 0, which leaves it no weight.
_MAX_FADE_RIDGE = 30


class Parameters(NamedTuple):
    """The weights of the standardised channels, and each label's offsets to them and bias."""

    shared: np.ndarray
    per_label: np.ndarray
    bias: np.ndarray


class Penalties(NamedTuple):
    """The ridge penalties on positive shared weights, negative ones, and per-label offsets."""

    positive: float
    negative: float
    per_label: float


class StackerObjective:
    """The loss of `Parameters` on the training rows `X`.

    Attributes:
        scale: Each channel's standard deviation, or infinity for a constant channel. It is larger
            for a channel with a strength below 1, which increases the penalty on its weights.
    """

    def __init__(self, X: StackerRows, row_weights: np.ndarray) -> None:
        self._X, self._total_weight = X, row_weights.sum()
        self._row_fractions = (row_weights / self._total_weight).astype(np.float32)
        self._targets = _smooth_labels(X, self._total_weight) * self._row_fractions
        self._label_fractions = np.maximum(
            X.sum_by_label(self._targets), 0.5 / max(self._total_weight, X.label_count)
        )
        covariance = X.compute_covariance()
        self.scale = np.sqrt(np.diag(covariance))
        self.scale[self.scale < 1e-6] = np.inf
        self.scale *= (_MAX_FADE_RIDGE * self._total_weight) ** ((1 - X.strengths) / 2)
        self._hessian = _CURVATURE * covariance / np.outer(self.scale, self.scale)

    def minimise(self, penalties: Penalties, start: Parameters | None = None) -> Parameters:
        """Return the parameters with the least loss, searching from `start` or from zero."""
        # Imported here because prediction does not need the optimiser.
        from scipy.optimize import minimize

        label_count, channel_count = shape = self._X.label_count, len(self.scale)
        origin = start or Parameters(
            np.zeros(channel_count), np.zeros(shape), np.zeros(label_count)
        )
        ridges = np.where(origin.shared < 0, penalties.negative, penalties.positive)
        # The channels are nearly collinear, so the optimiser converges quickly only in a basis that
        # whitens the Hessian, including the penalties.
        eigenvalues, eigenvectors = np.linalg.eigh(
            self._hessian + np.diag(ridges / self._total_weight)
        )
        shared_basis = eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-8))
        eigenvalues, label_basis = np.linalg.eigh(self._hessian)
        label_curvatures = np.outer(self._label_fractions, np.maximum(eigenvalues, 0))
        label_steps = 1 / np.sqrt(label_curvatures + penalties.per_label / self._total_weight)
        bias_steps = 1 / np.sqrt(self._label_fractions * _CURVATURE)

        def apply_step(step: np.ndarray) -> Parameters:
            shared, bias = step[:channel_count], step[-label_count:]
            per_label = step[channel_count:-label_count].reshape(shape)
            return Parameters(
                origin.shared + shared_basis @ shared,
                origin.per_label + (per_label * label_steps) @ label_basis.T,
                origin.bias + bias * bias_steps,
            )

        def evaluate_step(step: np.ndarray) -> tuple[float, np.ndarray]:
            loss, (shared, per_label, bias) = self._evaluate(apply_step(step), penalties)
            per_label = per_label @ label_basis * label_steps
            gradient = [shared @ shared_basis, per_label.ravel(), bias * bias_steps]
            return loss, np.concatenate(gradient)

        zeros = np.zeros(channel_count + label_count * (channel_count + 1))
        result = minimize(
            evaluate_step, zeros, jac=True, method="L-BFGS-B", options={"ftol": _TOLERANCE}
        )
        return apply_step(result.x)

    def _evaluate(self, parameters: Parameters, penalties: Penalties) -> tuple[float, Parameters]:
        """Return the loss and its gradient."""
        (shared, per_label, bias), total_weight = parameters, self._total_weight
        logits = self._X.compute_logits((shared + per_label) / self.scale, bias)
        logits -= logits.max(axis=0)
        residuals = np.exp(logits)
        sums = residuals.sum(axis=0)
        losses = self._row_fractions * np.log(sums) - np.einsum("lr,lr->r", self._targets, logits)
        residuals *= self._row_fractions / sums
        residuals -= self._targets
        gradients, bias_gradients = self._X.compute_gradients(residuals)
        gradients = gradients / self.scale
        ridge_gradient = np.where(shared < 0, penalties.negative, penalties.positive) * shared
        penalty = ridge_gradient @ shared + penalties.per_label * np.sum(per_label**2)
        return penalty / (2 * total_weight) + losses.sum(dtype=float), Parameters(
            gradients.sum(axis=0) + ridge_gradient / total_weight,
            gradients + penalties.per_label * per_label / total_weight,
            bias_gradients,
        )


def _smooth_labels(X: StackerRows, total_weight: float) -> np.ndarray:
    """Return targets of shape (candidates, rows), smoothed by half an observation per label.

    Smoothing keeps the fitted weights finite on separable data.
    """
    smoothing, row_count = min(0.5 * X.label_count / total_weight, 0.2), len(X.true_candidates)
    targets = np.empty((len(X.multiplicities), row_count), np.float32)
    targets[:] = X.multiplicities[:, None] * (smoothing / X.label_count)
    targets[X.true_candidates, np.arange(row_count)] += 1 - smoothing
    return targets
