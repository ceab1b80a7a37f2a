"""The `verify` command."""

from typing import Any

import click

from author_id.cli import options
from author_id.errors import UserError
from author_id.utils.messages import print_notes


@click.command()
@click.argument("questioned", required=False)
@click.option("--known", metavar="PATH", multiple=True, help="Texts by known authors; repeatable.")
@click.option("--pairs", metavar="PATH", help="A table of pairs, or a directory of PAN problems.")
@click.option("--reference", metavar="PATH", help="Texts by other authors, or pairs with `same`.")
@click.option("--model", metavar="FILE", help="A saved verifier, in place of --reference.")
@options.make_output_option("--save-model", "model", "Save the verifier fitted on --reference.")
@options.make_output_option("--output", "table", "Write the table here, not to standard output.")
@options.make_output_option("--report", "page", "Write a report too.")
@options.group_by
@options.trust
@options.env
@options.encoding
@options.params
def verify(
    questioned: str | None,
    known: tuple[str, ...],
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
    """Estimate whether each text in QUESTIONED is by each author of the --known texts."""
    from author_id.io.layouts.pairs import read_case, read_reference
    from author_id.io.options import InputOptions
    from author_id.io.output.writing import write_table, write_text
    from author_id.persistence.archive import load_verifier, save_verifier
    from author_id.report.verification_page import render_verification_page
    from author_id.utils.diagnostics import get_notes

    params = options.merge_options(**settings)
    has_case = bool(known) or questioned is not None or pairs is not None
    _validate_model_options(reference, model, save_model, env)
    if not has_case and (output or report or not save_model):
        raise UserError("There is nothing to verify; give QUESTIONED with --known, or --pairs.")
    if reference:
        from author_id.configuration import Configuration

        configuration = Configuration(env=env, runtime_params=params)
        input_options = InputOptions.from_parameters(configuration["parameters"]["input"])
    else:
        input_options = InputOptions.from_parameters(options.get_input_parameters(params))

    # The case is read first, so that an error in it does not wait for the calibration.
    case = read_case(known, questioned, pairs, input_options) if has_case else None
    print_notes(*get_notes(case.documents) if case else [])
    if reference:
        from author_id.pipelines.verify.pipeline import fit_verifier

        corpus = read_reference(reference, input_options)
        section = configuration["parameters"]["verification"]
        verifier = fit_verifier(section, corpus, configuration.load)
        print_notes(*verifier.index_.notes_)
    else:
        verifier, _ = load_verifier(str(model), trust)
    if save_model:
        save_verifier(save_model, verifier)
        print_notes(f"Wrote {save_model}.")
    if case:
        verification = verifier.verify(case)
        write_table(output, [verification.to_table()])
        print_notes(*verification.list_notes())
        if report:
            write_text(report, render_verification_page(verifier, verification), "page")
            print_notes(f"Wrote {report}.")


def _validate_model_options(
    reference: str | None, model: str | None, save_model: str | None, env: str | None
) -> None:
    from author_id.io.layouts.pairs import MISSING_REFERENCE

    if not (reference or model):
        raise UserError(f"{MISSING_REFERENCE}; give --reference, or a saved verifier as --model.")
    if model and (reference or save_model or env):
        option = "--reference" if reference else "--save-model" if save_model else "--env"
        raise UserError(f"{option} is for fitting a verifier, and --model loads one; keep one.")
