"""Rolling attribution: probabilities in a sliding window, and change points of the author."""

from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.attribution.open_set import UNKNOWN
from author_id.attribution.pooling import Predictions
from author_id.evidence.offsets import locate_segments
from author_id.evidence.segments import Scores, Segments
from author_id.text.splitting import split_words
from author_id.utils.arrays import find_top_indices

_MIN_SEGMENT_COUNT = 4
_DEFAULT_WINDOW_WORD_COUNT, _MAX_WINDOW_COUNT = 1000, 400
# Caps one segment's log odds against a label, so that an outlier cannot force a change.
_MAX_SEGMENT_PENALTY = 3.0
_UNKNOWN_ODDS_RATIO, _MIN_UNKNOWN_ODDS = 2, 0.25
_MAX_SERIES_COUNT, _OPENING_WORD_COUNT, _MAX_OPENING_LENGTH = 6, 8, 60


@dataclass(frozen=True)
class AttributedSpan:
    """A span by one author. Words count from 1 in the cleaned text; offsets slice the original."""

    label: str
    confidence: float
    first_word: int
    last_word: int
    start_offset: int
    end_offset: int
    opening_words: str


@dataclass(frozen=True)
class RollingAttribution:
    word_count: int
    window_word_count: int
    windows: pd.DataFrame
    """The `first_word`, `last_word`, `start_offset` and `end_offset` of each window."""
    probabilities: np.ndarray
    """An array of shape (windows, labels)."""
    unknown_probabilities: np.ndarray | None
    """In an open set, the probability of an unknown author in each window."""
    spans: list[AttributedSpan]

    @property
    def centres(self) -> np.ndarray:
        """The word offset of the centre of each window."""
        return (self.windows["first_word"] - 1 + self.windows["last_word"]).to_numpy() / 2

    def select_series(self, labels: list[str], first: list[str]) -> list[tuple[str, np.ndarray]]:
        """Return the probabilities to plot: those of `first` and of labels that exceed 20%.

        In an open set the last series is the unknown author, and the others share the rest.
        """
        order = find_top_indices(self.probabilities.mean(axis=0))
        selected = [*map(labels.index, first), *order[self.probabilities.max(axis=0)[order] > 0.2]]
        unknown = self.unknown_probabilities
        known = self.probabilities * (1 if unknown is None else 1 - unknown[:, None])
        series = [(labels[index], known[:, index]) for index in dict.fromkeys(selected)]
        return series[:_MAX_SERIES_COUNT] + ([] if unknown is None else [(UNKNOWN, unknown)])


def count_words(texts: list[str]) -> np.ndarray:
    """Return the number of words in each of `texts`, excluding punctuation."""
    tokens = split_words(texts)
    is_word = np.array([token[0].isalnum() for token in tokens.types], bool)
    return np.diff(np.concatenate([[0], np.cumsum(is_word[tokens.ids])])[tokens.offsets])


