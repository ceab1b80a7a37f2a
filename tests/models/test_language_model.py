from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.errors import UserError
from author_id.features.ngrams import NGramIndex
from author_id.models.language_model import LanguageModel
from author_id.text.tokens import Tokens
from tests.support import generate_corpus

BOUNDARY, DISCOUNTS = "|", (0.9, 1.26, 1.62)
text_lists = st.lists(st.text("abc", max_size=9), min_size=2, max_size=8)


def compute_reference_probability(rows, context, token, order, n_tokens):
    """Return the interpolated Kneser-Ney probability of `token`, from one label's `rows`."""
    counts = {size: Counter() for size in range(1, order + 1)}
    for row in rows:
        padded = BOUNDARY + row + BOUNDARY
        for end in range(2, len(padded) + 1):
            counts[min(order, end)][padded[max(0, end - order) : end]] += 1
    for size in range(order - 1, 0, -1):
        counts[size].update(ngram[1:] for ngram in counts[size + 1])

    probability, sequence = 1 / n_tokens, BOUNDARY + context + token
    for size in range(1, min(order, len(sequence)) + 1):
        ngram = sequence[-size:]
        followers = {
            candidate: count
            for candidate, count in counts[size].items()
            if candidate[:-1] == ngram[:-1]
        }
        if total := sum(followers.values()):
            discounts = {
                candidate: DISCOUNTS[min(count, 3) - 1] for candidate, count in followers.items()
            }
            discounted_count = followers.get(ngram, 0) - discounts.get(ngram, 0)
            probability = (discounted_count + sum(discounts.values()) * probability) / total
    return probability


def fit_probability_function(rows, order, prune_from_order=None):
    index, y = NGramIndex(order, prune_from_order), np.arange(len(rows)) % 2
    model = LanguageModel([order], DISCOUNTS).fit(index.fit_transform(Tokens.from_lists(rows)), y)
    return lambda query: model.compute_token_probabilities(
        index.transform(Tokens.from_lists(query))
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(text_lists, st.text("abcz", max_size=8), st.integers(1, 4))
def test_probabilities_match_reference_kneser_ney(rows, query, order):
    n_tokens = len(set("".join(rows))) + 2
    expected = [
        [
            compute_reference_probability(rows[label::2], query[:position], token, order, n_tokens)
            for label in (0, 1)
        ]
        for position, token in enumerate(query + BOUNDARY)
    ]
    np.testing.assert_allclose(fit_probability_function(rows, order)([query]), expected, rtol=1e-4)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(text_lists, st.text("abcz", max_size=5), st.integers(1, 4), st.sampled_from([None, 2, 3]))
def test_next_token_probabilities_sum_to_one(rows, context, order, prune_from_order):
    compute_probabilities = fit_probability_function(rows, order, prune_from_order)
    next_tokens = [*set("".join(rows)), "?", ""]
    total = sum(compute_probabilities([context + token])[len(context)] for token in next_tokens)
    np.testing.assert_allclose(total, 1, rtol=1e-4)


@pytest.mark.parametrize("prune_from_order", [2, 4])
def test_out_of_fold_scores_equal_those_of_index_pruned_without_fold(prune_from_order):
    # The first rows give every fold the same vocabulary.
    texts = [*generate_corpus(60, words=5)["text"]]
    tokens = Tokens.from_lists([" ".join(sorted({*"".join(texts)}))] * 2 + texts)
    y, folds = np.arange(62) // 2 % 3, np.arange(62) % 2
    ngrams = NGramIndex(6, prune_from_order).fit_transform(tokens)
    out_of_fold_scores = LanguageModel([3, 6]).fit_cross_scores(ngrams, y, folds)

    index = NGramIndex(6, prune_from_order)
    model = LanguageModel([3, 6]).fit(index.fit_transform(tokens[::2]), y[::2])
    expected = model.scores(index.transform(tokens[1::2]))
    np.testing.assert_allclose(out_of_fold_scores[1::2], expected, rtol=1e-4, atol=1e-4)
    subset_scores = LanguageModel([3, 6]).fit(ngrams[::2], y[::2]).scores(ngrams[1::2])
    np.testing.assert_allclose(subset_scores, expected, rtol=1e-4, atol=1e-4)


def test_fit_rejects_order_above_input_order():
    ngrams = NGramIndex(2).fit_transform(Tokens.from_lists(["ab", "ba"]))
    with pytest.raises(UserError, match="between 1 and 2"):
        LanguageModel([3]).fit(ngrams, np.array([0, 1]))


@pytest.mark.parametrize("n_labels", [2, 16, 19])
def test_row_scores_are_independent_of_batch(n_labels):
    index = NGramIndex(5)
    ngrams = index.fit_transform(Tokens.from_lists(generate_corpus(60)["text"]))
    model = LanguageModel([2, 4]).fit(ngrams, np.arange(60) % n_labels)
    query = index.transform(Tokens.from_lists(["", "Ω", *generate_corpus(400)["text"]]))
    assert model.scores(query[:0]).shape == (0, n_labels, 6)
    single_row_scores = [model.scores(query[row : row + 1])[0] for row in (0, 1, 400)]
    np.testing.assert_array_equal(model.scores(query)[[0, 1, 400]], single_row_scores)


def test_small_discounts_at_high_order_give_finite_scores():
    index = NGramIndex(12, prune_from_order=None)
    ngrams = index.fit_transform(Tokens.from_lists(["a" * 400, "b" * 400]))
    model = LanguageModel([12], [1e-4] * 3).fit(ngrams, np.arange(2))
    scores = model.scores(index.transform(Tokens.from_lists(["a" * 30 + "b"])))
    assert np.isfinite(scores).all()
    assert scores[0, 0, 0] > scores[0, 1, 0]
