"""Local moving and Leiden's refinement on a cluster.

In each round the workers choose moves for some of their nodes, side by side. The client makes
those that still gain, and sends them back to the workers' copies of the labels and totals.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from commdetect import Shard, ShardedGraph

from .arrays import Edges, Flags, Ints
from .compiling import kernel
from .moving import (
    Masses,
    Moves,
    Rules,
    expected,
    make_moves,
    new_moves,
    new_scratch,
    sweep,
    totals_of,
    transfer,
    wake,
)
from .sharded import ShardedQuotient

# Nodes do not see the moves of their own round, so a sweep in which many move has this many rounds.
_MAX_ROUNDS = 8
# A sweep in which few move has this many.
_MIN_ROUNDS = 2


class ShardedSweeps:
    """The state of local moving. It changes ``labels``, ``totals`` and ``waiting`` in place."""

    def __init__(
        self,
        graph: ShardedQuotient,
        rules: Rules,
        width: int,
        state: tuple[Ints, Masses, Flags],
        rng: Generator,
    ) -> None:
        self.graph, self.rules, self.width, self.rng = graph, rules, width, rng
        self.labels, self.totals, self.waiting = state
        self.moving_share = 1.0
        self.copies = graph.shards.share(self.labels.copy())
        self.copies.update(_with_totals, graph.shared_masses)

    def run(self) -> Ints:
        """Give each waiting node a turn, and return those that moved."""
        state, moved = (self.labels, self.totals, self.waiting), []
        for moves in self._rounds(self.graph.shards, "Moving nodes"):
            count = make_moves(moves, self.graph.masses, self.rules, state, moves[0])
            moved.append(self._announced(moves[0][:count]))
        return np.concatenate(moved)

    def refine(self, labels: Ints) -> Ints:
        """From each node on its own, return connected parts of the communities in ``labels``."""
        shards = self.graph.shards
        state = self.graph.masses, self.rules[0], self.labels, self.totals, self.waiting
        for moves in self._rounds(
            shards.transformed(Shard.within, shards.share(labels)), "Refining"
        ):
            self._announced(_join_parts(moves, *state))
        return self.labels

    def wake(self, moved: Ints) -> None:
        self.moving_share = len(moved) / self.graph.size
        if 3 * self.moving_share > 1:
            self.waiting[:] = True
            return
        has_moved = np.zeros(self.graph.size, dtype=bool)
        has_moved[moved] = True
        woken = self.graph.shards.map(_woken, self.copies, each=self._by_shard(has_moved))
        self.waiting |= _unpacked(np.bitwise_or.reduce(woken), self.graph.size)

    def _rounds(self, shards: ShardedGraph, task: str) -> Iterator[Moves]:
        """Yield the moves that the workers choose in each round of one sweep."""
        graph = self.graph
        count = max(int(np.ceil(_MAX_ROUNDS * np.sqrt(self.moving_share))), _MIN_ROUNDS)
        turns = self.rng.integers(count, size=graph.size // self.width + 1, dtype=np.int8)
        turns = turns.repeat(self.width)[: graph.size]
        for turn in range(count):
            graph.context.progress(task, turn, count)
            is_due = self.waiting & (turns == turn)
            self.waiting &= ~is_due
            shared = self.copies, graph.shared_masses, self.rules, self.width
            chosen = shards.map(_chosen, *shared, each=self._by_shard(is_due))
            nodes, targets, advantages = map(np.concatenate, zip(*chosen, strict=True))
            yield nodes, targets, advantages

    def _announced(self, moved: Ints) -> Ints:
        """Send the new labels of the ``moved`` nodes to the workers, and return those nodes."""
        if len(moved):
            self.copies.update(_after, self.graph.shared_masses, (moved, self.labels[moved]))
        return moved

    def _by_shard(self, flags: Flags) -> list[bytes]:
        return [np.packbits(flags[a:b]).tobytes() for a, b in pairwise(self.graph.shards.bounds)]


@kernel
def _join_parts(
    moves: Moves, masses: Masses, price: float, parts: Ints, totals: Masses, waiting: Flags
) -> Ints:
    """Make the moves of nodes that are still alone, so that no part ever comes apart."""
    movers, targets, ties = moves
    made = 0
    for turn in range(len(movers)):
        node, part = movers[turn], targets[turn]
        if part < 0 or totals[2][node] != masses[2][node]:
            continue
        if totals[2][part] == 0:  # That neighbour has just joined another part.
            part = parts[part]
        if part != node and ties[turn] > price * expected(masses, node, totals, part):
            transfer(masses, node, totals, node, part)
            parts[node], waiting[part], movers[made] = part, False, node
            made += 1
    return movers[:made]


# What follows runs on the workers.


class _Scratch(threading.local):
    """Each thread's own arrays for sweeps. They are never pickled, as a sweep may be using them."""

    def __init__(self, size: int) -> None:
        self.size, self.arrays = size, new_scratch(size)

    def __reduce__(self) -> Any:
        return _Scratch, (self.size,)


class _Copy(NamedTuple):
    labels: Ints
    totals: Masses
    scratch: _Scratch


def _with_totals(labels: Ints, masses: Masses) -> _Copy:
    return _Copy(labels, totals_of(masses, labels, len(labels)), _Scratch(len(labels)))


def _after(copy: _Copy, masses: Masses, change: tuple[Ints, Ints]) -> _Copy:
    _follow(change[0], change[1], masses, copy.labels, copy.totals)
    return copy


@kernel
def _follow(nodes: Ints, targets: Ints, masses: Masses, labels: Ints, totals: Masses) -> None:
    for turn in range(len(nodes)):
        node = nodes[turn]
        if labels[node] != targets[turn]:  # A task that Dask repeats changes nothing more.
            transfer(masses, node, totals, labels[node], targets[turn])
            labels[node] = targets[turn]


def _unpacked(bits: Any, count: int) -> Flags:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).view(bool)


def _in_whole_graph(shard: Shard, size: int) -> Edges:
    """Return the rows at their nodes' numbers. The zeros around them take no memory."""
    starts = np.zeros(size + 1, dtype=np.int32)
    starts[shard.first : shard.nodes.stop + 1] = shard.starts
    return starts, shard.neighbours, shard.weights


def _chosen(
    shard: Shard, copy: _Copy, masses: Masses, rules: Rules, width: int, due: bytes
) -> Moves:
    size, nodes = len(copy.labels), shard.nodes
    waiting = np.zeros(size, dtype=bool)
    waiting[nodes] = _unpacked(due, len(shard.loops))
    stretches = np.arange(nodes.start - nodes.start % width, nodes.stop, width, dtype=np.int32)
    edges, state = _in_whole_graph(shard, size), (copy.labels, copy.totals, waiting)
    movers, targets, advantages = moves = new_moves(len(shard.loops))
    count = sweep(edges, masses, rules, stretches, width, state, copy.scratch.arrays, moves, False)
    return movers[:count], targets[:count], advantages[:count]


def _woken(shard: Shard, copy: _Copy, has_moved: bytes) -> np.ndarray:
    moved = shard.first + np.flatnonzero(_unpacked(has_moved, len(shard.loops)))
    waiting = np.zeros(len(copy.labels), dtype=bool)
    wake(_in_whole_graph(shard, len(waiting)), moved.astype(np.int32), copy.labels, waiting)
    return np.packbits(waiting)
