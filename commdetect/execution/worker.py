"""The parent's handle on one worker process."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from ..base.errors import CommdetectError, PluginError
from .stopwatch import Mark
from .tasks import Outcome, Task

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.child import serve; serve()"
_ENVIRONMENT = {
    **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",  # Sets of text labels then have one order in every worker.
    "PYTHONUNBUFFERED": "1",
}
_SAMPLE_SECONDS = 0.01
# With a timeout, even an import or a compilation must end at some point.
_UNMEASURED_SECONDS = 600.0
_WARM_UP_SECONDS = 30.0


class Worker:
    """Runs one task at a time in a child process, which it replaces after a crash or timeout."""

    def __init__(self) -> None:
        self._process: psutil.Popen | None = None
        self._parcel_key = ""
        self._closed = False
        self._lock = threading.Lock()

    def run(self, task: Task, timeout: float | None) -> Outcome:
        process, usage = self._started(), _Usage()
        unseen = task.parcel if task.parcel.key != self._parcel_key else None
        self._parcel_key = task.parcel.key
        with suppress(OSError):  # A dead process is found out below.
            pickle.dump((unseen, task.item), process.stdin)
            process.stdin.flush()
        outcome = self._wait(process, usage, timeout)
        if outcome.status in ("crashed", "timeout"):
            self._stop()
        return replace(outcome, seconds=usage.seconds, peak_bytes=usage.peak)

    def close(self) -> None:
        """End the process for good. Any thread may call this, even during a task."""
        self._closed = True
        self._stop()

    def _wait(self, process: psutil.Popen, usage: _Usage, timeout: float | None) -> Outcome:
        while True:
            try:
                message = self._replies.get(timeout=_SAMPLE_SECONDS)
            except Empty:
                if process.poll() is not None:
                    return Outcome("crashed", error=PluginError(_exit_reason(process.poll())))
                with suppress(psutil.Error):
                    usage.sample(process.memory_info().rss)
            else:
                if not isinstance(message, Mark):
                    return message
                usage.mark(message)
            if timeout is not None and usage.exceeds(timeout):
                reason = f"It was stopped at the timeout of {timeout:g} s."
                return Outcome("timeout", error=PluginError(reason))

    def _started(self) -> psutil.Popen:
        if self._process is not None and self._process.poll() is not None:
            self._stop()
        with self._lock:
            if self._closed:
                raise CommdetectError("The work was cancelled.")
            if self._process is None:
                self._process = psutil.Popen(
                    [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | _ENVIRONMENT,
                    start_new_session=True,  # Ctrl-C is for the parent to handle.
                )
                self._parcel_key = ""
                self._replies: SimpleQueue[Any] = SimpleQueue()
                pipe = self._process.stdout, self._replies
                threading.Thread(target=_relay, args=pipe, daemon=True).start()
            return self._process

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return
        family = [process]
        with suppress(psutil.Error):
            family += process.children(recursive=True)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.wait()
        with suppress(OSError):
            process.stdin.close()


class _Usage:
    """Adds up time and growth of memory over the stretches between a task's marks."""

    def __init__(self) -> None:
        self.peak = 0
        self._earlier_seconds, self._earlier_growth = 0.0, 0
        self._last, self._last_heard = Mark(False, 0.0, 0), time.monotonic()

    @property
    def seconds(self) -> float:
        ongoing = time.monotonic() - self._last_heard if self._last.running else 0
        return self._earlier_seconds + ongoing

    def exceeds(self, timeout: float) -> bool:
        silence = time.monotonic() - self._last_heard
        allowed = timeout + _WARM_UP_SECONDS if self._last.warm_up else timeout
        return self.seconds > allowed or silence > timeout + _UNMEASURED_SECONDS

    def sample(self, resident: int) -> None:
        if self._last.running:
            self.peak = max(self.peak, self._earlier_growth + resident - self._last.resident)

    def mark(self, mark: Mark) -> None:
        self.sample(mark.resident)
        if self._last.running:
            self._earlier_seconds += mark.time - self._last.time
            self._earlier_growth += mark.resident - self._last.resident
        if self._last.warm_up and not mark.warm_up:
            self.peak, self._earlier_seconds, self._earlier_growth = 0, 0.0, 0
        self._last, self._last_heard = mark, time.monotonic()


def _relay(pipe: IO[bytes], replies: SimpleQueue[Any]) -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(pipe))


def _exit_reason(code: int) -> str:
    if code >= 0:
        return f"Its process exited with code {code}."
    hint = " The system does that when memory runs out." if -code == signal.SIGKILL else ""
    return f"Its process was ended by signal {-code} ({signal.strsignal(-code)}).{hint}"
