"""What every reader finds in a file, and the graphs that it stands for."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...base.memory import require_memory
from ...data.edges import EdgeTable
from ...data.graph import Graph
from ...results.level import counted
from .labels import near_twins
from .source import Source

_BYTES_A_NODE, _BYTES_AN_EDGE = 400, 80


@dataclass(eq=False)
class ParsedEdges(EdgeTable):
    """The edges of a file. A weight is NaN where the file has none."""

    remarks: list[str] = field(default_factory=list)
    """How the file was understood."""

    def graphs(self) -> Graph | dict[str, Graph]:
        """Return the graph, or one for each layer on the nodes that it has."""
        twins = near_twins(self.nodes, "nodes"), near_twins(self.layers, "layers", True)
        self.notes += filter(None, twins)
        if self.weights is not None and (unset := np.isnan(self.weights)).any():
            self.weights[unset] = 1
            edges = counted(int(unset.sum()), "edge")
            self.notes.append(f"Weight 1 was given to {edges} without one.")
        if self.layer_of is None:
            return self.graph()

        # A node without any edge would be lost, so it joins the first layer.
        placed = np.bincount(self.ends.ravel(), minlength=len(self.nodes)) > 0
        placed[[node for nodes in self.present.values() for node in nodes]] = True
        self.present.setdefault(self.layers[0], []).extend(np.flatnonzero(~placed).tolist())
        return {str(name): graph.subset(present) for name, graph, present in self.layer_graphs()}

    def describe(self) -> str:
        """Return the numbers of nodes and edges, the weights, the direction and the remarks."""
        edges = counted(len(self.ends), "edge")
        if loops := int(np.count_nonzero(self.ends[:, 0] == self.ends[:, 1])):
            edges += f" ({counted(loops, 'self-loop')})"
        facts = [counted(len(self.nodes), "node"), edges]
        if self.weights is None or not len(self.weights):
            facts.append("unweighted")
        else:
            facts.append(f"weights {self.weights.min():.6g} to {self.weights.max():.6g}")
        facts.append("directed" if np.any(self.directed) else "undirected")
        if self.layers:
            names = self.layers if len(self.layers) <= 8 else [*self.layers[:8], "..."]
            facts.append(f"{counted(len(self.layers), 'layer')} ({', '.join(map(str, names))})")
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
