"""Keep a run's record up to date, so that other processes can detect whether it is running."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from author_id.errors import UserError
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RunStore

HEARTBEAT_INTERVAL_SECONDS = 60
HEARTBEAT_TIMEOUT_SECONDS = 30 * 60


@contextmanager
def claim_run_id(store: RunStore, run_id: str) -> Iterator[RunRecord]:
    """Yield a `starting` record under `run_id`, or under a new id if that one is in use."""
    # `prune_runs` waits until a starting run has recorded the files that it needs.
    record = RunRecord(run_id, "starting", socket.gethostname(), os.getpid(), time.time())
    while not store.claim_run_id(record):
        record.id = datetime.now(UTC).strftime("%Y-%m-%dT%H.%M.%S.%f")[:-3] + "Z"
    try:
        yield record
    finally:
        if record.status == "starting":
            store.delete_record(record.id)


@contextmanager
def record_run(store: RunStore, record: RunRecord) -> Iterator[None]:
    """Write heartbeats during the block, then `record` with status `complete` or `failed`."""
    start_time, stop_event = record.seen, threading.Event()
    # Copy the record, because the run modifies it while the heartbeat thread writes.
    running_record = replace(record, status="running", steps=dict(record.steps), datasets={})
    store.write_record(running_record)
    record.status = "failed"

    def send_heartbeats() -> None:
        while not stop_event.wait(HEARTBEAT_INTERVAL_SECONDS):
            with suppress(UserError):
                store.write_record(replace(running_record, seen=time.time()))

    heartbeat_thread = threading.Thread(target=send_heartbeats, daemon=True)
    heartbeat_thread.start()
    try:
        try:
            yield
        finally:
            stop_event.set()
            heartbeat_thread.join()
            record.seen = time.time()
            record.seconds = round(record.seen - start_time, 3)
        store.write_record(replace(record, status="complete"))
        record.status = "complete"
    except BaseException:
        with suppress(UserError):
            store.write_record(record)
        raise


def is_in_progress(record: RunRecord) -> bool:
    """Return whether the run's process exists or, on another host, has a recent heartbeat."""
    if record.status not in ("starting", "running"):
        return False
    if record.host != socket.gethostname() or os.name != "posix":
        return time.time() - record.seen < HEARTBEAT_TIMEOUT_SECONDS
    try:
        os.kill(record.process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
