"""Run the training stages without a Kedro session, as `Attributor.fit` does."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.attribution.steps import get_score_datasets
from author_id.attribution.training import format_skip_note
from author_id.graph.dataset_names import collect_specs
from author_id.graph.executor import Executor
from author_id.graph.plan import Plan
from author_id.utils.diagnostics import get_notes

_STAGES = ("clean", "tokenize", "featurize", "train", "stack")


def fit_pipeline(
    plan: Plan, documents: pd.DataFrame, resources: Mapping[str, Any]
) -> tuple[FittedPipeline, list[str]]:
    """Run the training steps in memory, and return the model and the steps' diagnostics."""
    inputs = {
        **resources,
        **collect_specs(plan),
        "params:plan": plan.model_dump(),
        "params:stacker": plan.stacker,
        "params:training": plan.training,
        "documents_train": documents,
        "layout": {"input": {}},
    }
    score_datasets = get_score_datasets(plan, "cv")
    # Steps run in the order of the outputs that need them, so the memory check is the first.
    outputs = ["memory_estimate", "saved_model", "passages_train", "targets"]
    outputs += score_datasets.values()
    stages = (import_module(f"author_id.pipelines.{name}.pipeline") for name in _STAGES)
    steps = [step for stage in stages for step in stage.build_steps(plan, with_test=False)]
    executor = Executor(steps, inputs, outputs)
    results = executor.run(inputs, progress_description="Training")

    notes = get_notes(results["passages_train"]) + get_notes(results["targets"])
    notes += [format_skip_note(*item) for item in plan.unavailable_models.items()]
    for name, dataset in score_datasets.items():
        scores = results[dataset]
        notes += (
            [format_skip_note(name, scores.skip_reason)] if scores.skip_reason else scores.notes
        )
    return results["saved_model"], notes
