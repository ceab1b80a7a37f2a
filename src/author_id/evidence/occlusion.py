"""Occlusion scores: the decrease in the ensemble's log odds when a word is deleted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from author_id.evidence.segments import Pair, Segments
from author_id.text.names import NameMasker
from author_id.text.splitting import locate_tokens, split_words

Span = tuple[int, int]

_MAX_LISTED_WORDS, MIN_LISTED_SCORE = 8, 0.005


@dataclass(frozen=True)
class OccludedSegment:
    index: int
    """The segment's index in the document."""
    text: str
    spans: list[Span]
    scores: np.ndarray
    """One per span: positive favours the top label, negative the runner-up."""

    def iter_scored_text(self) -> Iterator[tuple[str, float]]:
        """Yield the text in order: each word with its score, and the whitespace with 0."""
        offset = 0
        for (start, end), score in zip(self.spans, self.scores.tolist(), strict=True):
            if start > offset:
                yield self.text[offset:start], 0.0
            yield self.text[start:end], score
            offset = end
        yield self.text[offset:], 0.0


def find_word_spans(text: str) -> list[Span]:
    starts, ends = locate_tokens([text], split_words([text]))
    return [*zip(starts.tolist(), ends.tolist(), strict=True)]


def delete_span(text: str, span: Span) -> str:
    """Return `text` without `span`."""
    # The spacing is normalised, because irregular spacing would itself change the logits.
    before, after = text[: span[0]], text[span[1] :]
    if before.endswith(" ") and not after[:1].isalnum():
        before = before[:-1]
    elif before[-1:].isalnum() and after[:1].isalnum() and before[-1].isascii():
        before += " "
    elif text[span[0]].isalnum() and not before[-1:].isalnum():
        after = after.removeprefix(" ")
    return (before + after).strip()


def compute_occlusion_scores(
    segments: Segments, log_odds: np.ndarray, pair: Pair, word_budget: int
) -> list[OccludedSegment]:
    """Score about `word_budget` words, in the segments with the most extreme `log_odds`."""
    spans: dict[int, list[Span]] = {}
    for index in _order_segments(log_odds):
        if word_budget <= 0:
            break
        spans[index] = find_word_spans(segments.texts[index])
        word_budget -= len(spans[index])
    selected = sorted(index for index in spans if spans[index])
    if not selected:
        return []
    word_counts = [len(spans[index]) for index in selected]
    segment_indices = np.repeat(selected, word_counts)
    texts = [
        delete_span(segments.texts[index], span) for index in selected for span in spans[index]
    ]
    rows = segments.rows.iloc[segment_indices].assign(text=texts)
    decreases = log_odds[segment_indices] - segments.compute_log_odds(rows, pair)
    scores = np.split(decreases, np.cumsum(word_counts)[:-1])
    return [
        OccludedSegment(index, segments.texts[index], spans[index], values)
        for index, values in zip(selected, scores, strict=True)
    ]


def rank_words(
    segments: Segments, occluded_segments: list[OccludedSegment], weights: np.ndarray
) -> list[tuple[str, float]]:
    """Return the strongest words for each label, with their scores summed at segment `weights`."""
    fitted = segments.pipeline.fitted.values()
    maskers = [component for component in fitted if isinstance(component, NameMasker)]
    totals = defaultdict[str, float](float)
    for segment in occluded_segments:
        for word, score in segment.iter_scored_text():
            # Any other name in the place of a masked one would have the same score.
            if score and not any(masker.is_masked(word) for masker in maskers):
                totals[word] += score * float(weights[segment.index])
    return [
        (word, totals[word])
        for sign in (1, -1)
        for word in sorted(totals, key=lambda word: -sign * totals[word])[:_MAX_LISTED_WORDS]
        if sign * totals[word] >= MIN_LISTED_SCORE
    ]


def _order_segments(log_odds: np.ndarray) -> Iterator[int]:
    """Yield segment indices: two with the highest `log_odds`, one with the lowest, and so on."""
    order = np.argsort(log_odds, kind="stable").tolist()
    for step in range(len(order)):
        yield order.pop(0 if step % 3 == 2 else -1)
