"""Rolling attribution: probabilities in a sliding window, and change points of the author."""

from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import pandas as pd

from author_id.attribution.decisions import UNKNOWN_INDEX, Decisions, decide_labels
from author_id.corpus.fingerprints import split_lower_case_words
from author_id.evidence.offsets import locate_segments
from author_id.evidence.segments import Pair, Scores, Segments
from author_id.report.answers import SOMEONE_ELSE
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
    """The words, offsets and `p_<label>` of each window; in an open set `unknown_probability`."""
    series: list[tuple[str, np.ndarray]]
    """The probabilities to plot: the compared labels, others above 20%, and last someone else."""
    spans: list[AttributedSpan]

    @property
    def centres(self) -> np.ndarray:
        """The word offset of the centre of each window."""
        return (self.windows["first_word"] - 1 + self.windows["last_word"]).to_numpy() / 2


def compute_rolling_attribution(
    segments: Segments,
    scores: Scores,
    original: str,
    text_decisions: Decisions,
    pair: Pair,
    window_word_count: int | None,
    open_set: bool,
) -> RollingAttribution | None:
    """Pool the `scores` of `segments` over windows; return None for a short text."""
    texts, pipeline, segment_count = segments.texts, segments.pipeline, len(segments.texts)
    word_offsets = split_lower_case_words(texts).offsets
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

    def decide_ranges(ranges: list[range]) -> Decisions:
        indices = np.concatenate(ranges)
        range_indices = np.repeat(np.arange(len(ranges)), [*map(len, ranges)])
        rows = segments.rows.iloc[indices].reset_index(drop=True)
        if "group_by" in rows:
            # Ranges overlap, so each needs its own copy of a document.
            document_indices = pd.factorize(rows["document"])[0] * len(ranges) + range_indices
            rows = rows.assign(group_by=range_indices, document=document_indices)
        else:
            rows = rows.assign(document=range_indices)
        predictions = pipeline.ensemble.pool_passages(logits[indices], rows)
        selected = {name: values[indices] for name, values in scores.items()}
        return decide_labels(
            pipeline.ensemble, pipeline.open_set, predictions, rows, open_set, **selected
        )

    def locate_range(indices: range) -> dict[str, int]:
        return {
            "first_word": int(word_offsets[indices.start]) + 1,
            "last_word": int(word_offsets[indices.stop]),
            "start_offset": int(offsets[indices.start, 0]),
            "end_offset": int(offsets[indices.stop - 1, 1]),
        }

    windows = [range(start, start + window_size) for start in starts]
    window_decisions = decide_ranges(windows)
    path = np.array(decode_viterbi(logits, switch_cost=max(window_size, 2) * 1.5))
    if open_set:
        centres = starts + (window_size - 1) / 2
        unknown = np.interp(range(segment_count), centres, window_decisions.unknown_probabilities)
        path[_find_unknown(unknown, window_size)] = UNKNOWN_INDEX

    ranges = [*starmap(range, pairwise([0, *np.flatnonzero(np.diff(path)) + 1, segment_count]))]
    # Segments are shorter than passages, so pooling all of them would give the text a second value.
    decisions = text_decisions
    if len(ranges) > 1:
        label_indices = path[[indices.start for indices in ranges]]
        decisions = decide_ranges(ranges)._replace(label_indices=label_indices)
    labels, spans = decisions.get_predicted_labels(pipeline.labels), []
    for indices, label, confidence in zip(ranges, labels, decisions.confidences, strict=True):
        opening = " ".join(texts[indices.start].split()[:_OPENING_WORD_COUNT])[:_MAX_OPENING_LENGTH]
        location = locate_range(indices)
        spans.append(AttributedSpan(label, float(confidence), **location, opening_words=opening))
    shares, unknown = window_decisions.probabilities, window_decisions.unknown_probabilities
    table = pd.DataFrame(map(locate_range, windows))
    table = table.join(pd.DataFrame(shares, columns=pipeline.labels).add_prefix("p_"))
    order = find_top_indices(shares.mean(axis=0))
    plotted = [*dict.fromkeys([*pair, *order[shares.max(axis=0)[order] > 0.2]])][:_MAX_SERIES_COUNT]
    series = [(pipeline.labels[index], (1 - unknown) * shares[:, index]) for index in plotted]
    return RollingAttribution(
        word_count=int(word_offsets[-1]),
        window_word_count=round(window_size * word_offsets[-1] / segment_count),
        windows=table.assign(unknown_probability=unknown) if open_set else table,
        series=[*series, (SOMEONE_ELSE, unknown)],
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
