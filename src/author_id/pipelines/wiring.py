"""Convert the Kedro-free list of steps into Kedro pipelines."""

from collections.abc import Iterable

from kedro.pipeline import Node, Pipeline

from author_id.graph.step import Step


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
