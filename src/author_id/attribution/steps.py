"""The attribution graph: the steps from documents to a fitted ensemble and to predictions."""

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
    compute_nested_scores,
    fit_member,
    format_skip_note,
    score_member,
)
from author_id.corpus.targets import make_targets
from author_id.errors import UserError
from author_id.graph.dataset_names import (
    TEST,
    TRAIN,
    get_fitted_dataset,
    get_input_datasets,
    get_output_dataset,
    get_spec_dataset,
)
from author_id.graph.plan import Plan
from author_id.graph.specs import ComponentSpec
from author_id.graph.steps import Step
from author_id.graph.transformers import build_apply_steps, build_fit_steps
from author_id.utils.parallel import limit_blas_threads


def build_training_steps(plan: Plan) -> list[Step]:
    """Return the steps that fit every component and the ensemble on `documents_train`."""
    target_step = Step(
        name="make_targets",
        function=make_targets,
        inputs={
            "documents": "documents_train",
            "passages": "passages_train",
            "options": "params:training",
        },
        outputs=("targets",),
        stage="clean",
    )
    member_steps = [
        Step(
            name="fit",
            function=fit_member,
            inputs={
                "spec": get_spec_dataset(plan, name),
                "targets": "targets",
                **get_input_datasets(plan, name, TRAIN),
            },
            outputs=(get_fitted_dataset(plan, name), scores),
            stage="train",
            namespace=name,
        )
        for name, scores in get_score_datasets(plan, "cv").items()
    ]
    source_models = (source for name in plan.models for source in plan.get_source_models(name))
    member_steps += [
        Step(
            name="score_nested",
            function=compute_nested_scores,
            inputs={
                "spec": get_spec_dataset(plan, name),
                "targets": "targets",
                "cv_scores": f"{name}.scores_cv",
                **get_input_datasets(plan, name, TRAIN),
            },
            outputs=(get_output_dataset(plan, name, TRAIN),),
            stage="train",
            namespace=name,
        )
        for name in dict.fromkeys(source_models)
    ]
    ensemble_step = Step(
        name="fit_ensemble",
        function=fit_ensemble,
        inputs={
            "stacker": "params:stacker",
            "targets": "targets",
            "passages": "passages_train",
            **get_score_datasets(plan, "cv"),
        },
        outputs=("ensemble.model", "ensemble.open_set", "ensemble.verdicts_cv"),
        stage="stack",
    )
    return [*build_fit_steps(plan), target_step, *member_steps, ensemble_step]


def build_prediction_steps(plan: Plan) -> list[Step]:
    """Return the steps that apply the fitted components and ensemble to `documents_test`."""
    member_steps = [
        Step(
            name="score",
            function=score_member,
            inputs={
                "spec": get_spec_dataset(plan, name),
                "fitted": get_fitted_dataset(plan, name),
                **get_input_datasets(plan, name, TEST),
            },
            outputs=(scores,),
            stage="train",
            namespace=name,
        )
        for name, scores in get_score_datasets(plan, TEST).items()
    ]
    ensemble_step = Step(
        name="apply_ensemble",
        function=apply_ensemble,
        inputs={
            "ensemble": "ensemble.model",
            "passages": "passages_test",
            **get_score_datasets(plan, TEST),
        },
        outputs=("ensemble.verdicts_test",),
        stage="stack",
    )
    decision_step = Step(
        name="decide_labels",
        function=decide_labels,
        inputs={
            **ensemble_step.inputs,
            "open_set": "ensemble.open_set",
            "predictions": "ensemble.verdicts_test",
            "allow_unknown": "params:open_set",
        },
        outputs=("ensemble.decisions_test",),
        stage="stack",
    )
    return [*build_apply_steps(plan), *member_steps, ensemble_step, decision_step]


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
