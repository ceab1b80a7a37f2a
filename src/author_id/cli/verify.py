"""The `verify` command."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from author_id.cli import options
from author_id.errors import UserError

if TYPE_CHECKING:
    from author_id.configuration import Configuration
    from author_id.io.options import InputOptions


@click.command()
@click.argument("questioned", required=False)
@click.option("--known", metavar="PATH", help="The texts of one author.")
@click.option("--pairs", metavar="PATH", help="A table of pairs, or a directory of PAN problems.")
@click.option("--reference", metavar="PATH", help="Texts by other authors, or pairs with `same`.")
@click.option("--model", metavar="FILE", help="A saved verifier, in place of --reference.")
@click.option("--save-model", metavar="FILE", help="Save the verifier fitted on --reference.")
@click.option("--output", metavar="FILE", help="Write the CSV here, not to standard output.")
@click.option("--report", metavar="FILE.html", help="Write a report too.")
@options.trust
@options.env
@options.encoding
@options.params
def verify(
    questioned: str | None,
    known: str | None,
    pairs: str | None,
    reference: str | None,
    model: str | None,
    save_model: str | None,
    output: str | None,
    report: str | None,
    trust: tuple[str, ...],
    env: str | None,
    **settings: Any,
) -> None:
    """Estimate whether each text in QUESTIONED is by the author of the --known texts."""
    from author_id.cli.overwrite_guard import reject_overwrite, reject_stdout_to_input
    from author_id.io.layouts.pairs import read_case, read_reference
    from author_id.io.options import InputOptions
    from author_id.io.output.writing import format_csv
    from author_id.persistence.archive import load_verifier, save_verifier
    from author_id.report.verification_page import render_verification_page
    from author_id.utils.diagnostics import get_notes
    from author_id.verification.decisions import build_decision_table, summarise_results

    params = options.merge_options(**settings)
    has_case = any(path is not None for path in (questioned, known, pairs))
    _validate_model_options(reference, model, save_model, env, params)
    if not has_case and (output or report or not save_model):
        raise UserError("There is nothing to verify; give QUESTIONED with --known, or --pairs.")
    configuration = _load_configuration(env, params) if reference else None
    parameters = configuration["parameters"] if configuration is not None else params
    input_options = InputOptions.from_parameters(parameters.get("input"))

    inputs = [questioned, known, pairs, reference, model]
    outputs = _validate_outputs(save_model, output, report)
    for path in outputs:
        reject_overwrite(path, _iter_inputs(inputs, [pairs, reference], input_options))
    reject_stdout_to_input(inputs)

    # The case is read first, so that an error in it does not wait for the calibration.
    case = read_case(known, questioned, pairs, input_options) if has_case else None
    _print_notes(get_notes(case.documents) if case else [])
    if configuration is not None and reference:
        from author_id.pipelines.verify.pipeline import fit_verifier

        corpus = read_reference(reference, input_options)
        verifier = fit_verifier(parameters["verification"], corpus, configuration.load)
        _print_notes(verifier.index_.notes_)
    else:
        verifier, _ = load_verifier(str(model), trust)
    if save_model:
        save_verifier(save_model, verifier)
        _print_notes([f"Wrote {save_model}."])
    if case:
        results = verifier.verify(case)
        _write_text(output, format_csv(build_decision_table(case.table["id"], results)))
        _print_notes(summarise_results(case.table, results, verifier.index_.labels_))
        if report:
            _write_text(report, render_verification_page(verifier, case, results))
            _print_notes([f"Wrote {report}."])


def _validate_model_options(
    reference: str | None,
    model: str | None,
    save_model: str | None,
    env: str | None,
    params: dict[str, Any],
) -> None:
    from author_id.io.layouts.pairs import MISSING_REFERENCE

    if not (reference or model):
        raise UserError(f"{MISSING_REFERENCE}; give --reference, or a saved verifier as --model.")
    if model and (reference or save_model or env):
        option = "--reference" if reference else "--save-model" if save_model else "--env"
        raise UserError(f"{option} is for fitting a verifier, and --model loads one; keep one.")
    if model and (fixed := set(params) - {"input"}):
        raise UserError(f"The saved verifier fixes `{fixed.pop()}`; --set takes only input.NAME.")


def _validate_outputs(*paths: str | None) -> list[str]:
    """Return the `paths` that are set, which must be distinct."""
    from os.path import realpath

    from author_id.utils.filesystems import resolve_location

    outputs = [path for path in paths if path]
    if len({realpath(resolve_location(path)) for path in outputs}) < len(outputs):
        raise UserError("--output, --report and --save-model name the same file; use one each.")
    return outputs


def _iter_inputs(
    paths: list[str | None], tables: list[str | None], input_options: InputOptions
) -> Iterator[str | None]:
    from author_id.io.layouts.pairs import list_referenced_paths

    yield from paths
    for table in filter(None, tables):
        yield from list_referenced_paths(table, input_options)


def _load_configuration(env: str | None, params: dict[str, Any]) -> Configuration:
    from author_id.configuration import Configuration

    return Configuration(env=env, runtime_params=params)


def _write_text(path: str | None, text: str) -> None:
    """Write `text` to `path`, or to standard output if that is None."""
    from author_id.utils.escaping import escape_control_characters
    from author_id.utils.files import open_atomic

    if path:
        with open_atomic(path) as stream:
            stream.write(text.encode())
    else:
        sys.stdout.buffer.write(
            (escape_control_characters(text) if sys.stdout.isatty() else text).encode()
        )
        sys.stdout.buffer.flush()


def _print_notes(notes: Iterable[str]) -> None:
    from author_id.utils.escaping import escape_control_characters
    from author_id.utils.redaction import redact_text

    for note in notes:
        click.echo(escape_control_characters(redact_text(note)), err=True)
