"""A real Dask scheduler and worker processes on loopback, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

_LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_TIMEOUT_SECONDS = 120


@dataclass
class LoopbackCluster:
    directory: Path
    stack: ExitStack
    workers: list = field(default_factory=list)

    def start_scheduler(self):
        from distributed import Client

        path = self.directory / "scheduler.json"
        self.scheduler = self._start_dask("scheduler", "--port", 0, "--scheduler-file", path)
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not (path.exists() and path.read_text().endswith("}")):
            assert self.scheduler.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(path.read_text())["address"]
        self.client = self.stack.enter_context(Client(self.address, set_as_default=False))

    def start_workers(self, count):
        """Start `count` single-threaded workers, which nothing restarts, and wait for them."""
        expected_count = len(self.client.nthreads()) + count
        for _ in range(count):
            self.workers.append(
                self._start_dask("worker", self.address, "--nthreads", 1, "--no-nanny")
            )
        self.client.wait_for_workers(expected_count, timeout=_TIMEOUT_SECONDS)

    def _start_dask(self, *arguments):
        process = subprocess.Popen(
            [Path(sys.executable).with_name("dask"), *map(str, arguments), *_LOOPBACK_OPTIONS],
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.directory)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process


@contextmanager
def start_cluster(directory, worker_count):
    with ExitStack() as stack:
        cluster = LoopbackCluster(directory, stack)
        cluster.start_scheduler()
        cluster.start_workers(worker_count)
        try:
            yield cluster
        finally:
            cluster.client.close()
