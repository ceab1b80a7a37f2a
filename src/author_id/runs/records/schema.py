"""The stored records of runs and nodes. A dataset version is valid only if a record lists it."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, get_args, get_origin

from author_id.errors import UserError

RECORD_FORMAT = 3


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

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        stored["wrote"] = _parse_dataset_versions(stored["wrote"])
        return cls(**stored)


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

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        stored.setdefault("format", 1)
        if stored["format"] > RECORD_FORMAT:
            raise UnsupportedFormatError(stored["format"])
        _validate_fields(stored)
        stored["steps"] = {
            name: NodeRecord.from_dict(node_record) for name, node_record in stored["steps"].items()
        }
        stored["datasets"] = _parse_dataset_versions(stored["datasets"])
        return cls(**stored)


class UnsupportedFormatError(ValueError):
    """A later release wrote the record. The argument is its format number."""


@dataclass(frozen=True)
class UnreadableRecord:
    """A record file that cannot be parsed, so its status and its files are unknown."""

    id: str
    display_path: str
    later_format: int | None = None

    def create_error(self, context: str = "", alternative: str = "") -> UserError:
        """Return the problem, `context`, the remedy and `alternative` as one line."""
        problem, remedy = "is damaged", "restore or delete that file"
        if self.later_format:
            problem = f"has format {self.later_format} (supported: 1 to {RECORD_FORMAT})"
            remedy = "upgrade author-id"
        return UserError(
            f"The run record {self.display_path} {problem}{context}; {remedy}{alternative}."
        )

    def create_lookup_error(self) -> UserError:
        """Return the error for a search for the newest run that reaches this record."""
        return self.create_error(
            ", so the newest complete run is unknown",
            ", or select a run from `author-id runs list` with `--run ID` (in Kedro, the "
            "parameter `from_run=ID`)",
        )


def _validate_fields(stored: dict[str, Any]) -> None:
    """Raise KeyError for a missing field of `RunRecord`, and ValueError for an invalid value."""
    for record_field in fields(RunRecord):
        value = stored[record_field.name]
        expected_type: Any = get_origin(record_field.type)
        if expected_type is Literal:
            is_valid = value in get_args(record_field.type)
        else:
            expected_type = expected_type if expected_type in (dict, list) else record_field.type
            is_valid = isinstance(value, int | float if expected_type is float else expected_type)
        if not is_valid:
            raise ValueError(f"invalid `{record_field.name}`: {value!r}")


def _parse_dataset_versions(stored: dict[str, Any]) -> dict[str, DatasetVersion]:
    return {name: DatasetVersion(**version) for name, version in stored.items()}
