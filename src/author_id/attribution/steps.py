"""The prediction steps, which both a run and a saved model execute, and the ensemble's fit."""

import numpy as np
import pandas as pd

from author_id.attribution.decisions import decide_labels
from author_id.attribution.domain import DomainDetector
from author_id.attribution.likelihoods import get_passage_lengths
from author_id.attribution.metrics import compute_row_metrics, get_true_label_indices
from author_id.attribution.open_set import OpenSet
from author_id.attribution.pooling import Predictions
from author_id.attribution.stacking import Ensemble
from author_id.attribution.training import (
    OutOfFoldScores,
    build_stacker,
    format_skip_note,
    score_member,
)
from author_id.errors import UserError
from author_id.graph.dataset_names import TEST
from author_id.graph.plan import Plan
from author_id.graph.specs import ComponentSpec
from author_id.graph.step import Step
from author_id.graph.transformers import build_apply_step, get_apply_inputs
from author_id.utils.parallel import limit_blas_threads


def build_prediction_steps(plan: Plan) -> list[Step]:
    """Return the steps that apply the fitted components and ensemble to `documents_test`."""
    return [
        *(build_apply_step(plan, name) for name in plan.transformers),
        *(build_score_step(plan, name) for name in plan.models),
        *build_ensemble_steps(plan),
    ]


def build_score_step(plan: Plan, name: str) -> Step:
    """Return the step that scores the test passages with the fitted model `name`."""
    inputs = get_apply_inputs(plan, name)
    return Step(score_member, inputs, f"{name}.scores_test", "score", namespace=name)


def build_ensemble_steps(plan: Plan) -> list[Step]:
    """Return the steps from the models' test scores to the predictions and the decisions."""
    inputs = {
        "ensemble": "ensemble.model",
        "passages": "passages_test",
        **get_score_datasets(plan, TEST),
    }
    decision_inputs = {
        **inputs,
        "open_set": "ensemble.open_set",
        "predictions": "ensemble.verdicts_test",
        "allow_unknown": "params:open_set",
    }
    return [
        Step(apply_ensemble, inputs, "ensemble.verdicts_test"),
        Step(decide_labels, decision_inputs, "ensemble.decisions_test"),
    ]


def get_score_datasets(plan: Plan, split: str) -> dict[str, str]:
    """Return the dataset of each model's scores for `split`, which is `cv` or `test`."""
    return {name: f"{name}.scores_{split}" for name in plan.models}


@limit_blas_threads()
def fit_ensemble(
    stacker: ComponentSpec, targets: pd.DataFrame, passages: pd.DataFrame, **scores: OutOfFoldScores
) -> tuple[Ensemble, OpenSet, Predictions]:
    """Return the stacked ensemble, its open-set detector and its out-of-fold predictions."""
    member_scores = {name: each for name, each in scores.items() if not each.skip_reason}
    if not member_scores:
        notes = (format_skip_note(name, str(each.skip_reason)) for name, each in scores.items())
        raise UserError(f"{' '.join(notes)} No model is left; change the limit or the preset.")
    ensemble = Ensemble()
    domain = DomainDetector().fit(member_scores, get_passage_lengths(passages))
    predictions = ensemble.fit_predict_out_of_fold(
        member_scores, targets, passages, build_stacker(stacker), domain
    )
    y = get_true_label_indices(predictions, targets)
    ensemble.cv_metrics_ = compute_row_metrics(predictions.probabilities, y)
    return ensemble, OpenSet().fit(member_scores, targets, passages, domain), predictions


def apply_ensemble(ensemble: Ensemble, passages: pd.DataFrame, **scores: np.ndarray) -> Predictions:
    """Return the ensemble's predictions from each model's `scores` for `passages`."""
    return ensemble.predict(scores, passages)
