"""The time that the report adds to a whole run, including I/O.

    python -m benchmarks.report [SPLIT ...]

The exit status is 1 if it adds more than a second and more than a tenth.
"""

import os
import sys
import tempfile
from pathlib import Path

from author_id.runs.records.store import RunStore
from benchmarks.corpora import load_split
from benchmarks.processes import run_project, write_split


def check_overhead(name: str) -> bool:
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_split(*load_split(name), Path(temporary_directory))
        # With one thread no nodes overlap, so their times add up.
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        total_seconds = run_project(Path(temporary_directory), env=environment).usage.seconds
        (record,) = RunStore(Path(temporary_directory, "data")).iter_records()
    node_seconds = {node: step.seconds for node, step in record.steps.items() if ".report." in node}
    report_seconds = sum(node_seconds.values())
    overhead = report_seconds / (total_seconds - report_seconds)
    print(f"{name}: {report_seconds:.2f} s of {total_seconds:.1f} s, which adds {overhead:.1%}")
    print(*(f"  {node} {seconds:.2f}" for node, seconds in node_seconds.items()), flush=True)
    return report_seconds <= max(1, 0.1 * (total_seconds - report_seconds))


if __name__ == "__main__":
    sys.exit([*map(check_overhead, sys.argv[1:] or ["spooky", "c50"])].count(False) > 0)
