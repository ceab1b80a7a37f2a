"""A bounded queue that keeps CPU-bound work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import HTTPException, Request


def make_overload_error() -> HTTPException:
    return HTTPException(
        503, "The server's queue is full; try again in a few seconds.", {"Retry-After": "1"}
    )


class WorkQueue:
    """Runs functions in `thread_count` threads, in order, with at most `max_waiting` waiting."""

    def __init__(self, thread_count: int, max_waiting: int) -> None:
        self.executor = ThreadPoolExecutor(thread_count)
        self._semaphore = asyncio.Semaphore(thread_count)
        self._free_slot_count = thread_count + max_waiting

    async def run[Result](self, request: Request, function: Callable[[], Result]) -> Result:
        """Return `function()`, or skip it if the client of `request` disconnects in the queue."""
        if not self._free_slot_count:
            raise make_overload_error()
        self._free_slot_count -= 1
        try:
            must_wait = self._semaphore.locked()
            async with self._semaphore:
                if must_wait and await request.is_disconnected():
                    raise HTTPException(408, "The client has disconnected.")
                return await asyncio.get_running_loop().run_in_executor(self.executor, function)
        finally:
            self._free_slot_count += 1
