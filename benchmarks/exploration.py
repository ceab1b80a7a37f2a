"""The quality, CPU time and memory of `author-id explore`, against plain Cosine Delta.

    python -m benchmarks.exploration [quality] [speed] [memory] [scale]

The exit status is 1 if a measurement misses its threshold.
"""

import argparse
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.arguments import parse_names
from benchmarks.corpora import get_corpus_path, load_split
from benchmarks.processes import AUTHOR_ID, measure_process

PEER = [sys.executable, Path(__file__).with_name("cosine_delta.py")]
EXCERPT_LENGTH = 30_000


def read_novels(language: str) -> dict[str, str]:
    paths = sorted((get_corpus_path("fiction") / language).glob("*.txt"))
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def write_texts(texts: dict[str, str], directory: Path) -> Path:
    directory.mkdir()
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def score_clusters(path: Path) -> float:
    table = pd.read_csv(path)
    return adjusted_rand_score(table["id"].str.partition("_")[0], table["cluster"])


def check_quality(directory: Path) -> bool:
    rows = []
    for language in "german", "polish":
        novels = read_novels(language)
        author_count = len({name.partition("_")[0] for name in novels})
        starts = range(0, min(map(len, novels.values())) - EXCERPT_LENGTH + 1, EXCERPT_LENGTH)
        for start in *starts, None:
            excerpt = slice(start, None if start is None else start + EXCERPT_LENGTH)
            texts = {name: text[excerpt] for name, text in novels.items()}
            corpus = write_texts(texts, directory / f"{language}-{start}")
            options = "--clusters", author_count, "--output-dir", directory / "output"
            measure_process(AUTHOR_ID, "explore", corpus, *options)
            measure_process(*PEER, corpus, author_count, directory / "peer.csv")
            scores = map(
                score_clusters, [directory / "output/clusters.csv", directory / "peer.csv"]
            )
            rows.append(("whole" if start is None else "excerpts", language, *scores))
            print(*rows[-1][:2], start, *np.round(rows[-1][2:], 3), flush=True)
    table = pd.DataFrame(rows, columns=["texts", "language", "explore", "peer"])
    means = table.groupby(["texts", "language"]).mean().groupby("texts").mean()
    print("Mean adjusted Rand index:", means.round(3), sep="\n")
    excerpts, whole = means.loc["excerpts"], means.loc["whole"]
    return excerpts.explore >= min(excerpts.peer + 0.1, 0.95) and whole.explore >= whole.peer


def measure_cpu_seconds(*command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    measure_process(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def check_speed(directory: Path) -> bool:
    corpus = get_corpus_path("fiction") / "polish"
    commands = [
        [AUTHOR_ID, "explore", corpus, "--output-dir", directory / "output"],
        [*PEER, corpus, 33, directory / "peer.csv"],
    ]
    runs = [[measure_cpu_seconds(*command) for command in commands] for _ in range(5)]
    seconds, peer_seconds = np.median(runs, axis=0)
    ratio = seconds / peer_seconds
    print(f"100 Polish files: {seconds:.2f} CPU s, {ratio:.2f} times the peer's {peer_seconds:.2f}")
    return ratio <= 2


def check_memory(directory: Path) -> bool:
    """Explore 2,000 overlapping excerpts of the Polish novels."""
    texts = {
        f"{name[:-4]}_{start}.txt": text[start : start + EXCERPT_LENGTH]
        for name, text in read_novels("polish").items()
        for start in range(0, 40_000, 2000)
    }
    corpus = write_texts(texts, directory / "large")
    usage = measure_process(AUTHOR_ID, "explore", corpus, "--output-dir", directory / "output")
    print(f"{len(texts):,} texts: {usage.megabytes:,.0f} MB, {usage.seconds:.0f} s")
    return usage.megabytes <= 4000


def check_scale(directory: Path) -> bool:
    """Explore the 5,000 Reuters articles, which have 50 authors."""
    articles = pd.concat(load_split("c50"), ignore_index=True)[["text", "label"]]
    articles.to_csv(corpus := directory / "articles.csv", index_label="id")
    output_directory = directory / "articles"
    usage = measure_process(AUTHOR_ID, "explore", corpus, "--output-dir", output_directory)
    cluster_count = pd.read_csv(output_directory / "clusters.csv")["cluster"].max()
    megabytes = max(path.stat().st_size for path in output_directory.iterdir()) / 1e6
    print(f"{usage.seconds:.0f} s, {cluster_count} clusters, largest file {megabytes:.0f} MB")
    return usage.seconds <= 25 and 50 / 3 <= cluster_count <= 150 and megabytes <= 50


if __name__ == "__main__":
    checks = {
        "quality": check_quality,
        "speed": check_speed,
        "memory": check_memory,
        "scale": check_scale,
    }
    names = parse_names(argparse.ArgumentParser(description=__doc__), checks).names
    with tempfile.TemporaryDirectory() as temporary_directory:
        sys.exit(not all([checks[name](Path(temporary_directory)) for name in names]))  # noqa: C419
