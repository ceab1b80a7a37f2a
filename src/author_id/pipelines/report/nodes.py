"""The nodes that compute the metrics and the leaderboard."""

from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.metrics import (
    compute_metrics,
    get_true_label_indices,
    predict_member,
    predict_member_out_of_fold,
)
from author_id.attribution.pooling import Predictions
from author_id.attribution.training import OutOfFoldScores, format_skip_note
from author_id.corpus.duplicates import describe_train_test_mismatch
from author_id.errors import format_names
from author_id.models.fold_average import FoldAverage
from author_id.models.member import SkippedModel
from author_id.utils.diagnostics import add_notes

type Metrics = dict[str, Any]

_NO_TEST_LABELS = "The test texts have no true labels."


def calibrate_member(scores: OutOfFoldScores, targets: pd.DataFrame) -> Predictions | SkippedModel:
    """Return a member's out-of-fold predictions; a skipped model has none."""
    if scores.skip_reason:
        return SkippedModel(scores.skip_reason)
    return predict_member_out_of_fold(scores, targets)


def evaluate_cross_validation(
    targets: pd.DataFrame, ensemble: Predictions, **members: Predictions | SkippedModel
) -> dict[str, Metrics]:
    """Return each model's metrics on the documents that the ensemble predicted."""
    y = get_true_label_indices(ensemble, targets)

    def evaluate_model(predictions: Predictions | SkippedModel) -> Metrics:
        if isinstance(predictions, SkippedModel):
            return {"skipped": predictions.reason}
        if len(predictions.documents) > len(y):
            # With a blended member, the ensemble predicts only the blend fold.
            predictions = predictions.select_documents(ensemble.documents)
        return compute_metrics(predictions, y)

    return {name: evaluate_model(each) for name, each in {"ensemble": ensemble, **members}.items()}


def evaluate_on_test(
    predictions: Predictions, passages: pd.DataFrame, ground_truth: pd.DataFrame
) -> Metrics:
    """Return the metrics for the documents, or series, that `ground_truth` labels."""
    ground_truth = label_series(passages, ground_truth)
    labelled = predictions.select_documents(ground_truth["document"])
    if not len(labelled.documents):
        return {"skipped": _NO_TEST_LABELS}
    return compute_metrics(labelled, get_true_label_indices(labelled, ground_truth))


def label_series(passages: pd.DataFrame, ground_truth: pd.DataFrame) -> pd.DataFrame:
    """Return `ground_truth` by `series`, if `passages` has any, without those of mixed labels."""
    if "series" not in passages:
        return ground_truth
    labels = (
        passages[["document", "series"]]
        .merge(ground_truth, on="document")[["series", "label"]]
        .drop_duplicates()
    )
    return labels.drop_duplicates("series", keep=False).rename(columns={"series": "document"})


def evaluate_member_on_test(
    scores: np.ndarray,
    passages: pd.DataFrame,
    cv_scores: OutOfFoldScores,
    targets: pd.DataFrame,
    ground_truth: pd.DataFrame,
) -> Metrics:
    """Return one member's test metrics, or else the reason under `skipped`."""
    if ground_truth.empty or cv_scores.skip_reason:
        return {"skipped": cv_scores.skip_reason or _NO_TEST_LABELS}
    ids = passages["series" if "series" in passages else "document"]
    return evaluate_on_test(predict_member(scores, ids, cv_scores, targets), passages, ground_truth)


def collect_metrics(
    cv_metrics: dict[str, Metrics], unavailable_models: dict[str, str], **test_metrics: Metrics
) -> dict[str, Any]:
    """Return the content of `metrics.json`."""
    skipped = {name: each["skipped"] for name, each in cv_metrics.items() if "skipped" in each}
    tested = {name: each for name, each in test_metrics.items() if "skipped" not in each}
    models = {
        name: {"cv": cv, "test": tested[name]} if name in tested else {"cv": cv}
        for name, cv in cv_metrics.items()
        if name not in skipped
    }
    return {
        "ensemble": models.pop("ensemble"),
        "models": models,
        "skipped": unavailable_models | skipped,
    }


def rank_models(metrics: dict[str, Any]) -> pd.DataFrame:
    """Return the members by cross-validated log loss, then the ensemble."""
    ranked = sorted(metrics["models"].items(), key=lambda model: model[1]["cv"]["log_loss"])
    leaderboard = pd.DataFrame(
        {"model": name}
        | {
            f"{split}_{metric}": values[metric]
            for split, values in by_split.items()
            for metric in ("log_loss", "accuracy")
        }
        for name, by_split in [*ranked, ("ensemble", metrics["ensemble"])]
    )
    return add_notes(leaderboard, *collect_metric_notes(metrics))


def collect_metric_notes(metrics: dict[str, Any]) -> list[str]:
    """Return diagnostics on skipped models, and on labels that are never predicted."""
    notes = [format_skip_note(*item) for item in metrics["skipped"].items()]
    if labels := metrics["ensemble"]["cv"]["never_predicted"]:
        notes.append(
            f"The ensemble never predicts {format_names(labels)} in cross-validation; add texts, "
            "or set training.class_prior=uniform."
        )
    return notes


def tabulate_training_predictions(
    predictions: Predictions, documents: pd.DataFrame, targets: pd.DataFrame
) -> pd.DataFrame:
    """Return each training text with its label, fold and out-of-fold probabilities."""
    # A document that is cut into blocks lies in several folds; this is that of its first passage.
    folds = targets.drop_duplicates("document").set_index("document")["fold"]
    table = documents.set_index("document")[["text", "label"]].assign(fold=folds)
    table = table.loc[predictions.documents].rename_axis("id").reset_index()
    table["predicted"] = np.array(predictions.labels)[predictions.probabilities.argmax(axis=1)]
    columns = [f"p_{label}" for label in predictions.labels]
    table = table.join(pd.DataFrame(predictions.probabilities, columns=columns))
    table.attrs = {}
    return table


def tabulate_search(member: Any, name: str) -> pd.DataFrame:
    """Return the log loss of each grid combination; with fold averaging, in the first fold."""
    if isinstance(member, SkippedModel):
        return pd.DataFrame({"log_loss": [], "chosen": []})
    search: Any = member.members_[0] if isinstance(member, FoldAverage) else member
    table = pd.DataFrame(search.table_).astype(dict.fromkeys(search.choice_, "str"))
    table["chosen"] = [row.items() >= search.choice_.items() for row in search.table_]
    choice = ", ".join(f"{parameter} {value}" for parameter, value in search.choice_.items())
    return add_notes(table, f"{name} chose {choice} from {len(table)} settings.")


def compare_test_input(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Return the differences between the inputs that may bias the cross-validated metrics."""
    findings = describe_train_test_mismatch(train, test)
    return add_notes(pd.DataFrame({"finding": findings}, dtype="str"), *findings)
