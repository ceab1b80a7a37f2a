"""The stored records of runs and nodes. A dataset version is valid only if a record lists it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from author_id.errors import UserError

RECORD_FORMAT = 3
_PARSE_ERRORS = (ValueError, TypeError, KeyError)

_get_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class DatasetVersion:
    """One version of a dataset. The version is the id of the run that wrote it."""

    version: str
    path: str | None = None
    """Relative to the data directory; None for an unversioned dataset or one outside it."""
    stamp: str | None = None
    """The file's size and modification time; None for a dataset that is not a file."""
    members: list[str] | None = None
    """The files in a directory dataset, relative to `path`. None for a file, and in format 1."""


@dataclass(frozen=True)
class NodeRecord:
    """A completed node. Its cache `key` is a digest of its code, parameters and inputs."""

    key: str
    run: str
    seconds: float
    read: dict[str, str]
    """The version of each input that another node produced."""
    wrote: dict[str, DatasetVersion]
    notes: dict[str, list[str]]
    code: str = ""
    """The digest of the code that the node can reach; empty in format 1."""
    files: dict[str, str] = field(default_factory=dict)
    """The hash of each other file that the code read; empty before format 3."""


@dataclass
class RunRecord:
    """The status, configuration, inputs and outputs of one run."""

    id: str
    status: Literal["starting", "running", "failed", "complete", "pruned"]
    host: str
    process: int
    seen: float
    """The Unix time of the last heartbeat."""
    seconds: float = 0
    command: dict[str, Any] = field(default_factory=dict)
    continues: str | None = None
    """The id of the run that a partial run takes its inputs from."""
    scores: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, dict[str, str | None]] = field(default_factory=dict)
    datasets: dict[str, DatasetVersion] = field(default_factory=dict)
    steps: dict[str, NodeRecord] = field(default_factory=dict)
    """The record of each executed or reused node, by node name."""
    files: list[str] = field(default_factory=list)
    """The relative path of every dataset version that the run reads or writes."""
    parameters: dict[str, Any] = field(default_factory=dict)
    code: str = ""
    packages: dict[str, str] = field(default_factory=dict)
    format: int = RECORD_FORMAT

    @property
    def uses_sample(self) -> bool:
        """Whether the run names no training input."""
        return self.parameters.get("train") is None and not self.command.get("has_catalog_input")


@dataclass(frozen=True)
class UnreadableRecord:
    """A record file that cannot be parsed, so its status and its files are unknown."""

    id: str
    display_path: str
    problem: str = "is damaged"
    remedy: str = "restore or delete that file"

    def create_error(self, context: str = "", alternative: str = "") -> UserError:
        """Return the problem, `context`, the remedy and `alternative` as one line."""
        return UserError(
            f"The run record {self.display_path} {self.problem}{context}; "
            f"{self.remedy}{alternative}."
        )


def parse_run_record(
    content: bytes, run_id: str, display_path: str
) -> RunRecord | UnreadableRecord:
    with suppress(*_PARSE_ERRORS):
        stored = {"format": 1} | json.loads(content)
        if stored["format"] > RECORD_FORMAT:
            problem = f"has format {stored['format']} (supported: 1 to {RECORD_FORMAT})"
            return UnreadableRecord(run_id, display_path, problem, "upgrade author-id")
        if stored["id"] == run_id:
            values = {each.name: stored[each.name] for each in fields(RunRecord)}
            return _get_adapter(RunRecord).validate_python(values)
    return UnreadableRecord(run_id, display_path)


def parse_node_record(content: bytes) -> NodeRecord | None:
    """Return None for a damaged record, so that the node is recomputed."""
    with suppress(*_PARSE_ERRORS):
        return _get_adapter(NodeRecord).validate_python(json.loads(content))
    return None
