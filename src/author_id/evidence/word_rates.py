"""Frequent words whose rate in a text, or whose absence from it, separates two labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.corpus.fingerprints import split_lower_case_words
from author_id.evidence.occlusion import MIN_LISTED_SCORE, delete_span, find_word_spans
from author_id.evidence.segments import Pair, Segments
from author_id.features.ngram_table import TOKEN
from author_id.features.ngrams import NGramIndex
from author_id.models.language_model import LanguageModel
from author_id.text.names import PLACEHOLDER
from author_id.text.views import StyleTokens
from author_id.utils.arrays import find_top_indices

_VOCABULARY_SIZE, _CANDIDATES_PER_LABEL, _MAX_WORD_COUNT = 300, 12, 14
# The effect of a word is measured on passages with about this many characters in total.
_SAMPLE_LENGTH = 10_000
# In a shorter text, a rate says no more than the word's presence.
_MIN_WORD_COUNT = 200
_MIN_LOG_RATIO = 0.5


class WordRate(NamedTuple):
    """The rates of `word` per 1,000 words, and the part of the log odds that its rate makes."""

    word: str
    text_rate: float
    top_rate: float
    rival_rate: float
    log_odds: float


def compare_word_rates(segments: Segments, weights: np.ndarray, pair: Pair) -> list[WordRate]:
    """Return the words whose rates move the log odds most, those for the top label first.

    The candidates have the most extreme Poisson likelihood ratios. `weights` pools the passages.
    """
    words = split_lower_case_words(segments.texts)
    length = len(words.ids)
    if length < _MIN_WORD_COUNT:
        return []
    counts = _count_training_words(segments.pipeline, pair)
    if counts is None:
        return []
    rates = ((counts + 0.5) / (counts.sum() + 1)).drop(PLACEHOLDER.lower(), errors="ignore")
    rates = rates.iloc[find_top_indices(rates.to_numpy().sum(axis=1), _VOCABULARY_SIZE)]
    top_rates, rival_rates = rates.to_numpy().T
    observed = pd.Series(words.count_types(), words.types).reindex(rates.index, fill_value=0)
    text_rates = observed.to_numpy() / length
    log_ratios = length * (text_rates * np.log(top_rates / rival_rates) - top_rates + rival_rates)
    candidates = [
        index
        for sign in (1, -1)
        for index in find_top_indices(sign * log_ratios, _CANDIDATES_PER_LABEL)
        if sign * log_ratios[index] > _MIN_LOG_RATIO
    ]
    # The occurrences above the rate at which the likelihood ratio is 1; negative for a shortfall.
    excesses = log_ratios[candidates] / np.log(top_rates / rival_rates)[candidates]
    names = rates.index[candidates].tolist()
    effects = excesses * _measure_occurrence_effects(segments, weights, pair, names, excesses > 0)
    per_thousand = (1000 * np.column_stack([text_rates, top_rates, rival_rates])).tolist()
    # A word to which the model responds in the opposite direction is not evidence by its rate.
    strengths = effects * np.sign(log_ratios[candidates])
    listed = [
        WordRate._make([names[index], *per_thousand[candidates[index]], float(effects[index])])
        for index in find_top_indices(strengths, _MAX_WORD_COUNT)
        if strengths[index] >= MIN_LISTED_SCORE
    ]
    return sorted(listed, key=lambda rate: rate.log_odds < 0)


def _measure_occurrence_effects(
    segments: Segments, weights: np.ndarray, pair: Pair, words: list[str], is_frequent: np.ndarray
) -> np.ndarray:
    """Return the change in the pooled log odds for one more occurrence of each of `words`.

    One occurrence is deleted from each sampled passage if the word `is_frequent` and the passage
    has it. Otherwise one is inserted after a random word.
    """
    random, passages = np.random.default_rng(0), segments.passages
    lengths = passages["text"].str.strip().str.len().to_numpy()
    order = random.permutation(np.flatnonzero(weights * lengths))
    sample = order[np.cumsum(lengths[order]) - lengths[order] < _SAMPLE_LENGTH]
    texts, signs = [], []
    for text in passages["text"].iloc[sample]:
        spans, separator = find_word_spans(text), " " if " " in text else ""
        tokens = np.array([text[start:end].lower() for start, end in spans], object)
        texts.append(text)
        for word, prefers_deletion in zip(words, is_frequent, strict=True):
            matches = np.flatnonzero((tokens == word) & prefers_deletion)
            span = spans[random.choice(matches if len(matches) else len(spans))]
            inserted = text[: span[1]] + separator + word + text[span[1] :]
            texts.append(delete_span(text, span) if len(matches) else inserted)
            signs.append(-1 if len(matches) else 1)
    rows = passages.iloc[sample.repeat(len(words) + 1)].assign(text=texts)
    log_odds = segments.compute_log_odds(rows, pair).reshape(len(sample), -1)
    changes = (log_odds[:, 1:] - log_odds[:, :1]) * np.reshape(signs, (len(sample), len(words)))
    return weights[sample] @ changes / len(sample)


def _count_training_words(pipeline: FittedPipeline, labels: Pair) -> pd.DataFrame | None:
    """Return each word's count for `labels`, from a language model of the words if there is one."""
    for name, spec in pipeline.plan.models.items():
        model, index = pipeline.fitted[name], pipeline.fitted.get(spec.inputs[0])
        if not (isinstance(model, LanguageModel) and isinstance(index, NGramIndex)):
            continue
        view = pipeline.fitted.get(pipeline.plan.components[spec.inputs[0]].inputs[0])
        if not isinstance(view, StyleTokens):
            continue
        cell_tokens = np.repeat(index.table_[:, TOKEN].clip(0), np.diff(model.cell_offsets_))
        # Token 0 is the boundary of a passage.
        words = pd.Series(["", *index.vocabulary_], dtype=object).str.lower()
        counts = {
            label: np.bincount(
                cell_tokens, model.counts_ * (model.cell_labels_ == label), len(words)
            )
            for label in labels
        }
        return pd.DataFrame(counts)[words.str[:1].str.isalnum()].groupby(words).sum()
    return None
