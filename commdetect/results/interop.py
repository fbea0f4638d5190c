"""Hands a level back to networkx, igraph and AnnData."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..base.errors import GraphError
from ..data.attributes import exported
from ..data.convert import node_labels, weight_attribute
from ..data.graph import Graph
from ..data.kinds import is_instance
from ..data.observations import is_anndata
from .level import Level

if TYPE_CHECKING:
    import igraph


def vertex_clustering(
    level: Level, graph: igraph.Graph, weight: str | None
) -> igraph.VertexClustering:
    import igraph

    membership = level.primary[_rows(level, _require_igraph(graph))].tolist()
    name = weight_attribute({x: graph.es[x] for x in graph.es.attributes()}, weight)
    values = [] if name is None else graph.es[name]
    weights = [1 if value is None else value for value in values] or None
    return igraph.VertexClustering(graph, membership, modularity_params={"weights": weights})


def vertex_cover(level: Level, graph: igraph.Graph) -> igraph.VertexCover:
    import igraph

    cover = level.cover[_rows(level, _require_igraph(graph))].tocsc()
    clusters = [cover.indices[start:stop].tolist() for start, stop in pairwise(cover.indptr)]
    return igraph.VertexCover(graph, clusters)


def with_attributes(graph: Graph) -> Any:
    """Return a networkx graph with the directions and the nodes' attributes."""
    copy = graph.to_networkx(directed=True)
    for name, values in exported(graph.attributes, graph).items():
        for node, value in zip(graph.nodes, values, strict=True):
            if value is not None:
                copy.nodes[node][name] = value
    return copy


def copied(graph: Any) -> Any:
    """Return ``graph.copy()``. networkx's own is three times slower on an undirected graph."""
    import networkx

    if type(graph) is not networkx.Graph:
        return graph.copy()
    copy = networkx.Graph()
    copy.graph.update(graph.graph)
    copy.add_nodes_from(graph.nodes(data=True))
    rows = dict(copy.adjacency())
    for (node, neighbours), row in zip(graph.adjacency(), rows.values(), strict=True):
        for other, record in neighbours.items():
            if other not in row:
                row[other] = rows[other][node] = record.copy()
    return copy


def annotated(level: Level, graph: Any) -> Any:
    """Set the node attributes on ``graph`` itself, and return it."""
    rows = _rows(level, graph)
    cover, primary = level.cover[rows], level.primary[rows]
    texts = list(map(str, cover.indices.tolist()))
    attributes = {
        "community": primary.tolist(),
        "communities": [" ".join(texts[a:b]) for a, b in pairwise(cover.indptr.tolist())],
        "membership": level.memberships[rows, primary].tolist() if rows else [],
    }
    if is_anndata(graph):
        return _with_columns(graph, attributes, level.memberships[rows])
    for name, values in attributes.items():
        if is_instance(graph, "igraph", "Graph"):
            graph.vs[name] = values
        else:
            for (_, record), value in zip(graph.nodes(data=True), values, strict=True):
                record[name] = value
    if is_instance(graph, "networkx", "Graph") and "estimated_with" in graph.graph:
        # The record of a network from ratings has lists and dicts, which no graph file holds.
        graph.graph = {k: v for k, v in graph.graph.items() if isinstance(v, str | int | float)}
    return graph


def _with_columns(data: Any, attributes: dict[str, Any], memberships: Any) -> Any:
    """Categories are text, as scanpy's own are, and in the order of their numbers."""
    import pandas as pd

    data.obs["community"] = pd.Categorical(attributes["community"]).rename_categories(str)
    data.obs["communities"] = pd.Categorical(attributes["communities"])
    data.obs["membership"] = attributes["membership"]
    data.obsm["memberships"] = memberships.toarray()
    data.uns.pop("community_colors", None)  # scanpy would paint new communities as the old ones.
    return data


def _require_igraph(graph: Any) -> Any:
    if not is_instance(graph, "igraph", "Graph"):
        raise GraphError(f"Expected an igraph graph, not {type(graph)}. Leave it out to get one.")
    return graph


def _rows(level: Level, graph: Any) -> list[int]:
    index = {node: position for position, node in enumerate(level.nodes)}
    try:
        return [index[node] for node in node_labels(graph)]
    except KeyError as error:
        raise GraphError(
            f"Node {error.args[0]!r} is not in the result. Pass the graph that it was found on."
        ) from None