def compute_rolling_attribution(
    segments: Segments, scores: Scores, original: str, window_word_count: int | None, open_set: bool
) -> RollingAttribution | None:
    """Pool the `scores` of `segments` over windows; return None for a short text."""
    texts, pipeline, segment_count = segments.texts, segments.pipeline, len(segments.texts)
    word_offsets = np.concatenate([[0], np.cumsum(count_words(texts))])
    if segment_count < _MIN_SEGMENT_COUNT or not word_offsets[-1]:
        return None
    target_word_count = window_word_count or min(_DEFAULT_WINDOW_WORD_COUNT, word_offsets[-1] / 5)
    window_size = int(
        np.clip(round(target_word_count * segment_count / word_offsets[-1]), 1, segment_count - 1)
    )
    # `_MAX_WINDOW_COUNT` is exceeded only if the windows would otherwise leave gaps.
    window_count = max(
        min(segment_count - window_size + 1, _MAX_WINDOW_COUNT), -(-segment_count // window_size)
    )
    starts = np.linspace(0, segment_count - window_size, window_count).round().astype(int)
    logits = pipeline.ensemble.compute_adjusted_logits(scores, segments.rows)
    offsets = locate_segments(original, texts)

    def pool_ranges(ranges: list[range]) -> tuple[Predictions, Scores, pd.DataFrame]:
        indices = np.concatenate(ranges)
        range_indices = pd.Series(np.repeat(np.arange(len(ranges)), [*map(len, ranges)]))
        predictions = pipeline.ensemble.pool_logits(logits[indices], range_indices)
        selected_scores = {name: values[indices] for name, values in scores.items()}
        return predictions, selected_scores, segments.rows.iloc[indices]

    def locate_range(indices: range) -> dict[str, int]:
        return {
            "first_word": int(word_offsets[indices.start]) + 1,
            "last_word": int(word_offsets[indices.stop]),
            "start_offset": int(offsets[indices.start, 0]),
            "end_offset": int(offsets[indices.stop - 1, 1]),
        }

    windows = [range(start, start + window_size) for start in starts]
    pooled = pool_ranges(windows)
    unknown = pipeline.open_set.predict_unknown(*pooled) if open_set else None
    path = np.array(decode_viterbi(logits, switch_cost=max(window_size, 2) * 1.5))
    if unknown is not None:
        centres = starts + (window_size - 1) / 2
        path[_find_unknown(np.interp(range(segment_count), centres, unknown), window_size)] = -1

    ranges = [*starmap(range, pairwise([0, *np.flatnonzero(np.diff(path)) + 1, segment_count]))]
    label_indices = path[[indices.start for indices in ranges]]
    confidences = _compute_confidences(pipeline, pool_ranges(ranges), label_indices, open_set)
    spans = [
        AttributedSpan(
            [*pipeline.labels, UNKNOWN][label_index],
            float(confidence),
            **locate_range(indices),
            opening_words=" ".join(texts[indices.start].split()[:_OPENING_WORD_COUNT])[
                :_MAX_OPENING_LENGTH
            ],
        )
        for indices, label_index, confidence in zip(ranges, label_indices, confidences, strict=True)
    ]
    return RollingAttribution(
        word_count=int(word_offsets[-1]),
        window_word_count=round(window_size * word_offsets[-1] / segment_count),
        windows=pd.DataFrame(map(locate_range, windows)),
        probabilities=pooled[0].probabilities,
        unknown_probabilities=unknown,
        spans=spans,
    )


def _find_unknown(probabilities: np.ndarray, window_size: int) -> np.ndarray:
    """Flag the runs of segments whose `probabilities` of an unknown author stand out."""
    odds = probabilities.clip(1e-6) / (1 - probabilities).clip(1e-6)
    # One window rarely makes an unknown author the more probable, so the threshold is relative to
    # the windows that fit best.
    threshold = np.clip(_UNKNOWN_ODDS_RATIO * np.quantile(odds, 0.25), _MIN_UNKNOWN_ODDS, 1)
    emissions = np.column_stack([np.zeros(len(odds)), np.log(odds / threshold)])
    return np.array(decode_viterbi(emissions, switch_cost=window_size * 0.5), bool)


def _compute_confidences(
    pipeline: FittedPipeline,
    pooled: tuple[Predictions, Scores, pd.DataFrame],
    label_indices: np.ndarray,
    open_set: bool,
) -> np.ndarray:
    """Return the probability that each span's label, or -1 for an unknown author, is correct."""
    probabilities = pooled[0].probabilities
    shares = probabilities[np.arange(len(label_indices)), label_indices]
    if not open_set:
        return pipeline.open_set.predict_confidence(*pooled) * shares / probabilities.max(axis=1)
    unknown = pipeline.open_set.predict_unknown(*pooled)
    return np.where(label_indices < 0, unknown, (1 - unknown) * shares)


def decode_viterbi(logits: np.ndarray, switch_cost: float) -> list[int]:
    """Return the best label index per segment, with `switch_cost` for each change of label."""
    emissions = np.maximum(logits - logits.max(axis=1, keepdims=True), -_MAX_SEGMENT_PENALTY)
    totals, labels = np.zeros(emissions.shape[1]), np.arange(emissions.shape[1])
    backpointers = np.empty(emissions.shape, int)
    for index, emission in enumerate(emissions):
        switch_total = totals.max() - switch_cost
        backpointers[index] = np.where(totals >= switch_total, labels, totals.argmax())
        totals = np.maximum(totals, switch_total) + emission
    path = [int(totals.argmax())]
    for pointers in backpointers[:0:-1]:
        path.append(int(pointers[path[-1]]))
    return path[::-1]
