from kedro.pipeline import Pipeline

from author_id.exploration.steps import NAMESPACE
from author_id.pipelines.wiring import create_stage_pipeline
from author_id.report.exploration_files import STEPS


def create_pipeline() -> Pipeline:
    return create_stage_pipeline(STEPS, NAMESPACE)
