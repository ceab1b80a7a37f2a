"""Large inputs without duplicates, extracted from the novels, C50 and newsgroups corpora."""

import re
from functools import cache

import pandas as pd

from benchmarks.corpora import load_split

_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z])")


@cache
def _load_sources() -> list[tuple[str, str]]:
    """Return (label, text) pairs; the label is a novel's author, or else the corpus name."""
    sources = []
    for corpus in ("novels", "c50", "newsgroups"):
        table = pd.concat(load_split(corpus))
        labels = table["label"] if corpus == "novels" else [corpus] * len(table)
        sources += zip(labels, (" ".join(text.split()) for text in table["text"]), strict=True)
    return sources


def _sample_distinct(rows: list[tuple[str, str]], count: int) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["label", "text"]).drop_duplicates("text")
    table = table.sample(count, random_state=0, ignore_index=True)
    return table.assign(document=table.index.astype(str))


def generate_sentences(count: int) -> pd.DataFrame:
    rows = [
        (label, sentence)
        for label, text in _load_sources()
        for sentence in _SENTENCE_END.split(text)
    ]
    return _sample_distinct([row for row in rows if 40 <= len(row[1]) <= 1000], count)


def generate_fragments(count: int, word_count: int = 7) -> pd.DataFrame:
    rows = []
    for label, text in _load_sources():
        tokens = text.split()
        rows += [
            (label, " ".join(tokens[start : start + word_count]))
            for start in range(0, len(tokens), word_count)
        ]
    return _sample_distinct(rows, count)
