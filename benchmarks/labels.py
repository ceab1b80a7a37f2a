"""Training time and memory with many labels, and the accuracy of the memory estimate.

python -m benchmarks.labels [sentences] [articles] [limit] [estimate]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.arguments import parse_names
from benchmarks.corpora import load_split, load_spooky_sentences
from benchmarks.processes import AUTHOR_ID, measure_process
from benchmarks.synthetic_texts import generate_fragments

_CHARACTER_COUNT = 2_000_000
_FIT_SCRIPT = """
import sys, pandas, author_id
table = pandas.read_csv(sys.argv[1])
author_id.Attributor().fit(table["text"], table["label"])
"""


class TrainingUsage(NamedTuple):
    cpu_seconds: float
    peak_bytes: float
    estimated_bytes: float | None


def split_labels(documents: pd.DataFrame, label_count: int) -> pd.DataFrame:
    """Return 2 MB of `documents`, with their authors split into `label_count` equal labels."""
    documents = documents[documents["text"].str.len().cumsum() <= _CHARACTER_COUNT]
    ranks = documents["label"].to_numpy().argsort(kind="stable").argsort()
    return documents.assign(label=np.char.add("a", (ranks * label_count // len(ranks)).astype(str)))


def write_training_command(documents: pd.DataFrame, directory: str, interface: str) -> list:
    documents[["text", "label"]].to_csv(path := Path(directory, "train.csv"), index=False)
    if interface == "Attributor":
        return [sys.executable, "-c", _FIT_SCRIPT, path]
    return [AUTHOR_ID, "train", path, "--data-dir", Path(directory, "data")]


def measure_training(
    documents: pd.DataFrame, interface: str = "author-id train", **process_options
) -> TrainingUsage:
    with tempfile.TemporaryDirectory() as directory:
        command = write_training_command(documents, directory, interface)
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        usage = measure_process(*command, **process_options)
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
        path = next(Path(directory).glob("data/*/memory_estimate.json/*/*.json"), None)
        estimate = json.loads(path.read_text())["peak_bytes"] if path else None
    return TrainingUsage(cpu_seconds, usage.megabytes * 2**20, estimate)


def print_usage(title: str, usage: TrainingUsage, reference: TrainingUsage | None = None) -> None:
    line = f"{title:44}{usage.cpu_seconds:7.1f} CPU s{usage.peak_bytes / 1e9:7.2f} GB"
    if usage.estimated_bytes:
        line += f"   estimate {usage.estimated_bytes / 1e9:.2f} GB"
    if reference:
        line += f"   time x{usage.cpu_seconds / reference.cpu_seconds:.2f}"
    print(line, flush=True)


def compare_label_counts(documents: pd.DataFrame, label_count: int) -> None:
    # Numba compiles the loops for few and for many labels in these runs.
    measure_training(split_labels(documents, 10))
    measure_training(split_labels(documents[:404], 101))
    for interface in ("author-id train", "Attributor"):
        reference = measure_training(split_labels(documents, 10), interface)
        print_usage(f"{interface}, 10 labels", reference)
        usage = measure_training(split_labels(documents, label_count), interface)
        print_usage(f"  {label_count:,} labels", usage, reference)


def benchmark_sentences() -> None:
    compare_label_counts(load_spooky_sentences(), 1000)


def benchmark_articles() -> None:
    compare_label_counts(load_split("c50")[0], 300)


def limit_address_space(byte_count: int) -> dict:
    return {"preexec_fn": partial(resource.setrlimit, resource.RLIMIT_AS, (byte_count,) * 2)}


def benchmark_limit() -> None:
    documents = split_labels(load_spooky_sentences(), 5000)
    for interface in ("author-id train", "Attributor"):
        usage = measure_training(documents, interface, **limit_address_space(8 * 10**9))
        print_usage(f"{interface}, 5,000 labels in 8 GB", usage)
    with tempfile.TemporaryDirectory() as directory:
        command = write_training_command(documents, directory, "author-id train")
        options = limit_address_space(4 * 10**9)
        refused = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    print(f"In 4 GB, exit status {refused.returncode}: {refused.stderr.strip()}")


def benchmark_estimate() -> None:
    for name in ("spooky", "c50", "novels"):
        print_usage(name, measure_training(load_split(name)[0]))
    print_usage("1,000,000 texts of seven words", measure_training(generate_fragments(1_000_000)))


if __name__ == "__main__":
    benchmarks = {
        "sentences": benchmark_sentences,
        "articles": benchmark_articles,
        "limit": benchmark_limit,
        "estimate": benchmark_estimate,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in parse_names(parser, benchmarks).names:
        benchmarks[name]()
