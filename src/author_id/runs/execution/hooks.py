"""Observe the hooks around an executed node, and call them for a reused one."""

from collections import UserDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from types import MappingProxyType
from typing import Any, Self

import joblib
import pandas as pd
from kedro.io import DataCatalog
from kedro.pipeline import Node, Pipeline

from author_id.attribution.training import OutOfFoldScores
from author_id.utils.diagnostics import get_notes


class NodeObserver:
    """Wraps a hook manager while one node is executed.

    Attributes:
        notes: The diagnostics of each output.
        is_data_modified: Whether a hook replaced or modified an input or an output.
    """

    def __init__(self, hook_manager: Any) -> None:
        self._relay = hook_manager.hook
        self.notes: dict[str, list[str]] = {}
        self.is_data_modified = False

    @property
    def hook(self) -> Self:
        return self

    def __getattr__(self, hook_name: str) -> Callable[..., Any]:
        return partial(self._call_hook, hook_name)

    def _call_hook(self, hook_name: str, **arguments: Any) -> Any:
        hook = getattr(self._relay, hook_name)
        hashes = _hash_hook_data(hook, arguments)
        responses = hook(**arguments)
        self.is_data_modified |= hashes != _hash_hook_data(hook, arguments)
        if hook_name == "before_node_run":
            self.is_data_modified |= _replaces_inputs(responses, arguments["inputs"])
        elif hook_name == "after_node_run":
            outputs = arguments["outputs"]
            self.notes = {
                name: notes for name in outputs if (notes := _get_output_notes(outputs[name]))
            }
        return responses


def _hash_hook_data(hook: Any, arguments: dict[str, Any]) -> list[str | None]:
    """Hash the data that the implementations of `hook` receive, and so can modify in place."""
    hashes = []
    for name in ("inputs", "outputs", "data"):
        if any(name in implementation.argnames for implementation in hook.get_hookimpls()):
            # Not every value can be pickled.
            with suppress(Exception):
                hashes.append(joblib.hash(arguments[name]))
    return hashes


def _replaces_inputs(responses: list[Any], inputs: Mapping[str, Any]) -> bool:
    return any(
        value is not inputs.get(name)
        for response in responses
        if isinstance(response, Mapping)
        for name, value in response.items()
    )


def _get_output_notes(data: Any) -> list[str]:
    if isinstance(data, OutOfFoldScores):
        return list(data.notes)
    if isinstance(data, dict) and isinstance(data.get("notes"), list):
        return [*map(str, data["notes"])]
    return get_notes(data) if isinstance(data, pd.DataFrame) else []


class _LazyDatasets(UserDict[str, Any]):
    """A mapping that loads each of the datasets `names` when a hook first reads it."""

    def __init__(self, catalog: DataCatalog, names: list[str]) -> None:
        self.data, self._load = dict.fromkeys(names), cache(catalog.load)

    def __getitem__(self, name: str) -> Any:
        super().__getitem__(name)
        return self._load(name)


def replay_hooks(
    nodes: list[Node], catalog: DataCatalog, hook_manager: Any, run_id: str
) -> set[Node]:
    """Call the hooks for the reused `nodes`, so that experiment trackers see every run in full.

    Return the nodes that must be executed after all, because a hook replaces an input upstream.
    """
    hooks, invalid_nodes = hook_manager.hook, set[Node]()
    for node in nodes:
        if node in invalid_nodes:
            continue
        inputs = MappingProxyType(_LazyDatasets(catalog, node.inputs))
        outputs = MappingProxyType(_LazyDatasets(catalog, node.outputs))
        arguments = {"node": node, "catalog": catalog, "is_async": False, "run_id": run_id}
        if _replaces_inputs(hooks.before_node_run(inputs=inputs, **arguments), inputs):
            invalid_nodes.update(Pipeline(nodes).from_nodes(node.name).nodes)
            continue
        hooks.after_node_run(inputs=inputs, outputs=outputs, **arguments)
        # This hook takes the data itself, so it costs a load.
        if hooks.after_dataset_saved.get_hookimpls():
            for name, data in outputs.items():
                hooks.after_dataset_saved(dataset_name=name, data=data, node=node)
    return invalid_nodes
