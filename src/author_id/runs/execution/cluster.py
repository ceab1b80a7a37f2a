"""The Dask cluster that predictions run on, and the check of its workers' installation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from author_id.errors import UserError
from author_id.runs.execution.dask_client import DEFAULT_TIMEOUT_SECONDS, count_worker_threads

_VERSION_CHECKED_PACKAGES = ("kedro", "numba", "numpy", "pandas", "scikit-learn", "scipy")

type Installation = tuple[str | None, ...]


@dataclass(frozen=True)
class Cluster:
    """A `distributed.Client`, and the seconds to wait when its scheduler has no workers."""

    client: Any
    timeout: float

    def count_worker_threads(self) -> int:
        return count_worker_threads(self.client, self.timeout)


_active_clusters: list[Cluster] = []


@contextmanager
def use_cluster(client: Any, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> Iterator[None]:
    """Send predictions to the workers of `client`, and close it on exit."""
    _active_clusters.append(cluster := Cluster(client, timeout))
    try:
        with client:
            yield
    finally:
        _active_clusters.remove(cluster)


def get_active_cluster() -> Cluster | None:
    return _active_clusters[-1] if _active_clusters else None


@cache
def describe_installation() -> Installation:
    """Return the hash of this package's source, and the versions of the numerical libraries."""
    # Importing this module reads every source file, which a local prediction does not need.
    from author_id.runs.cache.code_hashes import hash_package

    return hash_package(), *map(version, _VERSION_CHECKED_PACKAGES)


def validate_installation(client_installation: Installation) -> None:
    """Raise a UserError in a worker whose installation differs from `client_installation`."""
    if client_installation != describe_installation():
        raise UserError(
            "A worker has other source code or library versions than this machine; install "
            "the same on both, and restart the workers."
        )
