"""The edges of one sign in one view, and the weighted sum of views."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Matrix, View, Views

from .arrays import Flags
from .evidence import weight_unit
from .weighting import reweighted, usual_weighting

# A row's edges to its nearest neighbours all come from one observation, so together they count as
# only this many independent edges.
EDGES_A_ROW = 4


@dataclass(frozen=True, eq=False)
class Relation:
    """The positive or the negative edges of a view, as non-negative counts."""

    view: int
    sign: int
    counts: csr_array


def counted_layers(data: Views) -> list[Graph]:
    """Return each view as a graph whose weights are rescaled to act as counts of edges."""
    return [counted_layer(data, view) for view in data.views]


def counted_layer(data: Views, view: View) -> Graph:
    layer = data.layer(view)
    if not view.is_graph and layer.n_edges:
        unit = layer.adjacency.sum() / view.present.sum() / EDGES_A_ROW
    else:
        layer = reweighted(layer, usual_weighting(layer))
        unit = weight_unit(layer.adjacency.data)
    return graph_with(layer, layer.adjacency / unit)


def with_points(
    view: View, points: Matrix, present: Flags, metric: Literal["euclidean", "cosine", "manhattan"]
) -> View:
    """Return the view with these points as its rows, to be compared without further scaling."""
    columns: list[Hashable] = list(range(points.shape[1]))
    return replace(
        view, matrix=points, present=present, features=columns, metric=metric, scale=False
    )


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
