"""Care for memory on large inputs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from .errors import GraphError

ON_A_CLUSTER = (
    "For a graph too large for one machine, pass its edges as Parquet files, with a Dask "
    'cluster as scheduler= (--scheduler). See "One graph on Dask" in the manual.'
)

_CGROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For each version of cgroups: the limit, the use, and the part of that which is only cache.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def available_memory() -> int:
    """Return the bytes that this process may still take: within a container's and ``ulimit -v``."""
    room = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(0, min(room))


def _room_in_cgroups() -> Iterator[int]:
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []:
        _, controller, own = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit_file, use_file, cache = _CGROUP_FILES[controller]
        # A batch system limits the job, which is some way above the process's own group.
        for group in Path(own[1:]), *Path(own[1:]).parents:
            folder = _CGROUPS / controller / group
            with suppress(OSError, ValueError):  # Without a limit, the file is missing or "max".
                limit, used = (int((folder / name).read_text()) for name in (limit_file, use_file))
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield limit - used + int(counts.get(cache, 0))


def require_memory(size: float, purpose: str, alternative: str) -> None:
    """Raise, with the estimate and ``alternative``, unless ``size`` bytes are available.

    Parameters
    ----------
    size
        The bytes needed.
    purpose
        What needs them; it starts the message.
    alternative
        A sentence on what the user can do instead.
    """
    available = available_memory()
    if size > available:
        raise GraphError(
            f"{purpose} needs about {size / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is available. {alternative}"
        )


@contextmanager
def suggesting_a_cluster() -> Iterator[None]:
    """Add to a MemoryError what to do about a graph that is too large."""
    try:
        yield
    except MemoryError as error:
        if ON_A_CLUSTER not in getattr(error, "__notes__", ()):
            error.add_note(ON_A_CLUSTER)
        raise


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the cycle collector, which would rescan the heap as millions of containers are made."""
    was_enabled = gc.isenabled()
    try:
        if was_enabled:  # Or this could undo another thread's restoring of it, for good.
            gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()
