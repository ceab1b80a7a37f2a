"""The files `runs/ID.json`, `runs/steps/KEY.json` and `runs/tags/NAME.json`."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from errno import EDQUOT, ENOSPC
from pathlib import Path, PurePosixPath
from typing import Any

from author_id.errors import UserError, format_error, format_names
from author_id.runs.records import schema
from author_id.runs.records.schema import NodeRecord, RunRecord, UnreadableRecord
from author_id.utils.files import open_atomic, validate_output
from author_id.utils.filesystems import get_filesystem, is_remote, resolve_location
from author_id.utils.redaction import redact_location

RUN_ID = re.compile(r"\d{4}-\d\d-\d\dT\d\d\.\d\d\.\d\d\.\d{3}Z")
# A tag is a file name, and must not look like a part of an id.
_TAG = re.compile(r"(?![\dTZ.-]*$)\w[\w.-]{0,99}")
_SELECTION_ADVICE = (
    ", so the newest complete run is unknown",
    ", or select a run with `--run ID` (in Kedro, the parameter `from_run=ID`)",
)
# Kedro drops the host from a dataset's URL for every other protocol.
CLOUD_PROTOCOLS = (
    *("abfs", "abfss", "adl", "az", "gcs", "gdrive", "gs"),
    *("oci", "oss", "s3", "s3a", "s3n"),
)


class RunStore:
    """Reads and writes the run records and node records in one data directory."""

    def __init__(self, data_dir: object, base_directory: Path | None = None) -> None:
        """Resolve `data_dir` against `base_directory`, by default the working directory."""
        location = resolve_location(data_dir, base_directory)
        self.display_path: str = redact_location(location)
        if is_remote(location):
            _validate_protocol(location)
        self.filesystem, root = get_filesystem(location)
        self._root = posixpath.normpath(root)

    def get_path(self, relative_path: str) -> str:
        return f"{self._root}/{relative_path}"

    def get_url(self, relative_path: str) -> str:
        return self.filesystem.unstrip_protocol(self.get_path(relative_path))

    def get_relative_path(self, filesystem: Any, path: str) -> str | None:
        """Return `path` relative to the data directory, or None if it lies outside."""
        path = posixpath.normpath(filesystem._strip_protocol(path))
        if filesystem.protocol == self.filesystem.protocol and path.startswith(f"{self._root}/"):
            return path.removeprefix(f"{self._root}/")
        return None

    def list_run_ids(self) -> list[str]:
        """Return the ids of all recorded runs, the newest first."""
        names = self._list_file_stems("runs", (".json", ".pruned"))
        return sorted(set(filter(RUN_ID.fullmatch, names)), reverse=True)

    def read_record(self, run_id: str) -> RunRecord | UnreadableRecord | None:
        """Return the record of `run_id`, or None if it has no record file."""
        for relative_path in (f"runs/{run_id}.json", f"runs/{run_id}.pruned"):
            if (content := self.read_file(relative_path)) is not None:
                display_path = posixpath.join(self.display_path, relative_path)
                record = schema.parse_run_record(content, run_id, display_path)
                if isinstance(record, RunRecord) and relative_path.endswith(".pruned"):
                    record.status = "pruned"
                return record
        return None

    def read_records(
        self, run_ids: Iterable[str] | None = None
    ) -> Iterator[RunRecord | UnreadableRecord]:
        """Yield the records of `run_ids` (default: all runs), including unreadable ones."""
        run_ids = self.list_run_ids() if run_ids is None else run_ids
        return filter(None, map(self.read_record, run_ids))

    def iter_records(
        self, run_ids: Iterable[str] | None = None, advice: tuple[str, str] = _SELECTION_ADVICE
    ) -> Iterator[RunRecord]:
        """Yield records lazily, and raise UserError with `advice` on reaching an unreadable one."""
        for record in self.read_records(run_ids):
            if isinstance(record, UnreadableRecord):
                raise record.create_error(*advice)
            yield record

    def iter_complete_records(self, run: object = None) -> Iterator[RunRecord]:
        """Yield the complete runs, newest first, or only the one that `run` names."""
        if run is None:
            return (record for record in self.iter_records() if record.status == "complete")
        record = self.find_record(run)
        if record.status != "complete":
            raise UserError(
                f"The run {record.id} is not complete; select a complete run from "
                "`author-id runs list`."
            )
        return iter([record])

    def match_run_ids(self, run: object) -> list[str]:
        """Return the id that has the tag `run`, or else the ids that contain `run`."""
        id_fragment = self.read_tags().get(str(run), str(run))
        return [run_id for run_id in self.list_run_ids() if id_fragment in run_id]

    def find_record(self, run: object) -> RunRecord:
        """Return the record of the one run that a tag or a part of an id names."""
        matches = list(self.read_records(self.match_run_ids(run)))
        if len(matches) != 1:
            problem = f"{len(matches)} runs have" if matches else "No run has"
            raise UserError(
                f"{problem} {format_names([run])} in the id or as a tag, in {self.display_path}; "
                "select one from `author-id runs list`."
            )
        if isinstance(matches[0], UnreadableRecord):
            raise matches[0].create_error(alternative=", or select another run")
        return matches[0]

    def find_latest_record(self, dataset: str, run: object = None) -> RunRecord | None:
        """Return the record of the newest complete run that has `dataset`, or None."""
        return select_latest_record(self.iter_complete_records(run), dataset)

    def read_tags(self) -> dict[str, str]:
        """Return the run id of each tag. A damaged tag is left out."""
        return {
            name: match[0]
            for name in sorted(self._list_file_stems("runs/tags"))
            if (match := RUN_ID.search(str(self.read_file(f"runs/tags/{name}.json"))))
        }

    def write_tag(self, name: str, run_id: str) -> None:
        if not _TAG.fullmatch(name):
            raise UserError(
                f"{format_names([name])} cannot be a tag; use up to 100 letters, digits, `_`, `.` "
                "and `-`, including a letter that no run id has, as in `week-1`."
            )
        self._write_file(f"runs/tags/{name}.json", run_id)

    def delete_tag(self, name: str) -> None:
        if name not in self.read_tags():
            raise UserError(f"There is no tag {format_names([name])} in {self.display_path}.")
        self._remove_file(f"runs/tags/{name}.json")

    def claim_run_id(self, record: RunRecord) -> bool:
        """Write a new `record` and return True, or return False if its id is in use."""
        lock_file = f"runs/{record.id}.lock"
        # `makedirs` would create a bucket whose name is misspelt.
        validate_output(self.get_url(f"runs/{record.id}.json"))
        with self._translate_errors("written"):
            self.filesystem.makedirs(self.get_path("runs/steps"), exist_ok=True)
            # The lock is a separate file so that the record appears atomically: readers never see
            # it empty, and neither a kill nor a full disk leaves a partial one.
            try:
                self.filesystem.open(self.get_path(lock_file), "xb").close()
            except FileExistsError:
                return False
            except NotImplementedError:
                # Not every file system can create a file exclusively.
                pass
        try:
            if self.read_record(record.id):
                return False
            self.write_record(record)
        finally:
            self._remove_file(lock_file)
        return True

    def write_record(self, record: RunRecord) -> None:
        self._write_file(f"runs/{record.id}.json", record)

    def mark_pruned(self, run_id: str) -> None:
        """Set the status `pruned` by renaming the record file, which works on a full disk."""
        with self._translate_errors("written"), suppress(FileNotFoundError):
            self.filesystem.mv(
                self.get_path(f"runs/{run_id}.json"), self.get_path(f"runs/{run_id}.pruned")
            )

    def delete_record(self, run_id: str) -> None:
        self._remove_file(f"runs/{run_id}.json")
        self._remove_file(f"runs/{run_id}.pruned")

    def list_node_keys(self) -> set[str]:
        return set(self._list_file_stems("runs/steps"))

    def read_node_record(self, key: str) -> NodeRecord | None:
        return schema.parse_node_record(self.read_file(f"runs/steps/{key}.json") or b"")

    def iter_node_records(self) -> Iterator[NodeRecord]:
        return filter(None, map(self.read_node_record, self.list_node_keys()))

    def write_node_record(self, node_record: NodeRecord) -> None:
        self._write_file(f"runs/steps/{node_record.key}.json", node_record)

    def delete_node_record(self, key: str) -> None:
        self._remove_file(f"runs/steps/{key}.json")

    def _list_file_stems(self, directory: str, suffixes: tuple[str, ...] = (".json",)) -> list[str]:
        self.filesystem.invalidate_cache()
        with self._translate_errors("read"), suppress(FileNotFoundError, NotADirectoryError):
            paths = self.filesystem.ls(self.get_path(directory), detail=False)
            return [PurePosixPath(path).stem for path in paths if path.endswith(suffixes)]
        return []

    def read_file(self, relative_path: str) -> bytes | None:
        with self._translate_errors("read"), suppress(FileNotFoundError):
            return self.filesystem.cat_file(self.get_path(relative_path))
        return None

    def _write_file(self, relative_path: str, content: RunRecord | NodeRecord | str) -> None:
        with self._translate_errors("written"), open_atomic(self.get_url(relative_path)) as stream:
            stream.write(json.dumps(content, default=_convert_value).encode())

    def _remove_file(self, relative_path: str) -> None:
        with self._translate_errors("written"), suppress(FileNotFoundError):
            self.filesystem.rm_file(self.get_path(relative_path))

    @contextmanager
    def _translate_errors(self, verb: str) -> Iterator[None]:
        # Each remote file system defines its own exceptions, and not all derive from OSError.
        try:
            yield
        except Exception as error:
            # The traceback of a remote error can quote credentials.
            raise self.translate_error(error, verb) from (
                None if is_remote(self.display_path) else error
            )

    def translate_error(self, error: BaseException, verb: str = "written") -> UserError:
        """Convert a file system `error` to a UserError; `verb` is "read" or "written"."""
        if isinstance(error, UserError) and error.__cause__:
            error = error.__cause__
        if getattr(error, "errno", None) in (ENOSPC, EDQUOT):
            return UserError(
                f"The disk that holds {self.display_path} is full; free some space, for example "
                "with `author-id runs prune`, and run again to resume."
            )
        reason = getattr(error, "strerror", None) or format_error(error)
        return UserError(
            f"The data directory {self.display_path} cannot be {verb} ({reason}); check its path "
            "and permissions, or set another `data_dir`."
        )


def select_latest_record(records: Iterable[RunRecord], dataset: str) -> RunRecord | None:
    """Return the first of `records` with `dataset`; a user's model precedes the sample's."""
    sample_record = None
    for record in records:
        if dataset in record.datasets:
            if not (dataset == "saved_model" and record.uses_sample):
                return record
            sample_record = sample_record or record
    return sample_record


def _validate_protocol(url: str) -> None:
    """Reject a `data_dir` URL that Kedro's datasets would resolve to another location."""
    protocol, _, remainder = url.partition("://")
    has_host = not remainder.startswith("/")
    if not protocol.isalnum() or (has_host and protocol not in CLOUD_PROTOCOLS):
        raise UserError(
            f"`data_dir` cannot be {redact_location(url)}: Kedro cannot store versioned datasets "
            f"at a host with protocol {protocol!r}; use a local or mounted directory, or one of "
            f"the protocols {', '.join(CLOUD_PROTOCOLS)}."
        )


def _convert_value(value: Any) -> Any:
    return vars(value) if hasattr(value, "__dataclass_fields__") else str(value)
