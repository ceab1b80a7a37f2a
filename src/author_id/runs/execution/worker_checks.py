"""Reject the work of a worker process whose code or files differ from the client's."""

from functools import cache

from author_id.errors import UserError
from author_id.runs.cache.code import CodeVersion, hash_package, list_library_versions
from author_id.runs.cache.observation import hash_path

_VERSION_CHECKED_PACKAGES = ("kedro", "numba", "numpy", "pandas", "scikit_learn", "scipy")

type Installation = tuple[str | None, ...]


@cache
def describe_installation() -> Installation:
    """Return the hash of this package's source, and the versions of the numerical libraries."""
    return hash_package(), *map(list_library_versions().get, _VERSION_CHECKED_PACKAGES)


def validate_worker_code(installation: Installation, code: CodeVersion) -> None:
    """Raise UserError in a worker that lacks the client's `installation` or `code`."""
    if installation != describe_installation():
        raise _create_error("other source code or library versions")
    if module := code.find_changed_module():
        raise _create_error(f"another version of the module {module!r}")


def validate_worker_files(files: dict[str, str]) -> None:
    """Raise UserError in the client if it has other contents for the `files` that a worker read."""
    for path, worker_hash in files.items():
        if hash_path(path) not in ("", worker_hash):
            raise _create_error(f"read another version of {path}")


def _create_error(difference: str) -> UserError:
    return UserError(
        f"A worker has {difference} than this process; install the same on both, and restart "
        "whichever has the old one."
    )
