"""Fit `FEATURE_WEIGHTS` of the open-set detector on development problems.

python -m benchmarks.open_set_weights

The problems have 2 to 9 candidates from `novels`, `c50` and `pan18`. The corpora that the
detector is evaluated on (`fiction`, `federalist` and `pan19`) are not among them.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from author_id import Attributor
from author_id.attribution.likelihoods import get_passage_lengths
from author_id.attribution.open_set import OpenSet
from author_id.corpus.documents import as_documents
from benchmarks.corpora import Split, list_problems, load_split
from benchmarks.excerpts import draw_candidates, load_documents, sample_excerpts

EXCERPT_COUNTS = {25: 40, 100: 40, 500: 40, 2000: 24}
NOVEL_SLICE = slice(5_000, 105_000)


def select_candidates(split: Split, candidate_count: int, seed: int) -> Split:
    train, test = split
    labels = train["label"].drop_duplicates().sample(candidate_count, random_state=seed)
    return train[train["label"].isin(labels)], test


def generate_problems() -> Iterator[Split]:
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


def compute_features(model: Attributor, texts: pd.Series) -> np.ndarray:
    pipeline = model.chain_
    assert isinstance(pipeline.open_set, OpenSet)
    passages = pipeline.clean_documents(as_documents(texts.tolist()))
    scores = pipeline.score_members(passages)
    predictions = pipeline.ensemble.predict(scores, passages)
    return pipeline.open_set.compute_features(predictions, scores, get_passage_lengths(passages))


def main() -> None:
    features, is_known, weights = [], [], []
    for seed, (train, test) in enumerate(generate_problems()):
        model = Attributor().fit(train["text"], train["label"])
        for is_candidate, documents in test.groupby(test["label"].isin(model.classes_)):
            for word_count, count in EXCERPT_COUNTS.items():
                texts = sample_excerpts(documents, word_count, count, seed)["text"]
                features.append(compute_features(model, texts))
                # Equal weights for both classes make the logit a log likelihood ratio.
                is_known += [is_candidate] * len(texts)
                weights += [40 / len(texts)] * len(texts)
    regression = LogisticRegression(fit_intercept=False).fit(np.vstack(features), is_known, weights)
    print("FEATURE_WEIGHTS =", regression.coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
