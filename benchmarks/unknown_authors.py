"""The confidence given to absent authors, foreign text and gibberish.

python -m benchmarks.unknown_authors [NAME ...]

The exit status is 1 if a limit that is printed with the results is exceeded.
"""

import argparse
import string
import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from author_id import Attributor
from benchmarks.arguments import parse_names
from benchmarks.corpora import load_split
from benchmarks.excerpts import (
    FICTION_LANGUAGES,
    draw_candidates,
    load_documents,
    sample_excerpts,
)
from benchmarks.message_splits import assign_series, load_emails, split_messages

CANDIDATE_COUNTS = (3, 8)
SEEDS = range(100, 105)
WORD_COUNT, EXCERPT_COUNT = 2000, 24


def score_candidates(language: str, candidate_count: int, seed: int) -> pd.DataFrame:
    """Return the confidence of each correct answer, and of each answer for an absent author."""
    train, test = draw_candidates(load_documents(language), candidate_count, seed)
    model = Attributor().fit(train["text"], train["label"])
    parts = test.groupby(test["label"].isin(model.classes_))
    excerpts = pd.concat(
        [sample_excerpts(part, WORD_COUNT, EXCERPT_COUNT, seed) for _, part in parts],
        ignore_index=True,
    )
    table = model.predict_table(excerpts["text"])
    table = table.assign(is_correct=table["predicted"] == excerpts["label"])
    table = table[table["is_correct"] | ~excerpts["label"].isin(model.classes_)]
    return table[["confidence", "is_correct"]].assign(language=language)


def summarise_confidences(table: pd.DataFrame) -> pd.Series:
    confidences, is_correct = table["confidence"], table["is_correct"]
    metrics = {
        "absent_above_0.9": np.mean(confidences[~is_correct] >= 0.9),
        "correct_median": confidences[is_correct].median(),
        "auc": roc_auc_score(is_correct, confidences),
    }
    return pd.Series(metrics)


def report_candidates() -> bool:
    is_within_limits = True
    for count in CANDIDATE_COUNTS:
        table = pd.concat(
            score_candidates(language, count, seed)
            for language in FICTION_LANGUAGES
            for seed in SEEDS
        )
        metrics = table.groupby("language").apply(summarise_confidences)
        metrics.loc["all"] = absent_rate, median, auc = summarise_confidences(table)
        print(f"{count} candidates (limits for all: 0.05, 0.7, 0.85)")
        print(metrics.round(3).to_string(), flush=True)
        is_within_limits &= absent_rate <= 0.05 and median >= 0.7 and auc >= 0.85
    return is_within_limits


def generate_gibberish(word_count: int, alphabet: str, rng: np.random.Generator) -> str:
    lengths = rng.integers(2, 9, word_count)
    return " ".join("".join(rng.choice(list(alphabet), length)) for length in lengths)


def report_non_text() -> bool:
    corpora = {name: load_documents(name) for name in ("federalist", *FICTION_LANGUAGES)}
    corpora |= {name: draw_candidates(corpora[name], 3, SEEDS[0])[0] for name in FICTION_LANGUAGES}
    rng, excesses = np.random.default_rng(0), {}
    for name, train in (corpora | {"spooky": load_split("spooky")[0]}).items():
        model = Attributor().fit(train["text"], train["label"])
        own_language = name if name in FICTION_LANGUAGES else "british"
        for word_count in (1, 5, 25, 100, 2000):
            texts = [
                generate_gibberish(word_count, alphabet, rng)
                for alphabet in (string.ascii_lowercase, string.digits) * 5
            ]
            for language in sorted(set(FICTION_LANGUAGES) - {own_language}):
                documents = load_documents(language).sample(5, random_state=0)
                texts += sample_excerpts(documents, word_count, 10, 0)["text"].tolist()
            largest_prior = model.predict_proba([""]).max()
            excess = model.predict_table(texts)["confidence"].max() - largest_prior
            excesses[name, word_count] = excess
    table = pd.Series(excesses).unstack()
    print("Highest confidence minus the largest prior, by word count (limit from 5 words: 0.1)")
    print(table.round(3).to_string(), flush=True)
    # A single foreign word cannot be told from a rare native one.
    return bool(table.drop(columns=1).max(axis=None) <= 0.1)


def report_madison() -> bool:
    known, disputed = load_split("federalist")
    is_madison = known["label"] == "madison"
    model = Attributor().fit(known["text"][~is_madison], known["label"][~is_madison])
    absent = model.predict_table(pd.concat([known["text"][is_madison], disputed["text"]]))
    model = Attributor().fit(known["text"], known["label"])
    present = model.predict_table(disputed["text"])
    madison_count = np.sum(present["predicted"] == "madison")
    print(f"Madison absent: highest confidence {absent['confidence'].max():.3f} (limit: 0.95)")
    print(
        f"Madison present: {madison_count} of {len(disputed)} disputed papers, at a median "
        f"confidence of {present['confidence'].median():.3f}"
    )
    return absent["confidence"].max() < 0.95 and madison_count == len(disputed)


def report_emails() -> bool:
    emails, has_passed = load_emails(is_development=False), True
    print("Candidates  Emails  Outsiders rejected  Candidates rejected  Outsiders at 0.99 or more")
    for candidate_count in (5, 20):
        train, test = split_messages(emails, candidate_count)
        model = Attributor().fit(train["text"], train["label"])
        for size in (1, 5):
            series = assign_series(test, size)
            table = model.predict_table(series["text"], open_set=True, group_by=series["series"])
            is_known = series.drop_duplicates("series")["label"].isin(model.classes_).to_numpy()
            is_rejected = (table["predicted"] == "<unknown>").to_numpy()
            confident_count = np.sum(~is_known & ~is_rejected & (table["confidence"] >= 0.99))
            print(
                f"{candidate_count:10}{size:8}{is_rejected[~is_known].mean():20.0%}"
                f"{is_rejected[is_known].mean():21.0%}{confident_count:27}"
            )
            has_passed &= is_rejected[~is_known].mean() >= 0.5 and not confident_count
    print("Limits: at least half of the outsiders rejected, and none named at 0.99 or more")
    return has_passed


REPORTS = {
    "candidates": report_candidates,
    "non_text": report_non_text,
    "madison": report_madison,
    "emails": report_emails,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    results = [REPORTS[name]() for name in parse_names(parser, REPORTS).names]
    sys.exit(not all(results))
