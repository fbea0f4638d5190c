"""Several views of the same nodes: layers of a multiplex graph, and tables of features."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.factors import Matrix
from .distinct import distinct_rows
from .foreign import as_pandas
from .graph import Graph, Selection, among, keeps_all, kept_nodes, kept_rows
from .neighbours import Neighbours, joined_rows
from .space import Metric, Points, Space

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Features:
    """Marks an array, sparse matrix or DataFrame as features: a row a node, NaN where missing.

    A column of text, or of pandas' category type, becomes a column of 0 and 1 for each value.
    """

    table: Any
    nodes: Sequence[Hashable] | None = None
    """The label of each row. By default a DataFrame's index, else 0, 1, 2 and so on."""
    names: Sequence[Hashable] | None = None
    """The name of each column. By default a DataFrame's columns, else 0, 1, 2 and so on."""
    n_neighbors: int | None = None
    """How many nearest rows each row is joined to. By default 15, or √n in a short table."""
    metric: Metric | None = None
    """By default "cosine" for a table that is over three quarters zeros, else "euclidean".

    With "precomputed", the table holds the distances between its rows.
    """
    scale: bool | None = None
    """Whether each column is scaled on its own. By default it is, unless all share a unit."""

    def __post_init__(self) -> None:
        for name in ("table", "nodes", "names"):
            object.__setattr__(self, name, as_pandas(getattr(self, name)))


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
    arcs: csr_array | None = None
    """As in :class:`Graph`, like ``sides``, ``reverse_keyed`` and the last two."""
    sides: NDArray[np.bool_] | None = None
    reverse_keyed: NDArray[np.bool_] | None = None
    n_neighbors: int | None = None
    """As in :class:`Features`, like ``metric`` and ``scale``."""
    metric: Metric | None = None
    scale: bool | None = None
    categories: dict[Hashable, list[Hashable]] | None = None
    """For each of the user's categorical columns, the features that stand for its values."""
    estimated_with: Mapping[str, Any] | None = None
    side_names: tuple[str, str] | None = None

    @classmethod
    def of(cls, name: Hashable, graph: Graph, present: NDArray[np.bool_] | None = None) -> View:
        """Return ``graph`` as the view ``name``, with the nodes ``present``: by default all."""
        present = np.ones(graph.n_nodes, dtype=bool) if present is None else present
        return cls(
            name,
            graph.adjacency,
            present,
            loops=graph.loops if graph.loops.any() else None,
            arcs=graph.arcs,
            sides=graph.sides,
            reverse_keyed=graph.reverse_keyed,
            estimated_with=graph.estimated_with,
            side_names=graph.side_names,
        )

    @property
    def is_graph(self) -> bool:
        return self.features is None

    @cached_property
    def distinct_rows(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Among a table's present rows: the position of one of each kind, and each one's kind."""
        return distinct_rows(self.matrix if self.present.all() else self.matrix[self.present])

    @cached_property
    def space(self) -> Space:
        """How a table's rows are compared."""
        return Space.of(self.distinct, self.metric, self.scale, bool(self.categories))

    @cached_property
    def points(self) -> Points:
        """A table's present rows, dense and placed so that distance tells how alike they are."""
        return self.space.place(self.distinct)[self.distinct_rows[1]]

    @property
    def distinct(self) -> Matrix:
        """One of each kind of a table's present rows, in the order of ``distinct_rows``."""
        return self.matrix[np.flatnonzero(self.present)[self.distinct_rows[0]]]

    @cached_property
    def neighbours(self) -> Neighbours:
        """A table's distinct rows, and the nearest of each."""
        return Neighbours.of(self)

    @cached_property
    def adjacency(self) -> csr_array:
        """A graph's own matrix, or that which joins each row of a table to its nearest."""
        return self.matrix if self.is_graph else joined_rows(self)


@dataclass(frozen=True, eq=False, repr=False)
class Views:
    """Views whose rows are aligned on one list of nodes."""

    nodes: list[Hashable]
    views: tuple[View, ...]
    notes: tuple[str, ...] = ()
    attributes: DataFrame | None = None
    """What else is known of the nodes. Row i is ``nodes[i]``."""

    @classmethod
    def of(cls, graph: Graph, name: Hashable = 0) -> Views:
        """Return ``graph`` as the only view, called ``name``."""
        return cls(graph.nodes, (View.of(name, graph),), graph.notes, graph.attributes)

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
        """Return ``view`` as a graph on all the nodes. A table joins each row to its nearest."""
        loops = np.zeros(self.n_nodes) if view.loops is None else view.loops
        return Graph(
            self.nodes,
            view.adjacency,
            loops,
            arcs=view.arcs,
            sides=view.sides,
            attributes=self.attributes,
            reverse_keyed=view.reverse_keyed,
            estimated_with=view.estimated_with,
            side_names=view.side_names,
        )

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
        flipped = [layer.reverse_keyed for layer in layers if layer.reverse_keyed is not None]
        return Graph(
            self.nodes,
            total,
            loops,
            self.notes,
            arcs=_summed_arcs(layers),
            sides=_common_sides(layers, total),
            attributes=self.attributes,
            reverse_keyed=np.any(flipped, axis=0) if flipped else None,
            estimated_with={} if any(layer.is_questionnaire for layer in layers) else None,
            side_names=next((layer.side_names for layer in layers if layer.side_names), None),
        )

    def subset(self, kept: Selection) -> Views:
        """Return the views of the nodes that ``kept`` marks, or lists by position."""
        if keeps_all(kept, self.n_nodes):
            return self
        views = tuple(
            replace(
                view,
                matrix=among(view.matrix, kept) if view.is_graph else view.matrix[kept],
                present=view.present[kept],
                loops=None if view.loops is None else view.loops[kept],
                arcs=None if view.arcs is None else among(view.arcs, kept),
                sides=None if view.sides is None else view.sides[kept],
                reverse_keyed=None if view.reverse_keyed is None else view.reverse_keyed[kept],
            )
            for view in self.views
        )
        nodes = kept_nodes(self.nodes, kept)
        return Views(nodes, views, self.notes, kept_rows(self.attributes, kept))

    def unit_scaled(self) -> Views:
        """Return the views with each graph's weights scaled to a mean magnitude of 1."""
        return self.with_graphs(Graph.unit_scaled)

    def with_graphs(self, change: Callable[[Graph], Graph]) -> Views:
        """Return the views with ``change`` applied to each graph among them."""
        views = tuple(
            View.of(v.name, change(self.layer(v)), v.present) if v.is_graph else v
            for v in self.views
        )
        return replace(self, views=views)

    def __repr__(self) -> str:
        names = ", ".join(repr(view.name) for view in self.views)
        return f"<Views of {self.n_nodes:,} nodes: {names}>"


def _summed_arcs(layers: list[Graph]) -> csr_array | None:
    """An undirected layer among directed ones gives half of each weight to each direction."""
    if all(layer.arcs is None for layer in layers):
        return None
    first, *others = (layer.adjacency / 2 if layer.arcs is None else layer.arcs for layer in layers)
    return sum(others, first)


def _common_sides(layers: list[Graph], total: csr_array) -> NDArray[np.bool_] | None:
    """The sum of bipartite layers has their sides, if each of its edges still joins the two."""
    known = [layer.sides for layer in layers if layer.sides is not None]
    if not known:
        return None
    sides = np.any(known, axis=0)
    sources, targets = total.nonzero()
    return sides if (sides[sources] != sides[targets]).all() else None


def graph_of(data: Graph | Views, *, needed: bool = True) -> Graph:
    """Return the one graph that stands for the data; skip building it if it is not needed."""
    if isinstance(data, Graph):
        return data
    return data.graph if needed else Graph.edgeless(data.nodes)
