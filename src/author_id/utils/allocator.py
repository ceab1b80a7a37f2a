"""Return freed memory to the operating system."""

import ctypes
import platform

import pyarrow as pa

_M_ARENA_MAX = -8


def share_heap_between_threads() -> None:
    """Give new threads no heap of their own, of which glibc would keep up to 64 MB resident."""
    if libc := _load_glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Release freed memory, which a later node's large arrays could not reuse."""
    pa.default_memory_pool().release_unused()
    if libc := _load_glibc():
        libc.malloc_trim(0)


def _load_glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
