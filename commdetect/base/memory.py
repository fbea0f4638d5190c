"""Care for memory on large inputs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from .errors import GraphError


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
    available = psutil.virtual_memory().available
    if size > available:
        raise GraphError(
            f"{purpose} needs about {size / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is available. {alternative}"
        )


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the cycle collector, which would rescan the heap as millions of containers are made."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
