"""The one graph type that components see."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, diags_array, triu

from ..base.errors import GraphError

if TYPE_CHECKING:
    import igraph
    import networkx

# Scaled weights keep this many bits, so that w and 1000 w give the very same numbers.
_WEIGHT_BITS = 32
_LEAST_WEIGHT = 1e-60


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected weighted graph with the user's own node labels."""

    nodes: list[Hashable]
    adjacency: csr_array
    """Symmetric float64 weights, with sorted indices, no stored zeros and no diagonal."""
    loops: NDArray[np.float64]
    """The weight of each node's self-loop."""
    notes: tuple[str, ...] = ()
    """What conversion did to the input, such as summing the two directions of an edge."""

    @classmethod
    def from_edges(
        cls,
        nodes: list[Hashable],
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool = False,
    ) -> Graph:
        """Build a graph from positions in ``nodes``, summing edges that join the same pair."""
        n = len(nodes)
        tails, heads = np.asarray(sources, dtype=np.int32), np.asarray(targets, dtype=np.int32)
        values = np.ones(len(tails)) if weights is None else np.asarray(weights, dtype=np.float64)
        for at in np.flatnonzero(~np.isfinite(values))[:1]:
            raise bad_weight(nodes[tails[at]], nodes[heads[at]], float(values[at]))

        looped = tails == heads
        loops = np.bincount(tails[looped], values[looped], minlength=n).astype(np.float64)
        if looped.any():
            tails, heads, values = tails[~looped], heads[~looped], values[~looped]
        ends = np.minimum(tails, heads), np.maximum(tails, heads)
        upper = csr_array((values, ends), shape=(n, n))

        if not (np.isfinite(upper.data).all() and np.isfinite(loops).all()):
            summed = (upper + diags_array(loops)).tocoo()
            at = np.flatnonzero(~np.isfinite(summed.data))[0]
            raise bad_weight(nodes[summed.row[at]], nodes[summed.col[at]], float(summed.data[at]))

        notes = []
        if directed:
            notes.append("The graph is directed: weights were summed into undirected edges.")
        elif upper.nnz < len(values):
            notes.append(f"After summing parallel edges, {upper.nnz:,} of {len(values):,} remain.")
        return cls(nodes, upper + upper.T, loops, tuple(notes))

    @classmethod
    def edgeless(cls, nodes: list[Hashable]) -> Graph:
        return cls.from_edges(nodes, [], [])

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of joined pairs, without self-loops."""
        return int(self.adjacency.nnz // 2)

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """Each node's position."""
        return {node: position for position, node in enumerate(self.nodes)}

    @cached_property
    def is_signed(self) -> bool:
        return bool(self.adjacency.data.min(initial=0) < 0)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether any two edges differ in weight."""
        weights = self.adjacency.data
        return bool(len(weights) and weights.min() != weights.max())

    @property
    def attraction(self) -> csr_array:
        """The adjacency matrix without its negative edges."""
        return self.adjacency.maximum(0) if self.is_signed else self.adjacency

    @property
    def isolated(self) -> NDArray[np.bool_]:
        """Marks the nodes that have no edge to another node."""
        return np.diff(self.adjacency.indptr) == 0

    def edges(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """Return the two positions and the weight of each edge once, self-loops last."""
        upper, looped = triu(self.adjacency, format="coo"), np.flatnonzero(self.loops)
        return (
            np.concatenate([upper.row, looped], dtype=np.int32),
            np.concatenate([upper.col, looped], dtype=np.int32),
            np.concatenate([upper.data, self.loops[looped]]),
        )

    def subset(self, kept: NDArray[np.bool_]) -> Graph:
        """Return the graph among the marked nodes."""
        if kept.all():
            return self
        nodes = [self.nodes[position] for position in np.flatnonzero(kept).tolist()]
        rows = self.adjacency[kept]
        if rows.nnz == self.adjacency.nnz:
            # Only isolated nodes go, so the columns are just renumbered.
            columns = (np.cumsum(kept, dtype=np.int32) - 1)[rows.indices]
            adjacency = csr_array((rows.data, columns, rows.indptr), shape=(len(nodes),) * 2)
        else:
            adjacency = rows[:, kept]
        return Graph(nodes, adjacency, self.loops[kept], self.notes)

    def unit_scaled(self) -> Graph:
        """Return the graph with weights of mean magnitude 1, whatever their unit was."""
        old = self.adjacency
        if not old.nnz or (not self.is_weighted and old.data[0] == 1):
            return self
        largest = np.abs(old.data).max()
        weights = _rounded(old.data / largest)
        # An edge that is negligible beside the largest is still an edge.
        weights = np.copysign(np.maximum(np.abs(weights), _LEAST_WEIGHT), old.data)
        mean = np.abs(weights).mean()
        adjacency = csr_array((weights / mean, old.indices, old.indptr), shape=old.shape)
        return replace(self, adjacency=adjacency, loops=_rounded(self.loops / largest) / mean)

    def to_networkx(self) -> networkx.Graph:
        """Return a networkx graph with the same labels and a ``weight`` on each edge."""
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(self.nodes)
        edges = zip(*(part.tolist() for part in self.edges()), strict=True)
        graph.add_weighted_edges_from((self.nodes[u], self.nodes[v], w) for u, v, w in edges)
        return graph

    def to_igraph(self) -> igraph.Graph:
        """Return an igraph graph whose vertex i is ``nodes[i]``, with a ``weight`` on each edge."""
        import igraph

        sources, targets, weights = (part.tolist() for part in self.edges())
        graph = igraph.Graph(self.n_nodes, list(zip(sources, targets, strict=True)))
        graph.es["weight"] = weights
        if self.nodes != list(range(self.n_nodes)):
            graph.vs["name"] = self.nodes
        return graph

    def __repr__(self) -> str:
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} edges>"


def bad_weight(source: Hashable, target: Hashable, weight: object) -> GraphError:
    return GraphError(
        f"Weights must be finite numbers, but edge ({source!r}, {target!r}) has weight "
        f"{weight!r}. Correct it, or pass weight=None to ignore the weights."
    )


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2.0**_WEIGHT_BITS), exponent - _WEIGHT_BITS)
