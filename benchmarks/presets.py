"""Each tutorial preset on Spooky, against its best member and the baseline's time.

    python -m benchmarks.presets [classic] [neural] [--vectors FILE]

The exit status is 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.arguments import parse_names
from benchmarks.corpora import get_training_options, load_split
from benchmarks.processes import run_baseline, run_project, write_split

MAX_TIME_RATIOS = {"classic": 40, "neural": 100}


def get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def is_better_than_members(metrics: dict, split: str) -> bool:
    losses = {name: splits[split]["log_loss"] for name, splits in metrics["models"].items()}
    best, ensemble = min(losses, key=losses.get), metrics["ensemble"][split]["log_loss"]
    print(f"  {split} log loss: ensemble {ensemble:.4f}, best member ({best}) {losses[best]:.4f}")
    return ensemble < losses[best]


def check_targets(preset: str, vectors: str | None) -> bool:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        write_split(*load_split("spooky_recipes"), directory)
        options = ["--preset", preset, "--answers", directory / "answers.csv"]
        options += get_training_options("spooky")
        if vectors:
            options += ["--set", f"pretrained_vectors={vectors}"]
        baseline, cpu_start = run_baseline(directory).usage, get_child_cpu_seconds()
        project, cpu = run_project(directory, *options), get_child_cpu_seconds() - cpu_start
    print(f"{preset}: {len(project.metrics['models'])} members, {project.usage.megabytes:.0f} MB")
    comparisons = [is_better_than_members(project.metrics, split) for split in ("cv", "test")]
    ratio, max_ratio = project.usage.seconds / baseline.seconds, MAX_TIME_RATIOS[preset]
    print(f"  {project.usage.seconds:.0f} s, {cpu:.0f} s of CPU; baseline {baseline.seconds:.1f} s")
    print(f"  {ratio:.1f} times the baseline (target: at most {max_ratio})", flush=True)
    return all(comparisons) and ratio <= max_ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--vectors", help="pretrained word vectors, which add svm_glove")
    options = parse_names(parser, MAX_TIME_RATIOS)
    results = [check_targets(name, options.vectors) for name in options.names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
