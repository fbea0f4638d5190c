"""What every reader finds in a file, and the graphs that it stands for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ...base.memory import require_memory
from ...data.convert import flip_reverse_keyed
from ...data.graph import Graph
from ...results.level import counted
from .labels import near_twins
from .source import Source

_BYTES_A_NODE, _BYTES_AN_EDGE = 400, 80


@dataclass
class Network:
    """Edges as a file lists them, before any are summed."""

    nodes: list[Hashable]
    ends: NDArray[np.int32]
    """Edges × 2 positions in ``nodes``."""
    weights: NDArray[np.float64] | None = None
    """NaN where an edge has none."""
    directed: bool = False
    layers: list[str] | None = None
    layer_of: NDArray[np.int32] | None = None
    """Each edge's position in ``layers``."""
    present: dict[str, list[int]] = field(default_factory=dict)
    """Nodes that are in a layer with or without edges there."""
    reverse_keyed: NDArray[np.bool_] | None = None
    notes: list[str] = field(default_factory=list)
    """What the result should record."""
    remarks: list[str] = field(default_factory=list)
    """How the file was understood."""

    def graphs(self) -> Graph | dict[str, Graph]:
        """Return the graph, or one for each layer on the nodes that it has."""
        twins = near_twins(self.nodes, "nodes"), near_twins(self.layers or [], "layers", True)
        notes = [*self.notes, *filter(None, twins)]
        if self.weights is not None and (unset := np.isnan(self.weights)).any():
            self.weights[unset] = 1
            notes.append(f"Weight 1 was given to {counted(int(unset.sum()), 'edge')} without one.")
        if self.layers is None:
            return self._graph(slice(None), self.ends, self.weights, notes)

        assert self.layer_of is not None
        # A node without any edge would be lost, so it joins the first layer.
        placed = np.bincount(self.ends.ravel(), minlength=len(self.nodes)) > 0
        placed[[node for nodes in self.present.values() for node in nodes]] = True
        graphs = {}
        for number, name in enumerate(self.layers):
            chosen = self.layer_of == number
            kept = ~placed if number == 0 else np.zeros_like(placed)
            kept[self.ends[chosen]] = kept[self.present.get(name, [])] = True
            ends = (np.cumsum(kept, dtype=np.int32) - 1)[self.ends[chosen]]
            weights = None if self.weights is None else self.weights[chosen]
            graphs[name] = self._graph(np.flatnonzero(kept), ends, weights, notes)
        return graphs

    def _graph(
        self,
        kept: slice | NDArray[np.intp],
        ends: NDArray[np.int32],
        weights: NDArray[np.float64] | None,
        notes: list[str],
    ) -> Graph:
        nodes = self.nodes if isinstance(kept, slice) else [self.nodes[at] for at in kept.tolist()]
        graph = Graph.from_edges(nodes, ends[:, 0], ends[:, 1], weights, directed=self.directed)
        if self.reverse_keyed is not None:
            graph = flip_reverse_keyed(graph, self.reverse_keyed[kept])
        return replace(graph, notes=(*notes, *graph.notes))

    def describe(self) -> str:
        """Return the numbers of nodes and edges, the weights, the direction and the remarks."""
        loops = int(np.count_nonzero(self.ends[:, 0] == self.ends[:, 1]))
        edges = counted(len(self.ends), "edge") + f" ({counted(loops, 'self-loop')})" * (loops > 0)
        facts = [counted(len(self.nodes), "node"), edges]
        if self.weights is None or not len(self.weights):
            facts.append("unweighted")
        else:
            facts.append(f"weights {self.weights.min():.6g} to {self.weights.max():.6g}")
        facts.append("directed" if self.directed else "undirected")
        if self.layers is not None:
            names = ", ".join(self.layers[:8]) + ", ..." * (len(self.layers) > 8)
            facts.append(f"{counted(len(self.layers), 'layer')} ({names})")
        return "; ".join([", ".join(facts), *self.remarks])


def require_room(source: Source, n_nodes: int, n_edges: int) -> None:
    """Refuse, before anything is allocated, a graph that could not be held and used."""
    size = " and ".join(counted(n, what) for n, what in ((n_nodes, "node"), (n_edges, "edge")) if n)
    require_memory(
        n_nodes * _BYTES_A_NODE + n_edges * _BYTES_AN_EDGE,
        f"{source.name}, with {size},",
        "Check that count. If it is right, take a part of the graph, or list only the edges, "
        "which leaves out the nodes that have none.",
    )
