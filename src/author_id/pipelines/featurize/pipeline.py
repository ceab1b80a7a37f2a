from author_id.graph.plan import Plan
from author_id.graph.step import Step
from author_id.graph.transformers import build_apply_step, build_fit_step


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    """Fit each feature set on its `input`; `apply_transformer` writes `NAME.features_test`."""
    fit_steps = [build_fit_step(plan, name) for name in plan.features]
    return fit_steps + [build_apply_step(plan, name) for name in plan.features if with_test]
