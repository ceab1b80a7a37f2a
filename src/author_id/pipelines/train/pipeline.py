from kedro.pipeline import Pipeline

from author_id.attribution.model import build_steps
from author_id.graph.plan import Plan
from author_id.pipelines.wiring import create_stage_pipeline


def create_pipeline(plan: Plan, with_test: bool) -> Pipeline:
    return create_stage_pipeline(build_steps(plan, with_test), "train")
