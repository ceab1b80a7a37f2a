"""Build the cohort and the calibration trials from the reference documents.

A *source* is the text on one side of a pair: one or more works by one author. A *sample* is an
excerpt of a source, and a *trial* is a pair of samples whose ground truth is known.
"""

from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.corpus.passages import split_text
from author_id.errors import UserError
from author_id.verification.method import Method
from author_id.verification.shared_text import TEXT_SEPARATOR

MIN_SAMPLE_LENGTH, MAX_SAMPLE_LENGTH = 180, 64_000
AUTHOR_GROUP_COUNT = 6

_SOURCES_PER_AUTHOR = 4
MAX_SOURCE_PAIRS, _MAX_SOURCE_CHARACTERS, _MAX_TRIALS = 1000, 16_000_000, 40_000
# A small reference gets several series of samples from each source, to reduce sampling noise.
_TARGET_SERIES_COUNT, _MAX_SERIES_PER_SOURCE = 60, 4
_MIN_PASSAGE_LENGTH = 1_000
# Long texts are cut at both lengths, so that whitening also removes the effect of length.
_PASSAGE_LENGTHS = 8_000, 32_000
_MAX_COHORT_SIZE, _MAX_PASSAGES_PER_AUTHOR = 800, 60

type Source = tuple[int, ...]


def build_cohort(reference: Pairs) -> pd.DataFrame:
    """Return the passages that methods use as the background: `document`, `text`, `author`."""
    documents, rng = reference.documents, np.random.default_rng(0)
    rows = []
    for author, works in documents[~documents["is_copy"]].groupby("author"):
        texts = works.sort_values("work", kind="stable")["text"].tolist()
        passages = [passage for text in _join_short_texts(texts) for passage in _cut_text(text)]
        selected = rng.permutation(len(passages))[:_MAX_PASSAGES_PER_AUTHOR]
        rows += [(rank, passages[index], author) for rank, index in enumerate(selected)]
    # Selecting by rank keeps as many authors as possible within the limit.
    cohort = pd.DataFrame(rows, columns=["rank", "text", "author"])
    cohort = cohort.sort_values("rank", kind="stable").head(_MAX_COHORT_SIZE)
    return make_text_table(cohort["text"].tolist()).assign(author=cohort["author"].to_numpy())


