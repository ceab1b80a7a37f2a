"""`author-id train`."""

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from author_id.cli import options
from author_id.cli.kedro_session import RUNNERS, run_pipeline
from author_id.errors import UserError

if TYPE_CHECKING:
    from author_id.configuration import Configuration

_INPUT_PARAMETERS = ("train", "test", "answers")


@click.command()
@click.argument("train", required=False)
@click.option("--test", metavar="PATH", help="Texts to predict.")
@click.option("--answers", metavar="FILE", help="The test texts' labels, only to score them.")
@click.option("--preset", metavar="NAME", help="fast (the default), classic, neural or best.")
@options.data_dir
@click.option("--submission", metavar="FILE", help="Write the submission here too.")
@click.option(
    "--recompute", is_flag=True, default=None, help="Execute every node; reuse no output."
)
@click.option("--runner", type=click.Choice(list(RUNNERS)), help="How nodes are executed.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@options.env
@options.encoding
@options.params
def train(
    submission: str | None,
    env: str | None,
    runner: str | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Train on TRAIN, a table or a directory of texts. Without TRAIN, run the sample."""
    from author_id.cli.overwrite_guard import reject_stdout_to_input

    params = options.merge_options(**settings)
    reject_stdout_to_input(str(params[name]) for name in _INPUT_PARAMETERS if params.get(name))
    validate = partial(_validate_submission_path, submission) if submission else None
    if scheduler is None:
        outputs = run_pipeline("ensemble", env, params, runner or "sequential", validate)
    elif runner in (None, "dask"):
        outputs = run_pipeline("ensemble", env, params, "dask", validate, address=scheduler)
    else:
        raise UserError(f"--scheduler requires the Dask runner; remove `--runner {runner}`.")
    if submission:
        from author_id.runs.console import format_dataset_location, print_line
        from author_id.utils.files import open_atomic
        from author_id.utils.filesystems import open_input

        with (
            open_atomic(submission) as target,
            open_input(format_dataset_location(outputs["submission"])) as source,
        ):
            target.write(source.read())
        print_line(f"Copied the submission to {submission}.")


def _validate_submission_path(path: str, configuration: Configuration) -> None:
    from author_id.cli.overwrite_guard import reject_overwrite
    from author_id.io.sources import locate_source

    parameters = configuration["parameters"]
    inputs = [str(parameters[name]) for name in _INPUT_PARAMETERS if parameters[name] is not None]
    reject_overwrite(path, chain(inputs, configuration.iter_input_locations()))
    if not configuration.has_test_input:
        # A missing training path also has no test input, so report that error first.
        if parameters["train"] is not None:
            locate_source(inputs[0], parameters["input"]["where_to_get"])
        raise UserError("A submission needs texts to predict; name them with --test.")
