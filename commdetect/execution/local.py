"""Runs tasks on this machine."""

from __future__ import annotations

import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed

from ..base.errors import CommdetectError
from .tasks import Outcome, Task
from .worker import Worker


def run_locally(
    tasks: list[Task], n_jobs: int, timeout: float | None
) -> Generator[tuple[int, Outcome], None, None]:
    pool, threads = WorkerPool(), ThreadPoolExecutor(n_jobs)
    try:
        futures = {threads.submit(pool.run, task, timeout): at for at, task in enumerate(tasks)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.close()
        threads.shutdown(cancel_futures=True)


class WorkerPool:
    """Lends each calling thread a worker, and keeps them for later tasks."""

    def __init__(self) -> None:
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._closed = False
        self._lock = threading.Lock()

    def run(self, task: Task, timeout: float | None) -> Outcome:
        with self._lock:
            if self._closed:
                raise CommdetectError("The work was cancelled.")
            if not self._idle:
                self._all.append(Worker())
                self._idle.append(self._all[-1])
            worker = self._idle.pop()
        try:
            return worker.run(task, timeout)
        finally:
            self._idle.append(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.close()
