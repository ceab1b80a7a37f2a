"""`author-id train`."""

from typing import TYPE_CHECKING, Any

import click

from author_id.cli import options
from author_id.cli.kedro_session import RUNNERS, run_pipeline
from author_id.errors import UserError
from author_id.utils.files import open_input, record_input
from author_id.utils.messages import print_line

if TYPE_CHECKING:
    from author_id.configuration import Configuration


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--test", metavar="PATH", help="Texts to predict.")
@click.option("--answers", metavar="FILE", help="The test texts' labels, only to score them.")
@click.option("--preset", metavar="NAME", help="fast (the default), classic, neural or best.")
@options.data_dir
@options.make_output_option("--submission", "table", "Write the submission here too.")
@click.option(
    "--recompute", is_flag=True, default=None, help="Execute every node; reuse no output."
)
@click.option("--runner", type=click.Choice(list(RUNNERS)), help="How nodes are executed.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@options.env
@options.encoding
@options.params
def train(
    paths: tuple[str, ...],
    submission: str | None,
    env: str | None,
    runner: str | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Train on every PATH: a table, a directory or a glob. Without a PATH, run the sample."""
    train_input = list(paths) if len(paths) > 1 else next(iter(paths), None)
    params = options.merge_options(train=train_input, **settings)
    validate = _validate_submission_inputs if submission else None
    if scheduler and runner not in (None, "dask"):
        raise UserError(f"--scheduler requires the Dask runner; remove `--runner {runner}`.")
    runner, address = ("dask", {"address": scheduler}) if scheduler else (runner, {})
    outputs = run_pipeline("ensemble", env, params, runner or "sequential", validate, **address)
    if submission:
        _copy_submission(outputs["submission"], submission)


def _validate_submission_inputs(configuration: Configuration) -> None:
    """Record the inputs before the run, whose nodes may be reused or run in other processes."""
    for location in configuration.iter_input_locations():
        record_input(location)
    if not configuration.has_test_input:
        raise UserError("A submission needs texts to predict; name them with --test.")


def _copy_submission(dataset: Any, location: str) -> None:
    from author_id.io.output.writing import parse_suffixes, write_table, write_text
    from author_id.io.tables.formulas import unescape_formulas
    from author_id.runs.console import format_dataset_location

    if parse_suffixes(location)[0] == ".csv":
        with open_input(format_dataset_location(dataset)) as stream:
            write_text(location, stream.read().decode(), "table")
    else:
        table = dataset.load()
        table.columns = unescape_formulas(table.columns.to_series())
        table.iloc[:, 0] = unescape_formulas(table.iloc[:, 0])
        write_table(location, [table])
    print_line(f"Copied the submission to {location}.")
