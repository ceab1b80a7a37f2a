"""Find how much memory this process may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class MemoryLimit(NamedTuple):
    """A limit in bytes, and the name of its source for error messages.

    Attributes:
        byte_count: The limit.
        source: What imposes it.
        reserved_bytes: The part of the limit that is mapped but not resident, and so not usable.
    """

    byte_count: int
    source: str
    reserved_bytes: int = 0

    @property
    def usable_bytes(self) -> int:
        return self.byte_count - self.reserved_bytes


def find_memory_limit() -> MemoryLimit | None:
    """Return the tightest of physical memory, the cgroup limits and RLIMIT_AS, if any is known."""
    if sys.platform == "win32":
        return None
    import resource

    page_size = os.sysconf("SC_PAGE_SIZE")
    limits = [MemoryLimit(os.sysconf("SC_PHYS_PAGES") * page_size, "physical memory")]
    limits += [MemoryLimit(limit, "the cgroup limit") for limit in iter_cgroup_limits()]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        reserved_bytes = 0
        with suppress(OSError):
            mapped_pages, resident_pages = Path("/proc/self/statm").read_text().split()[:2]
            reserved_bytes = (int(mapped_pages) - int(resident_pages)) * page_size
        limits.append(MemoryLimit(address_space, "the address space limit", reserved_bytes))
    return min(limits, key=lambda limit: limit.usable_bytes)


def iter_cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """Yield the memory limit of this process's cgroup and of its ancestors, in version 1 or 2."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = PurePosixPath(path.lstrip("/"))
        for ancestor in (group, *group.parents):
            # A container does not mount every ancestor, and "max" means no limit.
            with suppress(OSError, ValueError):
                yield int((root / "sys/fs/cgroup" / controllers / ancestor / name).read_text())
