import math
import re
import statistics
from collections import Counter

import numpy as np
import pytest

from author_id import Attributor
from author_id.features.frequent_words import FrequentWords
from author_id.models.delta import Delta
from author_id.text.splitting import split_words
from tests.support import generate_corpus


def compute_burrows_delta(a, b):
    return statistics.mean(abs(x - y) for x, y in zip(a, b, strict=True))


def compute_cosine_delta(a, b):
    return 1 - sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


@pytest.mark.parametrize(
    ("name", "compute_distance"),
    [("burrows", compute_burrows_delta), ("cosine", compute_cosine_delta)],
)
def test_distances_match_reference_implementation(name, compute_distance):
    train_texts, test_texts = (
        generate_corpus(text_count, seed, words=80)["text"].tolist()
        for text_count, seed in [(11, 0), (4, 1)]
    )
    y = np.arange(len(train_texts)) % 3

    def find_words(text):
        return re.findall(r"\w+", text.lower())

    most_frequent_words = [
        word for word, _ in Counter(find_words(" ".join(train_texts))).most_common(15)
    ]

    def compute_frequencies(text):
        return [
            find_words(text).count(word) / len(find_words(text)) for word in most_frequent_words
        ]

    columns = list(zip(*map(compute_frequencies, train_texts), strict=True))

    def compute_z_scores(text):
        pairs = zip(compute_frequencies(text), columns, strict=True)
        return [(x - statistics.mean(column)) / statistics.stdev(column) for x, column in pairs]

    profiles = [
        np.mean([*map(compute_z_scores, train_texts[label::3])], axis=0) for label in range(3)
    ]
    expected = [
        [compute_distance(compute_z_scores(text), profile) for profile in profiles]
        for text in test_texts
    ]

    features = FrequentWords(15)
    delta = Delta(name).fit(features.fit_transform(split_words(train_texts)), y)
    np.testing.assert_allclose(
        delta.compute_distances(features.transform(split_words(test_texts))), expected
    )


@pytest.mark.parametrize("distance", ["burrows", "cosine"])
def test_constant_columns_do_not_change_distances(distance):
    X, y = np.random.default_rng(0).random((12, 4)), np.arange(12) % 2
    padded = np.column_stack([X, np.full(12, 0.1), np.zeros(12)])
    np.testing.assert_allclose(
        Delta(distance).fit(padded, y).compute_distances(padded),
        Delta(distance).fit(X, y).compute_distances(X),
    )


@pytest.mark.parametrize("name", ["burrows_delta", "cosine_delta"])
def test_delta_model_is_accurate_and_round_trips(name, tmp_path):
    train, test = generate_corpus(90, words=80), generate_corpus(30, seed=1, words=80)
    model = Attributor(name).fit(train["text"], train["author"])
    model.save(tmp_path / "model.zip")
    texts = [*test["text"], "?!", ""]

    assert model.score(test["text"], test["author"]) > 0.9
    loaded = Attributor.load(tmp_path / "model.zip")
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert np.isfinite(model.predict_proba(texts)).all()
