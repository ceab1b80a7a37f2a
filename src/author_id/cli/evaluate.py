"""`author-id evaluate`."""

import json
from typing import Any

import click

from author_id.cli import options
from author_id.errors import UserError


@click.command()
@click.argument("path", metavar="INPUT")
@click.option("--answers", metavar="FILE", help="The true labels, if INPUT does not have them.")
@click.option("--against", metavar="RUN", help="Compare with this run's model on the same texts.")
@options.make_output_option("--output", "json", "The file to write.  [default: stdout]")
@options.model_selection
@options.encoding
@options.params
def evaluate(
    path: str,
    answers: str | None,
    against: str | None,
    output: str | None,
    params: dict[str, Any],
    encoding: str | None,
    **selection: Any,
) -> None:
    """Score a saved model on the labelled texts in INPUT, and write the metrics as JSON."""
    from author_id.cli import inputs
    from author_id.io.layouts.ground_truth import look_up_labels, read_answers
    from author_id.io.output.writing import write_text
    from author_id.io.reading import read_test_documents
    from author_id.report import evaluation

    # With --model, --data-dir says only where --against is.
    overrides: dict[str, Any] = {"data_dir": None} if against and selection["model"] else {}
    model, _, run_id = inputs.load_selected_model(**selection | overrides)
    input_options = inputs.get_input_options(model, params, encoding)
    if input_options.group_by:
        raise UserError("`evaluate` scores single texts; remove input.group_by.")
    documents = inputs.print_new_notes(read_test_documents(path, input_options), set())
    if answers:
        table = read_answers(answers, input_options)
        columns, threshold = input_options.trained_on, input_options.threshold
        ids, labels = documents["document"], model.labels
        documents["label"] = look_up_labels(table, ids, labels, columns, threshold).array
    elif "label" not in documents:
        raise UserError(f"{path} has no labels; set input.label=COLUMN, or pass --answers FILE.")

    true_labels = documents.pop("label")
    table = evaluation.predict_with_unknown_authors(model, documents)
    metrics = {"run": run_id, **evaluation.evaluate_predictions(table, true_labels)}
    if against:
        selection |= {"model": None, "run": against}
        rival, _, rival_id = inputs.load_selected_model(**selection)
        rival_table = evaluation.predict_with_unknown_authors(rival, documents)
        rival_metrics = evaluation.evaluate_predictions(rival_table, true_labels)
        groups = documents.get("group", documents.index).to_numpy()
        metrics["against"] = {"run": rival_id, **rival_metrics}
        metrics["paired"] = evaluation.compare_predictions(table, rival_table, true_labels, groups)
    write_text(output, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n", "json")
