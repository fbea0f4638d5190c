"""Manages our worker threads and those of numerical libraries, and restores both after a call."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock
from typing import Any

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController


class Helpers:
    """A thread pool that starts on first use, and shuts down with the outermost ``with`` block."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._blocks = 0

    def __enter__(self) -> None:
        self._blocks += 1

    def __exit__(self, error_type: Any, *_: Any) -> None:
        self._blocks -= 1
        if not self._blocks and (pool := self._pool) is not None:
            self._pool = None
            pool.shutdown(wait=error_type is None)  # Ctrl-C does not wait for a helper's task.

    def submit(self, work: Callable[[], None], max_threads: int) -> Future[None]:
        if self._pool is None:
            self._pool = ThreadPoolExecutor(max_threads, "commdetect")
        return self._pool.submit(work)


class _SharedLimit:
    """Keeps libraries at one thread from the first caller's entry to the last caller's exit.

    If overlapping callers each restored the count that they had found, the second would restore 1.
    """

    def __init__(self) -> None:
        self._callers = 0
        self._found: dict[str, tuple[LibController, int]] = {}
        self.renew_lock()

    def renew_lock(self) -> None:
        self._lock = Lock()

    @contextmanager
    def held(self, libraries: list[LibController]) -> Iterator[None]:
        try:
            with self._lock:
                self._callers += 1
                for library in libraries:
                    self._found.setdefault(library.filepath, (library, library.num_threads))
                    _set_threads(library, 1)
            yield
        finally:
            with self._lock:
                self._callers -= 1
                while self._found and not self._callers:
                    _set_threads(*self._found.popitem()[1])


def _set_threads(library: LibController, count: int) -> None:
    # Otherwise threadpoolctl lets only the first thread that set OpenBLAS's limit change it again.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


_PROCESS_LIMIT = _SharedLimit()
if hasattr(os, "register_at_fork"):  # The thread that holds the lock does not live on in a child.
    os.register_at_fork(after_in_child=_PROCESS_LIMIT.renew_lock)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Return a context, or decorator, that keeps the loaded BLAS and OpenMP to one thread.

    Their threads would fight with those of ``n_jobs``, and OpenMP's hang a forked process. Unlike
    threadpoolctl's own limits, this can be used from several threads at once.
    """
    per_process, per_thread = _libraries(len(sys.modules))
    with _PROCESS_LIMIT.held(per_process), _SharedLimit().held(per_thread):
        yield


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> tuple[list[LibController], list[LibController]]:
    """Return the libraries whose thread limit is per process, and those where it is per thread.

    Finding them takes milliseconds, so the cache is keyed by the number of imported modules.
    """
    loaded = ThreadpoolController().lib_controllers
    per_thread = [
        library
        for library in loaded
        if library.internal_api in ("openmp", "mkl")
        or getattr(library, "threading_layer", None) == "openmp"
    ]
    return [library for library in loaded if library not in per_thread], per_thread
