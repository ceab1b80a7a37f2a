"""The time of a rerun beyond start-up, unchanged and after an edit, and a run's disk usage.

    python -m benchmarks.rerun [TRAIN]

It runs a copy of the project with one hand-written node, on TRAIN or else the sample. Start-up is
`kedro registry list`, which imports the project and builds its pipelines. Each measurement is the
best of several processes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from author_id.runs.records.store import RunStore

PROJECT = Path(__file__).parents[1]
MAX_SECONDS = 2
PIPELINE_SOURCE = """
from kedro.pipeline import Node, Pipeline


def count_doubts(out_of_fold):
    return {{"count": int((out_of_fold.iloc[:, 1:].max(axis=1) < {threshold}).sum())}}


def create_pipeline():
    return Pipeline([Node(count_doubts, "out_of_fold", "doubts", name="count_doubts")])
"""
CATALOG_ENTRY = """
doubts:
  type: json.JSONDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/doubts.json
"""
EXPECTED_NODES = {"unchanged rerun": [], "edited rerun": ["count_doubts"]}


def copy_project(directory: Path) -> Path:
    """Copy the project to `directory`, and return the file of the hand-written pipeline."""
    for name in ("src", "conf/base"):
        shutil.copytree(PROJECT / name, directory / name)
    for name in ("pyproject.toml", ".telemetry", "conf/logging.yml"):
        shutil.copy(PROJECT / name, directory / name)
    (directory / "conf/base/catalog_doubts.yml").write_text(CATALOG_ENTRY)
    (directory / "src/author_id/pipelines/doubts").mkdir()
    return directory / "src/author_id/pipelines/doubts/__init__.py"


def time_kedro(directory: Path, *arguments: str) -> tuple[float, float]:
    """Run `kedro` with `arguments` in `directory`, and return the wall and CPU seconds."""
    start_time, cpu_start = time.perf_counter(), os.times()
    command = [Path(sys.executable).with_name("kedro"), *arguments]
    variables = os.environ | {"PYTHONPATH": str(directory / "src")}
    subprocess.run(command, cwd=directory, env=variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start_time, sum(os.times()[2:4]) - sum(cpu_start[2:4])


def measure_megabytes(directory: Path) -> float:
    statuses = [path.stat() for path in directory.rglob("*") if path.is_file()]
    # Linked files count once.
    files = {status.st_ino: status.st_size for status in statuses}
    return sum(files.values()) / 1e6


def list_executed_nodes(data_dir: Path) -> list[str]:
    record = next(RunStore(data_dir).iter_complete_records())
    return [name for name, step in record.steps.items() if step.run == record.id]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", nargs="?", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    run = ["run", *(["--params", f"train={options.train.resolve()}"] if options.train else [])]
    with tempfile.TemporaryDirectory() as name:
        directory, data_dir = Path(name), Path(name, "data")
        pipeline_file = copy_project(directory)
        pipeline_file.write_text(PIPELINE_SOURCE.format(threshold=0.5))
        time_kedro(directory, *run)
        node_count, first_size = len(list_executed_nodes(data_dir)), measure_megabytes(data_dir)
        times: dict[str, list] = {name: [] for name in ("start-up", *EXPECTED_NODES)}
        for index in range(options.repeats):
            times["start-up"].append(time_kedro(directory, "registry", "list"))
            for name, expected_nodes in EXPECTED_NODES.items():
                if expected_nodes:
                    pipeline_file.write_text(PIPELINE_SOURCE.format(threshold=0.6 + index / 100))
                times[name].append(time_kedro(directory, *run))
                if (executed_nodes := list_executed_nodes(data_dir)) != expected_nodes:
                    sys.exit(f"The {name} executed {executed_nodes}, not {expected_nodes}.")
        growth = (measure_megabytes(data_dir) - first_size) / options.repeats / len(EXPECTED_NODES)

    best = {name: [*map(min, zip(*samples, strict=True))] for name, samples in times.items()}
    for name, (wall, cpu) in best.items():
        print(f"{name:<16}{wall:7.2f} s wall{cpu:7.2f} s CPU")
    wall, cpu = (x - y for x, y in zip(best["edited rerun"], best["start-up"], strict=True))
    print(f"The edited rerun executed 1 of {node_count} nodes, and the unchanged rerun none.")
    print(f"Beyond start-up: {wall:.2f} s wall, {cpu:.2f} s CPU (allowed: {MAX_SECONDS} s).")
    print(f"On disk: {first_size:.0f} MB, and {growth:.1f} MB more for each rerun.")
    sys.exit(wall > MAX_SECONDS)


if __name__ == "__main__":
    main()
