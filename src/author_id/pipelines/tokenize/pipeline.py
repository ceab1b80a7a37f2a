from author_id.graph.plan import Plan
from author_id.graph.step import Step
from author_id.graph.transformers import build_apply_step, build_fit_step


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    """Fit each view on its `input`; `apply_transformer` writes `NAME.tokens_test`."""
    fit_steps = [build_fit_step(plan, name) for name in plan.views]
    return fit_steps + [build_apply_step(plan, name) for name in plan.views if with_test]
