"""Starts from compiled local moving: Louvain and Leiden."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Initializer, hookimpl

if TYPE_CHECKING:
    from commdetect import Context, Factors, Graph

    from ..core.arrays import Ints
    from ..core.quotient import QuotientGraph


class LouvainStart(Initializer):
    """Start from Louvain: each of its passes is a layer, and gives that layer's rank."""

    name = "louvain"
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
def commdetect_initializers() -> list[type[Initializer]]:
    return [LouvainStart, LeidenStart]
