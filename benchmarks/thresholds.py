"""The effect of one more training text at each size threshold in docs/probabilities.md.

python -m benchmarks.thresholds [NAME ...]

The exit status is 1 if accuracy changes by over 2 points, or mean confidence by over 0.04.
"""

import argparse
import sys
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from author_id import Attributor
from author_id.configuration import Configuration
from benchmarks.arguments import parse_names
from benchmarks.corpora import Split, load_split
from benchmarks.message_splits import load_messages, split_messages

MAX_ACCURACY_CHANGE, MAX_CONFIDENCE_CHANGE = 0.02, 0.04
# No corpus has 500 real authors, so the members' limit is lowered to this number of bloggers.
LOWERED_LABEL_LIMIT = 150


class Crossing(NamedTuple):
    """A training set whose last `added_count` texts cross a threshold."""

    title: str
    train: pd.DataFrame
    test: pd.DataFrame
    added_count: int = 1
    params: dict[str, Any] | None = None


@cache
def load_articles() -> Split:
    """Return 15 journalists' articles, ordered so that every prefix is balanced."""
    train, test = (table[["label", "text"]] for table in load_split("c50"))
    train = train[train["label"].isin(train["label"].unique()[:15])]
    order = train.groupby("label").cumcount().argsort(kind="stable")
    return train.iloc[order].reset_index(drop=True), test[test["label"].isin(train["label"])]


def cross_long_fractions() -> Iterator[Crossing]:
    articles, test = load_articles()
    articles = articles[articles["text"].str.len() > 2000].head(201)
    ranks = np.append(np.random.default_rng(0).permutation(200), -1)
    for percent in (35, 50, 65):
        texts = articles["text"].where(ranks < 2 * percent, articles["text"].str[:1000])
        yield Crossing(f"{percent}% long documents", articles.assign(text=texts), test)


def cross_article_counts() -> Iterator[Crossing]:
    articles, test = load_articles()
    count = articles["text"].str.len().cumsum().searchsorted(150_000) + 1
    yield Crossing("150,000 characters", articles.head(count), test)
    yield Crossing("5 documents per label", articles.head(4 * 15 + 8), test)


def cross_name_masking() -> Iterator[Crossing]:
    articles, test = load_articles()
    yield Crossing("6 to 10 works per name", articles.head(301), test)
    works = articles.groupby(["label", articles.index // 45], sort=False)["text"].agg("\n\n".join)
    yield Crossing("6,000 to 10,000 characters per work", works.reset_index().head(181), test)


def cross_passage_lengths() -> Iterator[Crossing]:
    articles, test = load_articles()
    lengths = np.append(np.resize([300, 900, 900, 900], 400), 900)
    texts = [text[:length] for text, length in zip(articles["text"], lengths, strict=False)]
    train = articles.head(len(texts)).assign(text=texts)
    yield Crossing("Lower quartile of lengths", train, test.assign(text=test["text"].str[:900]))


def cross_label_counts() -> Iterator[Crossing]:
    blogs = load_messages("blogs").assign(text=lambda table: table["text"].str[:700])
    labels, post_indices = blogs["label"].unique(), blogs.groupby("label").cumcount()
    names = [
        name for name, spec in Configuration(env="base").plan.models.items() if spec.most_labels
    ]
    limits = {f"models.{name}.most_labels": LOWERED_LABEL_LIMIT for name in names}
    for count, params in ((100, None), (LOWERED_LABEL_LIMIT, limits)):
        is_known = blogs["label"].isin(labels[:count])
        # A new label needs two texts.
        added = blogs[blogs["label"] == labels[count]].head(2)
        train = pd.concat([blogs[is_known & (post_indices < 10)], added])
        title = f"most_labels={count}" if params else f"{count} labels"
        yield Crossing(title, train, blogs[is_known & (post_indices >= 10)], 2, params)


def cross_passage_counts() -> Iterator[Crossing]:
    emails = load_messages("emails")
    # No email of this length is cut, so each is one passage.
    train, test = split_messages(emails[emails["text"].str.len() < 900], 45)
    train, test = train.sample(frac=1, random_state=0), test[test["label"].isin(train["label"])]
    train = train.iloc[train.groupby("label").cumcount().argsort(kind="stable")]
    train = train.drop_duplicates("text")
    yield Crossing("1,000 passages", train.head(1000), test)
    yield Crossing("2,000 passages", train.head(2001), test)
    train, test = load_split("spooky")
    yield Crossing("10,000 passages", train[train["text"].str.len() < 900].head(10_001), test)


def measure_model(crossing: Crossing, train: pd.DataFrame) -> np.ndarray:
    """Return the accuracy and the mean confidence on the test texts."""
    model = Attributor(params=crossing.params).fit(train["text"], train["label"])
    table = model.predict_table(crossing.test["text"])
    accuracy = np.mean(table["predicted"].to_numpy() == crossing.test["label"].to_numpy())
    return np.array([accuracy, table["confidence"].mean()])


def report_crossing(crossing: Crossing) -> bool:
    measure = partial(measure_model, crossing)
    before, after = measure(crossing.train[: -crossing.added_count]), measure(crossing.train)
    print(
        f"{crossing.title:38}accuracy {before[0]:.3f} to {after[0]:.3f}   "
        f"confidence {before[1]:.3f} to {after[1]:.3f}",
        flush=True,
    )
    return bool((abs(after - before) <= (MAX_ACCURACY_CHANGE, MAX_CONFIDENCE_CHANGE)).all())


if __name__ == "__main__":
    generators = {
        "profile": cross_long_fractions,
        "size": cross_article_counts,
        "names": cross_name_masking,
        "lengths": cross_passage_lengths,
        "labels": cross_label_counts,
        "passages": cross_passage_counts,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = parse_names(parser, generators).names
    results = [report_crossing(each) for name in names for each in generators[name]()]
    sys.exit(not all(results))
