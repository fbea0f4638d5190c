"""Several views of the same nodes: layers of a multiplex graph, and tables of features."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.factors import Matrix
from .graph import Graph
from .neighbours import neighbour_graph, points_of


@dataclass(frozen=True, eq=False)
class Features:
    """Marks a numpy, scipy or pandas table as features: a row a node, NaN where missing."""

    table: Any
    nodes: Sequence[Hashable] | None = None
    """The label of each row. By default a DataFrame's index, else 0, 1, 2 and so on."""
    names: Sequence[Hashable] | None = None
    """The name of each column. By default a DataFrame's columns, else 0, 1, 2 and so on."""


@dataclass(frozen=True, eq=False)
class View:
    """One view, with a row for every node of its :class:`Views`."""

    name: Hashable
    matrix: Matrix
    """A graph's adjacency, as in :class:`Graph`, or a table with NaN for missing values."""
    present: NDArray[np.bool_]
    """Marks the nodes that this view has. The rows of the others hold zeros, and are missing."""
    features: list[Hashable] | None = None
    """The column names of a table; None for a graph."""
    loops: NDArray[np.float64] | None = None
    """The weight of each node's self-loop, for a graph that has any."""

    @classmethod
    def of(cls, name: Hashable, graph: Graph, present: NDArray[np.bool_] | None = None) -> View:
        """Wrap a graph, which by default has all of its nodes."""
        present = np.ones(graph.n_nodes, dtype=bool) if present is None else present
        return cls(name, graph.adjacency, present, loops=graph.loops if graph.loops.any() else None)

    @property
    def is_graph(self) -> bool:
        return self.features is None

    @property
    def points(self) -> Matrix:
        """A table's present rows, scaled so that Euclidean distance tells how alike they are."""
        rows = self.matrix[self.present]
        return points_of(rows, rows)


@dataclass(frozen=True, eq=False, repr=False)
class Views:
    """Views whose rows are aligned on one list of nodes."""

    nodes: list[Hashable]
    views: tuple[View, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, graph: Graph, name: Hashable = 0) -> Views:
        """Wrap one graph."""
        return cls(graph.nodes, (View.of(name, graph),), graph.notes)

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def has_features(self) -> bool:
        return not all(view.is_graph for view in self.views)

    @property
    def isolated(self) -> NDArray[np.bool_]:
        """Marks the nodes that have no edge in any graph and no row in any table."""
        known = [~self.layer(v).isolated if v.is_graph else v.present for v in self.views]
        return ~np.any(known, axis=0)

    def layer(self, view: View) -> Graph:
        """Return a view as a graph on all the nodes. A table joins each row to the nearest ones."""
        if not view.is_graph:
            return self._neighbour_graphs[view]
        loops = np.zeros(self.n_nodes) if view.loops is None else view.loops
        return Graph(self.nodes, view.matrix, loops)

    @cached_property
    def _neighbour_graphs(self) -> dict[View, Graph]:
        tables = (view for view in self.views if not view.is_graph)
        return {view: neighbour_graph(self.nodes, view.matrix, view.present) for view in tables}

    @cached_property
    def graph(self) -> Graph:
        """The one graph view, or the sum of all, each scaled to a mean weight of 1.

        If no graph view has an edge, the tables' graphs of nearest neighbours are summed instead.
        """
        layers = [self.layer(view) for view in self.views if view.is_graph]
        if not any(layer.n_edges for layer in layers):
            layers = [self.layer(view) for view in self.views]
        if len(layers) == 1:
            return replace(layers[0], notes=self.notes)
        layers = [layer.unit_scaled() for layer in layers]
        total = sum((layer.adjacency for layer in layers), csr_array((self.n_nodes, self.n_nodes)))
        loops = np.sum([layer.loops for layer in layers], axis=0)
        return Graph(self.nodes, total, loops, self.notes)

    def subset(self, kept: NDArray[np.bool_]) -> Views:
        """Return the views of the marked nodes."""
        if kept.all():
            return self
        views = tuple(
            replace(
                view,
                matrix=view.matrix[kept][:, kept] if view.is_graph else view.matrix[kept],
                present=view.present[kept],
                loops=None if view.loops is None else view.loops[kept],
            )
            for view in self.views
        )
        return Views([self.nodes[at] for at in np.flatnonzero(kept).tolist()], views, self.notes)

    def unit_scaled(self) -> Views:
        """Return the views with each graph's weights scaled to a mean magnitude of 1."""
        return self.with_graphs(Graph.unit_scaled)

    def with_graphs(self, change: Callable[[Graph], Graph]) -> Views:
        """Return the views with a change applied to each graph among them."""
        views = tuple(
            View.of(v.name, change(self.layer(v)), v.present) if v.is_graph else v
            for v in self.views
        )
        return replace(self, views=views)

    def __repr__(self) -> str:
        names = ", ".join(repr(view.name) for view in self.views)
        return f"<Views of {self.n_nodes:,} nodes: {names}>"


def graph_of(data: Graph | Views, *, needed: bool = True) -> Graph:
    """Return the one graph that stands for the data; skip building it if it is not needed."""
    if isinstance(data, Graph):
        return data
    return data.graph if needed else Graph.edgeless(data.nodes)
