from kedro.pipeline import Node, Pipeline

from author_id.graph.plan import make_plan
from author_id.pipelines.verify.nodes import verify_pairs
from author_id.pipelines.wiring import create_stage_pipeline
from author_id.runs.project_configuration import ProjectConfiguration
from author_id.verification.settings import make_settings
from author_id.verification.steps import STAGE, VERIFIER, build_steps


def create_pipeline() -> Pipeline:
    """Without a case in the parameters, the pipeline ends with the saved verifier."""
    parameters = ProjectConfiguration.get_latest()["parameters"]
    section = parameters["verification"]
    # Every run creates this pipeline; only one with a reference needs its classes checked.
    plan = make_plan(section) if parameters["reference"] is None else make_settings(section).plan
    pipeline = create_stage_pipeline(build_steps(plan), STAGE)
    if all(parameters[name] is None for name in ("known", "questioned", "pairs")):
        return pipeline
    node = Node(
        func=verify_pairs,
        inputs=[VERIFIER, "raw_case"],
        outputs=["verification_results", "verification_report"],
        name="verify_pairs",
    )
    return pipeline + Pipeline([node])
