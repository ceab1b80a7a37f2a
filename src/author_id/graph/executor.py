"""Run a list of steps in memory, without Kedro."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from author_id.graph.step import Step
from author_id.utils.progress import track_progress

type StepCallback = Callable[[Step, dict[str, Any]], None]


class Executor:
    """Computes `outputs` from `inputs` with those of `steps` that are needed.

    Steps run depth first and each value is released after its last reader, so that a large
    matrix is in memory for as short a time as possible. One executor can run many times, also in
    several threads at once.
    """

    def __init__(
        self, steps: Iterable[Step], inputs: Collection[str], outputs: Sequence[str]
    ) -> None:
        self.outputs = outputs
        self.steps = _sort_required_steps(steps, inputs, outputs)
        last_users = {
            dataset: index
            for index, step in enumerate(self.steps)
            for dataset in (*step.inputs.values(), *step.outputs)
            if dataset not in outputs
        }
        self._released_after: list[list[str]] = [[] for _ in self.steps]
        for dataset, index in last_users.items():
            self._released_after[index].append(dataset)

    def run(
        self,
        inputs: Mapping[str, Any],
        before_step: StepCallback | None = None,
        progress_description: str | None = None,
    ) -> dict[str, Any]:
        """Return each output by name, calling `before_step` with each step and its arguments."""
        values = dict(inputs)
        steps: Iterable[Step] = self.steps
        if progress_description:
            steps = track_progress(steps, progress_description)
        for step, released in zip(steps, self._released_after, strict=True):
            arguments = {argument: values[dataset] for argument, dataset in step.inputs.items()}
            if before_step:
                before_step(step, arguments)
            result = step.function(**arguments)
            result = result if len(step.outputs) > 1 else [result]
            values.update(zip(step.outputs, result, strict=True))
            del arguments, result
            for dataset in released:
                del values[dataset]
        return {dataset: values[dataset] for dataset in self.outputs}


def _sort_required_steps(
    steps: Iterable[Step], inputs: Collection[str], outputs: Sequence[str]
) -> list[Step]:
    producers = {dataset: step for step in steps for dataset in step.outputs}
    available = set(inputs)
    ordered: list[Step] = []

    def require_dataset(dataset: str) -> None:
        if dataset in available:
            return
        if dataset not in producers:
            raise ValueError(f"Dataset {dataset!r} is neither an input nor the output of a step.")
        step = producers[dataset]
        for source in step.inputs.values():
            require_dataset(source)
        available.update(step.outputs)
        ordered.append(step)

    for dataset in outputs:
        require_dataset(dataset)
    return ordered
