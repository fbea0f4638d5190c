"""The one path from a table of edges, whatever its source, to a graph or its layers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .graph import Graph


@dataclass(eq=False)
class EdgeTable:
    """Edges as their source lists them, before any are summed."""

    nodes: list[Hashable]
    ends: NDArray[np.int32]
    """Edges × 2 positions in ``nodes``."""
    weights: NDArray[np.float64] | None = None
    directed: bool | NDArray[np.bool_] = False
    """For all edges, or for each."""
    layers: list[Hashable] = field(default_factory=list)
    layer_of: NDArray[np.int32] | None = None
    """Each edge's position in ``layers``; None if the edges are not split into layers."""
    present: dict[Hashable, list[int]] = field(default_factory=dict)
    """Nodes that are in a layer with or without edges there."""
    reverse_keyed: NDArray[np.bool_] | None = None
    notes: list[str] = field(default_factory=list)
    """What the result should record."""

    def graph(self) -> Graph:
        """Return the graph of all edges, whatever their layers."""
        return self._graph(slice(None), np.ones(len(self.nodes), dtype=bool))

    def layer_graphs(self) -> Iterator[tuple[Hashable, Graph, NDArray[np.bool_]]]:
        """Yield each layer's name, its graph on all the nodes, and which of those it has."""
        assert self.layer_of is not None
        by_layer = np.argsort(self.layer_of, kind="stable")
        stops = np.cumsum(np.bincount(self.layer_of, minlength=len(self.layers)))
        for name, chosen in zip(self.layers, np.split(by_layer, stops[:-1]), strict=True):
            present = np.zeros(len(self.nodes), dtype=bool)
            present[self.ends[chosen]] = True
            present[self.present.get(name, [])] = True
            yield name, self._graph(chosen, present), present

    def _graph(self, chosen: slice | NDArray[np.intp], present: NDArray[np.bool_]) -> Graph:
        sources, targets = self.ends[chosen].T
        weights = None if self.weights is None else self.weights[chosen]
        directed = self.directed[chosen] if isinstance(self.directed, np.ndarray) else self.directed
        graph = Graph.from_edges(self.nodes, sources, targets, weights, directed=directed)
        graph = replace(graph, notes=(*self.notes, *graph.notes))
        if self.reverse_keyed is None:
            return graph
        return graph.with_signs_flipped(self.reverse_keyed & present)
