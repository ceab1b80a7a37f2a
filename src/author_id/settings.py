"""Kedro's settings for the project."""

import os
import warnings

from author_id.runs.console import ConsoleHooks
from author_id.runs.context import Context
from author_id.runs.kedro_internals import redirect_base_session
from author_id.runs.project_configuration import ProjectConfiguration
from author_id.runs.session import Session, SessionHooks
from author_id.runs.startup import shorten_startup

CONFIG_LOADER_CLASS = ProjectConfiguration
CONFIG_LOADER_ARGS: dict[str, str] = {}
CONTEXT_CLASS = Context
SESSION_CLASS = Session
HOOKS = (SessionHooks(), ConsoleHooks())
redirect_base_session()
shorten_startup()

# Telemetry edits pyproject.toml, and `runs.workflow_view` replaces the hooks of kedro-viz.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
os.environ["KEDRO_DISABLE_TELEMETRY"] = "true"

warnings.filterwarnings("ignore", "Option '--pipeline' is deprecated")
# Datasets are named after the namespace that writes them, and other namespaces read them.
warnings.filterwarnings("ignore", "One or more dataset names contain '.'")
