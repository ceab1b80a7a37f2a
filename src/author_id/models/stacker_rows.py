"""The stacker's training rows: the scores of all labels, or of sampled candidate labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from author_id.models.lazy_scores import LazyScores
from author_id.models.score_arrays import MAX_DENSE_LABELS

_TOP_CANDIDATE_COUNT, _RANDOM_CANDIDATE_COUNT = 16, 16


@dataclass(frozen=True)
class StackerRows:
    """The centred scores of each row's candidate labels, which the fits of all folds share.

    Above `MAX_DENSE_LABELS`, the candidates are a row's top-scoring labels and a sample of the
    others, which includes the true label if that is one of them. A softmax in which each candidate
    counts `multiplicities` times corrects for the sampling.

    Attributes:
        values: The scores, of shape (rows, candidates, channels).
        labels: The label of each candidate, of shape (rows, candidates).
        multiplicities: The number of labels that each candidate represents.
        channel_scale: Each channel's standard deviation before the asinh transform.
        covariance: The covariance of the channels of `values`.
        strengths: The `strengths` of the scores.
        indices: The rows to fit on.
    """

    values: np.ndarray
    labels: np.ndarray
    multiplicities: np.ndarray
    channel_scale: np.ndarray
    covariance: np.ndarray
    strengths: np.ndarray | float
    indices: np.ndarray

    @property
    def label_count(self) -> int:
        return round(self.multiplicities.sum(dtype=float))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, indices=self.indices[rows])


def build_stacker_rows(scores: LazyScores, y: np.ndarray, apply_asinh: bool) -> StackerRows:
    """Return the training rows for `scores`, whose true labels are `y`."""
    row_count, label_count, channel_count = scores.shape
    is_sampled = label_count > MAX_DENSE_LABELS
    multiplicities = np.ones(label_count, np.float32)
    if is_sampled:
        multiplicities = np.ones(_RANDOM_CANDIDATE_COUNT + _TOP_CANDIDATE_COUNT, np.float32)
        other_count = label_count - _TOP_CANDIDATE_COUNT
        multiplicities[:_RANDOM_CANDIDATE_COUNT] = other_count / _RANDOM_CANDIDATE_COUNT
    values = np.empty((row_count, len(multiplicities), channel_count), np.float32)
    labels = np.tile(np.arange(len(multiplicities), dtype=np.uint16), (row_count, 1))
    for rows, batch in scores.iter_batches():
        centre_labels(batch)
        if is_sampled:
            labels[rows] = _sample_candidates(batch, y[rows], seed=rows.start)
            batch = batch[np.arange(len(batch))[:, None], labels[rows]]
        values[rows] = batch

    variances = multiplicities @ np.einsum("rkc,rkc->kc", values, values)
    scale = np.sqrt(variances / (row_count * label_count))
    scale[scale < 1e-6] = np.inf
    products = np.zeros((channel_count, channel_count))
    for _, batch in LazyScores(values.__getitem__, values.shape).iter_batches():
        if apply_asinh:
            transform_asinh(batch, scale)
            # Sampled rows have no exact mean. It is small, and cancels in shared weights.
            if not is_sampled:
                centre_labels(batch)
        weighted = (batch * np.sqrt(multiplicities)[:, None]).reshape(-1, channel_count)
        products += weighted.T @ weighted
    covariance, indices = products / (row_count * label_count), np.arange(row_count)
    return StackerRows(values, labels, multiplicities, scale, covariance, scores.strengths, indices)


def centre_labels(scores: np.ndarray) -> np.ndarray:
    """Centre `scores` of shape (rows, labels, channels) across labels, in place."""
    scores -= scores.mean(axis=1, keepdims=True)
    return scores


def transform_asinh(scores: np.ndarray, channel_scale: np.ndarray) -> np.ndarray:
    """Standardise `scores` of shape (rows, labels, channels) and apply asinh, in place."""
    scores /= channel_scale
    # Without AVX-512, `np.arcsinh` takes six times as long.
    sums = scores * scores
    sums += 1
    np.sqrt(sums, out=sums)
    sums += np.abs(scores)
    return np.copysign(np.log(sums, out=sums), scores, out=scores)


def _sample_candidates(scores: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """Return the candidate labels of each row of the centred `scores`, with the top ones last."""
    other_count = scores.shape[1] - _TOP_CANDIDATE_COUNT
    # The sum of the standardised channels ranks the labels well enough, and needs no fit.
    norms = np.sqrt(np.vecdot(scores.mT, scores.mT))
    rankings = np.matvec(scores, 1 / np.maximum(norms, 1e-6)).argpartition(other_count, axis=1)
    true_ranks = (rankings == y[:, None]).argmax(axis=1, keepdims=True)
    random_ranks = np.random.default_rng(seed).integers(other_count, size=true_ranks.shape)
    starts = np.where(true_ranks < other_count, true_ranks, random_ranks)
    strides = np.arange(_RANDOM_CANDIDATE_COUNT) * other_count // _RANDOM_CANDIDATE_COUNT
    others = np.take_along_axis(rankings, (starts + strides) % other_count, axis=1)
    return np.hstack([others, rankings[:, other_count:]])
