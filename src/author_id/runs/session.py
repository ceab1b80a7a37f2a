"""The project's Kedro session, which records every run."""

import traceback
from pathlib import Path
from typing import Any

import click
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.runner import SequentialRunner
from omegaconf import OmegaConf

from author_id.attribution.training import validate_specs
from author_id.configuration import Configuration
from author_id.errors import UserError, find_user_error, format_error
from author_id.runs.cache.run_selection import select_run
from author_id.runs.console import display_progress
from author_id.runs.execution.runner import RecordingRunner
from author_id.runs.kedro_internals import CachedConfigSession
from author_id.runs.pipeline_specs import ENSEMBLE_NAMES, STANDALONE_NAMES
from author_id.runs.records.store import RunStore
from author_id.utils.allocator import share_heap_between_threads
from author_id.utils.escaping import escape_control_characters

_FILTER_OPTIONS = (
    *("tags", "node_names", "namespaces"),
    *("from_nodes", "from_inputs", "to_nodes", "to_outputs"),
)
# These raise a plain ValueError for an unknown pipeline, node or tag.
_SELECTION_MODULES = ("kedro.framework.session.session", "kedro.pipeline.pipeline")
_NON_INHERITED_PARAMETERS = ("data_dir", "recompute", "from_run")
_UNSUPPORTED_SESSION = (
    "Kedro's HTTP server and KedroServiceSession cannot run this project, whose pipelines depend "
    "on each run's parameters; use `author-id serve` for predictions, and `kedro run` or "
    "KedroSession for runs."
)


class Session(CachedConfigSession):
    """A Kedro session that validates the plan and wraps the runner in a `RecordingRunner`."""

    def run(self, pipeline_name: str | None = None, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        requested = [pipeline_name] if pipeline_name else options.get("pipeline_names")
        # Without a name, Kedro would request every standalone pipeline from the registry.
        names, options["pipeline_names"] = requested or ["ensemble"], requested or ["__default__"]
        stages = set(names) - STANDALONE_NAMES
        parameters = self.config_loader["parameters"]
        store = RunStore(parameters["data_dir"], self.store["project_path"])
        tags = store.read_tags()
        options["load_versions"] = {
            name: tags.get(version, version)
            for name, version in (options.get("load_versions") or {}).items()
        }
        selected_run = select_run(store, parameters["from_run"], options["load_versions"])
        if selected_run and parameters["from_run"] is None:
            params = {**self._runtime_params, "from_run": selected_run.id}
            self.reconfigure(self.store.get("env"), params)
        # A stage after `ingest` continues a previous run.
        if stages - {*ENSEMBLE_NAMES, "ingest"} or any(map(options.get, _FILTER_OPTIONS)):
            self._inherit_settings(store)
        configuration = self.config_loader
        parameters = configuration["parameters"]
        if stages:
            validate_specs(configuration.plan)
        if stages & {*ENSEMBLE_NAMES} and "pretrained_vectors" in configuration.plan.resources:
            # Fail early, because the node that reads this file may run minutes later.
            configuration.load("pretrained_vectors")
        command = {"pipelines": names, "env": self.store.get("env"), "params": self._runtime_params}
        if configuration.raw_sources["train"] != parameters["train"]:
            command["has_catalog_input"] = True
        runner = options.get("runner") or SequentialRunner()
        options["runner"] = RecordingRunner(
            runner, store, parameters, command, selected_run, Path(self.store["project_path"])
        )
        share_heap_between_threads()
        with display_progress():
            try:
                return super().run(**options)
            except ValueError as error:
                *_, (frame, _) = traceback.walk_tb(error.__traceback__)
                if frame.f_globals["__name__"] not in _SELECTION_MODULES:
                    raise
                raise UserError(
                    f"{format_error(error)}; `kedro registry list` lists the pipelines, and "
                    "`kedro registry describe ensemble` the nodes."
                ) from None
            finally:
                pipelines.set_requested(None)

    @property
    def _runtime_params(self) -> dict[str, Any]:
        return self.store.get("runtime_params") or {}

    def _inherit_settings(self, store: RunStore) -> None:
        """Give a partial run without `train` the previous run's parameters and environment."""
        parameters = self.config_loader["parameters"]
        if self.config_loader.raw_sources["train"] is not None and parameters["from_run"] is None:
            return
        previous_run = store.find_latest_record("documents_train", parameters["from_run"])
        if previous_run is None:
            return
        inherited = {
            name: value
            for name, value in previous_run.command["params"].items()
            if name not in _NON_INHERITED_PARAMETERS
        }
        overrides = {**self._runtime_params, "from_run": previous_run.id}
        self.reconfigure(
            env=self.store.get("env") or previous_run.command["env"],
            runtime_params=OmegaConf.to_container(OmegaConf.merge(inherited, overrides)),
        )

    def __exit__(self, error_type: Any, error: Any, traceback: Any) -> None:
        super().__exit__(error_type, error, traceback)
        # Under `kedro run`, click prints a ClickException without a traceback.
        if (user_error := find_user_error(error)) and click.get_current_context(silent=True):
            raise click.ClickException(escape_control_characters(str(user_error))) from None


class SessionHooks:
    """Rejects a run that bypasses `Session`, since it would be neither isolated nor recorded."""

    @hook_impl(tryfirst=True)
    def after_context_created(self, context: Any) -> None:
        # Kedro's HTTP server builds the pipelines once, but they depend on the parameters.
        if not isinstance(context.config_loader, Configuration):
            raise UserError(_UNSUPPORTED_SESSION)

    @hook_impl(tryfirst=True)
    def before_pipeline_run(self, run_params: dict[str, Any]) -> None:
        if run_params["runner"] != RecordingRunner.__name__:
            raise UserError(_UNSUPPORTED_SESSION)
