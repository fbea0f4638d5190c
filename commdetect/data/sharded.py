"""A graph whose edges are spread over a Dask cluster, as a method sees it.

All work on it is tasks whose inputs Dask knows, so Dask repeats what a dead worker held.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from operator import getitem
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from ..base.factors import Verdict

Output = TypeVar("Output")

# With fewer shards, even a small cluster would have idle workers.
_MIN_SHARDS = 4
# A shuffle has a task for each pair of shards, and more would swamp the scheduler.
_MAX_SHARDS = 512
# Each task costs the scheduler milliseconds, but all of a task's shards must be in memory at once.
_SHARDS_PER_TASK = 4


@dataclass(frozen=True, eq=False)
class Shard:
    """The rows of the adjacency matrix for a range of nodes, in CSR form without the diagonal."""

    first: int
    """The node of the first row."""
    starts: NDArray[np.int32]
    neighbours: NDArray[np.int32]
    weights: NDArray[np.float32]
    """Positive, and in no particular unit."""
    loops: NDArray[np.float64]
    """The weight of each row's self-loop."""

    @property
    def nodes(self) -> slice:
        return slice(self.first, self.first + len(self.loops))

    def degrees(self) -> NDArray[np.int32]:
        """Return the number of neighbours of each row."""
        return np.diff(self.starts)

    def strengths(self) -> NDArray[np.float64]:
        """Return the weight of each row, without its self-loop."""
        sums, is_filled = np.zeros(len(self.loops)), self.degrees() > 0
        sums[is_filled] = np.add.reduceat(self.weights, self.starts[:-1][is_filled], dtype=float)
        return sums

    def self_loops(self) -> NDArray[np.float64]:
        """Return ``loops``, as a function for :meth:`ShardedGraph.per_node`."""
        return self.loops

    def within(self, labels: NDArray[np.int32]) -> Shard:
        """Return only the edges whose ends have equal ``labels``, which cover the whole graph."""
        own = labels[self.nodes].repeat(self.degrees())
        kept = np.flatnonzero(labels.take(self.neighbours) == own)
        starts = np.searchsorted(kept, self.starts).astype(np.int32)
        return Shard(self.first, starts, self.neighbours[kept], self.weights[kept], self.loops)

    def __sizeof__(self) -> int:
        """Dask decides by this what to move, and what to spill to disk."""
        return sum(x.nbytes for x in (self.starts, self.neighbours, self.weights, self.loops))


class Session:
    """Submits the tasks of one run, and gives up those that are left at its end."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._futures: WeakSet[Any] = WeakSet()

    def own(self, futures: list[Any]) -> list[Any]:
        """Have the futures released at the end of the run, and return them."""
        self._futures.update(futures)
        return futures

    def submit(self, function: Callable[..., Any], *args: Any, worker: str | None = None) -> Any:
        """Run a task, on ``worker`` if that lives. A :class:`Replica` stands for its copy there."""
        args = tuple(x.on(worker) if isinstance(x, Replica) else x for x in args)
        place = {} if worker is None else {"workers": [worker], "allow_other_workers": True}
        return self.own([self.client.submit(function, *args, pure=False, **place)])[0]

    def put(self, value: Any) -> Any:
        """Send a value. Unlike scattered data, a task's result outlives the worker that has it."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(_Constant(value))

    def gather(self, futures: list[Any]) -> list[Any]:
        # Wait first: a Ctrl-C while Dask's gather waits makes it print a traceback later.
        for future in self.own(futures):
            if future.status != "finished" and future.exception() is not None:
                future.result()
        return list(self.client.gather(futures))

    def in_turn(self, count: int) -> list[str | None]:
        """Return a worker for each of ``count`` tasks, going round them all."""
        workers = sorted(self.client.nthreads()) or [None]
        return [workers[turn % len(workers)] for turn in range(count)]

    def close(self) -> None:
        # client.cancel would also visit each task's dependents, and the scheduler drops the
        # connection if one of those has been released.
        for future in list(self._futures):
            future.release()


@dataclass(repr=False)
class _Constant:
    """Hides a value from Dask, which would search it for tasks."""

    value: Any
    __name__ = "constant"  # Dask names the task by this.

    def __call__(self) -> Any:
        return self.value


class Replica:
    """A value of which each worker keeps a copy, so that only its changes have to travel."""

    def __init__(self, session: Session, origin: Any) -> None:
        self._session, self._origin = session, origin
        self._steps: list[tuple[Any, ...]] = [(deepcopy,)]
        self._copies: dict[str | None, tuple[int, Any]] = {}

    def update(self, function: Callable[..., Any], *args: Any) -> None:
        """Replace each copy by ``function(copy, *args)``, which may change it in place."""
        sent = (x if isinstance(x, Replica) else self._session.put(x) for x in args)
        self._steps.append((function, *sent))

    def on(self, worker: str | None) -> Any:
        """Return the future of a worker's copy, with all updates so far."""
        # Each copy is a task of its own, since Dask drops spare copies of one task's result.
        done, copy = self._copies.get(worker, (0, self._origin))
        for function, *args in self._steps[done:]:
            copy = self._session.submit(function, copy, *args, worker=worker)
        self._copies[worker] = len(self._steps), copy
        return copy


