"""The description of a computation, which both Kedro and the in-memory executor run."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from inspect import signature
from typing import Any


class Step:
    """One call of a pure function on named datasets, with the arguments of Kedro's `Node`.

    Args:
        function: Returns one value for a single output, and a tuple for several.
        inputs: The dataset for each argument of `function`, by keyword or in order.
        outputs: The dataset that `function` returns, or several in order.
        name: The name of the step, unique within `namespace`; by default that of `function`.
        namespace: The component that the step belongs to, if any.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        inputs: Mapping[str, str] | Sequence[str],
        outputs: str | Sequence[str],
        name: str | None = None,
        namespace: str | None = None,
    ) -> None:
        if not isinstance(inputs, Mapping):
            inputs = signature(function).bind(*inputs).arguments
        self.function = function
        self.inputs = dict(inputs)
        self.outputs = [outputs] if isinstance(outputs, str) else list(outputs)
        self.name = name or function.__name__
        self.namespace = namespace


def rename_datasets(steps: Iterable[Step], names: Mapping[str, str]) -> list[Step]:
    """Return `steps` with each dataset that is a key of `names` replaced by its value."""
    return [_copy_step(step, lambda name: names.get(name, name), step.namespace) for step in steps]


def add_namespace(steps: Iterable[Step], namespace: str, shared: Collection[str]) -> list[Step]:
    """Prefix `namespace` to `steps`, and to their datasets and parameters except `shared`."""

    def qualify_dataset(dataset: str) -> str:
        prefix, colon, name = dataset.rpartition(":")
        return dataset if dataset in shared else f"{prefix}{colon}{namespace}.{name}"

    return [
        _copy_step(step, qualify_dataset, ".".join(filter(None, [namespace, step.namespace])))
        for step in steps
    ]


def _copy_step(step: Step, rename: Callable[[str], str], namespace: str | None) -> Step:
    inputs = {argument: rename(dataset) for argument, dataset in step.inputs.items()}
    return Step(step.function, inputs, [*map(rename, step.outputs)], step.name, namespace)
