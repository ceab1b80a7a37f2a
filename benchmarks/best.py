"""The `best` preset as a whole run, and the contribution of each member that `fast` lacks.

python -m benchmarks.best [CORPUS] [--set KEY=VALUE ...]
"""

import argparse
import tempfile
from itertools import combinations
from pathlib import Path

from author_id.configuration import Configuration
from benchmarks.corpora import get_training_options, load_split
from benchmarks.members import Restacker, format_difference
from benchmarks.processes import run_baseline, run_project, write_split


def main(corpus: str, directory: Path, settings: list[str]) -> None:
    train, test = load_split(corpus)
    write_split(train, test, directory)
    baseline = run_baseline(directory).usage
    options = get_training_options(corpus) + [f"--set={setting}" for setting in settings]
    project = run_project(directory, "--preset", "best", *options).usage
    print(
        f"{project.seconds:.0f} s and {project.megabytes:.0f} MB; baseline {baseline.seconds:.1f} s"
    )

    restacker = Restacker(directory / "data", test)
    fast_members = list(Configuration(env="base").plan.models)
    extra_members = [name for name in restacker.members if name not in fast_members]
    before = restacker.compute_losses(fast_members)[1]
    for names in (
        names
        for count in range(len(extra_members) + 1)
        for names in combinations(extra_members, count)
    ):
        after = restacker.compute_losses([*fast_members, *names])[1]
        suffixes = tuple(f".{name}.{step}" for name in names for step in ("fit", "score"))
        seconds = sum(
            record.seconds
            for node, record in restacker.record.steps.items()
            if node.endswith(suffixes)
        )
        title = " + ".join(["fast", *names])
        difference = format_difference(before, after)
        print(f"{title:28}{after.mean():8.4f}{difference:>20}{seconds:8.0f} s more")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", default="spooky", help="a split or a PAN problem")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(arguments.corpus, Path(temporary_directory), arguments.set)
