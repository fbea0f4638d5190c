"""The main loop of a worker process."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import traceback
import warnings
from queue import SimpleQueue
from typing import IO, Any

from ..base import errors
from .stopwatch import STOPWATCH
from .tasks import Outcome, Parcel, pack


def serve() -> None:
    """Answer each request on standard input with marks and an outcome on standard output."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a task reads or prints must stay out of that conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    own_id = os.getpid()

    def send(message: Any) -> None:
        if os.getpid() == own_id:  # A task may fork.
            pickle.dump(message, replies)
            replies.flush()

    inbox: SimpleQueue[tuple[Parcel | None, bytes]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    STOPWATCH.send = send
    runner = _Runner()
    while True:
        send(runner.answer(*inbox.get()))


def _listen(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)  # The parent is gone, so nobody waits for the running task.


class _Runner:
    """Keeps the latest job's function and data between tasks."""

    def __init__(self) -> None:
        self._unopened: Parcel | None = None

    def answer(self, parcel: Parcel | None, item: bytes) -> Outcome:
        self._unopened = parcel or self._unopened
        try:
            if self._unopened is not None:
                self._open(self._unopened)
            with warnings.catch_warnings(record=True) as caught:
                value = self._function(self._shared, pickle.loads(item))
            warned = dict.fromkeys((str(warning.message), warning.category) for warning in caught)
            # Packed, it passes through a Dask worker that may lack the modules to unpack it.
            return Outcome("ok", pack((value, tuple(warned))))
        except (Exception, SystemExit) as error:
            return Outcome("error", error=_portable(error))

    def _open(self, parcel: Parcel) -> None:
        from ..plugin.registry import register

        sys.path += [folder for folder in parcel.path if folder not in sys.path]
        self._function, self._shared, registered = pickle.loads(parcel.content)
        for component in registered:
            register(component)
        self._unopened = None


def _portable(error: BaseException) -> errors.CommdetectError:
    """Return an error that the parent is sure to unpickle, with the traceback as a note."""
    if isinstance(error, errors.CommdetectError) and type(error).__module__ == errors.__name__:
        plain = type(error)(str(error))
    else:
        plain = errors.PluginError(f"{type(error).__name__}: {error}")
    plain.add_note("In the worker:\n" + "".join(traceback.format_exception(error)))
    return plain
