"""Louvain and Leiden on compiled kernels: as methods, and as starts."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from commdetect import Distributable, Initializer, Method, hookimpl

if TYPE_CHECKING:
    from commdetect import Context, Factors, Graph, Partitions, ShardedGraph

    from ..core.arrays import Ints
    from ..core.quotient import QuotientGraph


class FastLeiden(Method, Distributable):
    """Leiden (Traag, Waltman and van Eck) on all cores, with connected communities."""

    name = "fast-leiden"
    signed = True
    takes_sides = True
    takes_arcs = True
    takes_constraints = True
    takes_start = True
    local_options = ("theta",)

    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities."""
    objective: Literal["modularity", "cpm"] = "modularity"
    """With cpm, the resolution is the least density of a community, in mean edge weights."""
    n_iterations: int = Field(default=1, ge=1)
    """How many times the algorithm runs, each time from its last answer."""
    theta: float = Field(default=0.0, ge=0)
    """The randomness of the refinement, in mean edge weights. With 0 it is greedy."""
    passes: bool = False
    """Add Leiden's intermediate passes as finer levels. Unused with size limits or known labels."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .fast import leiden

        return leiden(self, data, context)

    def update(self, data: Graph, start: Factors, context: Context) -> Factors:
        from .fast import updated_leiden

        return updated_leiden(self, data, start, context)

    def run_sharded(self, graph: ShardedGraph, context: Context) -> Partitions:
        from .fast import sharded_leiden

        return sharded_leiden(self, graph, context)


class FastLouvain(Method):
    """Louvain (Blondel et al.) on all cores, with a level for each of its passes."""

    name = "fast-louvain"
    signed = True
    takes_sides = True
    takes_arcs = True

    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities."""
    threshold: float = 1e-7
    """A pass that gains no more modularity than this is the last."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .fast import louvain

        return louvain(self, data, context)


class LouvainStart(Initializer):
    """Start from Louvain: each of its passes is a layer, and gives that layer's rank."""

    name = "louvain"
    takes_sides = True
    takes_arcs = True
    signed = True

    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities. Unused when ranks are given."""

    def initialize(self, graph: Graph, context: Context) -> Factors:
        from commdetect import Factors

        from ..core.quotient import QuotientGraph
        from ..core.ranked import with_ranks

        network = QuotientGraph.of(graph, context)
        if context.ranks:
            return Factors.from_labels(*with_ranks(network, context.ranks, context.rng))
        return replace(Factors.from_labels(*self._search(network, context)), searched=True)

    def _search(self, network: QuotientGraph, context: Context) -> list[Ints]:
        from ..core.leiden import Search

        return Search(self.resolution, context.rng).louvain(network)


class LeidenStart(LouvainStart):
    """Start from Leiden, with one layer unless ranks ask for more."""

    name = "leiden"

    def _search(self, network: QuotientGraph, context: Context) -> list[Ints]:
        from ..core.leiden import Search

        search = Search(self.resolution, context.rng)
        return [search.leiden(network, search.leiden(network))]


@hookimpl
def commdetect_methods() -> list[type[Method]]:
    return [FastLeiden, FastLouvain]


@hookimpl
def commdetect_initializers() -> list[type[Initializer]]:
    return [LouvainStart, LeidenStart]
