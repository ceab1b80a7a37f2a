"""The project and the baseline side by side: quality, whole-process time and peak memory.

python -m benchmarks.compare spooky [c50 ...] [--preset NAME]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.corpora import SPLITS, get_training_options, load_split
from benchmarks.processes import run_baseline, run_project, write_split


def compare_on_corpus(corpus: str, preset: str) -> None:
    train, test = load_split(corpus)
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_split(train, test, Path(temporary_directory))
        project = run_project(
            Path(temporary_directory), "--preset", preset, *get_training_options(corpus)
        )
        baseline = run_baseline(Path(temporary_directory))
    print(f"{corpus:12}{'log loss':>10}{'accuracy':>10}{'seconds':>10}{'peak MB':>10}")
    for name, result in {preset: project, "baseline": baseline}.items():
        metrics, usage = result.score(test), result.usage
        quality = f"{metrics['log_loss']:10.4f}{metrics['accuracy']:10.1%}"
        print(f"  {name:10}{quality}{usage.seconds:10.1f}{usage.megabytes:10.0f}")
    time_ratio = project.usage.seconds / baseline.usage.seconds
    memory_ratio = project.usage.megabytes / baseline.usage.megabytes
    print(f"  {'ratio':30}{time_ratio:10.2f}{memory_ratio:10.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+", choices=SPLITS)
    parser.add_argument("--preset", default="fast")
    options = parser.parse_args()
    for name in options.corpora:
        compare_on_corpus(name, options.preset)
