"""Measure the quality and the CPU time of `Verifier`.

pan14    Every test problem, with each set calibrated on its training problems. The PAN score is
         c@1 times the AUC of one score for each problem, with abstentions at 0.5.
fiction  In each language, every other author is the reference; pairs cross the others' books.
scaling  The time for ten times the pairs, and for ten times the reference text.
"""

import argparse
import json
import subprocess
import tempfile
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from arguments import parse_names
from corpora import get_corpus_path
from sklearn.metrics import roc_auc_score

from author_id import Verifier
from author_id.io.layouts.pairs import read_pairs
from author_id.io.options import InputOptions
from author_id.io.reading import read_documents
from author_id.text.normalising import normalise_typography, normalise_unicode
from author_id.text.splitting import split_words
from author_id.text.views import MaskedTokens
from author_id.verification.metrics import compute_metrics

KNOWN_LENGTH, QUESTIONED_LENGTH = 30_000, 10_000
# Excerpts start after any title page and preface.
EXCERPT_START = 5_000


def measure_cpu_time(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def evaluate(name, preset, reference, X, same):
    """Return one row for each pair; `seconds` sums to the time of fitting and predicting."""
    table, seconds = measure_cpu_time(lambda: Verifier(preset).fit(*reference).predict_table(X))
    return table.assign(set=name, same=np.asarray(same), seconds=seconds / len(table))


def print_metrics(tables):
    results, rows = pd.concat(tables), {}
    for name, table in [*results.groupby("set"), ("all", results)]:
        columns = (table[column].to_numpy() for column in ("log10_lr", "decision", "same"))
        rows[name] = {
            "pairs": len(table),
            **compute_metrics(*columns),
            "inconclusive": np.mean(table["decision"] == "inconclusive"),
            "CPU seconds": table["seconds"].sum(),
        }
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())
    print(results["reason"].value_counts().drop("").to_dict(), flush=True)


def read_problems(directory):
    pairs = read_pairs(str(directory), InputOptions())
    texts, table = pairs.documents["text"].tolist(), pairs.table
    rows = zip(table["known"], table["questioned"], strict=True)
    return [([texts[row] for row in known], texts[row]) for known, (row,) in rows], table["same"]


def run_peer(python, training_pairs, X):
    """Return the peer's scores and CPU seconds. It gets tokenized, content-masked text."""
    reference = sorted({text for known, other in training_pairs for text in (*known, other)})

    def tokenize_texts(texts):
        return split_words([normalise_typography(normalise_unicode(text)) for text in texts])

    masker = MaskedTokens(200).fit(tokenize_texts(reference))

    def mask_texts(texts):
        return [" ".join(row) for row in masker.transform(tokenize_texts(texts)).to_lists()]

    pairs = [mask_texts(["\n\n".join(known), questioned]) for known, questioned in X]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "problems.json")
        path.write_text(json.dumps({"reference": mask_texts(reference), "pairs": pairs}))
        command = [python, Path(__file__).with_name("lambdag_peer.py"), path]
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return result["scores"], result["seconds"]


def run_pan14(options):
    tables, peer_tables = [], []
    for directory in sorted(get_corpus_path("pan14").iterdir()):
        training, (X, same) = read_problems(directory / "train"), read_problems(directory / "test")
        tables.append(evaluate(directory.name, options.preset, training, X, same))
        if options.lambdag:
            rows = slice(None, None, options.stride)
            scores, seconds = run_peer(options.lambdag, training[0], X[rows])
            peer_tables.append(tables[-1][rows].assign(peer=scores, seconds=seconds / len(scores)))
    print_metrics(tables)
    if peer_tables:
        peer, seconds = pd.concat(peer_tables), pd.concat(tables)["seconds"].sum()
        print(f"lambdag on {len(peer)} problems: {peer['seconds'].sum():.0f} CPU seconds.")
        print(f"Verifier, fitted and run on all: {seconds / peer['seconds'].sum():.3f} of that.")
        for name, column in (("lambdag", "peer"), ("Verifier", "log10_lr")):
            parts = [peer, *(table for table in peer_tables if table["same"].nunique() == 2)]
            aucs = [roc_auc_score(x["same"], x[column]) for x in parts]
            print(
                f"{name} on those: AUC {aucs[0]:.3f} pooled, {np.mean(aucs[1:]):.3f} mean of sets"
            )


def split_authors(language):
    books = read_documents(get_corpus_path("fiction") / language, labelled=False)
    books["label"] = books["document"].str.partition("_")[0]
    is_reference = books["label"].isin(sorted(set(books["label"]))[::2])
    return books[is_reference], books[~is_reference]


def run_fiction(options):
    tables = []
    for language in ("british", "german", "polish"):
        reference, books = split_authors(language)
        pairs = list(permutations(books.itertuples(), 2))
        X = [
            (
                known.text[EXCERPT_START:][:KNOWN_LENGTH],
                other.text[EXCERPT_START:][:QUESTIONED_LENGTH],
            )
            for known, other in pairs
        ]
        same = [known.label == other.label for known, other in pairs]
        training = reference["text"], reference["label"]
        tables.append(evaluate(language, options.preset, training, X, same))
    print_metrics(tables)


def run_scaling(options):
    reference, books = split_authors("polish")
    seconds = []
    for length in (7_000, 70_000):
        texts = reference["text"].str[:length]
        verifier, elapsed = measure_cpu_time(
            Verifier(options.preset).fit, texts, reference["label"]
        )
        seconds.append(elapsed)
    print(f"Ten times the reference text: {seconds[0]:.1f} to {seconds[1]:.1f} CPU seconds.")
    # Every text is distinct, so that no work is shared between pairs.
    texts, rng = books["text"].tolist(), np.random.default_rng(0)
    starts = rng.integers(60_000, size=(2_201, 2))
    X = [tuple(texts[rng.integers(len(texts))][i : i + 5_000] for i in row) for row in starts]
    seconds = [measure_cpu_time(verifier.predict, part)[1] for part in (X[:1], X[1:201], X[201:])]
    print(f"Ten times the pairs: {seconds[1]:.1f} to {seconds[2]:.1f} CPU seconds.")


def main():
    benchmarks = {"pan14": run_pan14, "fiction": run_fiction, "scaling": run_scaling}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--preset", help="A verification preset or model.")
    parser.add_argument(
        "--lambdag", metavar="PYTHON", help="Compare with `lambdag` in this Python."
    )
    parser.add_argument("--stride", type=int, default=1, help="Give the peer every Nth problem.")
    options = parse_names(parser, benchmarks)
    # The first fit in a process includes imports and loading the compiled functions.
    reference, _ = split_authors("british")
    Verifier(options.preset).fit(reference["text"].str[:3_000], reference["label"])
    for name in options.names:
        print(f"\n{name}")
        benchmarks[name](options)


if __name__ == "__main__":
    main()
