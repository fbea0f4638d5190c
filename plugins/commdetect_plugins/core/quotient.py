"""A graph whose nodes may stand for groups of nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Graph

from .arrays import Edges, Flags, Floats, Ints, edges_of, sums
from .grouping import (
    connected_pieces,
    contract,
    inner_edges,
    members_of,
    ranges_of,
    weight_at_home,
)
from .modularity import modularity
from .moving import Masses, totals_of

ENTRIES_A_THREAD = 40_000
"""With fewer entries to read, waking another thread costs more than it saves."""

_NO_SKEW = np.zeros(0)

Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(frozen=True)
class QuotientGraph:
    """Edges between groups of nodes. Negative weights repel."""

    edges: Edges
    mass: Floats
    """What the null model weighs a group by: the positive weight at its nodes, for modularity."""
    inside: Floats
    """Twice the weight inside each group."""
    sizes: Ints
    """The number of nodes in each group."""
    total: float
    """The mass that the null model spreads edges over."""
    skew: Floats = field(default_factory=_NO_SKEW.copy)
    """The weight of the arcs out of each group less that of the arcs in; empty without arcs."""
    is_signed: bool = False
    context: Context = field(default_factory=Context)
    """Lends its threads and its progress bar to all that is done with the graph."""

    @classmethod
    def of(cls, graph: Graph, context: Context | None = None) -> QuotientGraph:
        """Return the graph with each node as a group of its own, without self-loops.

        The null model respects its sides, or else its arcs, if it has any.
        """
        edges = edges_of(graph.adjacency, graph.is_weighted)
        network = cls.from_edges(edges, graph.is_signed, context)
        if graph.sides is not None:
            return network.leaning(np.where(graph.sides, -1.0, 1.0))
        if graph.arcs is not None:
            outwards, inwards = (graph.arcs.maximum(0).sum(axis=axis) for axis in (1, 0))
            return network.leaning((outwards - inwards) / np.maximum(outwards + inwards, 1e-300))
        return network

    @classmethod
    def from_edges(cls, edges: Edges, is_signed: bool, context: Context | None) -> QuotientGraph:
        n = len(edges[0]) - 1
        if len(edges[2]) == 1:
            mass = np.diff(edges[0]) * max(float(edges[2][0]), 0.0)
        else:
            mass = weight_at_home(edges, np.zeros(n, dtype=np.int32), 0.0)
        sizes, total = np.ones(n, dtype=np.int32), float(mass.sum())
        return cls(
            edges, mass, np.zeros(n), sizes, total, _NO_SKEW, is_signed, context or Context()
        )

    @property
    def size(self) -> int:
        return len(self.mass)

    @property
    def entries(self) -> int:
        """Twice the number of joined pairs."""
        return len(self.edges[1])

    @property
    def masses(self) -> Masses:
        return self.mass, self.skew, self.sizes

    @property
    def matrix(self) -> csr_array:
        starts, neighbours, weights = self.edges
        values = np.broadcast_to(weights, self.entries) if len(weights) == 1 else weights
        return csr_array((values.astype(np.float64), neighbours, starts), (self.size, self.size))

    @property
    def threads(self) -> int:
        """The number of threads among which one pass over the edges is worth sharing."""
        return max(1, min(self.context.n_jobs, self.entries // ENTRIES_A_THREAD))

    def shared_out(self, function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
        """Apply a function that takes a pass over the graph, on threads if that is worth it."""
        return self.context.map(function, items) if self.threads > 1 else list(map(function, items))

    @property
    def lean(self) -> Floats:
        """Each group's skew over its mass: 1 if all of its arcs lead out, and −1 if all lead in."""
        return self.skew / np.maximum(self.mass, 1e-300) if len(self.skew) else self.skew

    def leaning(self, lean: Floats) -> QuotientGraph:
        return replace(self, skew=lean * self.mass) if len(lean) else self

    def singletons(self) -> Ints:
        return np.arange(self.size, dtype=np.int32)

    def price(self, resolution: float) -> float:
        return resolution / (self.total or 1.0)

    def at_home(self, labels: Ints, floor: float) -> Floats:
        """Return each node's weight to its own community, with no edge less than ``floor``."""
        return weight_at_home(self.edges, labels, floor)

    def pieces(self, labels: Ints) -> Ints:
        """Return labels for the connected pieces of each community."""
        return connected_pieces(self.edges, labels)

    def highest_density(self) -> float:
        """Return the highest weight of an edge over the product of the masses at its ends."""
        ends = self.mass.repeat(np.diff(self.edges[0])) * self.mass[self.edges[1]]
        return float((self.edges[2] / (ends + 1e-300)).max())

    def weight_inside(self, labels: Ints, floor: float = -np.inf) -> Floats:
        """Return twice the weight inside each community; with a floor of 0, the positive weight."""
        return sums(labels, self.at_home(labels, floor) + self.inside)

    def modularity(self, labels: Ints, resolution: float = 1.0) -> float:
        mass, skew, _ = totals_of(self.masses, labels, int(labels.max()) + 1)
        return modularity(self.weight_inside(labels), mass, self.total, resolution, skew)

    def contracted(self, labels: Ints) -> QuotientGraph:
        """Return the graph of the communities; ``labels`` run from 0 without gaps."""
        count = int(labels.max()) + 1
        members, firsts = members_of(labels, count)
        starts = np.zeros(count + 1, dtype=np.int32)
        shares = self.shares_of(labels, count)
        # numpy's arrays get huge pages, as numba's own do not. Only the pages in use cost memory.
        room = self.entries + len(shares)
        neighbours, weights = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.float32)

        def rows(turn: int) -> tuple[int, Floats]:
            first, stop, offset = shares[turn]
            own = (
                starts[first + 1 : stop + 1],
                neighbours[offset + turn :],
                weights[offset + turn :],
            )
            return contract(self.edges, labels, members, firsts, (first, stop), own)

        filled, parts = 0, self.context.map(rows, range(len(shares)))
        for turn, ((first, stop, offset), (used, _)) in enumerate(zip(shares, parts, strict=True)):
            if turn:
                starts[first + 1 : stop + 1] += filled
                for values in (neighbours, weights):
                    values[filled : filled + used] = values[offset + turn : offset + turn + used]
            filled += used
        inside = np.concatenate([own for _, own in parts]) + sums(labels, self.inside, count)
        mass, skew, sizes = totals_of(self.masses, labels, count)
        edges = starts, neighbours[:filled], weights[:filled]
        return QuotientGraph(
            edges, mass, inside, sizes, self.total, skew, self.is_signed, self.context
        )

    def shares_of(self, labels: Ints, count: int) -> list[tuple[int, int, int]]:
        """Give each thread a range of communities. Return its ends, and the entries before it."""
        if self.threads == 1:
            return [(0, count, 0)]
        cuts, before = (x.tolist() for x in ranges_of(self.edges[0], labels, count, self.threads))
        return list(zip(cuts, cuts[1:], before, strict=False))

    def within(self, labels: Ints) -> QuotientGraph:
        """Return the graph of the edges inside communities. A negative label is no community."""
        starts = np.zeros(self.size + 1, dtype=np.int32)
        neighbours, weights = np.empty(self.entries + 1, np.int32), np.empty_like(self.edges[2])
        filled = inner_edges(self.edges, labels, (starts[1:], neighbours, weights))
        weights = self.edges[2] if len(weights) == 1 else weights[:filled]
        inner = self.from_edges(
            (starts, neighbours[:filled], weights), self.is_signed, self.context
        )
        return inner.leaning(self.lean)

    def inside_of(self, labels: Ints, kept: Flags) -> QuotientGraph:
        """Like :meth:`within`, with only the ``kept`` nodes, which make up whole communities."""
        inner = self.within(np.where(kept, labels, -1))
        starts, neighbours, weights = inner.edges
        number = np.cumsum(kept, dtype=np.int32) - 1
        edges = starts[np.append(kept, True)], number.take(neighbours), weights
        skew = inner.skew[kept] if len(inner.skew) else inner.skew
        per_node = {name: getattr(inner, name)[kept] for name in ("mass", "inside", "sizes")}
        return replace(inner, edges=edges, skew=skew, **per_node)

    def repeated(self, times: int) -> QuotientGraph:
        """Return unjoined copies side by side: one search of them is that many of the graph."""
        if times == 1:
            return self
        starts, neighbours, weights = self.edges
        turns = np.arange(times, dtype=np.int32)[:, None]
        edges = (
            np.append(np.int32(0), starts[1:] + turns * self.entries),
            (neighbours + turns * self.size).ravel(),
            weights if len(weights) == 1 else np.tile(weights, times),
        )
        names = "mass", "inside", "sizes", "skew"
        per_node: dict[str, Any] = {name: np.tile(getattr(self, name), times) for name in names}
        return replace(self, edges=edges, **per_node)