def build_trials(reference: Pairs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the samples and the trials, at every combination of lengths.

    The columns `known` and `questioned` of the trials are rows of the samples.
    """
    documents, pairs, rng = reference.documents, reference.table, np.random.default_rng(0)
    candidates: list[tuple[Source, Source]]
    if len(pairs):
        candidates = [*zip(pairs["known"], pairs["questioned"], strict=True)]
    else:
        candidates = _pair_sources(documents, rng)
    source_pairs, texts = _select_pairs(candidates, documents, rng)
    series_count = int(np.clip(_TARGET_SERIES_COUNT // len(texts), 1, _MAX_SERIES_PER_SOURCE))

    samples: list[str] = []
    sample_rows: dict[tuple[Source, int], range] = {}
    for (source, text), series in product(texts.items(), range(series_count)):
        excerpts = _sample_excerpts(text, rng)
        sample_rows[source, series] = range(len(samples), len(samples) + len(excerpts))
        samples += excerpts

    authors, rows = documents["author"].to_dict(), []
    group_count = min(AUTHOR_GROUP_COUNT, documents["author"].nunique())
    for index, (known, questioned) in enumerate(source_pairs):
        pair_authors = authors[known[0]], authors[questioned[0]]
        groups = {author % group_count for author in pair_authors}
        while len(groups) < 2:
            groups.add(int(rng.integers(group_count)))
        # The bits of `fold` are the two author groups that the trial's background excludes.
        fold = sum(1 << group for group in groups)
        for series in range(series_count):
            combined = product(sample_rows[known, series], sample_rows[questioned, series])
            rows += [(*both, *pair_authors, index, fold) for both in combined]
    columns = ["known", "questioned", "known_author", "questioned_author", "source_pair", "fold"]
    trials = pd.DataFrame(rows, columns=columns).assign(is_drawn=pairs.empty)
    trials = trials.iloc[np.sort(rng.permutation(len(trials))[:_MAX_TRIALS])]
    lengths = np.array([*map(len, samples)])
    return make_text_table(samples), trials.reset_index(drop=True).assign(
        known_length=lengths[trials["known"]], questioned_length=lengths[trials["questioned"]]
    )


def score_trials(method: Method, X: Any, trials: pd.DataFrame, authors: np.ndarray) -> np.ndarray:
    """Score each trial against a background without its two groups of the cohort's `authors`."""
    scores, pairs = np.empty(len(trials)), trials[["known", "questioned"]].to_numpy()
    group_bits = 1 << (authors % AUTHOR_GROUP_COUNT)
    for fold, rows in trials.groupby("fold").indices.items():
        scores[rows] = method.score_pairs(X, pairs[rows], np.flatnonzero((group_bits & fold) == 0))
    return scores


def make_text_table(texts: list[str]) -> pd.DataFrame:
    """Return `texts` as the table that views read."""
    return pd.DataFrame({"document": map(str, range(len(texts))), "text": texts}, dtype="str")


def _join_short_texts(texts: list[str]) -> list[str]:
    joined = texts[:1]
    for text in texts[1:]:
        if len(joined[-1]) + len(text) <= _MIN_PASSAGE_LENGTH:
            joined[-1] += TEXT_SEPARATOR + text
        else:
            joined.append(text)
    return joined


def _cut_text(text: str) -> list[str]:
    counts = {max(1, round(len(text) / length)) for length in _PASSAGE_LENGTHS}
    return [passage for count in sorted(counts) for passage in split_text(text, count)]


def _pair_sources(documents: pd.DataFrame, rng: np.random.Generator) -> list[tuple[Source, Source]]:
    """Split each author's works into sources, and return (known, questioned) candidates."""
    by_author: list[list[Source]] = []
    for _, works in documents[~documents["is_copy"]].groupby("author"):
        work_indices = pd.factorize(works["work"])[0]
        # Works that are too short to be a sample share a source.
        max_count = works["text"].str.len().sum() // (2 * MIN_SAMPLE_LENGTH)
        source_indices = work_indices % np.clip(max_count, 2, _SOURCES_PER_AUTHOR)
        rows = works.index.to_numpy()
        by_author.append([tuple(rows[source_indices == i]) for i in np.unique(source_indices)])
    if (author_count := sum(len(sources) > 1 for sources in by_author)) < 2:
        raise UserError(
            f"The reference has {author_count} author(s) with two or more works, and calibration "
            "needs at least 2, because same-author pairs come from different works; add works, "
            "or set input.group=false if the texts of a group are separate works."
        )
    # Each source is questioned in turn, and the author's other sources are the known text.
    splits = [
        (author, tuple(chain(*sources[:index], *sources[index + 1 :])), questioned)
        for author, sources in enumerate(by_author)
        for index, questioned in enumerate(sources)
    ]
    candidates = [(known, questioned) for _, known, questioned in splits if known]
    draws = rng.integers(len(splits), size=(4 * MAX_SOURCE_PAIRS, 2))
    for first, second in np.unique(draws, axis=0):
        (author, known, only_source), (other_author, _, questioned) = splits[first], splits[second]
        if author != other_author:
            candidates.append((known or only_source, questioned))
    # A pair and its reverse are one observation.
    shuffled = (candidates[index] for index in rng.permutation(len(candidates)))
    return list({frozenset(pair): pair for pair in shuffled}.values())


def _select_pairs(
    candidates: list[tuple[Source, Source]], documents: pd.DataFrame, rng: np.random.Generator
) -> tuple[list[tuple[Source, Source]], dict[Source, str]]:
    """Return a random subset of `candidates` within the limits, and the text of each source."""
    authors, document_texts = documents["author"].to_dict(), documents["text"].to_dict()
    by_class: dict[bool, list[tuple[Source, Source]]] = {True: [], False: []}
    for known, questioned in (candidates[index] for index in rng.permutation(len(candidates))):
        lengths = [sum(len(document_texts[row]) for row in rows) for rows in (known, questioned)]
        if min(lengths) >= MIN_SAMPLE_LENGTH:
            by_class[authors[known[0]] == authors[questioned[0]]].append((known, questioned))
    if not all(by_class.values()):
        raise UserError(
            "The reference texts are too short: calibration needs same-author and different-author "
            f"pairs with at least {MIN_SAMPLE_LENGTH} characters on each side; add text."
        )
    selected, character_count = [], 0
    texts: dict[Source, str] = {}
    for rank, pairs in product(range(MAX_SOURCE_PAIRS // 2), by_class.values()):
        if rank >= len(pairs):
            continue
        new_sources = [source for source in pairs[rank] if source not in texts]
        if new_sources and character_count > _MAX_SOURCE_CHARACTERS:
            continue
        selected.append(pairs[rank])
        for source in new_sources:
            texts[source] = TEXT_SEPARATOR.join(document_texts[row] for row in source)
            character_count += min(len(texts[source]), MAX_SAMPLE_LENGTH)
    return selected, texts


def _sample_excerpts(text: str, rng: np.random.Generator) -> list[str]:
    """Return the longest excerpt of `text`, and one of about half the length at each step."""
    longest = min(len(text), MAX_SAMPLE_LENGTH)
    halvings = np.arange(1, np.log2(longest / MIN_SAMPLE_LENGTH))
    lengths = longest / 2 ** np.r_[0, halvings + rng.uniform(-0.5, 0.5, len(halvings))]
    starts = rng.integers(len(text) - lengths.astype(int) + 1)
    return [
        text[start : start + int(length)] for start, length in zip(starts, lengths, strict=True)
    ]
