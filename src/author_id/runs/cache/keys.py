"""Fingerprints of everything that determines a node's outputs, except upstream outputs."""

import json
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import joblib
from kedro.io import DataCatalog
from kedro.io.core import VersionNotFoundError, is_parameter
from kedro.pipeline import Node

from author_id.graph.functions import FunctionStep
from author_id.runs.cache.code import (
    CodeVersion,
    Definition,
    find_definitions,
    get_definition,
    list_library_versions,
)
from author_id.runs.cache.input_hashes import InputSnapshot, collect_argument_stamps
from author_id.runs.kedro_internals import (
    get_node_bindings,
    get_relative_path,
    locate_dataset,
    unwrap_cached_dataset,
)
from author_id.runs.records.store import RunStore
from author_id.utils.source_hashes import clear_source_cache, compute_digest

_IGNORED_ENTRY_KEYS = ("metadata", "credentials")
# These load instances of classes that no source file needs to name.
_OBJECT_DATASET_CLASSES = {"PickleDataset", "SavedModelDataset"}


@dataclass(frozen=True)
class NodeFingerprint:
    digest: str
    is_cacheable: bool
    """False if a dependency, such as a database or a lambda, cannot be hashed."""
    code: CodeVersion
    code_digest: str
    """Covers `code` and the installed libraries."""
    raw_inputs: dict[str, list[InputSnapshot]]
    """The files of each input that comes from no node."""


class CacheKeyBuilder:
    """Computes node fingerprints. A dataset outside `produced_datasets` is a raw input."""

    def __init__(
        self,
        catalog: DataCatalog,
        store: RunStore,
        producers: dict[str, Node],
        produced_datasets: set[str],
        parameters: dict[str, Any],
    ) -> None:
        clear_source_cache()
        self._catalog, self._store, self._parameters = catalog, store, parameters
        self._producers, self._produced_datasets = producers, produced_datasets
        self.packages = list_library_versions()
        self._packages_digest = compute_digest(sorted(self.packages.items()))
        self._snapshots: dict[str, list[InputSnapshot]] = {}
        self.get_fingerprint = cache(self._compute_fingerprint)
        self._get_entry = cache(self._describe_entry)
        self._get_spec_definitions = cache(self._collect_spec_definitions)
        self._get_input_hash = cache(self._hash_input)
        self._snapshot_input = cache(InputSnapshot.from_location)
        self._inspect_function = cache(_inspect_function)

    def _compute_fingerprint(self, node: Node) -> NodeFingerprint:
        function_hash, definitions = self._inspect_function(node.func)
        definitions = definitions | self._get_spec_definitions(node)
        parts: list[Any] = [node.name, *get_node_bindings(node)]
        content_hashes: list[Any] = [function_hash]
        for name in (*node.inputs, *node.outputs):
            if is_parameter(name):
                value = self._load_parameter(name)
                texts = (text for keys, text in _iter_strings(value) if {"args", "grid"} & {*keys})
                parts += [value, [*map(collect_argument_stamps, texts)]]
                continue
            definitions.add(get_definition(type(unwrap_cached_dataset(self._catalog[name]))))
            parts.append(self._get_entry(name))
            if strip_transcoding(name) not in self._produced_datasets:
                content_hashes.append(self._get_input_hash(name))
        code = CodeVersion.from_definitions(definitions)
        code_digest = compute_digest(code.compute_digest(), self._packages_digest)
        is_cacheable = None not in content_hashes and code.has_source
        digest = compute_digest(parts, content_hashes, code_digest, is_cacheable)
        raw_inputs = {
            name: self._snapshots[name] for name in node.inputs if name in self._snapshots
        }
        return NodeFingerprint(digest, is_cacheable, code, code_digest, raw_inputs)

    def _collect_spec_definitions(self, node: Node) -> set[Definition]:
        """Return the code named in the node's parameters, and behind the objects that it loads."""
        definitions = set[Definition]()
        for name in filter(self._catalog.__contains__, node.inputs):
            producer = self._producers.get(strip_transcoding(name))
            if is_parameter(name):
                definitions.update(_iter_spec_definitions(self._load_parameter(name)))
            elif producer and holds_objects(self._catalog[name]):
                definitions |= self._get_spec_definitions(producer)
        return definitions

    def _load_parameter(self, name: str) -> Any:
        value = self._catalog.load(name)
        try:
            json.dumps(value)
        except TypeError:
            # Kedro converts parameters to objects only for the requested pipelines, so hash
            # the raw value.
            path = name.partition(":")[2].split(".") if name != "parameters" else []
            return reduce(lambda part, key: part.get(key, {}), path, self._parameters) or value
        return value

    def _describe_entry(self, name: str) -> Any:
        dataset = self._catalog[name]
        if hasattr(dataset, "get_settings"):
            return type(dataset), dataset.get_settings()
        entry = self._catalog.config_resolver.resolve_pattern(name)
        entry = {key: value for key, value in entry.items() if key not in _IGNORED_ENTRY_KEYS}
        # The key must not change when the data directory is moved.
        if name in self._produced_datasets and (
            relative_path := get_relative_path(self._store, dataset, "version")
        ):
            entry["filepath"] = relative_path
        return type(dataset), entry

    def _hash_input(self, name: str) -> list[str | None] | None:
        """Return the hashes of a raw input's sources, or None if they do not determine it."""
        locations = _get_source_locations(self._catalog[name])
        self._snapshots[name] = [self._snapshot_input(*location) for location in locations or ()]
        hashes = [snapshot.content_hash for snapshot in self._snapshots[name]]
        is_known = locations is not None and None not in hashes
        return hashes if is_known and not holds_objects(self._catalog[name]) else None

    def get_input_hashes(self) -> dict[str, dict[str, str | None]]:
        return {
            name: {snapshot.display_path: snapshot.content_hash for snapshot in snapshots}
            for name, snapshots in self._snapshots.items()
        }


def strip_transcoding(name: str) -> str:
    """Remove the transcoding suffix: `table@pandas` and `table@spark` are one dataset."""
    return name.partition("@")[0]


def holds_objects(dataset: Any) -> bool:
    """Return whether `dataset` loads objects whose code only their producer's key covers."""
    classes = type(unwrap_cached_dataset(dataset)).__mro__
    return any(each.__name__ in _OBJECT_DATASET_CLASSES for each in classes)


def _get_source_locations(dataset: Any) -> list[tuple[str, Any]] | None:
    """Return (path, filesystem) for each source of `dataset`, or None if they are unknown."""
    if hasattr(dataset, "sources"):
        return [(path, None) for path in dataset.sources()]
    try:
        location = locate_dataset(dataset)
    except VersionNotFoundError:
        return None
    return [(location.path, location.filesystem)] if location else None


def _inspect_function(function: Any) -> tuple[str | None, set[Definition]]:
    """Return the hash of a callable's name and state (None for a lambda), and its code."""
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        return joblib.hash(function), find_definitions(function)
    return None, set()


def _iter_spec_definitions(value: Any) -> Iterator[Definition]:
    """Yield the `class` or `function` of each component spec nested in `value`."""
    for keys, text in _iter_strings(value):
        if keys[-1:] in (("class",), ("function",)):
            yield text.rpartition(".")[::2]
        if keys[-1:] == ("function",):
            yield get_definition(FunctionStep)


def _iter_strings(value: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str]]:
    """Yield each string nested in `value`, with the keys that lead to it."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _iter_strings(item, (*keys, key))
