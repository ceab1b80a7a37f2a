"""The nodes that compute the report's tables and render its HTML page."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from author_id.attribution.decisions import Decisions
from author_id.attribution.metrics import get_true_label_indices
from author_id.attribution.pooling import Predictions
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.profile import get_profile
from author_id.exploration import statistics
from author_id.exploration.projection import project_new_texts, project_texts
from author_id.exploration.term_counts import CorpusCounts
from author_id.models.member import SkippedModel
from author_id.pipelines.report.nodes import collect_metric_notes, label_series
from author_id.report import error_analysis, model_comparison
from author_id.report.page import render_report
from author_id.text.names import PLACEHOLDER
from author_id.text.removals import get_removals
from author_id.text.splitting import split_words
from author_id.text.tokens import Tokens
from author_id.text.views import SURFACE_COLUMN
from author_id.utils.diagnostics import add_notes, get_notes, take_new_notes

_MAX_LISTED_TEST_TEXTS, _EXCERPT_LENGTH = 200, 120
TUNING_SUFFIX = ".tuning"
TEST_NOTE_DATASETS = ("passages_test", "answers", "input_comparison")


class CorpusTables(NamedTuple):
    profile: pd.DataFrame
    labels: pd.DataFrame
    telling_terms: pd.DataFrame
    style_map: pd.DataFrame
    projection: pd.DataFrame


class ErrorTables(NamedTuple):
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    accuracy_by_length: pd.DataFrame
    mistakes: pd.DataFrame


def describe_corpus(
    passages: pd.DataFrame, targets: pd.DataFrame, tokens: Tokens | None = None
) -> CorpusTables:
    """Return the corpus statistics, reusing a view's style `tokens` if they are unchanged."""
    if tokens is None or PLACEHOLDER in tokens.types or SURFACE_COLUMN in passages:
        tokens = split_words(passages["text"])
    counts = CorpusCounts.from_tokens(tokens, targets)
    return CorpusTables(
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
    true_labels = label_series(passages, ground_truth).set_index("document")["label"]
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
            "label": true_labels.reindex(ids).array,
            "excerpt": joined_texts.str.slice(0, _EXCERPT_LENGTH).array,
        }
    )
    table = table.fillna({"predicted": "", "label": ""})
    table = table.join(project_new_texts(joined_texts.tolist(), projection))
    table.attrs = {"text_count": len(predictions.documents)}
    return table


def estimate_intervals(
    targets: pd.DataFrame, **predictions: Predictions | SkippedModel
) -> pd.DataFrame:
    """Return each fitted model's log loss and accuracy with 95% confidence intervals."""
    fitted = {name: each for name, each in predictions.items() if isinstance(each, Predictions)}
    return model_comparison.rank_with_intervals(fitted, targets)


def ablate_members(targets: pd.DataFrame, **scores: OutOfFoldScores) -> pd.DataFrame:
    """Return the increase in log loss without each member, with the members' diagnostics."""
    members = {name: each for name, each in scores.items() if not each.skip_reason}
    notes = [note for each in members.values() for note in each.notes]
    return add_notes(model_comparison.compute_contributions(members, targets), *notes)


def analyse_errors(
    predictions: Predictions, targets: pd.DataFrame, passages: pd.DataFrame
) -> ErrorTables:
    """Return the tables that describe the ensemble's out-of-fold errors."""
    texts = passages["text"].iloc[predictions.passage_indices]
    y = get_true_label_indices(predictions, targets)
    is_split = get_profile(passages).has_long_documents
    labelled = error_analysis.LabelledPredictions(predictions, y, texts, is_split)
    return ErrorTables(
        error_analysis.compute_confusion(labelled),
        error_analysis.compute_calibration(labelled),
        error_analysis.compute_accuracy_by_length(labelled),
        error_analysis.find_confident_errors(labelled),
    )


def render_page(preset: str, metrics: dict[str, Any], **tables: pd.DataFrame) -> str:
    """Return the report as HTML."""
    training_notes = get_notes(tables["passages_train"]) + get_notes(tables["targets"])
    training_notes += collect_metric_notes(metrics)
    test_notes = [
        note for name in TEST_NOTE_DATASETS if name in tables for note in get_notes(tables[name])
    ]
    seen_notes: set[str] = set()
    notes = {
        "Training input": take_new_notes(training_notes, seen_notes),
        "Test input": take_new_notes(test_notes, seen_notes),
    }
    searches = {
        name.removesuffix(TUNING_SUFFIX): table
        for name, table in tables.items()
        if name.endswith(TUNING_SUFFIX) and len(table)
    }
    removals = {
        heading: get_removals(tables[name])
        for heading, name in zip(notes, ("passages_train", "passages_test"), strict=True)
        if name in tables
    }
    return render_report(preset, metrics, tables, searches, notes, removals)
