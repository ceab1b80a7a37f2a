from author_id.attribution.steps import build_score_step
from author_id.attribution.training import compute_nested_scores, fit_member
from author_id.graph.dataset_names import TRAIN, get_input_datasets
from author_id.graph.plan import Plan
from author_id.graph.step import Step


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    """Fit each model on its `input`; `score_member` writes `NAME.scores_test`."""
    source_models = {source for name in plan.models for source in plan.get_source_models(name)}
    steps = []
    for name in plan.models:
        inputs = {
            "spec": f"params:models.{name}",
            "targets": "targets",
            **get_input_datasets(plan, name, TRAIN),
        }
        scores = f"{name}.scores_cv"
        steps.append(Step(fit_member, inputs, [f"{name}.model", scores], "fit", namespace=name))
        if name in source_models:
            steps.append(
                Step(
                    function=compute_nested_scores,
                    inputs={**inputs, "cv_scores": scores},
                    outputs=f"{name}.scores_nested",
                    name="score_nested",
                    namespace=name,
                )
            )
    return steps + [build_score_step(plan, name) for name in plan.models if with_test]
