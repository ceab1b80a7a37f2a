"""Kedro's settings for the project."""

import os
import sys
import warnings
from importlib.util import find_spec

from author_id.runs.console import ConsoleHooks
from author_id.runs.context import Context
from author_id.runs.kedro_internals import redirect_base_session, skip_disabled_plugins
from author_id.runs.project_configuration import ProjectConfiguration
from author_id.runs.session import Session, SessionHooks
from author_id.utils.optional_dependencies import import_without

CONFIG_LOADER_CLASS = ProjectConfiguration
CONFIG_LOADER_ARGS: dict[str, str] = {}
CONTEXT_CLASS = Context
SESSION_CLASS = Session
HOOKS = (SessionHooks(), ConsoleHooks())
redirect_base_session()

# Telemetry edits pyproject.toml, and `runs.workflow_view` replaces the hooks of kedro-viz.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
os.environ["KEDRO_DISABLE_TELEMETRY"] = "true"
skip_disabled_plugins()

# Kedro tries to import ibis for each of over a thousand parameters. None makes that fail at once.
if find_spec("ibis") is None:
    sys.modules["ibis"] = None  # type: ignore[assignment]
# That package still imports its SQL datasets on their first use.
import_without("kedro_datasets.pandas", "sqlalchemy")

warnings.filterwarnings("ignore", "Option '--pipeline' is deprecated")
# Datasets are named after the namespace that writes them, and other namespaces read them.
warnings.filterwarnings("ignore", "One or more dataset names contain '.'")
