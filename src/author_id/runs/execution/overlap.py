"""Decide which nodes the default runner executes two at a time.

Most built-in nodes use one core for a fraction of a second, so a second thread saves about a sixth
of a run on a small corpus.
"""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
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
from author_id.runs.kedro_internals import locate_dataset
from author_id.utils.parallel import limit_blas_threads
from author_id.utils.source_hashes import PACKAGE

# A node's peak memory is a multiple of its stored inputs, so this bounds that of concurrent nodes.
# Members mostly read their input in place, whereas texts and tokens expand about eightfold.
_MAX_INPUT_BYTES, _MAX_MEMBER_INPUT_BYTES = 16_000_000, 24_000_000


class OverlapExecutor(ThreadPoolExecutor):
    """A thread pool whose tasks leave each other a core, by using one BLAS thread."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        return super().submit(limit_blas_threads()(function), *arguments)


def can_overlap(plan: Plan | dict[str, Any], hook_manager: Any) -> bool:
    """Return whether no code of a user or an extra, which may not be thread-safe, would overlap."""
    if any(
        hook.get_hookimpls()
        for name, hook in vars(hook_manager.hook).items()
        if "node" in name or "dataset" in name
    ):
        return False
    specs = Plan.model_validate(plan)
    return all(
        spec.class_path.startswith(f"{PACKAGE}.")
        and spec.class_path != FUNCTION_STEP
        and not spec.extra
        for spec in (specs.stacker, *specs.components.values())
    )


def create_memory_budget(catalog: DataCatalog) -> Callable[[Node], float]:
    """Return a function that gives a ready node's fraction of the budget for concurrent nodes."""

    @cache
    def measure_dataset(name: str) -> float:
        if is_parameter(name):
            return 0
        # The node reports an input that cannot be read.
        with suppress(OSError, DatasetError):
            # With many labels, the scores that a node computes are far larger than its inputs.
            if name == "targets" and len(get_labels(catalog.load(name))) > MAX_DENSE_LABELS:
                return math.inf
            if file := locate_dataset(catalog[name]):
                info = file.filesystem.info(file.path)
                return info["size"] if info["type"] == "file" else math.inf
        return math.inf

    def get_fraction(node: Node) -> float:
        if not node.name.startswith(("ingest.", "model.", "submit.")):
            return math.inf
        is_member = node.name.startswith("model.train.")
        max_bytes = _MAX_MEMBER_INPUT_BYTES if is_member else _MAX_INPUT_BYTES
        return sum(map(measure_dataset, node.inputs)) / max_bytes

    return get_fraction
