"""The stacker's penalised cross entropy, and its minimisation."""

from typing import NamedTuple

import numpy as np

from author_id.models.stacker_rows import StackerRows

_INITIAL_CURVATURE = 0.1
# With more scores than this, the curvature is measured on a sample of this size after a few
# iterations. That halves the number of iterations, which does not pay for a small fit.
_CURVATURE_VALUE_COUNT, _PILOT_ITERATION_COUNT = 1 << 20, 5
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


class _Curvature(NamedTuple):
    """An approximate Hessian of the cross entropy.

    Attributes:
        shared: The block of the shared weights.
        per_label: The block of a label's offsets, divided by the label's fraction of the rows.
        bias: The same for its bias.
        channel_means: The channel values at which an offset does not interact with the bias.
    """

    shared: np.ndarray
    per_label: np.ndarray
    bias: float
    channel_means: np.ndarray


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
        self._correlation = covariance / np.outer(self.scale, self.scale)

    def minimise(self, penalties: Penalties, start: Parameters | None = None) -> Parameters:
        """Return the parameters with the least loss, searching from `start` or from zero."""
        ridges = np.full(len(self.scale), penalties.positive)
        if start is None:
            shape = self._X.label_count, len(self.scale)
            start = Parameters(np.zeros(shape[1]), np.zeros(shape), np.zeros(shape[0]))
            hessian = _INITIAL_CURVATURE * self._correlation
            curvature = _Curvature(hessian, hessian, _INITIAL_CURVATURE, start.shared)
            if self._X.values.size <= _CURVATURE_VALUE_COUNT:
                return self._descend(start, curvature, ridges, penalties)
            start = self._descend(start, curvature, ridges, penalties, _PILOT_ITERATION_COUNT)
        else:
            ridges = np.where(start.shared < 0, penalties.negative, ridges)
        return self._descend(start, self._measure_curvature(start), ridges, penalties)

    def _descend(
        self,
        start: Parameters,
        curvature: _Curvature,
        ridges: np.ndarray,
        penalties: Penalties,
        max_iterations: int = 15_000,
    ) -> Parameters:
        """Run L-BFGS from `start`; `ridges` is the expected penalty on each shared weight."""
        # Imported here because prediction does not need the optimiser.
        from scipy.optimize import minimize

        # The channels are nearly collinear, so the optimiser converges quickly only in a basis that
        # whitens the Hessian, including the penalties.
        label_count, channel_count = start.per_label.shape
        eigenvalues, eigenvectors = np.linalg.eigh(
            curvature.shared + np.diag(ridges / self._total_weight)
        )
        shared_basis = eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-8))
        eigenvalues, label_basis = np.linalg.eigh(curvature.per_label)
        label_curvatures = np.outer(self._label_fractions, np.maximum(eigenvalues, 0))
        label_steps = 1 / np.sqrt(label_curvatures + penalties.per_label / self._total_weight)
        bias_steps = 1 / np.sqrt(self._label_fractions * curvature.bias)

        def apply_step(step: np.ndarray) -> Parameters:
            shared, bias = step[:channel_count], step[-label_count:]
            per_label = step[channel_count:-label_count].reshape(label_count, channel_count)
            per_label = (per_label * label_steps) @ label_basis.T
            return Parameters(
                start.shared + shared_basis @ shared,
                start.per_label + per_label,
                start.bias + bias * bias_steps - per_label @ curvature.channel_means,
            )

        def evaluate_step(step: np.ndarray) -> tuple[float, np.ndarray]:
            loss, (shared, per_label, bias) = self._evaluate(apply_step(step), penalties)
            per_label = (per_label - np.outer(bias, curvature.channel_means)) @ label_basis
            gradient = [shared @ shared_basis, (per_label * label_steps).ravel(), bias * bias_steps]
            return loss, np.concatenate(gradient)

        zeros = np.zeros(channel_count + label_count * (channel_count + 1))
        options = {"ftol": _TOLERANCE, "maxiter": max_iterations}
        result = minimize(evaluate_step, zeros, jac=True, method="L-BFGS-B", options=options)
        return apply_step(result.x)

    def _evaluate(self, parameters: Parameters, penalties: Penalties) -> tuple[float, Parameters]:
        """Return the loss and its gradient."""
        (shared, per_label, _), total_weight = parameters, self._total_weight
        logits = self._compute_logits(parameters)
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

    def _compute_logits(self, parameters: Parameters) -> np.ndarray:
        weights = (parameters.shared + parameters.per_label) / self.scale
        logits = self._X.compute_logits(weights, parameters.bias)
        logits -= logits.max(axis=0)
        return logits

    def _measure_curvature(self, parameters: Parameters) -> _Curvature:
        """Return the curvature at `parameters`, from a sample of the rows."""
        rows = slice(None, None, self._X.values.size // _CURVATURE_VALUE_COUNT + 1)
        values = self._X.values[:, :, rows] / self.scale[:, None]
        probabilities = np.exp(self._compute_logits(parameters)[:, rows])
        probabilities /= probabilities.sum(axis=0)
        fractions = self._row_fractions[rows] / self._row_fractions[rows].sum()
        deviations = values - np.einsum("lr,lcr->cr", probabilities, values)
        shared = _sum_outer_products(deviations, probabilities * fractions)
        # A sampled candidate's probability is that of all the labels that it represents.
        variances = probabilities * (1 - probabilities / self._X.multiplicities[:, None])
        variances *= fractions
        bias = max(float(variances.sum()), 1e-3)
        means = np.einsum("lr,lcr->c", variances, values) / bias
        per_label = _sum_outer_products(values - means[:, None], variances)
        return _Curvature(shared, per_label, bias, means)


def _sum_outer_products(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ((values * weights[:, None]) @ values.mT).sum(axis=0, dtype=float)


def _smooth_labels(X: StackerRows, total_weight: float) -> np.ndarray:
    """Return targets of shape (candidates, rows), smoothed by half an observation per label.

    Smoothing keeps the fitted weights finite on separable data.
    """
    smoothing, row_count = min(0.5 * X.label_count / total_weight, 0.2), len(X.true_candidates)
    targets = np.empty((len(X.multiplicities), row_count), np.float32)
    targets[:] = X.multiplicities[:, None] * (smoothing / X.label_count)
    targets[X.true_candidates, np.arange(row_count)] += 1 - smoothing
    return targets
