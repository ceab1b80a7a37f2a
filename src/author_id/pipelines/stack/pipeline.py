from author_id.attribution.memory import check_training_memory
from author_id.attribution.model import assemble_pipeline
from author_id.attribution.steps import build_ensemble_steps, fit_ensemble, get_score_datasets
from author_id.graph.dataset_names import get_fitted_dataset
from author_id.graph.plan import Plan
from author_id.graph.step import Step


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    """Fit the stacker and assemble the model; `apply_ensemble` writes `ensemble.verdicts_test`."""
    return [
        Step(
            function=check_training_memory,
            inputs=["params:plan", "documents_train", *(["documents_test"] if with_test else [])],
            outputs="memory_estimate",
            name="check_memory",
        ),
        Step(
            function=fit_ensemble,
            inputs={
                "stacker": "params:stacker",
                "targets": "targets",
                "passages": "passages_train",
                **get_score_datasets(plan, "cv"),
            },
            outputs=["ensemble.model", "ensemble.open_set", "ensemble.verdicts_cv"],
        ),
        Step(
            function=assemble_pipeline,
            inputs={
                "plan": "params:plan",
                "ensemble": "ensemble.model",
                "open_set": "ensemble.open_set",
                "layout": "layout",
                **{name: get_fitted_dataset(plan, name) for name in plan.components},
            },
            outputs="saved_model",
            name="assemble_model",
        ),
        *(build_ensemble_steps(plan) if with_test else []),
    ]
