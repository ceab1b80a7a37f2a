"""Find the configured data directory and its models, normally without importing Kedro."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from author_id.errors import UserError
from author_id.utils.conf_source import find_conf_source

if TYPE_CHECKING:
    from author_id.runs.records.store import RunStore

# An unquoted path, which YAML and OmegaConf both read literally.
_PLAIN_ASSIGNMENT = re.compile(r"data_dir: +((?!null\b)[A-Za-z/][\w./-]*)(?: +#.*| *)")


def open_store(data_dir: str | None = None, env: str | None = None) -> RunStore:
    """Return the store in `data_dir`, by default the one that the configuration of `env` sets."""
    from author_id.runs.records.store import RunStore

    if not data_dir:
        env = env or os.environ.get("KEDRO_ENV")
        data_dir = (None if env else _scan_data_dir()) or _load_data_dir(env)
    return RunStore(data_dir)


def find_model_location(
    model: str | None, data_dir: str | None, run: str | None = None, env: str | None = None
) -> str:
    """Return `model`, or else the model saved by `run` or by the newest run in `data_dir`."""
    if model and (data_dir or run):
        raise UserError(f"Both --model and --{'run' if run else 'data-dir'} are given; remove one.")
    if model:
        return model
    store = open_store(data_dir, env)
    record = store.find_latest_record("saved_model", run)
    if record is None or (path := record.datasets["saved_model"].path) is None:
        if run:
            raise UserError(
                f"The run {run} saved no model; select another from `author-id runs list`."
            )
        raise UserError(
            f"There is no trained model in {store.display_path}; run `author-id train` first, or "
            "pass --data-dir or --model."
        )
    return store.get_url(path)


def _scan_data_dir() -> str | None:
    """Return `data_dir` if the default environments assign it plainly, else None."""
    # Importing Kedro's loader takes longer than a prediction.
    data_dir, conf_source = None, find_conf_source()
    for directory in (conf_source / "base", conf_source / "local"):
        assignments = [
            (path, line)
            for path in directory.rglob("*")
            if path.suffix in (".yml", ".yaml", ".json")
            for line in path.read_text("utf-8", "replace").splitlines()
            if re.search(r"(?<![:\w])data_dir", line)
        ]
        for path, line in assignments:
            match = _PLAIN_ASSIGNMENT.fullmatch(line)
            if not (match and len(assignments) == 1 and _is_parameters_file(path, directory)):
                return None
            data_dir = match[1]
    return data_dir


def _is_parameters_file(path: Path, directory: Path) -> bool:
    return path.parent == directory and path.name.startswith("parameters")


def _load_data_dir(env: str | None) -> str:
    from author_id.configuration import Configuration

    return Configuration(env=env)["parameters"]["data_dir"]
