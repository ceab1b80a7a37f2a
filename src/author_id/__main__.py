"""`python -m author_id`: the `kedro run` command of an installed package."""

import os
import sys
from typing import Any

from author_id.utils.conf_source import find_conf_source


def main(*arguments: Any, **options: Any) -> Any:
    """Run with the options of `kedro run`, as in `main(["--params", "train=train.csv"])`."""
    conf_source = find_conf_source()
    # Kedro sets up logging as it is imported.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(conf_source / "logging.yml"))
    from kedro.framework.cli.project import run
    from kedro.framework.project import configure_project

    configure_project("author_id")
    # In an interactive interpreter, click must return instead of exiting.
    options.setdefault("standalone_mode", not hasattr(sys, "ps1"))
    return run(*arguments, default_map={"conf_source": str(conf_source)}, **options)


if __name__ == "__main__":
    main()
