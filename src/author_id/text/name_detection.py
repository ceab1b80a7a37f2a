"""Find the names in a corpus from capitalisation and from how words are distributed over works."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from author_id.text.splitting import is_unspaced_letter
from author_id.text.tokens import Tokens

# A capitalised word is a name if it is almost never in lower case, unless most works use it.
_MAX_LOWER_CASE_RATIO, _MAX_WORK_FRACTION = 0.1, 0.6
# A word is concentrated if one work has this count and rate of it, at this multiple of its
# background rate. The background leaves out the top tenth of the works, such as sequels.
_MIN_COUNT, _MIN_RATE, _MIN_RATE_RATIO, _TRIMMED_FRACTION = 5, 3e-4, 30, 0.1
# Outside this range of capitalised words, a corpus is in one letter case, which marks no name.
_CAPITALISED_FRACTION_RANGE = 0.005, 0.8
# A run of unspaced letters must be about as distinctive as one word among this many.
_TERM_PERPLEXITY = 50_000
MAX_RUN_LENGTH = 4
# A word with a higher result of `compute_name_shares` is left out of tables.
MAX_NAME_SHARE = 0.5
# Above this fraction of capitalised words within sentences, a language capitalises its nouns.
_MAX_INNER_CAPITAL_FRACTION = 0.18


@dataclass(frozen=True)
class NameCounts:
    """The terms of a corpus, their counts in each work, and which of them are names.

    Attributes:
        terms: Tokens, or runs of `run_length` letters in a script without spaces.
        counts: The count of each term in each work, of shape (terms, works).
        is_name: A flag for each term.
        is_cased: Whether capitalisation distinguishes words in the corpus.
        run_length: The argument for `join_unspaced_letters`.
    """

    terms: list[str]
    counts: sparse.csr_array
    is_name: np.ndarray
    is_cased: bool
    run_length: int

    @classmethod
    def from_tokens(cls, tokens: Tokens, work_indices: np.ndarray) -> Self:
        """Count `tokens`, whose rows belong to the works in `work_indices`, numbered from 0."""
        run_length = _choose_run_length(tokens)
        terms, _ = join_unspaced_letters(tokens, run_length)
        counts = terms.count_by_group(work_indices)
        totals = counts.sum(axis=1)
        is_upper = np.array([term[0].isupper() for term in terms.types], bool)
        is_lower = np.array([term[0].islower() for term in terms.types], bool)
        low, high = _CAPITALISED_FRACTION_RANGE
        is_cased = bool(
            low < totals[is_upper].sum() / max(totals @ (is_upper | is_lower), 1) < high
        )

        is_name = np.array([term[0].isalpha() for term in terms.types], bool)
        is_name &= _find_concentrated_terms(counts)
        if is_cased:
            total_by_term = dict(zip(terms.types, totals.tolist(), strict=True))
            lower_totals = np.array([total_by_term.get(term.lower(), 0) for term in terms.types])
            is_widespread = np.diff(counts.indptr) >= _MAX_WORK_FRACTION * counts.shape[1]
            is_name &= ~is_lower
            is_name |= is_upper & ~is_widespread & (lower_totals <= _MAX_LOWER_CASE_RATIO * totals)
        return cls(terms.types, counts, is_name, is_cased, run_length)

    def compute_typical_work_count(self) -> float:
        """Return the effective number of works that use a name: the median over occurrences."""
        counts = self.counts[self.is_name].astype(np.float64)
        if not counts.nnz:
            return np.inf
        totals = counts.sum(axis=1)
        work_counts = totals**2 / counts.multiply(counts).sum(axis=1)
        return float(np.quantile(work_counts, 0.5, weights=totals, method="inverted_cdf"))


def compute_name_shares(tokens: Tokens, work_indices: np.ndarray) -> pd.Series:
    """Return the fraction of each lower-case word's uses that are names, for tables of words.

    Unlike masking, this counts a name that most works share, such as "John": a word is a name
    where it is capitalised within a sentence. Without that sign, `NameCounts` decides.
    """
    follows_word = np.array([each[0].isalpha() or each == "," for each in tokens.types], bool)
    is_inner = np.append(False, follows_word[tokens.ids])
    is_inner[tokens.offsets] = False
    inner_counts = np.bincount(tokens.ids[is_inner[:-1]], minlength=len(tokens.types))
    is_title = np.array([len(each) > 1 and each.istitle() for each in tokens.types], bool)
    is_lower = np.array([each.islower() for each in tokens.types], bool)
    terms, totals = tokens.types, np.where(is_title, inner_counts, tokens.count_types() * is_lower)
    name_counts = totals * is_title
    capital_fraction = name_counts.sum() / max(totals.sum(), 1)
    if not _CAPITALISED_FRACTION_RANGE[0] < capital_fraction < _MAX_INNER_CAPITAL_FRACTION:
        names = NameCounts.from_tokens(tokens, work_indices)
        terms, totals = names.terms, names.counts.sum(axis=1)
        name_counts = totals * names.is_name
    table = pd.DataFrame({"names": name_counts, "total": totals})
    sums = table.groupby(np.array([term.lower() for term in terms], object), sort=False).sum()
    return sums["names"] / sums["total"].clip(lower=1)


def join_unspaced_letters(tokens: Tokens, run_length: int) -> tuple[Tokens, np.ndarray]:
    """Replace each letter of a script without spaces by the `run_length` letters from it on.

    Returns the terms, one for each token, and the positions at which a term is such a run.
    """
    if run_length == 1:
        return tokens, np.empty(0, np.int64)
    is_letter = np.array([*map(is_unspaced_letter, tokens.types)], bool)[tokens.ids]
    row_ends = np.repeat(tokens.offsets[1:], np.diff(tokens.offsets))
    starts = np.flatnonzero(is_letter & (np.arange(len(row_ends)) + run_length <= row_ends))
    for step in range(1, run_length):
        starts = starts[is_letter[starts + step]]
    types = np.array(tokens.types, object)
    run_ids, runs = tokens.ids[starts].astype(np.int64), types
    for step in range(1, run_length):
        pairs, run_ids = np.unique(
            run_ids * len(types) + tokens.ids[starts + step], return_inverse=True
        )
        runs = runs[pairs // len(types)] + types[pairs % len(types)]
    ids = tokens.ids.copy()
    ids[starts] = len(types) + run_ids
    return Tokens(ids, tokens.offsets, [*tokens.types, *runs]), starts


def _choose_run_length(tokens: Tokens) -> int:
    """Return 2 for Chinese, more for a smaller alphabet such as Thai, and 1 for spaced scripts."""
    counts = tokens.count_types()[np.array([*map(is_unspaced_letter, tokens.types)], bool)]
    counts = counts[counts > 0]
    if counts.sum() <= 0.1 * len(tokens.ids):
        return 1
    frequencies = counts / counts.sum()
    entropy = max(-frequencies @ np.log(frequencies), 1)
    return int(np.clip(np.ceil(np.log(_TERM_PERPLEXITY) / entropy), 2, MAX_RUN_LENGTH))


def _find_concentrated_terms(counts: sparse.csr_array) -> np.ndarray:
    """Flag the terms whose rate in some work far exceeds their trimmed mean rate over works."""
    term_count, work_count = counts.shape
    is_concentrated = np.zeros(term_count, bool)
    trimmed_count = max(1, int(_TRIMMED_FRACTION * work_count))
    if work_count <= trimmed_count:
        return is_concentrated
    rows = np.repeat(np.arange(term_count), np.diff(counts.indptr))
    rates = counts.data / counts.sum(axis=0)[counts.indices]
    descending_rates = rates[np.lexsort((-rates, rows))]
    ranks = np.arange(len(rows)) - counts.indptr[rows]
    background = np.bincount(rows, descending_rates * (ranks >= trimmed_count), term_count)
    min_rates = np.maximum(_MIN_RATE_RATIO * background / (work_count - trimmed_count), _MIN_RATE)
    is_concentrated[rows[(counts.data >= _MIN_COUNT) & (rates > min_rates[rows])]] = True
    return is_concentrated
