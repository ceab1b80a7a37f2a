"""The connection to a Dask cluster. This module imports no Kedro."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from author_id.errors import UserError
from author_id.utils.optional_dependencies import require_extra
from author_id.utils.redaction import redact_location

DEFAULT_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Cluster:
    """A `distributed.Client`, and the seconds to wait when its scheduler has no workers."""

    client: Any
    timeout: float

    def count_worker_threads(self) -> int:
        """Return the cluster's thread count, after waiting for a first worker."""
        try:
            if not self.client.nthreads():
                self.client.wait_for_workers(1, timeout=self.timeout)
            return max(1, sum(self.client.nthreads().values()))
        except OSError as error:
            raise UserError(
                "The Dask scheduler is unreachable or has no workers; start them with "
                "`dask scheduler` and `dask worker ADDRESS`, and run again."
            ) from error


active_clusters: list[Cluster] = []


@contextmanager
def use_cluster(address: str, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> Iterator[Cluster]:
    """Send predictions to the scheduler at `address`, and convert its failures to UserError."""
    require_extra("dask", "Running on Dask")
    from distributed import Client, KilledWorker

    # Dask logs a traceback for each connection that it loses.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {redact_location(address)}; start one with "
            "`dask scheduler`, or omit the address to run on this machine."
        ) from error
    active_clusters.append(cluster := Cluster(client, timeout))
    try:
        yield cluster
    except KilledWorker as error:
        raise UserError(
            "A task repeatedly killed its Dask worker; give the workers more memory, and run again."
        ) from error
    except Exception as error:
        # The exception depends on which call notices the loss first.
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise UserError(
            f"The connection to the Dask scheduler at {redact_location(address)} was lost; "
            "restart the scheduler, and run again."
        ) from error
    finally:
        active_clusters.remove(cluster)
        client.close()
