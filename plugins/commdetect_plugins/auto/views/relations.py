"""The edges of one sign in one view, and the weighted sum of views."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Views

from ...core.arrays import Floats
from ...core.evidence import weight_unit

# A row's ties to its nearest rows all rest on one observation, so they count as only this many.
_EDGES_A_ROW = 4


@dataclass(frozen=True, eq=False)
class Relation:
    """A view's attraction or its repulsion, as non-negative counts of edges."""

    view: int
    sign: int
    counts: csr_array


def counted_layers(data: Views) -> list[Graph]:
    """Return each view as a graph whose weights count edges, whatever their unit was."""
    layers = []
    for view in data.views:
        layer = data.layer(view)
        unit = weight_unit(layer.adjacency.data)
        if not view.is_graph and layer.n_edges:
            unit = layer.adjacency.sum() / view.present.sum() / _EDGES_A_ROW
        layers.append(graph_with(layer, layer.adjacency / unit))
    return layers


def relations_of(layers: Sequence[Graph]) -> list[Relation]:
    relations = []
    for view, layer in enumerate(layers):
        relations.append(Relation(view, 1, layer.attraction))
        if layer.is_signed:
            relations.append(Relation(view, -1, layer.attraction - layer.adjacency))
    return [relation for relation in relations if relation.counts.nnz]


def weighted_sum(layers: Sequence[Graph], weights: Iterable[float]) -> Graph:
    nothing = csr_array(layers[0].adjacency.shape)
    terms = (w * layer.adjacency for w, layer in zip(weights, layers, strict=True) if w)
    return graph_with(layers[0], sum(terms, nothing))


def graph_with(graph: Graph, adjacency: csr_array) -> Graph:
    """Return a graph of other edges on the same nodes."""
    return Graph(graph.nodes, adjacency, np.zeros(graph.n_nodes))


def quotient(above: Floats, below: Floats | float) -> Floats:
    """Divide, with 0 for 0 / 0."""
    return above / np.where(np.equal(below, 0), 1, below)
