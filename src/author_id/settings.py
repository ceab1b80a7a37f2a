"""Kedro's settings for the project."""

import os
import sys
import warnings
from importlib.util import find_spec

from author_id.runs.console import ConsoleHooks
from author_id.runs.context import Context
from author_id.runs.kedro_internals import redirect_base_session
from author_id.runs.project_configuration import ProjectConfiguration
from author_id.runs.session import Session, SessionHooks

CONFIG_LOADER_CLASS = ProjectConfiguration
CONFIG_LOADER_ARGS: dict[str, str] = {}
CONTEXT_CLASS = Context
SESSION_CLASS = Session
HOOKS = (SessionHooks(), ConsoleHooks())
redirect_base_session()

# Telemetry edits pyproject.toml, and `runs.workflow_view` replaces the hooks of kedro-viz.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
os.environ["KEDRO_DISABLE_TELEMETRY"] = "true"

# Kedro tries to import ibis for each of over a thousand parameters. None makes that fail at once.
if find_spec("ibis") is None:
    sys.modules["ibis"] = None  # type: ignore[assignment]

warnings.filterwarnings("ignore", "Option '--pipeline' is deprecated")
# Datasets are named after the namespace that writes them, and other namespaces read them.
warnings.filterwarnings("ignore", "One or more dataset names contain '.'")
