"""Remove work from the start of a run that Kedro does and this project does not need."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any

import parse
from kedro.framework.session import session
from kedro.io import catalog_config_resolver

from author_id.utils.optional_dependencies import import_without

_compile_pattern, _find_entry_points = cache(parse.compile), cache(entry_points)


def shorten_startup() -> None:
    # Kedro tries to import ibis for each of over a thousand parameters. None fails at once.
    if find_spec("ibis") is None:
        sys.modules["ibis"] = None  # type: ignore[assignment]
    # That package still imports its SQL datasets on their first use.
    import_without("kedro_datasets.pandas", "sqlalchemy")
    vars(catalog_config_resolver).update(parse=_match_pattern)
    vars(session).update(_register_hooks_entry_points=_register_plugins)


def _match_pattern(pattern: str, dataset: str) -> Any:
    """Replace `parse.parse`, which compiles `pattern` again for each `dataset`."""
    return _compile_pattern(pattern).parse(dataset)


def _register_plugins(hook_manager: Any, disabled_plugins: Iterable[str]) -> None:
    """Replace Kedro's function, which imports `disabled_plugins` before it unregisters them."""
    for entry_point in _find_entry_points(group="kedro.hooks"):
        if entry_point.dist and entry_point.dist.name not in disabled_plugins:
            hook_manager.register(entry_point.load(), entry_point.name)
