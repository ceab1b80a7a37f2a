"""Call the node hooks for reused nodes, so that experiment trackers see every run in full."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from kedro.io import DataCatalog
from kedro.pipeline import Node


class _LazyDatasets(Mapping[str, Any]):
    """A mapping that loads each of the datasets `names` when a hook first reads it."""

    def __init__(self, catalog: DataCatalog, names: list[str]) -> None:
        self._names, self._load = names, cache(catalog.load)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def replay_hooks(nodes: list[Node], catalog: DataCatalog, hook_manager: Any, run_id: str) -> None:
    """Call `before_node_run`, `after_node_run` and `after_dataset_saved` for the reused `nodes`."""
    hooks = hook_manager.hook
    for node in nodes:
        inputs, outputs = _LazyDatasets(catalog, node.inputs), _LazyDatasets(catalog, node.outputs)
        arguments = {"node": node, "catalog": catalog, "is_async": False, "run_id": run_id}
        hooks.before_node_run(inputs=inputs, **arguments)
        hooks.after_node_run(inputs=inputs, outputs=outputs, **arguments)
        # This hook takes the data itself, so it costs a load.
        if hooks.after_dataset_saved.get_hookimpls():
            for name, data in outputs.items():
                hooks.after_dataset_saved(dataset_name=name, data=data, node=node)
