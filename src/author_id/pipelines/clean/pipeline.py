from author_id.corpus.targets import make_targets
from author_id.graph.plan import Plan
from author_id.graph.step import Step
from author_id.graph.transformers import build_apply_step, build_fit_step


def build_cleaner_steps(plan: Plan) -> list[Step]:
    """Chain the cleaners: `documents_train`, each `NAME.cleaned_train`, `passages_train`."""
    return [build_fit_step(plan, name) for name in plan.cleaners]


def build_steps(plan: Plan, with_test: bool) -> list[Step]:
    """Fit the cleaners; `apply_cleaner` leads from `documents_test` to `passages_test`."""
    return [
        *build_cleaner_steps(plan),
        Step(make_targets, ["documents_train", "passages_train", "params:training"], "targets"),
        *(build_apply_step(plan, name) for name in plan.cleaners if with_test),
    ]
