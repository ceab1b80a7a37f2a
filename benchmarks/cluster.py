"""`author-id predict --scheduler` with two worker processes on loopback, against a local run.

    python -m benchmarks.cluster [--texts N] [--kill-worker] [--model FILE]

Rates are per CPU second of each process, so they hold where each has a core. They cover the output
from 10% to 70%, which excludes start-up and the last pending batches; use at least 200,000 texts.
The exit status is 1 if the outputs differ.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.corpora import load_split
from benchmarks.loopback_cluster import start_cluster
from benchmarks.processes import AUTHOR_ID
from benchmarks.serving import provide_model


def write_texts(path: Path, text_count: int) -> None:
    """Write texts that each join halves of two Spooky sentences, so that few are equal."""
    sentences = load_split("spooky")[0]["text"].tolist()
    pairs = np.random.default_rng(0).choice(np.array(sentences, object), (text_count, 2))
    texts = [first[: len(first) // 2] + second[len(second) // 2 :] for first, second in pairs]
    pd.DataFrame({"id": np.arange(text_count), "text": texts}).to_csv(path, index=False)


def run_predict(
    title: str,
    arguments: list[object],
    text_count: int,
    process_ids: dict[str, list[int]],
    at_midpoint: Callable[[], None] = lambda: None,
) -> str:
    """Run `author-id predict`, print its rates and memory, and return a digest of its output."""
    command, digest, samples = [AUTHOR_ID, "predict", *map(str, arguments)], hashlib.sha256(), []
    start = time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.PIPE) as client:
        process_ids = {"client": [client.pid], **process_ids}
        for row_index, line in enumerate(client.stdout):
            digest.update(line)
            # The last rows are still in the pipe, so the client is alive at the last sample.
            if len(samples) < 9 and row_index == (len(samples) + 1) * text_count // 10:
                sample = {name: count_cpu_seconds(ids) for name, ids in process_ids.items()}
                samples.append(sample | {"megabytes": client.memory_info().rss / 1e6})
            if row_index == text_count // 2:
                at_midpoint()
    if client.returncode or row_index != text_count:
        raise SystemExit(f"{title}: `predict` failed.")
    rates = [
        f"{name} {0.6 * text_count / (samples[6][name] - samples[0][name]):,.0f}"
        for name in process_ids
    ]
    print(f"{title}: {time.perf_counter() - start:.1f} s; texts per CPU second: {', '.join(rates)}")
    print("  Client RSS in MB after each tenth:", *(f"{x['megabytes']:.0f}" for x in samples))
    return digest.hexdigest()


def count_cpu_seconds(process_ids: list[int]) -> float:
    return sum(sum(psutil.Process(process_id).cpu_times()[:2]) for process_id in process_ids)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--texts", type=int, default=1_000_000)
    parser.add_argument("--kill-worker", action="store_true", help="add a run that loses a worker")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, provide_model(options.model) as model_path:
        directory = Path(name)
        write_texts(directory / "texts.csv", options.texts)
        arguments = [directory / "texts.csv", "--model", model_path]
        digests = {run_predict("Local", arguments, options.texts, {})}
        with start_cluster(directory, worker_count=2) as cluster:
            arguments += ["--scheduler", cluster.address]
            process_ids = {
                "worker": [worker.pid for worker in cluster.workers],
                "scheduler": [cluster.scheduler.pid],
            }
            digests.add(run_predict("Two workers", arguments, options.texts, process_ids))
            if options.kill_worker:
                kill = cluster.workers[0].kill
                digests.add(run_predict("One worker killed", arguments, options.texts, {}, kill))
    print("The outputs are identical." if len(digests) == 1 else "The outputs DIFFER.")
    return len(digests) == 1


if __name__ == "__main__":
    sys.exit(not main())
