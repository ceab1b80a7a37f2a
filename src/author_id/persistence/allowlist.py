"""The allowlist of classes that a model archive may import, since importing executes code."""

import pkgutil
from collections.abc import Collection, Iterable
from typing import Any

from author_id.errors import UserError, format_names

_TRUSTED_PREFIXES = ("author_id.", "scipy.sparse.", "sklearn.", "xgboost.")
# These have the same hazard as the types in skops's `UNTRUSTED_TYPE_REASONS`.
_NEIGHBOUR_TREES = ("sklearn.neighbors._ball_tree.BallTree", "sklearn.neighbors._kd_tree.KDTree")


def import_trusted(path: str, trust: Collection[str]) -> Any:
    """Import the object at the dotted `path`, if it is on the allowlist or in `trust`."""
    validate_trusted([path], trust)
    return _import_object(path)


def validate_trusted(paths: Iterable[str], trust: Collection[str]) -> None:
    """Raise a UserError unless each of `paths` is a class on the allowlist or is in `trust`."""
    if untrusted := [
        path for path in paths if path not in trust and not _is_allowlisted_class(path)
    ]:
        raise UserError(
            f"The model uses {format_names(untrusted)}, which is not on the allowlist of classes; "
            f"if you trust the file, pass `--trust {untrusted[0]}` (in Python, `trust=[...]`)."
        )


def reject_unchecked_index_types(paths: Iterable[str], trust: Collection[str]) -> None:
    """Raise for a type that indexes memory with stored values, unless it is in `trust`.

    This imports `paths`, so call `validate_trusted` first.
    """
    from skops.io.exceptions import UNTRUSTED_TYPE_REASONS

    # Classes are compared, not paths: other modules re-export them.
    unchecked_types = tuple(map(_import_object, [*UNTRUSTED_TYPE_REASONS, *_NEIGHBOUR_TREES]))
    for path in paths:
        if path not in trust and issubclass(_import_object(path), unchecked_types):
            raise UserError(
                f"The model uses {path!r}, whose stored indices scikit-learn reads without bounds "
                f"checks; if you trust the file, pass `--trust {path}` (in Python, `trust=[...]`)."
            )


def _is_allowlisted_class(path: str) -> bool:
    if not path.startswith(_TRUSTED_PREFIXES) or ".__" in path:
        return False
    imported = _import_object(path)
    # `__module__` is checked because a module also exposes the names that it imports.
    return isinstance(imported, type) and f"{imported.__module__}.".startswith(_TRUSTED_PREFIXES)


def _import_object(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except (ImportError, AttributeError) as error:
        raise UserError(
            f"The model uses {path}, which cannot be imported here ({error}); install the "
            "package or the extra that it was trained with."
        ) from error
