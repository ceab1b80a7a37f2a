"""Decide which nodes the sequential runner executes two at a time.

Most nodes of the default preset use one core for a fraction of a second, so on a small corpus a
second thread saves much of the run's time.
"""

import math
from contextlib import suppress
from functools import cache
from typing import Any

from kedro.io import DataCatalog, DatasetError
from kedro.io.core import is_parameter
from kedro.pipeline import Node

from author_id.corpus.targets import get_labels
from author_id.graph.plan import Plan
from author_id.graph.specs import FUNCTION_STEP
from author_id.models.score_arrays import MAX_DENSE_LABELS
from author_id.runs.cache.code_hashes import PACKAGE
from author_id.runs.kedro_internals import locate_dataset
from author_id.utils.parallel import get_cpu_count

OVERLAP_THREAD_COUNT = 2
# A node's peak memory is a multiple of its stored inputs, so this bounds that of concurrent nodes.
_MAX_INPUT_BYTES = 16_000_000
# Members mostly read their input in place, whereas texts and tokens expand about eightfold.
_MEMBER_NAMESPACE, _MAX_MEMBER_INPUT_BYTES = "model.train.", 24_000_000
# The nodes of other presets can run for minutes, and Ctrl-C interrupts only the main thread.
_PRESET = "fast"
_BUILT_IN_NAMESPACES = ("ingest.", "model.", "submit.")
_NODE_HOOKS = (
    *("before_node_run", "after_node_run", "on_node_error"),
    *("before_dataset_loaded", "after_dataset_loaded"),
    *("before_dataset_saved", "after_dataset_saved"),
)


def can_overlap(plan: Plan, hook_manager: Any) -> bool:
    """Return whether a run of `plan` has only built-in components, and no hook around nodes."""
    specs = plan.stacker, *plan.components.values()
    return (
        get_cpu_count() > 1
        and plan.preset == _PRESET
        and all(spec.class_path.startswith(f"{PACKAGE}.") for spec in specs)
        and not any(spec.extra or spec.class_path == FUNCTION_STEP for spec in specs)
        and not any(getattr(hook_manager.hook, name).get_hookimpls() for name in _NODE_HOOKS)
    )


class InputBudget:
    """Measures the stored inputs of nodes against the limits for concurrent execution."""

    def __init__(self, catalog: DataCatalog) -> None:
        self._catalog = catalog
        self._get_size = cache(self._measure_dataset)

    def get_fraction(self, node: Node) -> float:
        """Return the fraction of the budget that `node` uses; its inputs must exist."""
        if not node.name.startswith(_BUILT_IN_NAMESPACES):
            return math.inf
        is_member = node.name.startswith(_MEMBER_NAMESPACE)
        max_bytes = _MAX_MEMBER_INPUT_BYTES if is_member else _MAX_INPUT_BYTES
        return sum(map(self._get_size, node.inputs)) / max_bytes

    def _measure_dataset(self, name: str) -> float:
        if is_parameter(name):
            return 0
        # The node reports an input that cannot be read.
        with suppress(OSError, DatasetError):
            # With many labels, the scores that a node computes are far larger than its inputs.
            if name == "targets" and len(get_labels(self._catalog.load(name))) > MAX_DENSE_LABELS:
                return math.inf
            if file := locate_dataset(self._catalog[name]):
                info = file.filesystem.info(file.path)
                return info["size"] if info["type"] == "file" else math.inf
        return math.inf
