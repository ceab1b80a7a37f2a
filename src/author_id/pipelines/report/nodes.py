"""The nodes that compute the metrics, the leaderboard and the report's listings."""

from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.decisions import Decisions
from author_id.attribution.metrics import (
    compute_metrics,
    get_true_label_indices,
    predict_member,
    predict_member_out_of_fold,
)
from author_id.attribution.pooling import Predictions
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.duplicates import describe_train_test_mismatch
from author_id.corpus.series import get_answer_ids
from author_id.exploration import statistics
from author_id.exploration.projection import project_new_texts, project_texts
from author_id.exploration.term_counts import CorpusCounts
from author_id.models.fold_average import FoldAverage
from author_id.models.member import SkippedModel
from author_id.report.intervals import estimate_intervals
from author_id.report.page import collect_metric_notes
from author_id.text.splitting import split_words
from author_id.utils.diagnostics import add_notes

type Metrics = dict[str, Any]

_MAX_LISTED_TEST_TEXTS, _EXCERPT_LENGTH = 200, 120


def evaluate_cross_validation(
    targets: pd.DataFrame, ensemble: Predictions, **members: OutOfFoldScores
) -> tuple[dict[str, Metrics], pd.DataFrame]:
    """Return each model's metrics on the ensemble's documents, and a ranking with intervals."""
    y = get_true_label_indices(ensemble, targets)
    groups = targets.groupby("document")["group"].first().loc[ensemble.documents].to_numpy()
    metrics = {"ensemble": compute_metrics(ensemble, y)}
    rows = [{"model": "ensemble", **estimate_intervals(ensemble.probabilities, y, groups)}]
    for name, scores in members.items():
        if scores.skip_reason:
            metrics[name] = {"skipped": scores.skip_reason}
            continue
        predictions = predict_member_out_of_fold(scores, targets)
        if len(predictions.documents) > len(y):
            # With a blended member, the ensemble predicts only the blend fold.
            predictions = predictions.select_documents(ensemble.documents)
        metrics[name] = compute_metrics(predictions, y)
        rows.append({"model": name, **estimate_intervals(predictions.probabilities, y, groups)})
    return metrics, pd.DataFrame(rows).sort_values("log_loss", kind="stable")


def evaluate_on_test(
    ensemble: Predictions,
    ground_truth: pd.DataFrame,
    passages: pd.DataFrame,
    targets: pd.DataFrame,
    **scores: Any,
) -> dict[str, Metrics]:
    """Return each model's metrics on the documents in `ground_truth`, or why it was `skipped`.

    `scores` has each member's test scores under its name, and `OutOfFoldScores` under `NAME.cv`.
    """

    def evaluate_model(predictions: Predictions) -> Metrics:
        labelled = predictions.select_documents(ground_truth["document"])
        return compute_metrics(labelled, get_true_label_indices(labelled, ground_truth))

    if not len(ensemble.select_documents(ground_truth["document"]).documents):
        return {"ensemble": {"skipped": "The test texts have no true labels."}}
    metrics, ids = {"ensemble": evaluate_model(ensemble)}, get_answer_ids(passages)
    for name, values in scores.items():
        if (cv_scores := scores.get(f"{name}.cv")) and not cv_scores.skip_reason:
            metrics[name] = evaluate_model(predict_member(values, ids, cv_scores, targets))
    return metrics


def collect_metrics(
    cv_metrics: dict[str, Metrics],
    unavailable_models: dict[str, str],
    test_metrics: dict[str, Metrics] | None = None,
) -> dict[str, Any]:
    """Return the content of `metrics.json`."""
    skipped = {name: each["skipped"] for name, each in cv_metrics.items() if "skipped" in each}
    models = {name: {"cv": each} for name, each in cv_metrics.items() if name not in skipped}
    for name, metrics in (test_metrics or {}).items():
        if "skipped" not in metrics:
            models[name]["test"] = metrics
    ensemble = models.pop("ensemble")
    return {"ensemble": ensemble, "models": models, "skipped": unavailable_models | skipped}


def rank_models(metrics: dict[str, Any]) -> pd.DataFrame:
    """Return the members by cross-validated log loss, then the ensemble, with notes on both."""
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


def describe_corpus(passages: pd.DataFrame, targets: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """Return the profile, the label sizes, the key terms, the map's points and its projection."""
    tokens = split_words(passages["text"])
    counts = CorpusCounts.from_tokens(tokens, targets)
    return (
        statistics.profile_corpus(counts),
        statistics.count_label_sizes(counts),
        statistics.find_key_terms(counts, statistics.list_names(passages, tokens)),
        *project_texts(counts),
    )


def list_test_texts(
    predictions: Predictions,
    decisions: Decisions,
    passages: pd.DataFrame,
    ground_truth: pd.DataFrame,
    projection: pd.DataFrame,
) -> pd.DataFrame:
    """Return the answer, the top two labels and the map position of the first test texts."""
    ids = predictions.documents[:_MAX_LISTED_TEST_TEXTS]
    decisions = Decisions._make(values[: len(ids)] for values in decisions)
    is_listed = predictions.document_indices < len(ids)
    texts = passages["text"][is_listed].groupby(predictions.document_indices[is_listed])
    joined_texts = texts.agg(" ".join)
    ranking = np.argsort(-decisions.probabilities, axis=1, kind="stable")[:, :2]
    labels = np.array(predictions.labels, object)[ranking]
    probabilities = np.take_along_axis(decisions.probabilities, ranking, axis=1)
    table = pd.DataFrame(
        {
            "id": ids,
            "predicted": decisions.get_predicted_labels(predictions.labels),
            "confidence": decisions.confidences,
            "reason": decisions.reasons,
            "unknown_probability": decisions.unknown_probabilities,
            "top_label": labels[:, 0],
            "probability": probabilities[:, 0],
            "runner_up": labels[:, 1],
            "runner_up_probability": probabilities[:, 1],
            "label": ground_truth.set_index("document")["label"].reindex(ids).array,
            "excerpt": joined_texts.str.slice(0, _EXCERPT_LENGTH).array,
        }
    )
    table = table.fillna({"predicted": "", "label": ""})
    table = table.join(project_new_texts(joined_texts.tolist(), projection))
    table.attrs = {"text_count": len(predictions.documents)}
    return table


def compare_test_input(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Return the differences between the inputs that may bias the cross-validated metrics."""
    findings = describe_train_test_mismatch(train, test)
    return add_notes(pd.DataFrame({"finding": findings}, dtype="str"), *findings)
