"""The explanation of one prediction, as `author-id explain` reports it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.corpus.series import get_answer_ids
from author_id.errors import UserError, format_names
from author_id.evidence.members import Contribution, compute_contributions
from author_id.evidence.occlusion import OccludedSegment, compute_occlusion_scores, rank_words
from author_id.evidence.rolling import RollingAttribution, compute_rolling_attribution
from author_id.evidence.segments import Segments
from author_id.evidence.word_rates import WordRate, compare_word_rates
from author_id.report.answers import Answer
from author_id.utils.arrays import find_top_indices
from author_id.utils.diagnostics import get_notes

DEFAULT_WORD_COUNT = 1000
# The darkest colour needs at least this score, however low the other scores are.
_MIN_COLOUR_LIMIT = 0.5


@dataclass(frozen=True)
class Explanation:
    """The prediction for one document or series, and the evidence for it.

    Attributes:
        document: The id of the document or series.
        answer: The predicted label and the distribution to show, or the reason for no answer.
        top_label: The most probable label.
        runner_up_label: The rival of `top_label`: `against`, or the second most probable label.
        log_odds: The natural log of the odds of `top_label` against `runner_up_label`.
        member_contributions: The parts of `log_odds` by kind of evidence; they sum to it.
        word_rates: The frequent words whose rates separate the two labels, in a long text.
        word_scores: Without `word_rates`, the words with the most extreme occlusion scores.
        occluded_segments: The segments with occlusion scores; empty if the text has no
            feature that was seen in training.
        segment_count: The number of segments in the document.
        rolling: The rolling attribution, or None for a short text.
        input_notes: The reader's notes on the input that the document is from.
    """

    document: str
    answer: Answer
    top_label: str
    runner_up_label: str
    log_odds: float
    member_contributions: list[Contribution]
    word_rates: list[WordRate]
    word_scores: list[tuple[str, float]]
    occluded_segments: list[OccludedSegment]
    segment_count: int
    rolling: RollingAttribution | None
    input_notes: list[str]

    @property
    def colour_limit(self) -> float:
        """The absolute occlusion score that maps to the darkest colour."""
        scores = np.concatenate([[0], *(segment.scores for segment in self.occluded_segments)])
        return max(float(np.quantile(np.abs(scores), 0.98)), _MIN_COLOUR_LIMIT)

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
    """Explain the prediction of `pipeline` for one document, or for one series of documents.

    Args:
        pipeline: The fitted pipeline, such as the catalog's `saved_model`.
        document: A table with one row, as `as_documents([text])` returns it, or with the rows of
            one value of the column `group_by`.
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
    ranking = find_top_indices(probabilities).tolist()
    pair = ranking[0], ranking[1]
    if against is not None and against != pipeline.labels[ranking[0]]:
        pair = ranking[0], pipeline.labels.index(against)
    log_odds = float(np.log(probabilities[pair[0]] / probabilities[pair[1]]))

    # The ids within a series may repeat.
    documents = document.assign(document=np.arange(len(document)).astype(str))
    segments = Segments(pipeline, documents)
    contributions, occluded_segments, word_rates, word_scores, rolling = [], [], [], [], None
    if any(map(ensemble.has_evidence, segments.texts)):
        passages = pipeline.clean_documents(documents)
        scores = pipeline.score_members(passages)
        weights = ensemble.predict(scores, passages).passage_weights
        contributions = compute_contributions(pipeline, scores, weights, pair, log_odds)
        if len(segments.texts) != len(passages):
            scores = segments.score_members(segments.rows)
        logits = ensemble.compute_adjusted_logits(scores, segments.rows)
        segment_log_odds = logits[:, pair[0]] - logits[:, pair[1]]
        occluded_segments = compute_occlusion_scores(segments, segment_log_odds, pair, words)
        # Deletion scores neither absent words nor unscored passages, so rates describe a long text.
        if not (word_rates := compare_word_rates(segments, weights, pair)):
            segment_weights = ensemble.pool_passages(logits, segments.rows).passage_weights
            word_scores = rank_words(segments, occluded_segments, segment_weights)
        original = "\n\n".join(document["text"])
        rolling = compute_rolling_attribution(
            segments, scores, original, decisions, pair, window, open_set
        )
    return Explanation(
        document=get_answer_ids(document).iloc[0],
        answer=Answer(
            decisions.get_predicted_labels(pipeline.labels)[0],
            decisions.reasons[0],
            float(decisions.unknown_probabilities[0]),
            [(pipeline.labels[index], float(probabilities[index])) for index in ranking],
        ),
        top_label=pipeline.labels[pair[0]],
        runner_up_label=pipeline.labels[pair[1]],
        log_odds=log_odds,
        member_contributions=contributions,
        word_rates=word_rates,
        word_scores=word_scores,
        occluded_segments=occluded_segments,
        segment_count=len(segments.texts),
        rolling=rolling,
        input_notes=get_notes(document),
    )
