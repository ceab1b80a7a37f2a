"""LambdaG (Nini et al., 2026): a grammar model of the known text against reference models."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt

from author_id.errors import UserError
from author_id.features.ngrams import NGramIndex
from author_id.models.language_model import LanguageModel
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_indices, check_offsets
from author_id.verification.method import Method
from author_id.verification.shared_text import TEXT_SEPARATOR

_SENTENCE_ENDS = frozenset(f".!?…。！？؟।{TEXT_SEPARATOR}")
_MAX_SENTENCE_TOKENS = 100


@dataclass(repr=False, eq=False)
class LambdaG(Method):
    """The mean log likelihood ratio of the questioned tokens; reads content-masked tokens.

    The numerator is a Kneser-Ney model of `order` fitted on the known text. The denominators are
    `references` models, each fitted on as many tokens in random background sentences.
    """

    order: PositiveInt = 4
    references: PositiveInt = 10
    discount: Annotated[float, Field(gt=0, le=1)] = 0.75

    def fit(self, X: Tokens, authors: np.ndarray) -> Self:
        if not isinstance(X, Tokens):
            raise UserError("LambdaG reads tokens; give it one view, such as MaskedTokens.")
        self.ids_, self.offsets_, self.types_ = X.ids.copy(), X.offsets, X.types
        return self

    def validate_state(self) -> None:
        check_indices(self.ids_, np.int32, (None,), len(self.types_))
        check_offsets(self.offsets_, np.int64, None, len(self.ids_))

    def score_pairs(self, X: Tokens, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        pool = _split_sentences(Tokens(self.ids_, self.offsets_, self.types_)[background])
        rng = np.random.default_rng(0)
        shuffles = [pool[rng.permutation(len(pool))] for _ in range(self.references)]
        scores = np.empty(len(pairs))
        for known_row in np.unique(pairs[:, 0]):
            index, model = self._fit_models(_split_sentences(X[known_row[None]]), shuffles)
            selected = np.flatnonzero(pairs[:, 0] == known_row)
            texts = X[pairs[selected, 1]]
            sentences = _split_sentences(texts)
            grams = index.transform(sentences)
            log_probabilities = np.log10(model.compute_token_probabilities(grams), dtype=float)
            ratios = log_probabilities[:, 0] - log_probabilities[:, 1:].mean(axis=1)
            bounds = grams.offsets[np.searchsorted(sentences.offsets, texts.offsets)]
            totals = np.diff(np.r_[0, np.cumsum(ratios)][bounds])
            scores[selected] = totals / np.maximum(np.diff(bounds), 1)
        return scores

    def describe(self) -> str:
        return (
            "LambdaG: content words are masked, and the score is the mean log likelihood ratio of "
            f"the questioned tokens under a Kneser-Ney model of order {self.order} fitted on the "
            f"known text, against {self.references} models fitted on equally large random samples "
            "of reference sentences."
        )

    def _fit_models(
        self, known: Tokens, shuffles: list[Tokens]
    ) -> tuple[NGramIndex, LanguageModel]:
        """Fit label 0 on `known` and one label on the start of each of `shuffles`."""
        token_count = min(len(known.ids), len(shuffles[0].ids))
        parts = [
            tokens[: np.searchsorted(tokens.offsets, token_count)] for tokens in (known, *shuffles)
        ]
        ids = [parts[0].ids + len(self.types_), *(part.ids for part in parts[1:])]
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        joined = Tokens(np.concatenate(ids), np.cumsum(lengths), self.types_ + known.types)
        index = NGramIndex(self.order, prune_from_order=None)
        # Rewriting merges the types that the two vocabularies share.
        grams = index.fit_transform(joined.rewrite(str))
        labels = np.repeat(np.arange(len(parts)), [*map(len, parts)])
        return index, LanguageModel([self.order], [self.discount] * 3).fit(grams, labels)


def _split_sentences(texts: Tokens) -> Tokens:
    """Return one row for each sentence, or for each part of an overlong sentence."""
    is_end = np.array([token in _SENTENCE_ENDS for token in texts.types], bool)[texts.ids]
    offsets = np.union1d(np.flatnonzero(is_end) + 1, texts.offsets)
    positions = np.arange(len(texts.ids)) - np.repeat(offsets[:-1], np.diff(offsets))
    starts = np.flatnonzero(positions % _MAX_SENTENCE_TOKENS == 0)
    return Tokens(texts.ids, np.r_[starts, len(texts.ids)], texts.types)
