"""Short segments of a document that can be modified and scored again."""

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline, split_batches
from author_id.corpus.passages import PassageCutter, split_text
from author_id.graph.dataset_names import TEST, get_output_dataset

type Scores = dict[str, np.ndarray]
# The indices of the top label and of its rival.
type Pair = tuple[int, int]

# In characters. Occluding every word of a segment takes time quadratic in its length.
_TARGET_SEGMENT_LENGTH, _MAX_SEGMENT_LENGTH = 600, 1200


class Segments:
    """The passages of a document or series, and the segments that they are split into.

    Attributes:
        passages: The passages as they are cut, before any later cleaning step.
        rows: The same table with a row for each segment of at most `_MAX_SEGMENT_LENGTH`.
        texts: The texts of `rows`.
    """

    def __init__(self, pipeline: FittedPipeline, document: pd.DataFrame) -> None:
        self.pipeline = pipeline
        self._dataset = "documents_test"
        for name in pipeline.plan.cleaners:
            if isinstance(pipeline.fitted[name], PassageCutter):
                self._dataset = get_output_dataset(pipeline.plan, name, TEST)
        self.passages = pipeline.clean_documents(document, until=self._dataset)
        rows = self.passages.assign(text=[*map(_split_passage, self.passages["text"])])
        self.rows = rows.explode("text").astype({"text": "str"})
        self.texts: list[str] = self.rows["text"].tolist()

    def score_members(self, rows: pd.DataFrame) -> Scores:
        """Return each member's scores for `rows`: passages or segments, with any texts."""
        rows = rows.reset_index(drop=True).assign(document=np.arange(len(rows)).astype(str))
        rows = rows.drop(columns="group_by", errors="ignore")
        batches = [
            self.pipeline.score_members(batch, self._dataset)
            for batch in split_batches(rows, len(self.pipeline.labels))
        ]
        return {name: np.concatenate([scores[name] for scores in batches]) for name in batches[0]}

    def compute_log_odds(self, rows: pd.DataFrame, pair: Pair) -> np.ndarray:
        """Return the log odds of the first label of `pair` against the second, for each row."""
        logits = self.pipeline.ensemble.compute_adjusted_logits(self.score_members(rows), rows)
        return logits[:, pair[0]] - logits[:, pair[1]]


def _split_passage(text: str) -> list[str]:
    is_long = len(text) > _MAX_SEGMENT_LENGTH
    return split_text(text, round(len(text) / _TARGET_SEGMENT_LENGTH)) if is_long else [text]
