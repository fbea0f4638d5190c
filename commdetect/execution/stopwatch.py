"""Tells the parent when a worker does measured work, which compilation and warming up are not."""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import psutil


class Mark(NamedTuple):
    """A moment at which measured work starts or stops."""

    running: bool
    time: float
    resident: int
    warm_up: bool = False


class Stopwatch:
    """Runs while nothing holds it. It starts out held once, and :func:`measured` lets go."""

    def __init__(self) -> None:
        self.send: Callable[[Mark], None] = lambda mark: None
        self.warm_up = False
        self._holds = 1
        self._lock = threading.RLock()

    def hold(self, change: int) -> None:
        with self._lock:
            self._holds += change
            if 0 in (self._holds, self._holds - change):
                resident = psutil.Process().memory_info().rss
                self.send(Mark(self._holds == 0, time.perf_counter(), resident, self.warm_up))


STOPWATCH = Stopwatch()


@contextmanager
def measured(*, warm_up: bool = False) -> Iterator[None]:
    """Mark the part of a task that its time, peak memory and timeout refer to.

    A ``warm_up`` before that part counts for nothing, and gets extra time for its imports.
    """
    _stop_for_compilation()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)  # Or the task would reuse, unseen, what earlier ones freed.
    STOPWATCH.warm_up = warm_up
    STOPWATCH.hold(-1)
    try:
        yield
    finally:
        STOPWATCH.hold(+1)


@cache
def _stop_for_compilation() -> None:
    """A small warm-up does not reach every kernel that a large graph needs."""
    from numba.core import event

    class Compiling(event.Listener):
        def on_start(self, event: Any) -> None:
            STOPWATCH.hold(+1)

        def on_end(self, event: Any) -> None:
            STOPWATCH.hold(-1)

    # The lock is held both to compile a kernel and to load one from the cache.
    event.register("numba:compiler_lock", Compiling())
