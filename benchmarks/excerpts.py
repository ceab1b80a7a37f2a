"""Evaluation sets of excerpts from documents that the model has not seen."""

import re
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.corpora import Split, get_corpus_path

FICTION_LANGUAGES = ("british", "german", "polish")


@cache
def load_documents(name: str) -> pd.DataFrame:
    """Return the `label` and `text` of `federalist`, `novels` or a language of `fiction`."""
    if name in FICTION_LANGUAGES:
        paths = sorted((get_corpus_path("fiction") / name).glob("*.txt"))
        labels = [path.stem.partition("_")[0] for path in paths]
    else:
        paths = sorted(get_corpus_path(name).glob("known/*/*" if name == "federalist" else "*/*"))
        labels = [path.parent.name for path in paths]
    return pd.DataFrame({"label": labels, "text": [path.read_text("utf-8") for path in paths]})


def hold_out_documents(documents: pd.DataFrame, seed: int) -> Split:
    """Hold out a fifth of the documents of each author who has several, and at least one."""
    shuffled = documents.sample(frac=1, random_state=seed)
    by_author = shuffled.groupby("label")["label"]
    counts = by_author.transform("size")
    is_held_out = (counts > 1) & (by_author.cumcount() < np.maximum(counts // 5, 1))
    return shuffled[~is_held_out].sort_index(), shuffled[is_held_out].sort_index()


def draw_candidates(documents: pd.DataFrame, candidate_count: int, seed: int) -> Split:
    """Train on random authors; test on their held-out documents and on up to 12 by others."""
    counts = documents["label"].value_counts().sort_index()
    candidates = counts[counts > 1].sample(candidate_count, random_state=seed).index
    is_candidate = documents["label"].isin(candidates)
    train, test = hold_out_documents(documents[is_candidate], seed)
    others = documents[~is_candidate].sample(frac=1, random_state=seed).head(12)
    return train, pd.concat([test, others])


def sample_excerpts(
    documents: pd.DataFrame, word_count: int, total_count: int, seed: int
) -> pd.DataFrame:
    """Return about `total_count` excerpts of `word_count` words, equally many for each author.

    A document that is too short is taken whole.
    """
    rng, rows = np.random.default_rng([seed, word_count]), []
    by_author = documents.groupby("label")["text"]
    for label, texts in by_author:
        for text in texts.sample(-(-total_count // len(by_author)), replace=True, random_state=rng):
            starts = _find_word_starts(text)
            first = rng.integers(max(len(starts) - word_count, 1))
            last = min(first + word_count, len(starts) - 1)
            rows.append((label, text[starts[first] : starts[last]].strip()))
    return pd.DataFrame(rows, columns=["label", "text"])


@cache
def _find_word_starts(text: str) -> np.ndarray:
    return np.array([*(match.start() for match in re.finditer(r"\S+", text)), len(text)])
