"""Convert the Kedro-free list of steps into Kedro pipelines."""

from collections.abc import Iterable

from kedro.pipeline import Node, Pipeline

from author_id.graph.steps import Step


def create_stage_pipeline(steps: Iterable[Step], stage: str) -> Pipeline:
    """Return a pipeline with one node for each of `steps` that belongs to `stage`."""
    return Pipeline(
        Node(
            func=step.function,
            inputs=dict(step.inputs),
            outputs=list(step.outputs) if len(step.outputs) > 1 else step.outputs[0],
            name=step.name,
            namespace=step.namespace,
        )
        for step in steps
        if step.stage == stage
    )
