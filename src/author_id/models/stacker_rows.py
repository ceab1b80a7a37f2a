"""The stacker's training rows: the scores of all labels, or of sampled candidate labels."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from author_id.models.lazy_scores import LazyScores
from author_id.models.score_arrays import MAX_DENSE_LABELS
from author_id.utils.jit import jit_compile

_TOP_CANDIDATE_COUNT, _RANDOM_CANDIDATE_COUNT = 16, 16
_CACHE_VALUE_COUNT = 1 << 16


@dataclass(frozen=True)
class StackerRows:
    """Centred scores in which every label is a candidate for every row.

    Attributes:
        values: The scores, of shape (candidates, channels, rows).
        true_candidates: The index of each row's true label among its candidates.
        multiplicities: The number of labels that each candidate represents.
        channel_scale: Each channel's standard deviation before the asinh transform.
        strengths: The `strengths` of the scores.
    """

    values: np.ndarray
    true_candidates: np.ndarray
    multiplicities: np.ndarray
    channel_scale: np.ndarray
    strengths: np.ndarray | float = field(default=1.0, kw_only=True)

    @property
    def label_count(self) -> int:
        return round(self.multiplicities.sum(dtype=float))

    def __getitem__(self, rows: np.ndarray) -> Self:
        values = self.values.take(rows, axis=2)
        return replace(self, values=values, true_candidates=self.true_candidates[rows])

    def compute_covariance(self) -> np.ndarray:
        """Return the channels' covariance over all rows and labels."""
        products = np.tensordot(self.multiplicities, self.values @ self.values.mT, 1)
        return products / (self.values.shape[2] * self.label_count)

    def compute_logits(self, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
        """Return the logits of shape (candidates, rows)."""
        return compute_logits(self.values, weights, bias)

    def compute_logit_variance(self, weights: np.ndarray) -> float:
        """Return the variance of a label's logit over the rows, averaged over the labels."""
        return float(self.compute_logits(weights, np.zeros(len(weights))).var(axis=1).mean())

    def sum_by_label(self, values: np.ndarray) -> np.ndarray:
        """Return each label's sum of `values`, which has the shape (candidates, rows)."""
        return values.sum(axis=1)

    def compute_gradients(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradients of the weights and the bias, given those of the logits."""
        return (self.values @ residuals[:, :, None])[:, :, 0], residuals.sum(axis=1)


@dataclass(frozen=True)
class SampledRows(StackerRows):
    """The rows of a sampled softmax, whose cost does not depend on the number of labels.

    A row's candidates are its top-scoring labels and a sample of the others, which includes the
    true label if that is one of them. Adding the logarithm of `multiplicities` to the logits
    corrects for the sampling, so the fit estimates the weights of the full softmax.

    Attributes:
        labels: The label of each candidate, of shape (candidates, rows).
    """

    labels: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values.mT.take(rows, axis=1).mT,
            true_candidates=self.true_candidates[rows],
            labels=self.labels.take(rows, axis=1),
        )

    def compute_logits(self, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
        logits = bias.astype(np.float32).take(self.labels) + np.log(self.multiplicities)[:, None]
        _add_products(self.values.mT, self.labels, weights.astype(np.float32), logits)
        return logits

    def compute_logit_variance(self, weights: np.ndarray) -> float:
        logits = np.zeros(self.labels.shape, np.float32)
        _add_products(self.values.mT, self.labels, weights.astype(np.float32), logits)
        labels, counts = self.labels.ravel(), np.repeat(self.multiplicities, logits.shape[1])
        sums, totals = (np.bincount(labels, each) for each in (counts * logits.ravel(), counts))
        label_means = sums / np.maximum(totals, 1)
        return float(np.average((logits.ravel() - label_means[labels]) ** 2, weights=counts))

    def sum_by_label(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels.ravel(), values.ravel(), self.label_count)

    def compute_gradients(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradients = np.zeros((self.label_count, self.values.shape[1]), np.float32)
        bias_gradients = np.zeros(self.label_count)
        _add_gradients(self.values.mT, self.labels, residuals, gradients, bias_gradients)
        return gradients, bias_gradients


def build_stacker_rows(scores: LazyScores, y: np.ndarray, apply_asinh: bool) -> StackerRows:
    """Return the training rows for `scores`, sampled above `MAX_DENSE_LABELS` labels."""
    is_sampled = scores.shape[1] > MAX_DENSE_LABELS
    rows = _sample_candidates(scores, y) if is_sampled else _read_all_labels(scores, y)
    scale = np.sqrt(np.diag(rows.compute_covariance()))
    scale[scale < 1e-6] = np.inf
    if apply_asinh:
        transform_asinh(rows.values, scale)
        # Sampled rows have no exact mean to subtract. It is small, and cancels in shared weights.
        if not is_sampled:
            centre_labels(rows.values)
    return replace(rows, channel_scale=scale, strengths=scores.strengths)


def centre_labels(by_label: np.ndarray) -> np.ndarray:
    """Centre scores of shape (labels, channels, rows) across labels, in place."""
    by_label -= by_label.mean(axis=0)
    return by_label


def transform_asinh(by_label: np.ndarray, channel_scale: np.ndarray) -> np.ndarray:
    """Standardise contiguous scores of shape (labels, channels, rows) and apply asinh, in place."""
    by_label /= channel_scale[:, None]
    flat_view = by_label.ravel(order="K")
    # Without AVX-512, `np.arcsinh` takes six times as long.
    for start in range(0, len(flat_view), _CACHE_VALUE_COUNT):
        values = flat_view[start : start + _CACHE_VALUE_COUNT]
        sums = values * values
        sums += 1
        np.sqrt(sums, out=sums)
        sums += np.abs(values)
        np.copysign(np.log(sums, out=sums), values, out=values)
    return by_label


def compute_logits(by_label: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return logits of shape (labels, rows) for scores of shape (labels, channels, rows)."""
    if len(by_label) > MAX_DENSE_LABELS:
        logits = np.einsum("lc,lcr->lr", weights.astype(np.float32, order="F"), by_label)
    else:
        logits = (weights.astype(np.float32)[:, None, :] @ by_label)[:, 0]
    logits += bias.astype(np.float32)[:, None]
    return logits


def _read_all_labels(scores: LazyScores, y: np.ndarray) -> StackerRows:
    row_count, label_count, channel_count = scores.shape
    values = np.empty((label_count, channel_count, row_count), np.float32)
    for rows, batch in scores.iter_batches():
        values[:, :, rows] = batch.transpose(1, 2, 0)
    return StackerRows(
        centre_labels(values), y, np.ones(label_count, np.float32), np.ones(channel_count)
    )


def _sample_candidates(scores: LazyScores, y: np.ndarray) -> SampledRows:
    row_count, label_count, channel_count = scores.shape
    other_count = label_count - _TOP_CANDIDATE_COUNT
    multiplicities = np.repeat(
        np.array([other_count / _RANDOM_CANDIDATE_COUNT, 1], np.float32),
        [_RANDOM_CANDIDATE_COUNT, _TOP_CANDIDATE_COUNT],
    )
    values = np.empty((len(multiplicities), row_count, channel_count), np.float32)
    labels = np.empty(values.shape[:2], np.uint16)
    strides = np.arange(_RANDOM_CANDIDATE_COUNT) * other_count // _RANDOM_CANDIDATE_COUNT
    random_starts = np.random.default_rng(0).integers(other_count, size=(row_count, 1))
    for rows, batch in scores.iter_batches():
        centre_labels(batch.transpose(1, 2, 0))
        # The sum of the standardised channels ranks the labels well enough, and needs no fit.
        norms = np.sqrt(np.vecdot(batch.mT, batch.mT))
        rankings = np.matvec(batch, 1 / np.maximum(norms, 1e-6)).argpartition(other_count, axis=1)
        true_ranks = (rankings == y[rows, None]).argmax(axis=1, keepdims=True)
        starts = np.where(true_ranks < other_count, true_ranks, random_starts[rows])
        others = np.take_along_axis(rankings, (starts + strides) % other_count, axis=1)
        labels[:, rows] = np.hstack([others, rankings[:, other_count:]]).T
        values[:, rows] = batch[np.arange(len(batch)), labels[:, rows]]
    true_candidates = (labels == y).argmax(axis=0)
    return SampledRows(values.mT, true_candidates, multiplicities, np.ones(channel_count), labels)


@jit_compile
def _add_products(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, logits: np.ndarray
) -> None:
    for candidate, row in np.ndindex(labels.shape):
        label, total = labels[candidate, row], np.float32(0)
        for channel in range(values.shape[2]):
            total += values[candidate, row, channel] * weights[label, channel]
        logits[candidate, row] += total


@jit_compile
def _add_gradients(
    values: np.ndarray,
    labels: np.ndarray,
    residuals: np.ndarray,
    gradients: np.ndarray,
    bias_gradients: np.ndarray,
) -> None:
    for candidate, row in np.ndindex(labels.shape):
        label, residual = labels[candidate, row], residuals[candidate, row]
        bias_gradients[label] += residual
        for channel in range(values.shape[2]):
            gradients[label, channel] += values[candidate, row, channel] * residual
