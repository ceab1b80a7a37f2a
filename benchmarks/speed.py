"""The default preset's speed in predicting, and how it grows with its input.

python -m benchmarks.speed [predicting] [first_run] [text] [labels] [million]
"""

import argparse
import os
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from author_id import Attributor
from benchmarks.arguments import parse_names
from benchmarks.corpora import get_training_options, load_split
from benchmarks.processes import (
    AUTHOR_ID,
    BASELINE,
    ResourceUsage,
    measure_process,
    run_baseline,
    run_project,
    write_split,
)
from benchmarks.synthetic_texts import generate_fragments, generate_sentences

FASTTEXT = [sys.executable, Path(__file__).with_name("fasttext_peer.py")]
_PREDICT_SCRIPT = """
import sys, pandas, author_id
author_id.Attributor.load(sys.argv[1]).predict_proba(pandas.read_csv(sys.argv[2])["text"])
"""


def print_usage(title: str, usage: ResourceUsage, reference: ResourceUsage | None = None) -> None:
    line = f"{title:44}{usage.seconds:8.2f} s{usage.megabytes:8.0f} MB"
    if reference:
        line += f"   time x{usage.seconds / reference.seconds:.3f}"
        line += f"   memory x{usage.megabytes / reference.megabytes:.2f}"
    print(line, flush=True)


def measure_medians(*commands: list, repeat_count: int) -> list[ResourceUsage]:
    """Return each command's median usage; runs are interleaved to cancel machine drift."""
    rounds = [[measure_process(*command) for command in commands] for _ in range(repeat_count)]
    return [
        sorted(usages, key=lambda usage: usage.seconds)[repeat_count // 2]
        for usages in zip(*rounds, strict=True)
    ]


def compare_commands(commands: dict[str, list], repeat_count: int) -> None:
    """Print the usage of each of `commands` relative to the first."""
    usages = measure_medians(*commands.values(), repeat_count=repeat_count)
    for name, usage in zip(commands, usages, strict=True):
        print_usage(name, usage, None if usage is usages[0] else usages[0])


def measure_training(train: pd.DataFrame, test: pd.DataFrame, **process_options) -> ResourceUsage:
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_split(train, test, Path(temporary_directory))
        return run_project(Path(temporary_directory), **process_options).usage


def benchmark_prediction(directory: Path) -> None:
    train, test = load_split("spooky")
    write_split(train, test, directory)
    run_project(directory, *get_training_options("spooky"))
    run_baseline(directory, baseline := directory / "baseline.pkl")
    (model,) = directory.glob("data/06_models/model.zip/*/model.zip")
    project = [AUTHOR_ID, "predict", "--model", model]

    input_path, output = directory / "many.csv", directory / "output.csv"
    generate_sentences(200_000).rename(columns={"document": "id"})[["id", "text"]].to_csv(
        input_path, index=False
    )
    kedro_arguments = (
        "--pipeline=predict",
        "--params",
        f"data_dir={directory / 'data'},test={input_path},recompute=true",
    )
    bulk = {
        "200,000 sentences: baseline": [*BASELINE, "predict", baseline, input_path, output],
        "  author-id predict": [*project, input_path, "--output", output],
        "  Attributor": [sys.executable, "-c", _PREDICT_SCRIPT, model, input_path],
        "  kedro run": [AUTHOR_ID.with_name("kedro"), "run", *kedro_arguments],
    }
    if find_spec("fasttext"):
        measure_process(
            *FASTTEXT,
            "train",
            directory / "train.csv",
            fasttext_model := directory / "fasttext.bin",
        )
        bulk["  fastText"] = [*FASTTEXT, "predict", fasttext_model, input_path, output]
    compare_commands(bulk, repeat_count=3)

    text = test["text"][0]
    cold = {
        "One text, cold start: baseline": [*BASELINE, "text", baseline, text],
        "  author-id predict --text": [*project, "--text", text],
        "  author-id --help": [AUTHOR_ID, "--help"],
    }
    compare_commands(cold, repeat_count=9)

    loaded, times = Attributor.load(model), []
    for text in test["text"][:300]:
        start = time.perf_counter()
        loaded.predict_proba([text])
        times.append(time.perf_counter() - start)
    print(f"{'One text, model loaded':44}{1000 * np.median(times):8.2f} ms")


def benchmark_first_run(directory: Path) -> None:
    uncompiled = {**os.environ, "NUMBA_CACHE_DIR": str(directory)}
    split = load_split("spooky")
    first, later = (measure_training(*split, env=uncompiled) for _ in range(2))
    print_usage("spooky, compiled", later)
    print_usage("  the first run, which compiles", first, later)


def benchmark_text_count(_: Path) -> None:
    table = generate_sentences(220_000)
    print_usage("20,000 sentences", reference := measure_training(table[:20_000], table[-2_000:]))
    print_usage(
        "  200,000 sentences", measure_training(table[:200_000], table[-20_000:]), reference
    )


def benchmark_million_texts(_: Path) -> None:
    table = generate_fragments(1_010_000)
    print_usage(
        "1,000,000 texts of seven words", measure_training(table[:1_000_000], table[1_000_000:])
    )


if __name__ == "__main__":
    benchmarks = {
        "predicting": benchmark_prediction,
        "first_run": benchmark_first_run,
        "text": benchmark_text_count,
        "million": benchmark_million_texts,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in parse_names(parser, benchmarks).names:
        with tempfile.TemporaryDirectory() as temporary_directory:
            benchmarks[name](Path(temporary_directory))
