"""`author-id evaluate`."""

import json
from typing import TYPE_CHECKING, Any

import click

from author_id.cli import options
from author_id.cli.messages import print_notes
from author_id.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from author_id.attribution.model import FittedPipeline


@click.command()
@click.argument("path", metavar="INPUT")
@click.option("--answers", metavar="FILE", help="The true labels, if INPUT does not have them.")
@click.option("--against", metavar="RUN", help="Compare with this run's model on the same texts.")
@options.make_output_option("--output", "json", "The file to write.  [default: stdout]")
@options.data_dir
@options.model
@options.run
@options.env
@options.trust
@options.encoding
@options.params
def evaluate(
    path: str,
    answers: str | None,
    against: str | None,
    output: str | None,
    data_dir: str | None,
    model: str | None,
    run: str | None,
    env: str | None,
    trust: tuple[str, ...],
    **settings: Any,
) -> None:
    """Score a saved model on the labelled texts in INPUT, and write the metrics as JSON."""
    from author_id.cli.inputs import find_model
    from author_id.io.output.writing import write_text
    from author_id.persistence.archive import load_model
    from author_id.report import evaluation

    # With --model, --data-dir says only where --against is.
    location, run_id = find_model(model, None if model and against else data_dir, run, env)
    pipeline, _ = load_model(location, trust)
    if against:
        baseline_location, baseline_id = find_model(None, data_dir, against, env)
        baseline, _ = load_model(baseline_location, trust)
    input_parameters = options.get_input_parameters(options.merge_options(**settings))
    documents, truth = _read_labelled_texts(path, answers, pipeline, input_parameters)

    table = _predict_open_set(pipeline, documents)
    metrics = {"run": run_id, **evaluation.evaluate_predictions(table, truth["label"])}
    print_notes(*evaluation.summarise_evaluation(metrics))
    if against:
        baseline_table = _predict_open_set(baseline, documents)
        paired = evaluation.compare_predictions(
            table, baseline_table, truth["label"], truth["group"].to_numpy()
        )
        baseline_metrics = evaluation.evaluate_predictions(baseline_table, truth["label"])
        metrics |= {"against": {"run": baseline_id, **baseline_metrics}, "paired": paired}
        print_notes(
            f"Log loss minus that of {against}, on the {paired['n_rows']:,} text(s) whose labels "
            f"both models know: {paired['log_loss']['difference']:+.4f}, with a standard error of "
            f"{paired['log_loss']['standard_error']:.4f}."
        )
    write_text(output, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n", "json")


def _read_labelled_texts(
    path: str, answers: str | None, pipeline: FittedPipeline, input_parameters: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the documents without labels, and the `label` and `group` of each answer."""
    from author_id.corpus.series import get_answer_ids, get_answer_indices
    from author_id.datasets.corpus import AnswersInput
    from author_id.io.layouts.ground_truth import look_up_labels
    from author_id.io.options import InputOptions
    from author_id.io.reading import read_test_documents
    from author_id.utils.diagnostics import get_notes

    input_options = InputOptions.from_parameters(pipeline.input_options | input_parameters)
    documents = read_test_documents(path, input_options, with_labels=not answers)
    print_notes(*get_notes(documents))
    indices = get_answer_indices(documents)
    groups = documents.get("group", get_answer_ids(documents))
    rows = documents.assign(id=get_answer_ids(documents), group=groups).groupby(indices)
    truth = rows[["id", "group"]].first()
    if answers:
        table = AnswersInput(answers=answers, options=input_parameters).load()
        truth["label"] = look_up_labels(
            table, truth["id"], pipeline.labels, input_options.trained_on, input_options.threshold
        ).array
    elif "label" not in documents:
        raise UserError(f"{path} has no labels; set input.label=COLUMN, or pass --answers FILE.")
    elif rows["label"].nunique().max() > 1:
        raise UserError("A series has several labels; give each series one, or pass --answers.")
    else:
        truth["label"] = rows["label"].first()
    return documents.drop(columns="label", errors="ignore"), truth


def _predict_open_set(pipeline: FittedPipeline, documents: pd.DataFrame) -> pd.DataFrame:
    """Return the prediction table, with unknown authors if the model can detect them."""
    from author_id.attribution.prediction_table import build_prediction_table

    try:
        pipeline.open_set.check_available()
    except UserError:
        return build_prediction_table(pipeline, documents, open_set=False)
    return build_prediction_table(pipeline, documents, open_set=True)
