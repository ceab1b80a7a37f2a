"""Fit the feature weights of the open-set detector on development problems.

python -m benchmarks.open_set_weights [long] [short]

The long-document problems have 2 to 9 candidates from `novels`, `c50` and `pan18`. The short-text
problems have 2 to 60 from Spooky, the blogs, and half of the senders of the emails. The corpora and
senders that the detector is evaluated on are not among them.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from author_id import Attributor
from author_id.attribution.likelihoods import get_passage_lengths
from author_id.attribution.open_set import OpenSet
from author_id.corpus.estimator_input import as_grouped_documents
from benchmarks.arguments import parse_names
from benchmarks.corpora import Split, list_problems, load_split, load_spooky_sentences
from benchmarks.excerpts import draw_candidates, load_documents, sample_excerpts
from benchmarks.message_splits import assign_series, load_emails, load_messages, split_messages

type Sample = tuple[np.ndarray, bool, float]
"""The features of some texts, whether their authors are known, and their total weight."""

EXCERPT_COUNTS = {25: 40, 100: 40, 500: 40, 2000: 24}
# The weight in the fit of the series of each size.
SERIES_WEIGHTS = {1: 100, 3: 25, 8: 25}
NOVEL_SLICE = slice(5_000, 105_000)


def select_candidates(split: Split, candidate_count: int, seed: int) -> Split:
    train, test = split
    labels = train["label"].drop_duplicates().sample(candidate_count, random_state=seed)
    return train[train["label"].isin(labels)], test


def generate_long_problems() -> Iterator[Split]:
    novels = load_documents("novels")
    novels = novels.assign(text=novels["text"].str[NOVEL_SLICE])
    c50 = load_split("c50")
    for seed in range(12):
        # Few books per author are the usual case, and the hard one.
        books = novels.groupby("label").sample(3, random_state=seed)
        yield draw_candidates(books, 2 + seed % 3, seed)
    for seed in range(6):
        yield select_candidates(c50, (2, 3, 8)[seed % 3], seed)
    for seed, name in enumerate(list_problems("pan18")[::2]):
        for candidate_count in (3, 9):
            yield select_candidates(load_split(name), candidate_count, seed)


def compute_features(model: Attributor, texts: pd.DataFrame) -> np.ndarray:
    pipeline = model.chain_
    assert isinstance(pipeline.open_set, OpenSet)
    passages = pipeline.clean_documents(as_grouped_documents(texts["text"], texts.get("series")))
    scores = pipeline.score_members(passages)
    predictions = pipeline.ensemble.predict(scores, passages)
    return pipeline.open_set.compute_features(predictions, scores, get_passage_lengths(passages))


def generate_long_samples() -> Iterator[Sample]:
    for seed, (train, test) in enumerate(generate_long_problems()):
        model = Attributor().fit(train["text"], train["label"])
        for is_known, documents in test.groupby(test["label"].isin(model.classes_)):
            for word_count, count in EXCERPT_COUNTS.items():
                excerpts = sample_excerpts(documents, word_count, count, seed)
                # The last two features are for short texts only.
                yield compute_features(model, excerpts) * [1, 1, 1, 1, 0, 0], is_known, 40


def generate_short_samples() -> Iterator[Sample]:
    emails, blogs = load_emails(is_development=True), load_messages("blogs")
    sentences = load_spooky_sentences()[["label", "text"]]
    problems = [(emails, 3), (emails, 8), (emails, 20), (blogs, 5), (blogs, 20), (blogs, 60)]
    for seed, (messages, candidate_count) in enumerate([*problems, (sentences, 2)]):
        train, test = split_messages(messages, candidate_count, seed)
        model = Attributor().fit(train["text"], train["label"])
        for is_known, texts in test.groupby(test["label"].isin(model.classes_)):
            for size, weight in SERIES_WEIGHTS.items():
                yield compute_features(model, assign_series(texts, size)), is_known, weight


def fit_weights(samples: Iterator[Sample]) -> list[float]:
    # Equal weights for both classes make the logit a log likelihood ratio.
    features, is_known, weights = zip(*samples, strict=True)
    counts = np.array([*map(len, features)])
    regression = LogisticRegression(fit_intercept=False, max_iter=1000).fit(
        np.vstack(features), np.repeat(is_known, counts), np.repeat(weights / counts, counts)
    )
    return regression.coef_[0].round(2).tolist()


if __name__ == "__main__":
    generators = {"long": generate_long_samples, "short": generate_short_samples}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in parse_names(parser, generators).names:
        print(name, fit_weights(generators[name]()))
