"""Builds a graph or its layers from a table of edges. Every reader and converter uses this."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..base.wording import counted
from .attributes import (
    ESTIMATED_BY,
    REVERSE_KEYED,
    SIDE,
    Columns,
    attribute_table,
    declared_sides,
    declares_questionnaire,
    merged,
)
from .bipartite import both_sides
from .graph import Graph
from .tabular.labels import as_text, near_twins

if TYPE_CHECKING:
    from pandas import DataFrame

# Beyond this, labels are not typed by hand, so differences in case are taken as intended.
_MAX_TYPED = 10_000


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
    sides: NDArray[np.bool_] | None = None
    of_nodes: Columns = field(default_factory=dict)
    """The nodes' attributes, which may declare sides and reverse-keyed nodes too."""
    notes: list[str] = field(default_factory=list)
    """Notes that the result should record."""
    estimated_with: dict[str, Any] | None = None
    remarks: list[str] = field(default_factory=list)
    """Notes on how a file was parsed."""
    end_names: tuple[str, str] | None = None
    """The header's names for the source and target columns."""
    given: DataFrame | None = None
    """Further attributes from the user's own table, whose columns keep their types."""

    def settle(self, directed: bool | None, bipartite: bool | None) -> None:
        """Apply the user's ``directed`` and ``bipartite`` options."""
        if directed is not None:
            self.directed = directed
        if bipartite and self.sides is None:
            first, sources = np.unique(self.ends[:, 0], return_inverse=True)
            second, targets = np.unique(self.ends[:, 1], return_inverse=True)
            labels = ([self.nodes[at] for at in side.tolist()] for side in (first, second))
            self.nodes = both_sides(next(labels), next(labels), "target")
            self.ends = np.column_stack([sources, targets + len(first)]).astype(np.int32)
            self.sides = np.arange(len(self.nodes)) >= len(first)

    def add_attributes(
        self, nodes: list[Hashable], sides: NDArray[np.bool_] | None, table: DataFrame
    ) -> None:
        """Add attributes for ``nodes``: this table's nodes, followed by any isolated ones."""
        n_added = len(nodes) - len(self.nodes)
        own = {name: values + [None] * n_added for name, values in self.of_nodes.items()}
        declaring = [x for x in (SIDE, "type", REVERSE_KEYED, ESTIMATED_BY) if x in table]
        declared = table[declaring].astype(object)
        own |= {str(k): x.tolist() for k, x in declared.where(declared.notna(), None).items()}
        self.nodes, self.sides, self.of_nodes = nodes, sides, own
        self.given = table.drop(columns=declaring)

    def graphs(self) -> Graph | dict[str, Graph]:
        """Return the graph, or one for each layer. An edge whose weight is NaN gets weight 1."""
        of_nodes = near_twins(self.nodes, "nodes", loosely=len(self.nodes) <= _MAX_TYPED)
        self.notes += filter(None, (of_nodes, near_twins(self.layers, "layers", loosely=True)))
        if self.weights is not None and (unset := np.isnan(self.weights)).any():
            if unset.all():
                self.weights = None
            else:
                self.weights[unset] = 1
                edges = counted(int(unset.sum()), "edge")
                self.notes.append(f"Weight 1 was given to {edges} without one.")
        if self.layer_of is None:
            return self.graph()

        # A node without any edge would be lost, so it joins the first layer.
        placed = np.bincount(self.ends.ravel(), minlength=len(self.nodes)) > 0
        placed[[node for nodes in self.present.values() for node in nodes]] = True
        self.present.setdefault(self.layers[0], []).extend(np.flatnonzero(~placed).tolist())
        return {as_text(name): graph.subset(own) for name, graph, own in self.layer_graphs()}

    def graph(self) -> Graph:
        """Return the graph of all edges, whatever their layers."""
        return self._graph(slice(None), np.ones(len(self.nodes), dtype=bool))

    def layer_graphs(self) -> Iterator[tuple[Hashable, Graph, NDArray[np.bool_]]]:
        """Yield each layer's name, its graph on all the nodes, and a mask of its own nodes."""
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
        sides, attributes, reverse_keyed = self._node_facts
        notes = (*self.notes, *graph.notes)
        is_questionnaire = self.estimated_with or declares_questionnaire(self.of_nodes)
        graph = replace(
            graph,
            notes=notes,
            sides=sides,
            side_names=None if self.sides is None else self.end_names,
            attributes=attributes,
            estimated_with=(self.estimated_with or {}) if is_questionnaire else None,
        )
        if reverse_keyed is None or (self.weights is None and len(self.ends)):
            return graph
        return graph.with_signs_flipped(reverse_keyed & present)

    @cached_property
    def _node_facts(self) -> tuple[Any, Any, Any]:
        """The sides, the table of attributes and the reverse-keyed nodes, for all layers."""
        sides = declared_sides(self.of_nodes, self.ends) if self.sides is None else self.sides
        marks = [as_text(mark).lower() for mark in self.of_nodes.get(REVERSE_KEYED, [])]
        reverse_keyed = np.isin(marks, ["1", "true"]) if marks else None
        return sides, merged(attribute_table(self.of_nodes), self.given), reverse_keyed
