"""The machine's memory."""

from functools import cache
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> float:
    """Bytes free on the machine, or within the container's limit if that is less."""
    import psutil  # predicting has no use for it

    free = psutil.virtual_memory().available
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text(encoding="ascii").strip()).isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return float(free)


@cache
def reuse_freed_arrays() -> None:
    """Otherwise each temporary array can be new pages, which cost more than the sums on them.

    glibc hands a freed block back to the system unless it has seen a larger one freed, of up to
    32 MiB. This shows it one. Other allocators lose nothing by it.
    """
    bytes(31 * 2**20)
