"""Time, memory and file sizes of a run, beside those of an earlier commit.

python -m benchmarks.size [spooky] [novels] [--commit b2084a7]
"""

import argparse
import compileall
import os
import shutil
import tempfile
from pathlib import Path
from subprocess import run

import pandas as pd

from benchmarks.arguments import parse_names
from benchmarks.corpora import get_corpus_path
from benchmarks.processes import AUTHOR_ID, measure_process

PROJECT = Path(__file__).parents[1]
INPUTS = {
    "spooky": lambda path: [path / "train.csv", "--test", path / "test.csv", "--env", "spooky"],
    "novels": lambda path: [path],
}


def export_commit(commit: str, directory: Path) -> None:
    archive = directory / "commit.tar"
    run(["git", "archive", "--output", archive, commit], cwd=PROJECT, check=True)
    shutil.unpack_archive(archive, directory, filter="data")
    compileall.compile_dir(directory / "src", quiet=1)


def measure_run(checkout: Path, inputs: list) -> dict[str, float]:
    """Train on `inputs` with the code in `checkout`, and predict one sentence."""
    options = {"cwd": checkout, "env": {**os.environ, "PYTHONPATH": str(checkout / "src")}}
    with tempfile.TemporaryDirectory() as directory:
        training = measure_process(AUTHOR_ID, "train", *inputs, "--data-dir", directory, **options)
        (model,) = Path(directory).glob("06_models/model.zip/*/model.zip")
        sentence = "--text", "It was a dark and stormy night."
        prediction = measure_process(AUTHOR_ID, "predict", "--model", model, *sentence, **options)
        files = [path for path in Path(directory).rglob("*") if path.is_file()]
        return {
            "seconds": training.seconds,
            "peak MB": training.megabytes,
            "model MB": model.stat().st_size / 1e6,
            "disk MB": sum(path.stat().st_size for path in files) / 1e6,
            "predict seconds": prediction.seconds,
            "predict peak MB": prediction.megabytes,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--commit", default="b2084a7", help="by default, the latest release")
    arguments = parse_names(parser, INPUTS)
    with tempfile.TemporaryDirectory() as directory:
        export_commit(arguments.commit, Path(directory))
        checkouts = {"current": PROJECT, arguments.commit: Path(directory)}
        # A run on the sample fills each version's cache of compiled code.
        for checkout in checkouts.values():
            measure_run(checkout, [])
        for name in arguments.names:
            inputs = INPUTS[name](get_corpus_path(name))
            table = pd.DataFrame({key: measure_run(checkouts[key], inputs) for key in checkouts})
            table["ratio"] = table["current"] / table[arguments.commit]
            print(f"{name}\n{table.round(2)}\n", flush=True)


if __name__ == "__main__":
    main()
