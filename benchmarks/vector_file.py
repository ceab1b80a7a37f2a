"""Time and memory of loading a GloVe-format file of two million lines.

    python -m benchmarks.vector_file

The file takes about 5 GB in the temporary directory while this runs.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from author_id.features.word_vectors import WordVectors
from author_id.text.tokens import Tokens

LINE_COUNT, DIMENSION, CORPUS_WORD_COUNT = 2_000_000, 300, 50_000
MAX_SECONDS, MAX_MEGABYTES = 60, 1000


def write_vectors(path: Path) -> None:
    """Write a file like GloVe 840B: no header, five decimals, some tokens with spaces."""
    table = np.random.default_rng(0).normal(0, 0.4, (1000, DIMENSION))
    formatted_vectors = [" ".join(f"{value:.5f}" for value in row) for row in table]
    with path.open("w", encoding="utf-8") as file:
        for index in range(LINE_COUNT):
            word = f"at word{index}" if index % 100_000 == 1 else f"word{index}"
            file.write(f"{word} {formatted_vectors[index % len(formatted_vectors)]}\n")


def main() -> int:
    words = [f"word{index}" for index in range(0, LINE_COUNT, LINE_COUNT // CORPUS_WORD_COUNT)]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "glove.txt"
        write_vectors(path)
        gigabytes = path.stat().st_size / 1e9
        start_time, cpu = time.perf_counter(), time.process_time()
        fitted = WordVectors("pretrained").fit(Tokens.from_lists([words]), pretrained_vectors=path)
        seconds, cpu = time.perf_counter() - start_time, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{LINE_COUNT:,} lines, {gigabytes:.1f} GB: loaded {len(fitted.words_):,} words")
    print(f"{seconds:.1f} s, {cpu:.1f} s of CPU (target: under {MAX_SECONDS} s)")
    print(f"{megabytes:.0f} MB at the peak (target: under {MAX_MEGABYTES} MB)")
    is_complete = set(words) <= set(fitted.words_)
    return 0 if is_complete and seconds < MAX_SECONDS and megabytes < MAX_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
