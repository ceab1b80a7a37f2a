"""Whether explanations are faithful: word deletion, change points and inserted text.

    python -m benchmarks.explanations [deletion] [splice] [insertion]

The exit status is 1 if a target is missed.
"""

import argparse
import re
import sys
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from author_id import Attributor
from author_id.attribution.open_set import UNKNOWN
from author_id.corpus.documents import as_documents
from author_id.corpus.fingerprints import split_lower_case_words
from author_id.evidence.explanation import explain
from author_id.evidence.occlusion import delete_span
from benchmarks.arguments import parse_names
from benchmarks.corpora import get_corpus_path, load_split

SENTENCE_COUNT, DELETED_WORD_COUNT, MIN_RATIO_TO_RANDOM = 200, 3, 5
OUTSIDERS = "CBronte", "Eliot", "Fielding", "Sterne", "Thackeray", "Trollope"
INSERTED_WORD_COUNT, HOST_WORD_COUNT, TRAINING_LENGTH = 5000, 10_000, 300_000


def check_deletion() -> bool:
    train, test = load_split("spooky")
    model = Attributor().fit(train["text"], train["label"])
    rng, decreases = np.random.default_rng(0), []
    for text in test["text"].head(SENTENCE_COUNT):
        segment = explain(model.chain_, as_documents([text])).occluded_segments[0]
        texts = [segment.text]
        for order in np.argsort(-segment.scores), rng.permutation(len(segment.spans)):
            texts.append(segment.text)
            for index in sorted(order[:DELETED_WORD_COUNT], reverse=True):
                texts[-1] = delete_span(texts[-1], segment.spans[index])
        probabilities = model.predict_proba(texts)
        top_probabilities = probabilities[:, probabilities[0].argmax()]
        decreases.append(top_probabilities[0] - top_probabilities[1:])
    top_decrease, random_decrease = np.mean(decreases, axis=0)
    print(
        f"Deleting {DELETED_WORD_COUNT} words lowers the top probability by {top_decrease:.3f} "
        f"(strongest)\nor by {random_decrease:.3f} (random), "
        f"on average over {SENTENCE_COUNT} held-out sentences."
    )
    return top_decrease > MIN_RATIO_TO_RANDOM * random_decrease


def check_splice() -> bool:
    """Locate the change point in each concatenated pair of held-out books."""
    train, test = load_split("novels")
    pipeline = Attributor().fit(train["text"], train["label"]).chain_
    cleaned = pipeline.clean_documents(test).groupby("document", sort=False)["text"].agg(" ".join)
    within_window = []
    for (first_label, first), (second_label, second) in combinations(
        zip(test["label"], cleaned, strict=True), 2
    ):
        rolling = explain(pipeline, as_documents([f"{first}\n\n{second}"]), words=1).rolling
        boundary, spans = len(split_lower_case_words([first]).ids), rolling.spans
        errors = [
            abs(later.first_word - 1 - boundary)
            for earlier, later in pairwise(spans)
            if (earlier.label, later.label) == (first_label, second_label)
        ]
        error = min(errors, default=np.inf)
        within_window.append(error <= rolling.window_word_count)
        mislabelled_count = sum(
            max(min(span.last_word, end) - max(span.first_word - 1, start), 0)
            for span in spans
            for label, start, end in [
                (first_label, 0, boundary),
                (second_label, boundary, rolling.word_count),
            ]
            if span.label != label
        )
        print(
            f"{first_label:>10} + {second_label:10} off by {error:5,.0f} words "
            f"(window {rolling.window_word_count:,}); "
            f"{len(spans):2} spans, "
            f"{mislabelled_count / rolling.word_count:5.1%} of the words mislabelled",
            flush=True,
        )
    print(f"{sum(within_window)} of {len(within_window)} change points lie within one window.")
    return all(within_window)


def iter_insertions(hosts, first_word: int):
    """Yield each host's label, and its words before, in and after an outsider's insertion."""
    directory = get_corpus_path("fiction") / "british"
    outside_texts = [min(directory.glob(f"{name}_*")).read_text("utf-8") for name in OUTSIDERS]
    for label, host in zip(hosts["label"], hosts["text"], strict=True):
        words = re.findall(r"\S+\s*", host)[first_word : first_word + HOST_WORD_COUNT]
        before, after = "".join(words[: len(words) // 2]), "".join(words[len(words) // 2 :])
        for text in outside_texts:
            inserted = re.findall(r"\S+\s*", text)[first_word : first_word + INSERTED_WORD_COUNT]
            yield label, before, "".join(inserted), after


def check_insertion() -> bool:
    """Find 5,000 words of an author outside the training labels in each held-out book."""
    train, test = load_split("novels")
    pipeline = Attributor().fit(train["text"].str[:TRAINING_LENGTH], train["label"]).chain_
    rows = []
    for label, before, inserted, after in iter_insertions(test, first_word=12_000):
        text = as_documents([before + inserted + after])
        is_unknown = np.zeros(len(before + inserted + after), bool)
        for span in explain(pipeline, text, words=1, open_set=True).rolling.spans:
            is_unknown[span.start_offset : span.end_offset] = span.label == UNKNOWN
        start, middle, end = np.split(is_unknown, [len(before), len(before + inserted)])
        rows.append((label, middle.mean(), np.concatenate([start, end]).mean()))
    table = pd.DataFrame(rows, columns=["host", "inserted text", "host text"]).set_index("host")
    print("Share marked unknown:", table.groupby("host").mean().round(2), table.mean(), sep="\n")
    return table["inserted text"].mean() > 0.5 and table["host text"].mean() < 0.15


if __name__ == "__main__":
    checks = {"deletion": check_deletion, "splice": check_splice, "insertion": check_insertion}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = parse_names(parser, checks).names
    sys.exit([bool(checks[name]()) for name in names].count(False) > 0)
