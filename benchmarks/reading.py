"""CPU seconds and peak memory of reading and writing, on generated input.

Run `python -m benchmarks.reading`. Each case runs in a separate process.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from author_id.corpus.validation import validate_training_documents
from author_id.io.output.csv_format import format_csv
from author_id.io.reading import iter_documents, read_documents

WORDS = ["the", "night,", "was", "dark", "and", "nobody", "came", "to", "our", "door."]


def generate_inputs(directory: Path) -> None:
    choose = random.Random(0).choices
    texts = [" ".join(choose(WORDS, k=28)) for _ in range(1000)]
    for name, row_count in {"medium.csv": 200_000, "large.csv": 1_000_000}.items():
        with (directory / name).open("w", encoding="utf-8") as file:
            file.write("id,text,author\n")
            file.writelines(
                f'{index},"“{texts[index % 1000]}” {index}",a{index % 5}\n'
                for index in range(row_count)
            )
    for index in range(20_000):
        path = directory / "files" / f"a{index % 20}" / f"{index}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(texts[index % 1000] * 12)


def stream_documents(path: Path) -> None:
    for _ in iter_documents(path):
        pass


def write_probabilities(_: Path) -> None:
    frame = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(5), 200_000))
    format_csv(frame.assign(id="id" + frame.index.astype(str)))


CASES = {
    "read and validate 200,000 rows": lambda directory: validate_training_documents(
        read_documents(directory / "medium.csv")
    ),
    "read and validate 1,000,000 rows": lambda directory: validate_training_documents(
        read_documents(directory / "large.csv")
    ),
    "read and validate 20,000 files": lambda directory: validate_training_documents(
        read_documents(directory / "files")
    ),
    "stream 200,000 rows": lambda directory: stream_documents(directory / "medium.csv"),
    "stream 1,000,000 rows": lambda directory: stream_documents(directory / "large.csv"),
    "write 200,000 rows of 5 probabilities": write_probabilities,
}


def measure_case(case: str, directory: Path) -> None:
    start = time.process_time()
    CASES[case](directory)
    seconds = time.process_time() - start
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(f"{case:40}{seconds:6.2f} s {peak / 1000:6.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure_case(sys.argv[1], Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as temporary_directory:
            generate_inputs(Path(temporary_directory))
            for case in CASES:
                command = [sys.executable, "-m", "benchmarks.reading", case, temporary_directory]
                subprocess.run(command, check=True)
