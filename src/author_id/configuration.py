"""The configuration loader that Kedro, the command line and `Attributor` share."""

import hashlib
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

from kedro.config import MissingConfigException, OmegaConfigLoader
from kedro.io import AbstractDataset, DataCatalog, DatasetError
from kedro.io.core import parse_dataset_definition
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from platformdirs import user_cache_path
from yaml import YAMLError

from author_id.errors import UserError, find_user_error, format_error, format_names
from author_id.graph.plan import Plan, make_plan
from author_id.io.catalog_sources import connect_raw_inputs
from author_id.io.reading import has_test_input
from author_id.utils.conf_source import find_conf_source, find_packaged_conf
from author_id.utils.files import record_input
from author_id.utils.filesystems import resolve_location

# Unlike the sections of component specs, these have a fixed set of keys.
_OPTION_SECTIONS = ("input", "training", "explore", "verification")


class Configuration(OmegaConfigLoader):
    """Loads the configuration. An environment overrides only the parameters that it sets.

    In the catalog, `${param:NAME}` resolves to a parameter, and `${conf:FILE}` to the environment's
    file of that name, or else to the one in `base`.

    Options and datasets that `conf_source` lacks, as one from an earlier release does, come from
    the package's configuration.

    Args:
        conf_source: The `conf` directory or its archive; by default the project's.
        env: The name of an environment, or a directory with a `parameters.yml`.
        runtime_params: Parameters to override, as with `kedro run --params`.
        **options: Further arguments of `OmegaConfigLoader`.

    Attributes:
        plan: The component specs that the selected preset needs.

    Example:
        >>> Configuration(runtime_params={"preset": "classic"})["parameters"]["preset"]
        'classic'
    """

    def __init__(
        self,
        conf_source: str | Path | None = None,
        env: str | None = None,
        runtime_params: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        source = _unpack_conf_source(Path(conf_source or find_conf_source()).resolve())
        if env and not (source / env).is_dir():
            env = _resolve_external_environment(env, source)
        defaults: dict[str, Any] = {
            "base_env": "base",
            "default_run_env": "local" if (source / "local").is_dir() else "base",
            "merge_strategy": {"parameters": "soft"},
        }
        with _translate_config_errors():
            super().__init__(source, env, runtime_params, **defaults | options)
        self._directories = source / self.base_env, source / (env or self.default_run_env)
        for directory in self._directories:
            for path in directory.rglob("*.y*ml"):
                record_input(path)

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            return deepcopy(self._parameters)
        return deepcopy(self._catalog) if key == "catalog" else self._load_section(key)

    @property
    def raw_sources(self) -> dict[str, Any]:
        """The `train` and the `test` input: a path, a catalog entry, or None."""
        return {split: self._catalog[f"raw_{split}"].get(split) for split in ("train", "test")}

    @cached_property
    def has_test_input(self) -> bool:
        return has_test_input(**self.raw_sources, options=self._parameters["input"])

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self._parameters)

    def load_resources(self) -> dict[str, Any]:
        return {name: self.load(name) for name in self.plan.resources}

    def load(self, dataset: str) -> Any:
        """Load the catalog entry `dataset` without a Kedro session."""
        if dataset not in self._catalog:
            raise UserError(f"The resource {dataset!r} is not in the catalog; add it there.")
        with _translate_config_errors():
            return DataCatalog.from_config({dataset: self._catalog[dataset]}).load(dataset)

    def iter_input_locations(self) -> Iterator[str]:
        """Yield the locations that unversioned datasets read."""
        sources = {name: each for name, each in self.raw_sources.items() if isinstance(each, dict)}
        for name, entry in (*self._catalog.items(), *sources.items()):
            if entry.get("versioned") or "{" in name:
                continue
            if location := entry.get("filepath") or entry.get("path"):
                yield str(location)
            elif hasattr(parse_dataset_definition(entry)[0], "sources"):
                with _translate_config_errors():
                    dataset: Any = AbstractDataset.from_config(name, entry)
                yield from dataset.sources()

    def _load_section(self, key: str) -> dict[str, Any]:
        OmegaConf.register_resolver("param", self._resolve_parameter, replace=True)
        OmegaConf.register_resolver("conf", self._resolve_conf_file, replace=True)
        with _translate_config_errors():
            return super().__getitem__(key)

    @cached_property
    def _catalog(self) -> dict[str, Any]:
        # Read first, so that an error in them is not attributed to the catalog.
        parameters = self._parameters
        catalog = self._load_section("catalog")
        return connect_raw_inputs(self._load_defaults("catalog") | catalog, parameters)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        with _translate_config_errors():
            # Private Kedro methods: the public API cannot list the parameters before it merges
            # `runtime_params`, short of parsing every file twice.
            files = self._read_raw_config("parameters")
            if not files[1]:
                self._validate_environment()
            defaults = self._load_defaults("parameters")
            known_names = defaults.keys() | {
                name
                for environment_files in files[:2]
                for file in environment_files.values()
                for name in file
            }
            if unknown_names := set(self.runtime_params) - known_names:
                raise UserError(
                    f"There is no parameter {format_names(unknown_names)}; the parameters are "
                    f"{format_names(sorted(map(str, known_names)), max_count=40)}."
                )
            parameters = defaults | self._resolve_from_raw_config("parameters", *files)
        for name in defaults.keys() & _OPTION_SECTIONS:
            if isinstance(parameters[name], dict):
                parameters[name] = defaults[name] | parameters[name]
        return parameters

    @staticmethod
    def _soft_merge(config: dict[str, Any], env_config: dict[str, Any], _: Any = None) -> Any:
        """Pass Kedro only the overridden keys, since OmegaConf is slow to convert each value."""
        overridden = {name: config[name] for name in env_config if name in config}
        return config | OmegaConfigLoader._soft_merge(overridden, env_config)

    def _load_defaults(self, key: str) -> dict[str, Any]:
        """Return the package's own section `key`, unless `conf_source` is the package's."""
        source = find_packaged_conf().resolve()
        if Path(self.conf_source) == source:
            return {}
        return OmegaConfigLoader(source, base_env="base", default_run_env="base")[key]

    def _validate_environment(self) -> None:
        """Raise UserError if `env`, which loaded no parameters, has some or has no effect."""
        if self.env in (None, "", self.base_env):
            return
        directory = self._directories[1]
        names = [path.name for path in directory.iterdir() if not path.name.startswith(".")]
        if not names and self.env == "local":
            return
        has_parameters = any(re.fullmatch(r"parameters.*\.(ya?ml|json)", name) for name in names)
        if has_parameters or not (
            {"glossary.txt", "stop_words.txt"} & {*names}
            or any(self._read_raw_config(key)[1] for key in ("catalog", "credentials", "globals"))
        ):
            raise UserError(
                f"The environment {directory} loads no parameters; put them in a file named "
                "parameters*.yml, on a path without `[` or a directory that starts with a dot."
            )

    def _resolve_parameter(self, name: str) -> Any:
        value = self._parameters[name]
        # A relative path stays relative, because Kedro joins it to the project's directory.
        return resolve_location(value, base=Path()) if name == "data_dir" else value

    def _resolve_conf_file(self, name: str) -> str:
        base_path, env_path = (directory / name for directory in self._directories)
        return (env_path if env_path.exists() else base_path).as_posix()


