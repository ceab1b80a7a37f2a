import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from author_id.attribution.pooling import pool_passages
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.profile import add_profile
from author_id.pipelines.report import nodes
from author_id.report import plots
from author_id.report.error_analysis import analyse_errors
from author_id.report.intervals import (
    compute_clustered_proportion_interval,
    compute_mean_interval,
    compute_wilson_interval,
)
from author_id.report.model_comparison import ablate_members
from tests.support import generate_corpus


def make_targets(labels, documents=None):
    document_indices = np.arange(len(labels)) if documents is None else np.asarray(documents)
    columns = {"fold": document_indices // 7 % 5, "group": document_indices, "weight": 1.0}
    return pd.DataFrame(
        {"document": document_indices.astype(str), "label": pd.Categorical(labels), **columns}
    )


def make_predictions(logits, targets):
    labels = targets["label"].cat.categories.tolist()
    return pool_passages(
        logits, targets["document"], labels, np.full(len(labels), 1 / len(labels)), 0.1
    )


def describe_corpus(texts, labels):
    tables = nodes.describe_corpus(pd.DataFrame({"text": texts}), make_targets(labels))
    return dict(zip(["profile", "labels", "telling_terms", "style_map"], tables, strict=False))


def tabulate_errors(logits, targets, passages):
    tables = analyse_errors(make_predictions(logits, targets), targets, passages)
    return dict(
        zip(["confusion", "calibration", "accuracy_by_length", "mistakes"], tables, strict=True)
    )


def test_profile_counts_words_case_insensitively():
    profile = describe_corpus(
        ["The cat, the dog.", "A cat!", "one two three four five six"], [*"aab"]
    )
    rows = profile["profile"].set_index("measure")
    assert rows.loc["Words", "count"] == 12
    assert rows.loc["Vocabulary", "count"] == 10
    assert rows.loc["Words seen once"].tolist() == [8, 0.8]
    assert rows.loc["Texts under 5 words"].tolist() == [2, 2 / 3]
    assert profile["labels"].to_numpy().tolist() == [["a", 2, 6], ["b", 1, 6]]


def test_key_terms_exclude_words_from_single_document():
    table = generate_corpus(300)
    table.loc[0, "text"] += " Ahab" * 300
    table.loc[table["author"] == "field", "text"] += " Of the of"
    terms = describe_corpus(table["text"], table["author"])["telling_terms"].groupby(
        ["label", "kind"]
    )
    terms_by_label = terms["term"].agg(list)
    assert {"sea", "gull", "tide"} <= set(terms_by_label["coast", "word"])
    assert "ahab" not in terms_by_label["coast", "word"]
    assert "!" in terms_by_label["town", "pattern"]
    assert "of the of" in terms_by_label["field", "pattern"]


@pytest.mark.parametrize(("texts", "words"), [(600, 14), (30, 400)])
def test_projection_clusters_points_by_author(texts, words):
    table = generate_corpus(texts, words=words)
    points = describe_corpus(table["text"], table["author"])["style_map"]
    coordinates = points[["x", "y"]].to_numpy()
    nearest = np.linalg.norm(coordinates[:, None] - coordinates, axis=2).argsort(axis=1)[:, 1]
    assert points["label"].tolist() == points["label"][nearest].tolist()
    assert points["texts"].sum() == texts
    assert (points["texts"].max() == 1) == (words == 400)


def test_intervals_match_reference_and_ignore_duplicates():
    wilson = binomtest(18, 20).proportion_ci(method="wilson")
    assert compute_wilson_interval(np.array(0.9), 20) == pytest.approx(wilson, abs=1e-4)
    values, groups = np.random.default_rng(0).normal(size=50), np.arange(50)
    mean, _, high = compute_mean_interval(values, groups)
    assert high - mean == pytest.approx(1.96 * values.std(ddof=1) / 50**0.5)
    assert compute_mean_interval(values.repeat(9), groups.repeat(9))[2] == pytest.approx(high)
    successes = values > 0
    duplicated = compute_clustered_proportion_interval(successes.repeat(9), groups.repeat(9))
    assert duplicated == pytest.approx(compute_clustered_proportion_interval(successes, groups))
    assert compute_clustered_proportion_interval(np.ones(50, bool), groups // 10)[1] < 0.6


def test_only_non_redundant_member_has_contribution():
    rng, y = np.random.default_rng(0), np.arange(1500) % 3
    first, second, noise = rng.normal(size=(3, 1500, 3, 1))
    first, second = (values + np.eye(3)[y, :, None] for values in (first, second))
    members = {"unique": first, "duplicate_a": second, "duplicate_b": second, "noise": noise}
    scores = {name: OutOfFoldScores(x, np.arange(1500), False) for name, x in members.items()}
    contributions = ablate_members(make_targets(y.astype(str)), **scores).set_index("model")
    assert contributions.loc["unique", "low"] > 0.1
    assert contributions["rise"].drop("unique").abs().max() < 0.01


def test_error_analysis_of_calibrated_model():
    rng = np.random.default_rng(0)
    lengths = rng.integers(10, 300, 6000)
    logits = rng.normal(size=(6000, 3)) * lengths[:, None] / 50
    y = np.array([rng.choice(3, p=row) for row in softmax(logits, axis=1)])
    logits[5] = 40 * (np.arange(3) == (y[5] + 1) % 3)
    targets = make_targets(y.astype(str))
    passages = pd.DataFrame({"text": ["x" * n for n in lengths]})
    tables = tabulate_errors(logits, targets, passages)

    counts = plots.build_confusion_matrix(tables["confusion"], "count")
    np.testing.assert_array_equal(counts, confusion_matrix(y, logits.argmax(axis=1)))
    curve, by_length = tables["calibration"], tables["accuracy_by_length"]
    assert curve["count"].sum() == by_length["count"].sum() == 6000
    np.testing.assert_allclose(curve["accuracy"], curve["confidence"], atol=0.05)
    assert by_length["accuracy"].iloc[-1] > by_length["accuracy"].iloc[0] + 0.25
    assert tables["mistakes"].iloc[0][["id", "excerpt"]].tolist() == ["5", "x" * lengths[5]]


def test_error_analysis_uses_passages_for_few_long_documents():
    books = np.arange(12).repeat(40)
    logits = np.random.default_rng(0).normal(size=(480, 3)) + np.eye(3)[books % 3]
    logits[85] = [15, 0, 0]
    targets = make_targets((books % 3).astype(str), books)
    passages = pd.DataFrame({"text": [f"passage {index:03}" for index in range(480)]})
    passages = add_profile(passages, "long_documents")
    tables = tabulate_errors(logits, targets, passages)

    assert tables["confusion"]["count"].sum() == 480
    by_length = tables["accuracy_by_length"]
    assert by_length["characters"].tolist() == [11, 22, 44, 88, 176, 352]
    assert by_length["accuracy"].iloc[0] < 0.75 < by_length["accuracy"].iloc[3]
    assert tables["mistakes"].iloc[0][["id", "excerpt"]].tolist() == ["2", "passage 085"]
    assert tables["mistakes"]["id"].is_unique


def test_key_terms_omit_names():
    table = generate_corpus(18, words=2500)
    # Each name is in four of its author's six works, which is enough for a key word.
    names = table["author"].map({"coast": " Ahab", "field": " Tess", "town": " Pip"})
    passages = pd.DataFrame({"text": table["text"] + (names * 60).where(table.index < 12, "")})
    terms = describe_corpus(passages["text"], table["author"])["telling_terms"]
    assert "gull" in terms["term"].tolist()
    assert not terms["term"].str.contains("ahab|tess|pip").any()
