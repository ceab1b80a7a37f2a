"""Above `MAX_DENSE_LABELS`, other code paths must give the results of the dense ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import log_loss

from author_id import Attributor
from author_id.attribution.training import OutOfFoldScores
from author_id.features.ngrams import NGramIndex
from author_id.models import language_model, stacker_rows
from author_id.models.lazy_scores import LazyScores
from author_id.models.linear_svm import LinearSVM
from author_id.models.score_arrays import MAX_DENSE_LABELS
from author_id.models.stacker import Stacker
from author_id.report.model_comparison import compute_contributions
from author_id.text.tokens import Tokens
from author_id.utils.diagnostics import get_notes

LABEL_COUNT = MAX_DENSE_LABELS + 50


def generate_scores(row_count, seed):
    """Return scores with a signal of 2 in channel 0, and labels with unequal priors."""
    rng = np.random.default_rng(seed)
    prior = np.linspace(1, 8, LABEL_COUNT)
    y = rng.choice(LABEL_COUNT, row_count, p=prior / prior.sum())
    scores = rng.normal(size=(row_count, LABEL_COUNT, 3)).astype(np.float32)
    scores[np.arange(row_count), y, 0] += 2
    return scores, y


def compute_held_out_loss(stacker):
    scores, y = generate_scores(3000, seed=1)
    probabilities = softmax(stacker.decision_function(scores), axis=1)
    return log_loss(y, probabilities, labels=np.arange(LABEL_COUNT))


@pytest.mark.parametrize("apply_asinh", [False, True])
def test_sampled_softmax_matches_full_softmax(apply_asinh, monkeypatch):
    train = generate_scores(5000, seed=0)
    sampled = Stacker(apply_asinh=apply_asinh).fit(*train)
    monkeypatch.setattr(stacker_rows, "MAX_DENSE_LABELS", LABEL_COUNT)
    full = Stacker(apply_asinh=apply_asinh).fit(*train)
    assert not np.array_equal(sampled.weights_, full.weights_)
    np.testing.assert_allclose(sampled.weights_.mean(axis=0), full.weights_.mean(axis=0), atol=0.08)
    assert compute_held_out_loss(sampled) < compute_held_out_loss(full) + 0.01


def test_candidates_are_distinct_and_include_the_true_label():
    scores, y = generate_scores(2000, seed=0)
    rows = Stacker().prepare_rows(LazyScores.from_arrays([scores]), y)
    assert (rows.labels == y[:, None]).any(axis=1).all()
    assert np.diff(np.sort(rows.labels)).all()
    assert rows.label_count == LABEL_COUNT


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.text("abc", max_size=12), min_size=6, max_size=12),
    st.lists(st.text("abcz", max_size=12), min_size=1, max_size=4),
    st.lists(st.integers(1, 5), min_size=1, max_size=3),
    st.sampled_from([None, 3]),
)
def test_event_channels_match_factor_tables(rows, queries, orders, prune_from_order):
    index, row_indices = NGramIndex(5, prune_from_order), np.arange(len(rows))
    train = index.fit_transform(Tokens.from_lists(rows))

    def compute_scores():
        model = language_model.LanguageModel(orders)
        out_of_fold = model.fit_cross_scores(train, row_indices % 3, row_indices % 2)
        return np.vstack([out_of_fold, model.scores(index.transform(Tokens.from_lists(queries)))])

    expected = compute_scores()
    # The first limit scores every order by event, and the second only the higher ones.
    for max_values in (0, 30):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(language_model, "LANES", 0)
            patch.setattr(language_model, "_MAX_WIDE_VALUES", max_values)
            np.testing.assert_allclose(compute_scores(), expected, rtol=1e-4, atol=1e-4)


def test_attributor_identifies_many_labels_after_loading(tmp_path):
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("abcdefghij"), (3000, 5))])
    y = np.arange(7 * LABEL_COUNT) % LABEL_COUNT
    vocabularies = rng.choice(words, (LABEL_COUNT, 25))
    texts = [" ".join([*rng.choice(vocabularies[label], 6), *rng.choice(words, 8)]) for label in y]
    Attributor().fit(texts[LABEL_COUNT:], y[LABEL_COUNT:]).save(tmp_path / "model.zip")
    model = Attributor.load(tmp_path / "model.zip")
    assert {"ngram_svm", "ngram_bayes", "stub_lm"} <= set(model.chain_.ensemble.member_names)
    assert model.score(texts[:LABEL_COUNT], y[:LABEL_COUNT]) > 0.9
    np.testing.assert_allclose(model.predict_proba(texts[:3]).sum(axis=1), 1, atol=1e-9)


def test_svm_with_sampled_negative_rows_keeps_its_accuracy_and_its_folds_apart():
    rng, y = np.random.default_rng(0), np.arange(10 * LABEL_COUNT) % LABEL_COUNT
    X = rng.normal(size=(LABEL_COUNT, 64))[y] + rng.normal(size=(len(y), 64))
    folds = np.arange(len(y)) // LABEL_COUNT % 2
    scores, permuted_scores = (
        LinearSVM().fit_cross_scores(X / 10, labels, folds)[folds == 0, :, 0]
        for labels in (y, np.where(folds == 0, (y + 1) % LABEL_COUNT, y))
    )
    assert np.mean(scores.argmax(axis=1) == y[folds == 0]) > 0.9
    np.testing.assert_array_equal(scores, permuted_scores)


def test_contributions_are_measured_among_a_sample_of_labels():
    scores, y = generate_scores(3000, seed=0)
    rows = np.arange(len(y))
    targets = pd.DataFrame(
        {
            "document": rows,
            "label": pd.Categorical(y),
            "fold": rows % 5,
            "group": rows,
            "weight": 1.0,
        }
    )
    members = {
        name: OutOfFoldScores(scores[:, :, [index]], rows, False)
        for index, name in enumerate(["signal", "noise"])
    }
    table = compute_contributions(members, targets).set_index("model")
    assert table.loc["signal", "low"] > 1
    assert abs(table.loc["noise", "rise"]) < 0.05
    assert "among 100 random labels" in get_notes(table)[0]
