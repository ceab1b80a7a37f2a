"""Checks for optional dependencies, with their installation commands."""

import sys
from importlib import import_module
from importlib.util import find_spec

from author_id.errors import UserError

_MODULES_BY_EXTRA = {
    "dask": ["dask", "distributed"],
    "korean": ["kiwipiepy"],
    "neural": ["torch"],
    "transformers": ["torch", "transformers"],
}
# pip alone cannot build gensim for this Python.
_INSTALL_COMMANDS = {"gensim": "python scripts/install_gensim.py"}


def is_thread_safe(extra: str | None) -> bool:
    """Return whether components that need `extra` can run in concurrent threads."""
    # The other extras start their own threads, or may not be thread-safe.
    return extra in (None, "gensim")


def is_installed(extra: str) -> bool:
    """Return whether `extra`, or else the module of that name, can be imported."""
    return all(map(find_spec, _MODULES_BY_EXTRA.get(extra, [extra])))


def get_install_command(extra: str) -> str:
    """Return the command that installs `extra`, or else the module of that name."""
    default = f'pip install ".[{extra}]"' if extra in _MODULES_BY_EXTRA else f"pip install {extra}"
    return _INSTALL_COMMANDS.get(extra, default)


def import_without(module: str, optional_dependency: str) -> None:
    """Import `module` as if `optional_dependency`, which is slow to import, were not installed."""
    sys.modules.setdefault(optional_dependency, None)  # type: ignore[arg-type]
    try:
        import_module(module)
    finally:
        if sys.modules[optional_dependency] is None:
            del sys.modules[optional_dependency]


def require_extra(extra: str, feature_name: str) -> None:
    """Raise a UserError with the installation command unless `extra` is installed."""
    if not is_installed(extra):
        requirement = f"the `{extra}` extra" if extra in _MODULES_BY_EXTRA else extra
        raise UserError(
            f"{feature_name} needs {requirement}; in the project directory, run "
            f"`{get_install_command(extra)}`."
        )
