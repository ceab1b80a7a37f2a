"""Connect to a Dask scheduler. This module imports no Kedro."""

from typing import Any

from author_id.errors import UserError
from author_id.utils.optional_dependencies import require_extra
from author_id.utils.redaction import redact_location

DEFAULT_TIMEOUT_SECONDS = 60


def connect_to_scheduler(address: str, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> Any:
    """Return a `distributed.Client` for `address`, which the caller must close."""
    require_extra("dask", "Running on Dask")
    from distributed import Client

    try:
        return Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {redact_location(address)}; start one with "
            "`dask scheduler`, or omit the address to run on this machine."
        ) from error


def count_worker_threads(client: Any, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> int:
    """Return the cluster's thread count, after waiting `timeout` seconds for a first worker."""
    try:
        if not client.nthreads():
            client.wait_for_workers(1, timeout=timeout)
        return max(1, sum(client.nthreads().values()))
    except (TimeoutError, OSError) as error:
        raise UserError(
            "The Dask scheduler is unreachable or has no workers; start them with "
            "`dask scheduler` and `dask worker ADDRESS`, and run again to resume."
        ) from error
