"""A graph whose nodes may stand for groups, and the Louvain and Leiden searches on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from commdetect import Graph

from .kernels import (
    Csr,
    Floats,
    Ints,
    arrays,
    compact,
    connected_parts,
    contract,
    move_nodes,
    room_for,
    tally,
    weight_inside,
)
from .modularity import modularity

STEP = 2**0.5
"""The ratio between neighbouring resolutions."""

# Below this resolution, only communities that almost no edge joins remain apart.
LOWEST_RESOLUTION = 1 / 16

_FEW = 0.05


@dataclass(frozen=True)
class QuotientGraph:
    """Edges between groups of nodes. Negative weights repel."""

    edges: Csr
    mass: Floats
    """The positive weight at each group's nodes."""
    inside: Floats
    """Twice the weight inside each group."""

    @classmethod
    def of(cls, graph: Graph) -> QuotientGraph:
        mass = np.asarray(graph.attraction.sum(axis=1), dtype=np.float64)
        return cls(arrays(graph.adjacency), mass, np.zeros(graph.n_nodes))

    @property
    def size(self) -> int:
        return len(self.mass)

    @property
    def matrix(self) -> csr_array:
        return csr_array(self.edges[::-1], shape=(self.size, self.size))

    def singletons(self) -> Ints:
        return np.arange(self.size, dtype=np.int32)

    def price(self, resolution: float) -> float:
        return resolution / (float(self.mass.sum()) or 1.0)

    def modularity(self, labels: Ints, resolution: float = 1.0) -> float:
        inside = weight_inside(self.edges, labels, int(labels.max()) + 1).sum() + self.inside.sum()
        return modularity(inside, np.bincount(labels, self.mass), self.mass.sum(), resolution)

    def contracted(self, labels: Ints) -> QuotientGraph:
        """Return the network of the communities; ``labels`` run from 0 without gaps."""
        count = int(labels.max()) + 1
        edges, inside = contract(self.edges, labels, count, room_for(self.edges))
        inside += np.bincount(labels, self.inside, count)
        return QuotientGraph(
            edges, np.asarray(np.bincount(labels, self.mass, count), np.float64), inside
        )

    def moved(
        self,
        labels: Ints,
        resolution: float,
        rng: Generator,
        keep_count: bool = False,
        rough: bool = False,
    ) -> Ints:
        """Return the labels after moving single nodes until none gains, or if ``rough``, few do."""
        labels, waiting = labels.copy(), np.ones(self.size, dtype=bool)
        order, price, table = self.shuffled(rng), self.price(resolution), tally(labels, self.mass)
        few = _FEW * self.size if rough else 0
        while (
            move_nodes(self.edges, self.mass, price, order, labels, table, waiting, keep_count)
            > few
        ):
            pass
        compact(labels)
        return labels

    def shuffled(self, rng: Generator) -> Ints:
        """Return the nodes in stretches of random order; a full shuffle would defeat the cache."""
        width = max(1, int(self.size**0.5) // 4)
        stretches = rng.permutation(np.arange(0, self.size, width, dtype=np.int32))
        order = (stretches[:, None] + np.arange(width, dtype=np.int32)).ravel()
        return order[order < self.size]


def louvain(
    network: QuotientGraph, resolution: float, rng: Generator, rough: bool = False
) -> list[Ints]:
    """Return the nested labels after each pass of Louvain, finest first."""
    passes: list[Ints] = []
    while True:
        merged = network.moved(network.singletons(), resolution, rng, rough=rough)
        if merged.max() + 1 == network.size:
            return passes or [merged]
        passes.append(merged[passes[-1]] if passes else merged)
        network = network.contracted(merged)


def leiden(
    network: QuotientGraph,
    resolution: float,
    rng: Generator,
    start: Ints | None = None,
    keep_count: bool = False,
) -> Ints:
    """Return the labels after one iteration of Leiden, from ``start`` or from single nodes.

    Communities are connected, unless ``keep_count`` holds their number at that of ``start``.
    """
    group = network.singletons()
    labels = group if start is None else start
    while True:
        labels = network.moved(labels, resolution, rng, keep_count)
        price, order = network.price(resolution), network.shuffled(rng)
        parts = connected_parts(network.edges, network.mass, price, order, labels)
        count = compact(parts)
        if count == network.size:
            return labels[group] if keep_count else group
        carried = np.empty(count, dtype=np.int32)
        carried[parts] = labels
        network, group, labels = network.contracted(parts), parts[group], carried
