"""Log loss and calibration by text length, on excerpts of held-out documents.

python -m benchmarks.lengths [NAME ...]

The exit status is 1 if, for excerpts of some length, the log loss exceeds that of the uniform
guess or the mean top probability differs from the accuracy by more than 0.10.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from author_id import Attributor
from benchmarks.arguments import parse_names
from benchmarks.excerpts import (
    FICTION_LANGUAGES,
    hold_out_documents,
    load_documents,
    sample_excerpts,
)

# The number of excerpts of each length in words, for each split.
EXCERPT_COUNTS = {3: 600, 10: 600, 25: 600, 100: 400, 500: 200, 2000: 66}
SPLIT_COUNTS = {"federalist": 5} | dict.fromkeys(FICTION_LANGUAGES, 2)
FIRST_SEED = 100
MAX_CALIBRATION_ERROR = 0.10
WHOLE = "whole"


def score_split(name: str, seed: int) -> Iterator[pd.DataFrame]:
    """Yield a table for each length, with a row for each excerpt."""
    train, test = hold_out_documents(load_documents(name), seed)
    model = Attributor().fit(train["text"], train["label"])
    samples = {str(n): sample_excerpts(test, n, count, seed) for n, count in EXCERPT_COUNTS.items()}
    for words, excerpts in (samples | {WHOLE: test}).items():
        probabilities = model.predict_proba(excerpts["text"])
        y = model.classes_.searchsorted(excerpts["label"])
        columns = {
            "words": words,
            "log_loss": -np.log(probabilities[np.arange(len(y)), y]),
            "uniform": np.log(len(model.classes_)),
            "accuracy": probabilities.argmax(axis=1) == y,
            "top_probability": probabilities.max(axis=1),
        }
        yield pd.DataFrame(columns)


def report_corpus(name: str) -> bool:
    """Print the metrics of corpus `name`, and return whether they are within the limits."""
    seeds = range(FIRST_SEED, FIRST_SEED + SPLIT_COUNTS[name])
    rows = pd.concat(table for seed in seeds for table in score_split(name, seed))
    metrics = rows.groupby("words", sort=False).mean()
    print(f"{name}\n{metrics.round(3).to_string()}\n", flush=True)
    metrics = metrics.drop(WHOLE)
    errors = (metrics["top_probability"] - metrics["accuracy"]).abs()
    is_informative = (metrics["log_loss"] <= metrics["uniform"]).all()
    return bool(is_informative and errors.max() <= MAX_CALIBRATION_ERROR)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sys.exit(not all([*map(report_corpus, parse_names(parser, SPLIT_COUNTS).names)]))
