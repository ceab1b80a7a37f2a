"""Estimate the peak memory of training, and refuse a job that cannot fit before it starts."""

from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.training import build_member, check_size_limits
from author_id.corpus.limits import InputTooLargeError
from author_id.graph.plan import Plan
from author_id.utils.memory_limit import find_memory_limit

# These keep the estimate below the peaks that `python -m benchmarks.labels` measures.
_BASE_BYTES = 350_000_000
_BYTES_PER_CHARACTER = 15
_BYTES_PER_SCORE = 4
# The logits and the probabilities take as much memory as this many channels.
_OUTPUT_CHANNEL_COUNT = 2
_PASSAGE_CHARACTERS = 1500


def estimate_training_bytes(
    plan: Plan, train: pd.DataFrame, test: pd.DataFrame | None = None
) -> int:
    """Return a lower estimate of the peak memory for the documents `train` and `test`."""
    label_count, passage_count = train["label"].nunique(), _count_passages(train)
    channel_count = _OUTPUT_CHANNEL_COUNT + sum(
        # A member that does not declare its channels has at least one.
        getattr(build_member(spec), "channel_count", 1)
        for spec in plan.models.values()
        if not check_size_limits(spec, label_count, passage_count)
    )
    # Features and scores peak in different steps, and so do the training and the test scores.
    row_count = max(passage_count, 0 if test is None else _count_passages(test))
    score_bytes = _BYTES_PER_SCORE * row_count * label_count * channel_count
    feature_bytes = _BYTES_PER_CHARACTER * int(train["text"].str.len().sum())
    return _BASE_BYTES + max(score_bytes, feature_bytes)


def check_training_memory(
    plan: dict[str, Any], train: pd.DataFrame, test: pd.DataFrame | None = None
) -> dict[str, int]:
    """Return the estimate, or raise `InputTooLargeError` if it exceeds the memory limit."""
    byte_count = estimate_training_bytes(Plan.model_validate(plan), train, test)
    limit = find_memory_limit()
    if limit and byte_count > limit.usable_bytes:
        test_size = "" if test is None else f" and predicting {len(test):,}"
        raise InputTooLargeError(
            f"Training on {len(train):,} texts with {train['label'].nunique():,} labels{test_size} "
            f"needs at least {(byte_count + limit.reserved_bytes) / 1e9:,.1f} GB of memory, but "
            f"{limit.source} is {limit.byte_count / 1e9:,.1f} GB; use fewer labels or texts, or "
            "allow more memory."
        )
    return {"peak_bytes": byte_count}


def _count_passages(documents: pd.DataFrame) -> int:
    return int(np.maximum(documents["text"].str.len().to_numpy() // _PASSAGE_CHARACTERS, 1).sum())
