"""Convert the Kedro-free list of steps into Kedro pipelines."""

from collections.abc import Iterable

from kedro.pipeline import Node, Pipeline

from author_id.graph import steps as staged
from author_id.graph.step import Step


def create_stage_pipeline(steps: Iterable[staged.Step], stage: str) -> Pipeline:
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


def convert_steps(steps: Iterable[Step]) -> Pipeline:
    """Return a pipeline with one node for each of `steps`."""
    return Pipeline(
        Node(
            func=step.function,
            inputs=step.inputs,
            outputs=step.outputs if len(step.outputs) > 1 else step.outputs[0],
            name=step.name,
            namespace=step.namespace,
        )
        for step in steps
    )
