"""The verification graph: the steps from a reference to a fitted verifier."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.errors import UserError
from author_id.graph.dataset_names import (
    TEST,
    TRAIN,
    collect_specs,
    get_fitted_dataset,
    get_input_datasets,
    get_spec_dataset,
)
from author_id.graph.executor import Executor
from author_id.graph.plan import Plan
from author_id.graph.specs import ModelSpec, select_inputs
from author_id.graph.steps import Step
from author_id.graph.transformers import build_apply_steps, build_fit_steps
from author_id.text.splitting import split_words
from author_id.verification.calibration import Calibrator
from author_id.verification.copies import ReferenceIndex
from author_id.verification.domain import DomainCheck
from author_id.verification.method import Method
from author_id.verification.model import FittedVerifier
from author_id.verification.reference import get_reference_texts, prepare_reference
from author_id.verification.settings import make_settings
from author_id.verification.trials import build_cohort, build_trials, score_trials

STAGE, NAMESPACE = "verify", "verification"
REFERENCE, VERIFIER = "raw_reference", "saved_verifier"
_SECTION = f"params:{NAMESPACE}"


def build_steps(plan: Plan) -> list[Step]:
    """Return the steps from `raw_reference` to `saved_verifier`.

    Cleaners are fitted on the reference documents. Views and features are fitted on the cohort
    and applied to the samples of the trials.
    """
    fit_steps = build_fit_steps(plan)
    cleaning = [step for step in fit_steps if step.namespace in plan.cleaners]
    featurizing = [
        step
        for step in (*fit_steps, *build_apply_steps(plan))
        if step.namespace not in plan.cleaners
    ]
    scores = {name: f"{name}.scores_trials" for name in plan.models}
    fitted = {name: get_fitted_dataset(plan, name) for name in plan.components}
    data = {name: name for name in ("cohort", "samples", "trials")}
    steps = [
        _make_step(get_reference_texts, {"reference": REFERENCE}, "texts"),
        *_rename_datasets(cleaning, {"documents_train": "texts", "passages_train": "cleaned"}),
        _make_step(prepare_reference, {"reference": REFERENCE, "cleaned": "cleaned"}, "reference"),
        _make_step(index_reference, {"raw": REFERENCE, "reference": "reference"}, "index"),
        _make_step(build_cohort, {"reference": "reference"}, "cohort"),
        _make_step(build_trials, {"reference": "reference"}, "samples", "trials"),
        *_rename_datasets(
            [*featurizing, *(_make_method_step(plan, *item) for item in scores.items())],
            {"passages_train": "cohort", "passages_test": "samples"},
        ),
        _make_step(fit_domain_check, data, "domain_check", "deviations"),
        _make_step(
            fit_calibrator,
            {"trials": "trials", "deviations": "deviations", **scores},
            "calibrator",
        ),
        _make_step(
            assemble_verifier,
            {name: name for name in ("cohort", "index", "domain_check", "calibrator")}
            | {"section": _SECTION, **fitted},
            VERIFIER,
        ),
    ]
    return [_add_namespace(step, plan) for step in steps]


def fit_verifier(
    section: Mapping[str, Any], reference: Pairs, load_resource: Callable[[str], Any]
) -> FittedVerifier:
    """Run the steps in memory, with `section` as the `verification` parameters."""
    plan = make_settings(section).plan
    specs = {_qualify(name, plan): spec for name, spec in collect_specs(plan).items()}
    resources = {name: load_resource(name) for name in plan.resources}
    inputs = {**resources, **specs, _SECTION: section, REFERENCE: reference}
    executor = Executor(build_steps(plan), inputs, [VERIFIER])
    return executor.run(inputs, progress_description="Calibrating")[VERIFIER]


def index_reference(raw: Pairs, reference: Pairs) -> ReferenceIndex:
    return ReferenceIndex().fit(raw, reference)


def fit_method(
    spec: ModelSpec, cohort: pd.DataFrame, trials: pd.DataFrame, **inputs: Any
) -> tuple[Method, np.ndarray]:
    """Return the fitted method and its out-of-fold scores; `inputs` are named `NAME_SPLIT`."""
    cohort_input, sample_input = (
        select_inputs(spec.input, {name: inputs[f"{name}_{split}"] for name in spec.inputs})
        for split in (TRAIN, TEST)
    )
    authors = cohort["author"].to_numpy()
    method = spec.build().fit(cohort_input, authors)
    scores = score_trials(method, sample_input, trials, authors)
    if not np.isfinite(scores).all():
        raise UserError(f"{spec.class_path} returned NaN or infinite scores; check its `args`.")
    return method, scores


def fit_domain_check(
    cohort: pd.DataFrame, samples: pd.DataFrame, trials: pd.DataFrame
) -> tuple[DomainCheck, np.ndarray]:
    authors = cohort["author"].to_numpy()
    check = DomainCheck().fit(split_words(cohort["text"].tolist()), authors)
    frequencies, _ = check.transform(samples["text"].tolist())
    return check, score_trials(check, frequencies, trials, authors)


def fit_calibrator(
    trials: pd.DataFrame, deviations: np.ndarray, **scores: np.ndarray
) -> Calibrator:
    """Store the methods' `scores` in the order of their names."""
    columns = [scores[name] for name in sorted(scores)]
    return Calibrator().fit(trials, np.column_stack(columns), deviations)


def assemble_verifier(
    section: dict[str, Any],
    cohort: pd.DataFrame,
    index: ReferenceIndex,
    domain_check: DomainCheck,
    calibrator: Calibrator,
    **fitted: Any,
) -> FittedVerifier:
    settings, authors = make_settings(section), cohort["author"].to_numpy()
    return FittedVerifier().assemble(settings, fitted, authors, index, domain_check, calibrator)


def _make_step(function: Any, inputs: Mapping[str, str], *outputs: str) -> Step:
    return Step(function.__name__, function, inputs, outputs, STAGE)


def _make_method_step(plan: Plan, name: str, scores: str) -> Step:
    inputs = {
        f"{source}_{split}": dataset
        for split in (TRAIN, TEST)
        for source, dataset in get_input_datasets(plan, name, split).items()
    }
    inputs |= {"spec": get_spec_dataset(plan, name), "cohort": "cohort", "trials": "trials"}
    return Step("fit", fit_method, inputs, (get_fitted_dataset(plan, name), scores), STAGE, name)


def _rename_datasets(steps: Iterable[Step], names: Mapping[str, str]) -> list[Step]:
    return [
        replace(
            step,
            inputs={argument: names.get(name, name) for argument, name in step.inputs.items()},
            outputs=tuple(names.get(name, name) for name in step.outputs),
        )
        for step in steps
    ]


def _add_namespace(step: Step, plan: Plan) -> Step:
    """Keep the names of the step and its datasets distinct from those of attribution."""
    datasets = (*step.inputs.values(), *step.outputs)
    (step,) = _rename_datasets([step], {name: _qualify(name, plan) for name in datasets})
    return replace(step, stage=STAGE, namespace=".".join(filter(None, [NAMESPACE, step.namespace])))


def _qualify(dataset: str, plan: Plan) -> str:
    if dataset in (REFERENCE, VERIFIER, _SECTION, *plan.resources):
        return dataset
    prefix, colon, name = dataset.rpartition(":")
    return f"{prefix}{colon}{NAMESPACE}.{name}"