@dataclass(frozen=True, eq=False)
class ShardedGraph:
    """An undirected graph whose edges stay on a cluster's workers, as :class:`Shard` objects.

    The shards depend on the data alone. So does an answer that combines their outputs in order.
    A function's further arguments go to every task, so large ones should come from :meth:`share`.
    """

    bounds: NDArray[np.integer]
    """The first node of each shard, and then the number of nodes."""
    local_edges: int
    """A table of so many edges is small enough for the client."""
    _session: Session
    _shards: list[Any]

    @property
    def n_nodes(self) -> int:
        return int(self.bounds[-1])

    def share(self, value: Any) -> Replica:
        """Send a ``value`` to each worker once, and return what stands for it as an argument.

        ``update(function, *args)`` on that replaces each worker's copy by
        ``function(copy, *args)``, which may change the copy in place.
        """
        return Replica(self._session, self._session.put(value))

    def map(
        self, function: Callable[..., Output], *args: Any, each: Iterable[Any] | None = None
    ) -> list[Output]:
        """Return what ``function`` gives for every shard, with ``args`` after the shard.

        With ``each``, an item for every shard, that is the last argument.
        """
        own = [()] * len(self._shards) if each is None else [(item,) for item in each]
        homes, tasks, order = self._homes(), [], []
        for worker in set(homes):
            held = [index for index, home in enumerate(homes) if home == worker]
            order += held
            for at in range(0, len(held), _SHARDS_PER_TASK):
                chosen = held[at : at + _SHARDS_PER_TASK]
                inputs = [self._shards[x] for x in chosen], function, [own[x] for x in chosen]
                tasks.append(self._session.submit(_for_each, *inputs, *args, worker=worker))
        outputs = list(chain.from_iterable(self._session.gather(tasks)))
        return [outputs[at] for at in np.argsort(order)]

    def per_node(self, function: Callable[..., NDArray[Any]], *args: Any) -> NDArray[Any]:
        """Return as one array what :meth:`map` gives for ``function`` and ``args``."""
        return np.concatenate(self.map(function, *args))

    def transformed(self, function: Callable[..., Shard], *args: Any) -> ShardedGraph:
        """Return the graph of the shards that ``function`` makes of each shard and ``args``."""
        shards = self._submit(function, *args)
        return ShardedGraph(self.bounds, self.local_edges, self._session, shards)

    def regrouped(
        self,
        entries: NDArray[Any],
        split: Callable[..., Sequence[Any]],
        merge: Callable[..., Shard],
        *args: Any,
    ) -> ShardedGraph:
        """Return a graph on new nodes, by a shuffle among the workers.

        Parameters
        ----------
        entries
            About how many neighbours each new node has, by which the new shards are balanced.
        split
            ``split(shard, bounds, *args)`` returns a piece for each new shard.
        merge
            ``merge(pieces, bounds, index)`` returns the new shard with that index.
        *args
            Further arguments of ``split``.
        """
        ends = np.cumsum(entries, dtype=np.float64)
        count = np.clip(np.ceil(ends[-1] / (4 * self.local_edges)), _MIN_SHARDS, _MAX_SHARDS)
        cuts = np.searchsorted(ends, ends[-1] * np.arange(1, count) / count)
        bounds = np.unique([0, *cuts, len(entries)])
        session, count = self._session, len(bounds) - 1
        pieces = [
            session.own(session.client.map(getitem, [whole] * count, range(count), pure=False))
            for whole in self._submit(split, bounds, *args)
        ]
        shards = [
            session.submit(merge, [own[index] for own in pieces], bounds, index, worker=worker)
            for index, worker in enumerate(session.in_turn(count))
        ]
        return ShardedGraph(bounds, self.local_edges, session, shards)

    def _submit(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        homes = zip(self._shards, self._homes(), strict=True)
        return [self._session.submit(function, shard, *args, worker=home) for shard, home in homes]

    def _homes(self) -> list[str | None]:
        """Return the worker that has each shard, or that is making it."""
        holders = self._session.client.who_has(self._shards)
        if all(holders.values()):  # As in most rounds, which saves asking for the workers.
            return [min(holders[shard.key]) for shard in self._shards]
        dealt = zip(self._shards, self._session.in_turn(len(self._shards)), strict=True)
        return [min(holders[shard.key] or [worker]) for shard, worker in dealt]


def _for_each(
    shards: list[Shard], function: Callable[..., Output], own: list[tuple[Any, ...]], *args: Any
) -> list[Output]:
    return [function(shard, *args, *last) for shard, last in zip(shards, own, strict=True)]


@dataclass(frozen=True, eq=False)
class Partitions:
    """What a method found in a :class:`ShardedGraph`. The other fields are as in ``Factors``."""

    levels: Sequence[NDArray[np.int32]]
    """For each level, finest first, every node's community from 0 up without gaps."""
    best: int
    resolution: float | None = None
    verdict: Verdict | None = None
    notes: Sequence[str] = ()
