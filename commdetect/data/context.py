"""What a component may use while it runs."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..base.errors import OptionError
from ..base.memory import available_memory
from ..base.progress import Report, silent
from ..base.threads import Helpers

Item = TypeVar("Item")
Output = TypeVar("Output")
# Under ulimit -v, a thread takes about this much for its stack and its own heap.
_BYTES_PER_THREAD = 2**27
# The number of cores and the available memory are cached for this long.
_CACHE_SECONDS = 5


@dataclass(frozen=True, eq=False)
class Earlier:
    """The communities that met the same constraints before the graph changed."""

    levels: list[NDArray[np.int32]]
    """Each node's community, or -1 for a new node, at the recommended and each coarser level."""
    changed: NDArray[np.bool_]
    """Marks the new nodes, and the others around which the communities may change."""


@dataclass(frozen=True, eq=False)
class Constraints:
    """What the user demands of the communities. None leaves a choice to the method."""

    min_size: int | None = None
    """The fewest nodes that a community may have."""
    max_size: int | None = None
    """The most nodes that a community may have."""
    known: NDArray[np.int32] | None = None
    """A label for each node, or -1. Equal labels stay together, and different ones apart."""
    earlier: Earlier | None = None
    """With ``start=`` and in ``track``: the communities to keep wherever nothing has changed."""

    def __bool__(self) -> bool:
        return bool(self.min_size or self.max_size or self.known is not None)


@dataclass(frozen=True)
class Context:
    """The user's ranks, and the run's source of randomness, threads and progress bar."""

    ranks: tuple[int, ...] | None = None
    """The number of communities at each level, finest first, if the user gave them."""
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    """The only randomness that a component may use."""
    n_jobs: int = 1
    """The most threads to use. The answer must not depend on it."""
    progress: Report = silent
    """Call ``progress(task, done, total)`` between steps; Ctrl-C takes effect there too."""
    warm: bool = False
    """Whether the start is an earlier result, which needs only to be brought up to date."""
    constraints: Constraints = field(default_factory=Constraints)
    """The user's size limits and known labels. False if there are none."""
    _helpers: Helpers = field(default_factory=Helpers, repr=False, compare=False)

    def keeping_threads(self) -> AbstractContextManager[None]:
        """Return a context in which successive calls of :meth:`map` reuse their threads.

        The host runs every component in one.
        """
        return self._helpers

    def seed(self) -> int:
        """Return a random seed for a library that takes an integer."""
        return int(self.rng.integers(2**31 - 1))

    def map(self, function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
        """Apply a function that releases the GIL on up to ``n_jobs`` threads, keeping the order.

        Parameters
        ----------
        function
            What to call on each item.
        items
            The inputs.

        Returns
        -------
        list
            The outputs, in order.
        """
        items = list(items)
        if len(items) < 2 or self.n_jobs == 1:
            return [function(item) for item in items]
        outputs: list[Any] = [None] * len(items)
        left = deque(enumerate(items))

        def work() -> None:
            try:
                while (task := _next_task(left)) is not None:
                    outputs[task[0]] = function(task[1])
            finally:
                left.clear()

        # The caller works too, and waits only for threads that have started. So nested calls cannot
        # deadlock.
        with self._helpers:
            count = min(self.n_jobs, len(items)) - 1
            try:
                helpers = [self._helpers.submit(work, self.n_jobs - 1) for _ in range(count)]
                work()
            finally:
                left.clear()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return outputs


def _next_task(tasks: deque[Item]) -> Item | None:
    try:
        return tasks.popleft()
    except IndexError:
        return None


def count_jobs(n_jobs: int | None) -> int:
    """Return how many cores ``n_jobs`` asks for: None and -1 mean all, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise OptionError(
            f"n_jobs={n_jobs!r} is no number of cores. Pass 1 or more, or -1 for all."
        )
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores, memory = _limits(int(time.monotonic() // _CACHE_SECONDS))
    return max(1, min(cores + 1 + int(n_jobs or -1), memory // _BYTES_PER_THREAD))


@lru_cache(maxsize=1)
def _limits(period: int) -> tuple[int, int]:
    """Return the number of cores and the available memory, cached while ``period`` is the same.

    Looking them up takes as long as clustering a small graph.
    """
    from joblib import cpu_count  # It knows the limits of a container.

    return cpu_count(), available_memory()
