"""Read the language models' log-likelihoods from the members' scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from author_id.attribution.training import OutOfFoldScores
from author_id.models.lazy_scores import LazyScores
from author_id.text.views import get_texts
from author_id.utils.array_checks import check_state

type Channels = dict[str, int]
"""The index of one score channel for each of some members."""


def select_likelihood_members(
    scores: Mapping[str, OutOfFoldScores],
) -> tuple[Channels, dict[str, np.ndarray], np.ndarray]:
    """Return the channels, scores and rows of the likelihood members that scored the most rows."""
    members = {name: each for name, each in scores.items() if each.likelihood_channel is not None}
    rows = max((each.rows for each in (members or scores).values()), key=len)
    channels = {
        name: each.likelihood_channel
        for name, each in sorted(members.items())
        if each.likelihood_channel is not None and len(each.rows) == len(rows)
    }
    return channels, {name: scores[name].values for name in channels}, rows


def read_relative_likelihoods(scores: Mapping[str, np.ndarray], channels: Channels) -> LazyScores:
    """Return each label's advantage in `channels`, as a fraction of the mean cross entropy.

    The result has the same scale at every length. It also cancels most of the advantage that a
    label with little training text, and so a smoother model, has on rare words.
    """
    log_likelihoods = LazyScores.from_arrays(
        [scores[name][:, :, index, None] for name, index in channels.items()]
    )

    def read_rows(rows: slice | np.ndarray) -> np.ndarray:
        values = log_likelihoods.read_rows(rows)
        mean = values.mean(axis=1, keepdims=True)
        values -= mean
        values /= np.maximum(np.abs(mean), 1)
        return values

    return LazyScores(read_rows, log_likelihoods.shape)


def get_passage_lengths(passages: pd.DataFrame) -> np.ndarray:
    """Return each passage's number of characters, plus one for its end token."""
    return np.fromiter(map(len, get_texts(passages, "text")), float, len(passages)) + 1


def check_channels(scores: Mapping[str, np.ndarray], channels: Channels) -> None:
    """Check that `scores` has every one of `channels`."""
    for name, index in channels.items():
        is_present = name in scores and index in range(scores[name].shape[2])
        check_state(is_present, f"score channel {index} of {name!r}")
