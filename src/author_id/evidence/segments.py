"""Short segments of a document that can be modified and scored again."""

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline, split_batches
from author_id.corpus.passages import PassageCutter, split_text
from author_id.graph.dataset_names import TEST, get_output_dataset

type Scores = dict[str, np.ndarray]

# In characters. Occluding every word of a segment takes time quadratic in its length.
_TARGET_SEGMENT_LENGTH, _MAX_SEGMENT_LENGTH = 600, 1200


class Segments:
    """A document's passages, with those above `_MAX_SEGMENT_LENGTH` split further."""

    def __init__(self, pipeline: FittedPipeline, document: pd.DataFrame) -> None:
        self.pipeline = pipeline
        cutters = [
            name
            for name in pipeline.plan.cleaners
            if isinstance(pipeline.fitted[name], PassageCutter)
        ]
        self._dataset = (
            get_output_dataset(pipeline.plan, cutters[-1], TEST) if cutters else "documents_test"
        )
        passages = pipeline.clean_documents(document, until=self._dataset)
        passage_segments = [
            split_text(text, round(len(text) / _TARGET_SEGMENT_LENGTH))
            if len(text) > _MAX_SEGMENT_LENGTH
            else [text]
            for text in passages["text"]
        ]
        self.texts = [text for segments in passage_segments for text in segments]
        self.rows = passages.iloc[
            np.repeat(np.arange(len(passage_segments)), [*map(len, passage_segments)])
        ].assign(text=self.texts)

    def score_members(self, texts: list[str], segment_indices: np.ndarray) -> Scores:
        """Return each member's scores for `texts`, which replace those at `segment_indices`."""
        rows = self.rows.iloc[segment_indices].reset_index(drop=True)
        rows = rows.assign(text=texts, document=np.arange(len(rows)).astype(str))
        batches = [
            self.pipeline.score_members(batch, self._dataset)
            for batch in split_batches(rows, len(self.pipeline.labels))
        ]
        return {name: np.concatenate([scores[name] for scores in batches]) for name in batches[0]}
