"""Start a Kedro session from any directory."""

import os
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from author_id.utils.conf_source import find_conf_source
from author_id.utils.optional_dependencies import import_without

if TYPE_CHECKING:
    from author_id.configuration import Configuration

RUNNERS = {
    "sequential": "kedro.runner.SequentialRunner",
    "thread": "kedro.runner.ThreadRunner",
    "parallel": "kedro.runner.ParallelRunner",
    "dask": "author_id.runs.dask.DaskRunner",
}


def run_pipeline(
    name: str,
    env: str | None,
    params: dict[str, Any],
    runner: str = "sequential",
    validate: Callable[[Configuration], None] | None = None,
    **runner_options: Any,
) -> dict[str, Any]:
    """Run pipeline `name` in the working directory, and return its output datasets.

    `validate` receives the session's configuration before the run starts.
    """
    conf_source = find_conf_source()
    # Kedro sets up logging as it is imported.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(conf_source / "logging.yml"))
    import_without("dynaconf", "flask")
    from kedro.framework.project import configure_project

    from author_id.runs.session import Session

    configure_project("author_id")
    session: Any = Session.create(
        Path.cwd(), env=env, runtime_params=params, conf_source=str(conf_source)
    )
    with session:
        if validate:
            validate(session.config_loader)
        runner_instance = pkgutil.resolve_name(RUNNERS[runner])(**runner_options)
        return session.run(pipeline_names=[name], runner=runner_instance)
