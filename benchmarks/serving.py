"""The overhead of `author-id serve` over the same call in process, and its behaviour under load.

    python -m benchmarks.serving [latency] [batches] [contention] [load] [--model FILE]

Without --model, it trains on the Spooky split. The exit status is 1 if a target is missed.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil

from author_id import Attributor
from benchmarks.arguments import parse_names
from benchmarks.corpora import load_split
from benchmarks.processes import AUTHOR_ID

MAX_OVERHEAD_MILLISECONDS, MIN_RATE_RATIO, MAX_GROWTH_MEGABYTES = 3, 0.8, 5
BATCH_SIZE, CLIENT_COUNT, MAX_REQUESTS_PER_CLIENT = 1000, 32, 20_000


@dataclass
class Target:
    model: Attributor
    texts: list[str]
    port: int
    process: psutil.Process
    load_seconds: float

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=120))


@contextmanager
def provide_model(path: Path | None) -> Iterator[Path]:
    """Yield `path`, or else a temporary model that is trained on the Spooky split."""
    with tempfile.TemporaryDirectory() as directory:
        if path is None:
            train, path = load_split("spooky")[0], Path(directory, "model.zip")
            Attributor().fit(train["text"], train["label"]).save(path)
        yield path


def post_texts(connection: HTTPConnection, texts: list[str], path: str = "/predict") -> int:
    """Return the status. Encoding the request and parsing the response are part of the cost."""
    body = json.dumps({"texts": texts}).encode()
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    json.load(response)
    return response.status


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def compare_calls(target: Target, batches: list[list[str]]) -> tuple[float, float]:
    """Return the median seconds in process and over HTTP; the calls alternate."""
    with target.connect() as connection:

        def post_batch(batch: list[str]) -> None:
            assert post_texts(connection, batch) == 200

        seconds = [
            [measure_seconds(call, batch) for call in (target.model.predict_table, post_batch)]
            for batch in batches
        ]
    return tuple(np.median(seconds[len(seconds) // 10 :], axis=0))


def check_latency(target: Target) -> bool:
    local, remote = 1000 * np.array(compare_calls(target, [[x] for x in target.texts[:500]]))
    print(
        f"One text: {local:.2f} ms in process, {remote:.2f} ms over HTTP ({remote - local:+.2f})."
    )
    return remote - local <= MAX_OVERHEAD_MILLISECONDS


def check_batches(target: Target) -> bool:
    rng = np.random.default_rng(0)
    batches = [
        rng.choice(np.array(target.texts, object), BATCH_SIZE, replace=False).tolist()
        for _ in range(50)
    ]
    local, remote = BATCH_SIZE / np.array(compare_calls(target, batches))
    print(
        f"Batches of {BATCH_SIZE:,}: {local:,.0f} texts/s in process, {remote:,.0f} over HTTP "
        f"({remote / local:.0%})."
    )
    return remote / local >= MIN_RATE_RATIO


def check_contention(target: Target) -> bool:
    """Time short requests while the server explains a document of about 2 MB."""
    document = " ".join(target.texts * 4)[:2_000_000]
    with target.connect() as long, target.connect() as short, ThreadPoolExecutor(1) as pool:
        start, seconds = time.perf_counter(), []
        explanation = pool.submit(post_texts, long, [document], "/explain")
        while not explanation.done() and len(seconds) < len(target.texts):
            seconds.append(measure_seconds(post_texts, short, [target.texts[len(seconds)]]))
        status, long_seconds = explanation.result(), time.perf_counter() - start
    print(
        f"During a request of {long_seconds:.1f} s, {len(seconds):,} short ones took "
        f"{1000 * np.median(seconds):.0f} ms at the median and {1000 * max(seconds):.0f} at most."
    )
    return status == 200 and max(seconds) < long_seconds / 2


def check_load(target: Target) -> bool:
    deadline = time.monotonic() + target.load_seconds

    def run_client(seed: int) -> Counter[int]:
        rng, statuses = np.random.default_rng(seed), Counter()
        with target.connect() as connection:
            while time.monotonic() < deadline and statuses.total() < MAX_REQUESTS_PER_CLIENT:
                indices = rng.integers(len(target.texts), size=rng.choice([1, 1, 1, 10]))
                statuses[post_texts(connection, [target.texts[index] for index in indices])] += 1
        return statuses

    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        results, megabytes = pool.map(run_client, range(CLIENT_COUNT)), []
        for _ in range(6):
            time.sleep(target.load_seconds / 6)
            megabytes.append(target.process.memory_info().rss / 1e6)
        statuses = sum(results, Counter())
    error_count = statuses.total() - statuses[200]
    print(
        f"{CLIENT_COUNT} clients for {target.load_seconds:g} s: {statuses.total():,} requests, "
        f"{error_count} errors; RSS in MB after each sixth: "
        f"{', '.join(f'{value:.1f}' for value in megabytes)}."
    )
    return not error_count and megabytes[-1] - megabytes[0] <= MAX_GROWTH_MEGABYTES


def main() -> bool:
    checks = {
        "latency": check_latency,
        "batches": check_batches,
        "contention": check_contention,
        "load": check_load,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="the duration of `load`")
    options = parse_names(parser, checks)
    texts = load_split("spooky")[1]["text"].tolist()
    with provide_model(options.model) as model_path:
        command = [AUTHOR_ID, "serve", "--model", model_path, "--port", "0"]
        with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                first_line = process.stderr.readline()
                if not (match := re.search(r"127\.0\.0\.1:(\d+)", first_line)):
                    raise SystemExit(first_line)
                model = Attributor.load(model_path)
                target = Target(model, texts, int(match[1]), process, options.seconds)
                return all([checks[name](target) for name in options.names])  # noqa: C419
            finally:
                process.terminate()


if __name__ == "__main__":
    sys.exit(not main())
