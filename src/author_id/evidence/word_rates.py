"""Frequent words whose rate in a text, or whose absence from it, separates two labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.features.frequent_words import extract_lower_case_words
from author_id.features.ngram_table import TOKEN
from author_id.features.ngrams import NGramIndex
from author_id.models.language_model import LanguageModel
from author_id.text.names import PLACEHOLDER
from author_id.text.splitting import split_words
from author_id.text.views import StyleTokens
from author_id.utils.arrays import find_top_indices

_VOCABULARY_SIZE, _MAX_WORDS_PER_LABEL = 300, 5
# In a shorter text, a rate says no more than the word's presence.
_MIN_WORD_COUNT = 200
_MIN_LOG_RATIO = 0.5


class WordRate(NamedTuple):
    """The rates of `word` per 1,000 words, and whether the text's rate favours the top label."""

    word: str
    text_rate: float
    top_rate: float
    rival_rate: float
    favours_top: bool


def compare_word_rates(
    pipeline: FittedPipeline, texts: list[str], top_index: int, rival_index: int
) -> list[WordRate]:
    """Return the words with the most extreme Poisson likelihood ratios for the joined `texts`."""
    words = extract_lower_case_words(split_words(texts))
    length = len(words.ids)
    if length < _MIN_WORD_COUNT:
        return []
    counts = _count_training_words(pipeline, [top_index, rival_index])
    if counts is None:
        return []
    rates = ((counts + 0.5) / (counts.sum() + 1)).drop(PLACEHOLDER.lower(), errors="ignore")
    rates = rates.iloc[find_top_indices(rates.to_numpy().sum(axis=1), _VOCABULARY_SIZE)]
    top_rates, rival_rates = rates.to_numpy().T
    observed = pd.Series(words.count_types(), words.types).reindex(rates.index, fill_value=0)
    text_rates = observed.to_numpy() / length
    log_ratios = length * (text_rates * np.log(top_rates / rival_rates) - top_rates + rival_rates)
    per_thousand = (1000 * np.column_stack([text_rates, top_rates, rival_rates])).tolist()
    return [
        WordRate._make([rates.index[index], *per_thousand[index], sign > 0])
        for sign in (1, -1)
        for index in find_top_indices(sign * log_ratios, _MAX_WORDS_PER_LABEL)
        if sign * log_ratios[index] > _MIN_LOG_RATIO
    ]


def _count_training_words(pipeline: FittedPipeline, labels: list[int]) -> pd.DataFrame | None:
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
