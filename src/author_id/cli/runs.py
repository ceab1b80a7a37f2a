"""`author-id runs`."""

import json
import posixpath
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeGuard

import click

from author_id.cli import options
from author_id.errors import UserError
from author_id.utils.messages import print_line, print_notes

if TYPE_CHECKING:
    from author_id.runs.records.schema import RunRecord
    from author_id.runs.records.store import RunStore

_SPLIT_TITLES = {"cv": "CV", "test": "test"}
_SCORE_TITLES = [
    f"{split} {name}" for split in _SPLIT_TITLES.values() for name in ("log loss", "accuracy")
]
_HEADER = ["run", "status", "pipeline", "preset", "time", "computed", *_SCORE_TITLES]
_HEADER += ["tags", "train"]
_RESULT_DATASETS = ("submission", "training_predictions", "saved_model", "metrics", "report_page")


def _pass_store(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options --data-dir and --env, and pass their store as the first argument."""

    @options.data_dir
    @options.env
    @wraps(command)
    def call_with_store(data_dir: str | None, env: str | None, **arguments: Any) -> None:
        from author_id.runs.records.data_directory import open_store

        command(open_store(data_dir, env), **arguments)

    return call_with_store


@click.group(invoke_without_command=True)
@options.data_dir
@options.env
@click.pass_context
def runs(context: click.Context, **settings: str | None) -> None:
    """List, inspect, compare, tag or delete the runs in a data directory."""
    # The options may also precede the subcommand.
    context.default_map = dict.fromkeys(runs.commands, settings)
    if context.invoked_subcommand is None:
        context.invoke(list_runs, **settings)


@runs.command("list")
@_pass_store
def list_runs(store: RunStore) -> None:
    """Show each run with its scores, the newest first."""
    from author_id.runs.records.schema import UnreadableRecord

    records = list(store.read_records())
    if not records:
        print_line(f"There are no runs in {store.display_path}.")
        return
    table, tags = [_HEADER], store.read_tags()
    for record in records:
        if isinstance(record, UnreadableRecord):
            table.append([record.id, "unreadable", *["-"] * (len(_HEADER) - 2)])
            print_notes(str(record.create_error()))
        else:
            table.append(_format_row(record, tags))
    _print_table(table)


@runs.command("show")
@click.argument("run_id", metavar="ID")
@_pass_store
def show_run(store: RunStore, run_id: str) -> None:
    """Show the scores, command and results of a run, and what changed since the run before it."""
    record = store.find_record(run_id)
    rows = [*zip(_HEADER, _format_row(record, store.read_tags()), strict=True)]
    rows += [
        (name, _format_value(value))
        for name, value in (record.command | {"continues": record.continues}).items()
        if value and name != "pipelines"
    ]
    rows += [
        (name, posixpath.join(store.display_path, version.path))
        for name in _RESULT_DATASETS
        if (version := record.datasets.get(name)) and version.path
    ]
    _print_table(rows)
    earlier_ids = [each for each in store.list_run_ids() if each < record.id]
    scored_runs = (each for each in store.read_records(earlier_ids) if _has_scores(each))
    if _has_scores(record) and (previous := next(scored_runs, None)):
        click.echo("\nCompared with the previous run:")
        _print_comparison(store, previous, record)


@runs.command("diff")
@click.argument("first_id", metavar="ID")
@click.argument("second_id", metavar="ID")
@_pass_store
def diff_runs(store: RunStore, first_id: str, second_id: str) -> None:
    """Show the settings that differ between two runs, and the paired change in log loss."""
    _print_comparison(store, store.find_record(first_id), store.find_record(second_id))


@runs.command("tag")
@click.argument("run_id", metavar="ID")
@click.argument("name")
@_pass_store
def tag_run(store: RunStore, run_id: str, name: str) -> None:
    """Give a run the tag NAME, or move it there. A tag works as an id, and prevents pruning."""
    record, previous_id = next(store.iter_complete_records(run_id)), store.read_tags().get(name)
    store.write_tag(name, record.id)
    suffix = f" It was on {previous_id}." if previous_id else ""
    click.echo(f"Tagged the run {record.id} as {name}.{suffix}")


@runs.command("untag")
@click.argument("name")
@_pass_store
def untag_run(store: RunStore, name: str) -> None:
    """Remove the tag NAME, so that its run can be pruned."""
    store.delete_tag(name)


@runs.command("prune")
@_pass_store
@click.option(
    "--keep",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    help="The number of newest complete runs to keep.",
)
@click.option("--dry-run", is_flag=True, help="List the runs to delete, and delete nothing.")
def prune_runs(store: RunStore, keep: int, dry_run: bool) -> None:
    """Delete old runs, except those that are tagged, pinned by `from_run` or in progress."""
    from author_id.runs.records import pruning
    from author_id.runs.records.data_directory import list_pinned_runs

    pinned_runs = list_pinned_runs(click.get_current_context().params["env"])
    try:
        result = pruning.prune_runs(store, keep, dry_run, pinned_runs)
    except OSError as error:
        raise store.translate_error(error) from error
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(
        f"{verb} {len(result.deleted_ids)} run(s), {result.freed_bytes / 1e6:,.1f} MB; "
        f"{result.retained_count} retained."
    )
    for run_id in result.deleted_ids:
        click.echo(run_id)


def _has_scores(record: object) -> TypeGuard[RunRecord]:
    return getattr(record, "status", None) == "complete" and bool(getattr(record, "scores", None))


def _print_comparison(store: RunStore, first: RunRecord, second: RunRecord) -> None:
    from author_id.runs.records import comparison

    rows = [["", first.id, second.id]]
    rows += [
        [name, *map(_format_value, values)]
        for name, values in comparison.find_differences(first, second).items()
    ]
    scores = zip(_SCORE_TITLES, _format_scores(first), _format_scores(second), strict=True)
    _print_table([*rows, *(row for row in scores if row[1:] != ("-", "-"))])
    try:
        if comparison.have_different_folds(store, first, second):
            click.echo("The runs' folds differ, so their CV scores are not comparable.")
        mean, standard_error, text_count = comparison.compute_paired_change(store, first, second)
    except UserError as error:
        click.echo(f"There is no paired change in log loss, since {error}.")
        return
    click.echo(
        f"Paired change in CV log loss: {mean:+.4f} (standard error "
        f"{standard_error:.4f}, {text_count:,} texts)."
    )


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print_line("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _format_value(value: object) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _format_scores(record: RunRecord) -> list[str]:
    scores = []
    for split in _SPLIT_TITLES:
        metrics = record.scores.get("ensemble", {}).get(split)
        scores += (
            [f"{metrics['log_loss']:.4f}", f"{metrics['accuracy']:.1%}"] if metrics else ["-", "-"]
        )
    return scores


def _format_row(record: RunRecord, tags: dict[str, str]) -> list[str]:
    from author_id.runs.records.heartbeat import is_in_progress

    status: str = record.status
    if status in ("starting", "running"):
        status = "running" if is_in_progress(record) else "killed"
    has_ended = status in ("complete", "failed")
    executed_count = sum(node_record.run == record.id for node_record in record.steps.values())
    is_training = "documents_train" in record.datasets or not has_ended
    source = "(sample)" if record.uses_sample else record.parameters.get("train") or "(catalog)"
    return [
        record.id,
        status,
        "+".join(record.command.get("pipelines", ["-"])),
        str(record.parameters.get("preset", "-")) if is_training else "-",
        f"{record.seconds:.1f} s" if has_ended else "-",
        f"{executed_count}/{len(record.steps)}" if has_ended else "-",
        *_format_scores(record),
        ",".join(name for name, run_id in tags.items() if run_id == record.id) or "-",
        str(source) if is_training and record.parameters else "-",
    ]
