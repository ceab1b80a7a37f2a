"""Descriptive statistics of the training texts, and the key terms of each label."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from author_id.exploration.term_counts import CorpusCounts, TermCounts, sum_rows_by_group
from author_id.text.name_detection import MAX_NAME_SHARE, compute_name_shares
from author_id.text.names import get_work_indices
from author_id.text.tokens import Tokens
from author_id.utils.arrays import find_top_indices

_MAX_KEY_TERMS = 8
# The critical value of the log-likelihood ratio at p = 0.01.
_MIN_KEYNESS = 6.63
# Excludes terms that are specific to one work, such as its subject.
_MIN_WORK_FREQUENCY = 5


def profile_corpus(corpus: CorpusCounts) -> pd.DataFrame:
    """Return a `count` per measure and, where it applies, its `share` of the total."""
    lengths, frequencies = corpus.lengths, corpus.words.matrix.sum(axis=0)
    hapax_count = np.sum(frequencies == 1)
    rows = [
        ("Texts", len(lengths), np.nan),
        ("Words", lengths.sum(), np.nan),
        ("Vocabulary", len(frequencies), np.nan),
        ("Words seen once", hapax_count, hapax_count / max(len(frequencies), 1)),
        ("Words in the median text", np.median(lengths), np.nan),
        ("Words in the longest text", lengths.max(), np.nan),
    ]
    # The round numbers just above the 10th, 50th, 90th and 98th length percentiles.
    thresholds = np.outer(10 ** np.arange(9), [1, 2, 3, 5, 7]).ravel()
    indices = thresholds.searchsorted(np.quantile(lengths, [0.1, 0.5, 0.9, 0.98]), side="right")
    for threshold in np.unique(thresholds[indices]).tolist():
        is_shorter = lengths < threshold
        rows.append((f"Texts under {threshold:,} words", is_shorter.sum(), is_shorter.mean()))
    return pd.DataFrame(rows, columns=["measure", "count", "share"]).astype({"count": int})


def count_label_sizes(corpus: CorpusCounts) -> pd.DataFrame:
    """Return the number of texts and of words per label."""
    words = np.bincount(corpus.y, corpus.lengths).astype(int)
    return pd.DataFrame({"label": corpus.labels, "texts": np.bincount(corpus.y), "words": words})


def list_names(passages: pd.DataFrame, tokens: Tokens) -> set[str]:
    """Return the words that are mostly names, in lower case; `tokens` must keep their case."""
    shares = compute_name_shares(tokens, get_work_indices(passages))
    return set(shares.index[shares > MAX_NAME_SHARE])


def find_key_terms(corpus: CorpusCounts, names: Collection[str] = ()) -> pd.DataFrame:
    """Return each label's key words and patterns, with their frequency `ratio` to other labels.

    Terms that contain one of the lower-case `names` are omitted.
    """
    rows = [
        (corpus.labels[label_index], kind, *term_row)
        for kind, counts in {"word": corpus.words, "pattern": corpus.patterns}.items()
        for label_index, *term_row in _iter_key_terms(counts, corpus, set(names))
    ]
    return pd.DataFrame(rows, columns=["label", "kind", "term", "count", "ratio"])


def _iter_key_terms(
    counts: TermCounts, corpus: CorpusCounts, names: set[str]
) -> Iterator[tuple[int, str, int, float]]:
    """Yield (label index, term, count, ratio), ranked by Dunning's log-likelihood ratio."""
    # A work that has several labels counts once for each.
    pairs, works = np.unique(corpus.works * len(corpus.labels) + corpus.y, return_inverse=True)
    y, matrix = pairs % len(corpus.labels), sum_rows_by_group(works, counts.matrix)
    frequencies = sum_rows_by_group(y, matrix).sorted_indices()
    work_frequencies = sum_rows_by_group(y, (matrix > 0).astype(np.int32)).sorted_indices()
    has_name = np.array([not names.isdisjoint(term.split()) for term in counts.terms], bool)
    label_totals, term_totals = frequencies.sum(axis=1).astype(float), frequencies.sum(axis=0)
    for label_index, work_count in enumerate(np.bincount(y)):
        cells = slice(frequencies.indptr[label_index], frequencies.indptr[label_index + 1])
        terms, observed = frequencies.indices[cells], frequencies.data[cells]
        if not 0 < label_totals[label_index] < label_totals.sum():
            continue
        label_fraction = label_totals[label_index] / label_totals.sum()
        observed_elsewhere = term_totals[terms] - observed
        keyness = compute_keyness(observed, observed_elsewhere, label_fraction)
        is_rare = work_frequencies.data[cells] < min(_MIN_WORK_FREQUENCY, work_count // 2 + 1)
        keyness[is_rare | has_name[terms]] = 0
        count_ratios = observed / np.maximum(observed_elsewhere, 0.5)
        ratios = count_ratios * (1 - label_fraction) / label_fraction
        top = find_top_indices(keyness, _MAX_KEY_TERMS)
        for index in top[keyness[top] >= _MIN_KEYNESS]:
            yield label_index, counts.terms[terms[index]], int(observed[index]), ratios[index]


def compute_keyness(counts: np.ndarray, other_counts: np.ndarray, fraction: float) -> np.ndarray:
    """Return Dunning's log-likelihood ratio, negated for terms that `counts` underuses.

    `fraction` is the share of all words that the group of `counts` has.
    """
    totals = counts + other_counts
    expected = totals * fraction
    ratio = 2 * (rel_entr(counts, expected) + rel_entr(other_counts, totals - expected))
    return np.copysign(ratio, counts - expected)
