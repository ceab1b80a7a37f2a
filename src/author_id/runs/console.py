"""Console output of a run: diagnostics, progress, scores and the paths of the results."""

import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

import pandas as pd
from fsspec.implementations.local import LocalFileSystem
from kedro.framework.hooks import hook_impl
from kedro.io import DataCatalog
from kedro.pipeline import Pipeline
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table

from author_id.report.answers import format_test_texts
from author_id.runs.kedro_internals import locate_dataset
from author_id.runs.pipeline_specs import RESULT_TITLES
from author_id.utils.messages import print_line
from author_id.utils.progress import use_display

_MIN_LOG_INTERVAL_SECONDS, _MAX_LOG_INTERVAL_SECONDS = 15.0, 120.0


@contextmanager
def display_progress() -> Iterator[None]:
    """Show progress bars on a terminal, and periodic log lines otherwise."""
    is_terminal = sys.stderr.isatty()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    display = Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
        disable=not is_terminal,
    )
    stop_event = threading.Event()
    if not is_terminal:
        threading.Thread(target=_log_progress, args=(display, stop_event), daemon=True).start()
    try:
        with use_display(display):
            yield
    finally:
        stop_event.set()


def _log_progress(display: Progress, stop_event: threading.Event) -> None:
    start_time, interval = time.monotonic(), _MIN_LOG_INTERVAL_SECONDS
    while not stop_event.wait(interval):
        interval = min(2 * interval, _MAX_LOG_INTERVAL_SECONDS)
        task_summaries = [
            f"{task.description} {task.completed:.0f}/{task.total:.0f}"
            if task.total
            else task.description
            for task in display.tasks
        ]
        if task_summaries:
            elapsed = timedelta(seconds=round(time.monotonic() - start_time))
            print_line(f"[{elapsed}] {', '.join(task_summaries)}", is_note=True)


def print_notes(notes_by_dataset: dict[str, list[str]], printed: set[tuple[str, bool]]) -> None:
    """Print the diagnostics that are not in `printed`, and add them to it."""
    for dataset, notes in notes_by_dataset.items():
        is_test_input = dataset.endswith("_test")
        for note in notes:
            # A note with a number describes one input; any other describes the whole run.
            key = note, is_test_input and any(map(str.isdigit, note))
            if key not in printed:
                printed.add(key)
                print_line(f"Test input: {note}" if is_test_input else note)


def print_reused_nodes(nodes: list[str], reused: Collection[str]) -> None:
    reused_nodes = [node for node in nodes if node in reused]
    if len(reused_nodes) == len(nodes):
        print_line(
            f"Reused all {len(nodes)} nodes; to compute them again, pass --recompute "
            "(with `kedro run`, --params recompute=true)."
        )
    elif reused_nodes:
        # A namespace whose nodes are all reused is listed once, under its name.
        executed_prefixes = {
            prefix for node in nodes if node not in reused for prefix in _list_prefixes(node)
        }
        names = [
            next(prefix for prefix in _list_prefixes(node) if prefix not in executed_prefixes)
            for node in reused_nodes
        ]
        name_list = ", ".join(dict.fromkeys(names))
        print_line(f"Reused {len(reused_nodes)} of {len(nodes)} nodes: {name_list}.")


def _list_prefixes(node: str) -> list[str]:
    """Return the namespaces of `node`, from the outermost, and then its name."""
    return [*accumulate(node.split("."), "{}.{}".format)]


class ConsoleHooks:
    """Prints the scores and the result paths after a run."""

    @hook_impl
    def after_pipeline_run(self, pipeline: Pipeline, catalog: DataCatalog) -> None:
        names = pipeline.all_outputs()
        for name in sorted(name for name in names if name.endswith(".tuning")):
            _print_grid_search(name, catalog.load(name))
        if "leaderboard" in names:
            _print_scores(catalog.load("leaderboard"), catalog.load("metrics")["ensemble"])
        if "report.test_texts" in names:
            for line in format_test_texts(catalog.load("report.test_texts")):
                print_line(line)
        for name, title in RESULT_TITLES.items():
            if name in names:
                print_line(f"{title + ':':<13}{format_dataset_location(catalog[name])}")


def format_dataset_location(dataset: Any) -> str:
    """Return the path or URL of the version that `dataset` loads, relative where possible."""
    file = locate_dataset(dataset)
    if file is None:
        return type(dataset).__name__
    if not isinstance(file.filesystem, LocalFileSystem):
        return file.filesystem.unstrip_protocol(file.path)
    with suppress(ValueError):
        return str(Path(file.path).relative_to(Path.cwd()))
    return file.path


def _print_grid_search(name: str, tuning: pd.DataFrame) -> None:
    table = tuning.assign(chosen=tuning["chosen"].map({True: "*", False: ""}))
    print_line(f"\n{name}\n{table.to_string(index=False, float_format='{:.4f}'.format)}")


def _print_scores(leaderboard: pd.DataFrame, ensemble: dict[str, Any]) -> None:
    table = Table("model", box=box.SIMPLE_HEAD)
    for column in leaderboard.columns[1:]:
        table.add_column(column.replace("_", " ").replace("cv", "CV"), justify="right")
    for name, *row in leaderboard.itertuples(index=False):
        cells = [f"{value:.1%}" if index % 2 else f"{value:.4f}" for index, value in enumerate(row)]
        table.add_row(str(name), *cells, style="bold" if name == "ensemble" else None)
    Console().print(table)
    for split, title in {"cv": "Cross-validated (CV)", "test": "Tested"}.items():
        if metrics := ensemble.get(split):
            line = f"{title} on {metrics['n_rows']:,} texts."
            if passages := metrics.get("passages"):
                line += f" Accuracy on their {passages['n_rows']:,} passages: "
                line += f"{passages['accuracy']:.1%}."
            print_line(line)
