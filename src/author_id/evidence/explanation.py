"""The explanation of one prediction, as `author-id explain` reports it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.attribution.open_set import UNKNOWN
from author_id.errors import UserError, format_names
from author_id.evidence.members import Contribution, compute_contributions, compute_pooling_weight
from author_id.evidence.occlusion import OccludedSegment, compute_occlusion_scores, rank_words
from author_id.evidence.rolling import RollingAttribution, compute_rolling_attribution
from author_id.evidence.segments import Segments
from author_id.evidence.word_rates import WordRate, compare_word_rates
from author_id.text.names import NameMasker
from author_id.utils.arrays import find_top_indices

DEFAULT_WORD_COUNT = 1000


@dataclass(frozen=True)
class Explanation:
    """The prediction for one document, and the evidence for it.

    Attributes:
        document: The document's id.
        labels: All labels, in the order of `probabilities`.
        probabilities: The probability of each label.
        top_label: The most probable label.
        runner_up_label: The rival of `top_label`: `against`, or the second most probable label.
        confidence: The probability that `predicted` is correct.
        predicted: `top_label`, or in an open set possibly "<unknown>".
        log_odds: The natural log of the odds of `top_label` against `runner_up_label`.
        member_contributions: The parts of `log_odds` by kind of evidence; they sum to it.
        word_contributions: The parts of `log_odds` by word; they also sum to it.
        word_rates: The frequent words whose rates separate the two labels, in a long text.
        occluded_segments: The segments with occlusion scores; empty if the text has no
            feature that was seen in training.
        segment_count: The number of segments in the document.
        rolling: The rolling attribution, or None for a short text.
    """

    document: str
    labels: list[str]
    probabilities: np.ndarray
    top_label: str
    runner_up_label: str
    predicted: str
    confidence: float
    log_odds: float
    member_contributions: list[Contribution]
    word_contributions: list[Contribution]
    word_rates: list[WordRate]
    occluded_segments: list[OccludedSegment]
    segment_count: int
    rolling: RollingAttribution | None

    def rank_labels(self, max_count: int = 5) -> list[tuple[str, float]]:
        """Return the `max_count` most probable labels with their probabilities."""
        order = find_top_indices(self.probabilities, max_count)
        return [(self.labels[index], float(self.probabilities[index])) for index in order]

    def select_words(self, sign: int) -> list[Contribution]:
        """Return the strongest words for the top label (1) or its rival (-1)."""
        return [
            part for part in self.word_contributions if part.is_word and sign * part.log_odds > 0
        ]

    def summarise_words(self) -> list[Contribution]:
        """Return `word_contributions` with one total for the listed words of each label."""
        totals = [
            Contribution(
                f"The listed words for {label}",
                sum(part.log_odds for part in self.select_words(sign)),
            )
            for label, sign in [(self.top_label, 1), (self.runner_up_label, -1)]
        ]
        return totals + [part for part in self.word_contributions if not part.is_word]

    @property
    def note(self) -> str:
        """A diagnostic if not all segments have occlusion scores, or else an empty string."""
        if not self.occluded_segments:
            return "Nothing in this text was seen in training, so these are the labels' priors."
        if len(self.occluded_segments) < self.segment_count:
            return (
                f"Of {self.segment_count:,} passages, these {len(self.occluded_segments):,} "
                "have the most extreme log odds."
            )
        return ""


def explain(
    pipeline: FittedPipeline,
    document: pd.DataFrame,
    words: int = DEFAULT_WORD_COUNT,
    window: int | None = None,
    *,
    against: str | None = None,
    open_set: bool = False,
) -> Explanation:
    """Explain the prediction of `pipeline` for one document.

    Args:
        pipeline: The fitted pipeline, such as the catalog's `saved_model`.
        document: A table with one row, as `as_documents([text])` returns it.
        words: The approximate number of words that get an occlusion score.
        window: The length of the rolling window in words; None selects up to 1,000.
        against: The label to compare the top label with. The second most probable label is
            used if it is None or is itself the top label.
        open_set: Whether the text, or a span of it, may be attributed to an unknown author.

    Example:
        >>> explain(model.chain_, as_documents(["The sea was calm."])).top_label
        'coast'
    """
    if against is not None and against not in pipeline.labels:
        raise UserError(
            f"The model has no label {against!r} to compare against; "
            f"choose one of {format_names(pipeline.labels)}."
        )
    decisions = pipeline.predict(document, open_set)
    ensemble, probabilities = pipeline.ensemble, decisions.probabilities[0]
    top_index, rival_index = find_top_indices(probabilities, 2).tolist()
    if against is not None and against != pipeline.labels[top_index]:
        rival_index = pipeline.labels.index(against)
    log_odds = float(np.log(probabilities[top_index] / probabilities[rival_index]))

    segments = Segments(pipeline, document)
    contributions, occluded_segments, word_rates, rolling = [], [], [], None
    if any(map(ensemble.has_evidence, segments.texts)):
        passages = pipeline.clean_documents(document)
        scores = pipeline.score_members(passages)
        contributions = compute_contributions(pipeline, scores, top_index, rival_index)
        if len(segments.texts) != len(passages):
            scores = segments.score_members(segments.texts, np.arange(len(segments.texts)))
        logits = ensemble.compute_adjusted_logits(scores, segments.rows)
        occluded_segments = compute_occlusion_scores(
            segments, logits[:, top_index] - logits[:, rival_index], top_index, rival_index, words
        )
        word_rates = compare_word_rates(pipeline, segments.texts, top_index, rival_index)
        original = document["text"].iloc[0]
        rolling = compute_rolling_attribution(segments, scores, original, window, open_set)
    return Explanation(
        document=document["document"].iloc[0],
        labels=pipeline.labels,
        probabilities=probabilities,
        top_label=pipeline.labels[top_index],
        runner_up_label=pipeline.labels[rival_index],
        predicted=[*pipeline.labels, UNKNOWN][decisions.label_indices[0]],
        confidence=float(decisions.confidences[0]),
        log_odds=log_odds,
        member_contributions=_add_remainder(
            contributions, log_odds, "Prior, and calibration for the text's length and language"
        ),
        word_contributions=_add_remainder(
            _sum_word_scores(segments, occluded_segments),
            log_odds,
            "Remainder: absent words, combinations of words, unscored passages and the prior",
        ),
        word_rates=word_rates,
        occluded_segments=occluded_segments,
        segment_count=len(segments.texts),
        rolling=rolling,
    )


def _sum_word_scores(segments: Segments, occluded: list[OccludedSegment]) -> list[Contribution]:
    """Return the strongest words for each side and the rest, in the document's log odds."""
    fitted = segments.pipeline.fitted.values()
    maskers = [component for component in fitted if isinstance(component, NameMasker)]
    words = {segment.text[start:end] for segment in occluded for start, end in segment.spans}
    # Any other name in the place of a masked one would have the same score.
    names = {word for word in words if any(masker.is_masked(word) for masker in maskers)}
    weight = compute_pooling_weight(segments.pipeline.ensemble, len(segments.texts))
    listed = [
        Contribution(word, weight * sign * score, is_word=True)
        for sign in (1, -1)
        for word, score in rank_words(occluded, sign, names)
    ]
    total = weight * sum(float(segment.scores.sum()) for segment in occluded)
    return _add_remainder(listed, total, "The other scored words")


def _add_remainder(parts: list[Contribution], total: float, description: str) -> list[Contribution]:
    return [*parts, Contribution(description, total - sum(part.log_odds for part in parts))]
