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
"""The fewest adjacency entries for which another thread saves more time than it costs."""

_NO_SKEW = np.zeros(0)

Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(frozen=True)
class QuotientGraph:
    """A graph whose nodes are groups of the original nodes. Negative weights repel."""

    edges: Edges
    mass: Floats
    """Each group's weight in the null model. For modularity, the sum of its positive strengths."""
    inside: Floats
    """Twice the weight inside each group."""
    sizes: Ints
    """The number of nodes in each group."""
    total: float
    """The null model's total mass: 2m, for modularity."""
    skew: Floats = field(default_factory=_NO_SKEW.copy)
    """Each group's out-strength minus its in-strength. Empty unless directed or bipartite."""
    is_signed: bool = False
    context: Context = field(default_factory=Context)
    """Provides the threads and the progress bar for all work on this graph."""

    @classmethod
    def of(cls, graph: Graph, context: Context | None = None) -> QuotientGraph:
        """Return the graph with each node as a group of its own, without self-loops.

        A bipartite graph gets the bipartite null model, and any other with arcs the directed one.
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
        """Return the undirected graph of these edges, with each node as a group of its own."""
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
        """The number of stored adjacency entries: twice the number of edges."""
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
        """Map a function that reads the whole graph over ``items``, in parallel if it is large."""
        return self.context.map(function, items) if self.threads > 1 else list(map(function, items))

    @property
    def lean(self) -> Floats:
        """Each group's skew over its mass: 1 if all of its arcs lead out, and −1 if all lead in."""
        return self.skew / np.maximum(self.mass, 1e-300) if len(self.skew) else self.skew

    def leaning(self, lean: Floats) -> QuotientGraph:
        """Return the graph with this :attr:`lean`, or unchanged if ``lean`` is empty."""
        return replace(self, skew=lean * self.mass) if len(lean) else self

    def singletons(self) -> Ints:
        """Return the labels 0, 1, 2, …, which are also the indices of the nodes."""
        return np.arange(self.size, dtype=np.int32)

    def price(self, resolution: float) -> float:
        """Return the coefficient of the null model's term in modularity: resolution / total."""
        return resolution / (self.total or 1.0)

    def at_home(self, labels: Ints, floor: float) -> Floats:
        """Return each node's weight to its own community, with each weight at least ``floor``."""
        return weight_at_home(self.edges, labels, floor)

    def pieces(self, labels: Ints) -> Ints:
        """Return labels for the connected pieces of each community."""
        return connected_pieces(self.edges, labels)

    def components(self) -> Ints:
        """Return the label of each node's connected component, by positive edges."""
        return self.pieces(np.zeros(self.size, dtype=np.int32))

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
        # Allocate here, since numpy's arrays get huge pages and numba's do not. The size is an
        # upper bound, but untouched pages cost no memory.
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
        """Divide the communities among the threads, in ranges of about equal work.

        Returns each range's first label, its last plus one, and the adjacency entries of all
        earlier ranges.
        """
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
        """Return the disjoint union of copies, so that one call searches the graph that often."""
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
