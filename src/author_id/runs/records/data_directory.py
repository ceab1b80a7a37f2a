"""Find the configured data directory and its models, normally without importing Kedro."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from author_id.errors import UserError
from author_id.utils.conf_source import find_conf_source

if TYPE_CHECKING:
    from author_id.runs.records.store import RunStore


def open_store(data_dir: str | None = None, env: str | None = None) -> RunStore:
    """Return the store in `data_dir`, by default the one that the configuration of `env` sets."""
    from author_id.runs.records.store import RunStore

    return RunStore(data_dir or _read_parameter("data_dir", env))


def find_model_location(
    model: str | None, data_dir: str | None, run: str | None = None, env: str | None = None
) -> str:
    """Return `model`, or else the model of `run`, of the configured `from_run`, or the newest."""
    if model and (data_dir or run):
        raise UserError(f"Both --model and --{'run' if run else 'data-dir'} are given; remove one.")
    if model:
        return model
    store, run = open_store(data_dir, env), run or _read_parameter("from_run", env)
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


def list_pinned_runs(env: str | None) -> list[object]:
    """Return the values of `from_run` in `env` and in the project's other environments."""
    environments = [path.name for path in find_conf_source().iterdir() if path.is_dir()]
    runs = [_read_parameter("from_run", each) for each in (env, *environments)]
    return [run for run in runs if run is not None]


def _read_parameter(name: str, env: str | None) -> Any:
    """Return a top-level parameter. Importing Kedro's loader takes longer than a prediction."""
    import yaml

    env, conf_source = env or os.environ.get("KEDRO_ENV"), find_conf_source()
    directories = conf_source / "base", conf_source / (env or "local")
    try:
        value = [value for each in directories for value in _read_values(name, each)][-1]
    except yaml.YAMLError, IndexError, TypeError:
        pass
    else:
        if "${" not in str(value) and (not env or directories[1].is_dir()):
            return value
    # It resolves interpolations and external environments, and reports errors.
    from author_id.configuration import Configuration

    return Configuration(env=env)["parameters"].get(name)


def _read_values(name: str, directory: Path) -> list[Any]:
    """Return the values of `name` in the files that Kedro reads as parameters."""
    import yaml

    paths = [*directory.glob("**/parameters*"), *directory.glob("parameters*/**/*")]
    contents = [path.read_bytes() for path in paths if path.suffix in (".yml", ".yaml", ".json")]
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    files = [yaml.load(content, loader) or {} for content in contents if name.encode() in content]
    return [file[name] for file in files if name in file]
