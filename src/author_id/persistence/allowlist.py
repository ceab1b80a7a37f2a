"""Decide which classes and functions a model archive may import, since importing executes code."""

import pkgutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from author_id.component import Component
from author_id.errors import UserError, format_names
from author_id.persistence.registry import get_stored_name
from author_id.utils.source_hashes import compute_digest, hash_user_code

type CodeHashes = Mapping[str, Mapping[str, str]]

_TRUSTED_PREFIXES = ("author_id.", "scipy.sparse.", "sklearn.", "xgboost.")
# These have the same hazard as the types in skops's `UNTRUSTED_TYPE_REASONS`.
_NEIGHBOUR_TREES = ("sklearn.neighbors._ball_tree.BallTree", "sklearn.neighbors._kd_tree.KDTree")


def validate_trusted(paths: Iterable[str], trust: Collection[str]) -> None:
    """Raise a UserError that names all of `paths` that are neither allowlisted nor in `trust`."""
    trusted_paths = {entry.partition("@")[0] for entry in trust}
    other_paths = sorted(set(paths) - trusted_paths)
    unlisted = [path for path in other_paths if not _is_allowlisted_class(path)]
    unchecked = [path for path in other_paths if path not in unlisted and _has_raw_indices(path)]
    reasons = {
        "code that is not on the allowlist": unlisted,
        "types whose stored indices scikit-learn reads without bounds checks": unchecked,
    }
    if unlisted or unchecked:
        problems = " and ".join(reason for reason, names in reasons.items() if names)
        raise UserError(
            f"The model uses {problems}; if you trust the file, "
            f"pass {_format_trust_options([*unlisted, *unchecked])}."
        )


def hash_custom_code(paths: Iterable[str]) -> CodeHashes:
    """Return the source digests of each of `paths` that is neither built in nor from a library."""
    hashes = {}
    for path in sorted(paths):
        # A definition without an importable path is reported when the model is loaded.
        with suppress(UserError):
            definition = import_object(path)
            if hasattr(definition, "__qualname__") and "." in get_stored_name(definition):
                hashes[path] = hash_user_code(definition)
    return {path: digests for path, digests in hashes.items() if digests}


def reject_changed_code(paths: Iterable[str], saved: CodeHashes, trust: Collection[str]) -> None:
    """Raise a UserError if the source of any of the trusted `paths` differs from its `saved` hash.

    The entry `PATH@DIGEST` in `trust` accepts one version of the source, and no later edit.
    """
    changed = {
        path: f"{path}@{compute_digest(digests)[:8]}"
        for path, digests in hash_custom_code(saved.keys() & paths).items()
        # A helper module that only one of the two processes can locate is not a change.
        if any(saved[path].get(module, digest) != digest for module, digest in digests.items())
    }
    if rejected := {path: entry for path, entry in changed.items() if entry not in trust}:
        raise UserError(
            f"The code of {format_names(rejected)} has changed since the model was saved, so its "
            "predictions may change too; restore the code, train again, or accept this version "
            f"with {_format_trust_options(rejected.values())}."
        )


def import_object(path: str) -> Any:
    """Import the object at the dotted `path`; for a stored path, call `validate_trusted` first."""
    module, _, name = path.rpartition(".")
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"The model uses {path}, which cannot be imported here ({error}); install the "
            "package or the extra that it was trained with."
        ) from error


def _format_trust_options(entries: Iterable[str]) -> str:
    options = " ".join(f"--trust {entry}" for entry in entries)
    return f"`{options}` (in Python and in the parameters, the list `trust`)"


def _is_allowlisted_class(path: str) -> bool:
    if not path.startswith(_TRUSTED_PREFIXES) or ".__" in path:
        return False
    imported = import_object(path)
    # `__module__` is checked because a module also exposes the names that it imports.
    return isinstance(imported, type) and f"{imported.__module__}.".startswith(_TRUSTED_PREFIXES)


def _has_raw_indices(path: str) -> bool:
    """Return whether the allowlisted class at `path` indexes memory with its stored values."""
    if issubclass(import_object(path), Component):
        return False  # This avoids the slow import of skops.
    from skops.io.exceptions import UNTRUSTED_TYPE_REASONS

    # Classes are compared, not paths: other modules re-export them.
    unchecked_types = tuple(map(import_object, [*UNTRUSTED_TYPE_REASONS, *_NEIGHBOUR_TREES]))
    return issubclass(import_object(path), unchecked_types)
