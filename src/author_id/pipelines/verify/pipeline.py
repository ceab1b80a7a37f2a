from collections.abc import Callable, Mapping
from typing import Any

from author_id.corpus.pairs import Pairs
from author_id.graph.dataset_names import (
    TEST,
    TRAIN,
    collect_specs,
    get_fitted_dataset,
    get_input_datasets,
)
from author_id.graph.executor import Executor
from author_id.graph.plan import Plan, make_plan
from author_id.graph.step import Step, add_namespace, rename_datasets
from author_id.pipelines.clean import pipeline as clean
from author_id.pipelines.featurize import pipeline as featurize
from author_id.pipelines.tokenize import pipeline as tokenize
from author_id.pipelines.verify.nodes import verify_pairs
from author_id.verification.model import FittedVerifier
from author_id.verification.reference import get_reference_texts, prepare_reference
from author_id.verification.settings import make_settings
from author_id.verification.steps import (
    assemble_verifier,
    fit_calibration,
    fit_method,
    index_reference,
)
from author_id.verification.trials import build_cohort, build_trials

_REFERENCE, _VERIFIER, _SECTION = "raw_reference", "saved_verifier", "params:verification"


def _build_fit_steps(plan: Plan) -> list[Step]:
    """Return the steps from `raw_reference` to `saved_verifier`, without their namespace.

    Cleaners are fitted on the reference documents. Views and features are fitted on the cohort
    and applied to the samples of the trials.
    """
    scores = {name: f"{name}.scores_trials" for name in plan.models}
    tables = {name: name for name in ("cohort", "samples", "trials")}
    fitted = {name: get_fitted_dataset(plan, name) for name in plan.components}
    return [
        Step(get_reference_texts, [_REFERENCE], "texts"),
        *rename_datasets(
            clean.build_cleaner_steps(plan),
            {"documents_train": "texts", "passages_train": "cleaned"},
        ),
        Step(prepare_reference, [_REFERENCE, "cleaned"], "reference"),
        Step(index_reference, [_REFERENCE, "reference"], "index"),
        Step(build_cohort, ["reference"], "cohort"),
        Step(build_trials, ["reference"], ["samples", "trials"]),
        *rename_datasets(
            [
                *tokenize.build_steps(plan, with_test=True),
                *featurize.build_steps(plan, with_test=True),
                *(_build_method_step(plan, name) for name in plan.models),
            ],
            {"passages_train": "cohort", "passages_test": "samples"},
        ),
        Step(fit_calibration, tables | scores, ["domain_check", "calibrator"]),
        Step(
            assemble_verifier,
            {name: name for name in ("cohort", "index", "domain_check", "calibrator")}
            | {"section": _SECTION, **fitted},
            _VERIFIER,
        ),
    ]


def build_steps(parameters: Mapping[str, Any]) -> list[Step]:
    """Without a case in the parameters, the pipeline ends with the saved verifier."""
    section = parameters["verification"]
    # Every run creates this pipeline; only one with a reference needs its classes checked.
    plan = make_plan(section) if parameters["reference"] is None else make_settings(section).plan
    shared = [_REFERENCE, _VERIFIER, _SECTION, *plan.resources]
    steps = add_namespace(_build_fit_steps(plan), "verification", shared)
    if any(parameters[name] is not None for name in ("known", "questioned", "pairs")):
        outputs = ["verification_results", "verification_report"]
        steps.append(Step(verify_pairs, [_VERIFIER, "raw_case"], outputs))
    return steps


def fit_verifier(
    section: Mapping[str, Any], reference: Pairs, load_resource: Callable[[str], Any]
) -> FittedVerifier:
    """Run the steps in memory, with `section` as the `verification` parameters."""
    plan = make_settings(section).plan
    resources = {name: load_resource(name) for name in plan.resources}
    inputs = {**resources, **collect_specs(plan), _SECTION: section, _REFERENCE: reference}
    executor = Executor(_build_fit_steps(plan), inputs, [_VERIFIER])
    return executor.run(inputs, progress_description="Calibrating")[_VERIFIER]


def _build_method_step(plan: Plan, name: str) -> Step:
    inputs = {
        f"{source}_{split}": dataset
        for split in (TRAIN, TEST)
        for source, dataset in get_input_datasets(plan, name, split).items()
    }
    inputs |= {"spec": f"params:models.{name}", "cohort": "cohort", "trials": "trials"}
    outputs = [f"{name}.model", f"{name}.scores_trials"]
    return Step(fit_method, inputs, outputs, "fit", namespace=name)
