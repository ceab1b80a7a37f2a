"""Attribution problems and series from the emails and blog posts of the `messages` corpus."""

from functools import cache

import pandas as pd

from benchmarks.corpora import Split, get_corpus_path

_MAX_TEXTS_PER_CANDIDATE, _OUTSIDER_TEXT_COUNT = 160, 600
_TRAINING_FRACTION = 0.6


@cache
def load_messages(name: str) -> pd.DataFrame:
    """Return the `label` and `text` of `emails` or `blogs`."""
    table = pd.read_csv(get_corpus_path("messages") / f"{name}.csv").dropna()
    return table.rename(columns={"author": "label"})[["label", "text"]]


def load_emails(is_development: bool) -> pd.DataFrame:
    """Return the emails of the even-numbered senders for development, or else of the others."""
    emails = load_messages("emails")
    return emails[(emails["label"].str[-1].astype(int) % 2 == 0) == is_development]


def split_messages(messages: pd.DataFrame, candidate_count: int, seed: int = 0) -> Split:
    """Train on the first 60% of random authors' messages; test on the rest, and on outsiders'."""
    counts = messages["label"].value_counts().sort_index()
    candidates = counts[counts >= 10].sample(candidate_count, random_state=seed).index
    is_candidate = messages["label"].isin(candidates)
    known = messages[is_candidate].groupby("label").head(_MAX_TEXTS_PER_CANDIDATE)
    by_label = known.groupby("label")["label"]
    is_training = by_label.cumcount() < _TRAINING_FRACTION * by_label.transform("size")
    outsiders = messages[~is_candidate]
    count = max(_OUTSIDER_TEXT_COUNT // max(outsiders["label"].nunique(), 1), 10)
    outsiders = outsiders.groupby("label").head(count).head(_OUTSIDER_TEXT_COUNT)
    return known[is_training], pd.concat([known[~is_training], outsiders])


def assign_series(messages: pd.DataFrame, size: int) -> pd.DataFrame:
    """Add `series` for each `size` consecutive messages of an author, and drop the remainder."""
    series = messages["label"] + "/" + (messages.groupby("label").cumcount() // size).astype(str)
    return messages.assign(series=series)[series.map(series.value_counts()) == size]