def unflatten_keys(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Convert `{"input.label": "author"}` to `{"input": {"label": "author"}}`."""
    result: dict[str, Any] = {}
    for key, value in deepcopy(dict(flat)).items():
        *parents, name = key.split(".")
        parent_mapping = result
        for parent in parents:
            parent_mapping = parent_mapping.setdefault(parent, {})
        parent_mapping[name] = value
    return result


def _unpack_conf_source(source: Path) -> Path:
    """Return `source`, or for an archive the directory of its contents in the user's cache."""
    if not source.is_file():
        return source
    # The path depends on the contents alone, since it is part of the glossary's cache key.
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    directory = user_cache_path("author-id", ensure_exists=True) / f"conf-{digest}"
    if not directory.exists():
        with tempfile.TemporaryDirectory(dir=directory.parent) as temporary_directory:
            try:
                shutil.unpack_archive(source, temporary_directory)
            except (OSError, tarfile.TarError) as error:
                raise UserError(
                    f"{source} cannot be unpacked ({format_error(error)}); set --conf-source to a "
                    "directory, or to the archive from `kedro package`."
                ) from None
            # A concurrent run may have unpacked it first.
            with suppress(OSError):
                Path(temporary_directory).rename(directory)
    return next((path.parent for path in directory.glob("*/base")), directory)


def _resolve_external_environment(env: str, source: Path) -> str:
    directory = Path(resolve_location(env))
    if directory.is_dir() and any(directory.glob("*.y*ml")):
        return str(directory.resolve())
    known_names = sorted(path.name for path in source.glob("*") if path.is_dir())
    raise UserError(
        f"There is no environment {env!r}; use one of {format_names(known_names)}, or the path "
        "of a directory with a parameters.yml."
    )


@contextmanager
def _translate_config_errors() -> Iterator[None]:
    try:
        yield
    except UserError, MissingConfigException:
        raise
    except DatasetError as error:
        raise (find_user_error(error) or error) from None
    except (YAMLError, OmegaConfBaseException, ValueError) as error:
        raise UserError(
            f"The configuration cannot be read ({format_error(error)}); correct the YAML."
        ) from None
