"""Hands a level back to networkx, igraph and AnnData."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..base.errors import GraphError
from ..base.factors import indicator
from ..data.alignment import positions
from ..data.attributes import exported
from ..data.convert import node_labels, weight_attribute
from ..data.graph import Graph
from ..data.kinds import is_instance
from ..data.observations import is_anndata
from .level import Level

if TYPE_CHECKING:
    import igraph

# Each attribute's default name, and its suffix if ``key_added`` is given. The first three
# attributes are always set.
_SUFFIXES = {
    "community": "",
    "communities": "_communities",
    "membership": "_membership",
    "community_name": "_name",
    "lasting_id": "_lasting_id",
    "community_confidence": "_confidence",
}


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

    if is_anndata(graph) and graph.isbacked:
        return graph.to_memory(copy=True)  # Its own copy would need another file.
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


def annotated(level: Level, graph: Any, key: str | None, confidence: bool) -> Any:
    """Set the node attributes on ``graph`` itself, and return it. ``key`` is scanpy's key_added."""
    if is_anndata(graph):
        return _with_columns(level, graph, key, confidence)
    attributes = _attributes(level, _rows(level, graph), key, confidence)
    if is_instance(graph, "igraph", "Graph"):
        _make_room(graph.vs, graph.vs.attributes(), key)
        for name, values in attributes.items():
            graph.vs[name] = values
        return graph
    rows = zip(*attributes.values(), strict=True)
    for (_, record), row in zip(graph.nodes(data=True), rows, strict=True):
        # Overwrite a set, as in networkx's LFR graphs, since graph files cannot store one.
        if record and not isinstance(record.get("community"), set):
            _make_room(record, record, key)
        record.update(zip(attributes, row, strict=True))
    if "estimated_with" in graph.graph:
        # A network from ratings records lists and dicts, which graph files cannot store.
        graph.graph = {k: v for k, v in graph.graph.items() if isinstance(v, str | int | float)}
    return graph


def _attributes(
    level: Level, rows: list[int], key: str | None, confidence: bool
) -> dict[str, list[Any]]:
    cover, primary = level.cover[rows], level.primary[rows]
    texts = list(map(str, cover.indices.tolist()))
    columns = {
        "community": primary.tolist(),
        "communities": [" ".join(texts[a:b]) for a, b in pairwise(cover.indptr.tolist())],
        "membership": level.memberships[rows, primary].tolist() if rows else [],
    }
    if level.given_names:
        names = [level.given_names.get(lasting, str(at)) for at, lasting in enumerate(level.ids)]
        columns["community_name"] = [names[at] for at in primary.tolist()]
    if level.lasting_ids is not None:
        columns["lasting_id"] = level.lasting_ids[primary].tolist()
    if confidence:
        columns["community_confidence"] = level.confidence[rows].tolist()
    called = dict(zip(_SUFFIXES, _names(key), strict=True))
    return {called[name]: values for name, values in columns.items()}


def _names(key: str | None) -> tuple[str, ...]:
    return tuple(name if key is None else key + suffix for name, suffix in _SUFFIXES.items())


def _make_room(table: Any, present: Collection[str], key: str | None) -> None:
    """Remove an earlier annotation, and rename the user's own attributes that would clash."""
    taken = [name for name in _names(key) if name in present]
    is_earlier = taken[:3] == list(_names(key)[:3])
    if key is not None and not is_earlier:
        return
    for name in taken:
        if not is_earlier:
            table[_free_name(name, present)] = table[name]
        del table[name]


def _free_name(name: str, taken: Collection[str]) -> str:
    return _free_name(f"input_{name}", taken) if name in taken else name


def _with_columns(level: Level, data: Any, key: str | None, confidence: bool) -> Any:
    """Annotate an AnnData. As in scanpy, the categories are strings, in numerical order."""
    import pandas as pd

    rows = positions(node_labels(data), level.nodes)
    if not (is_found := rows >= 0).any():
        raise GraphError(
            f"No observation is in the result, whose nodes are such as {level.nodes[:3]}. Find it "
            "on the AnnData, or on Features(table, nodes=adata.obs_names)."
        )
    columns = _attributes(level, rows[is_found].tolist(), key, confidence)
    found = pd.DataFrame(columns, data.obs_names[is_found])
    main, several, _, named, *_ = _names(key)
    found[main] = pd.Categorical(found[main]).rename_categories(str)
    found = found.astype({name: "category" for name in (several, named) if name in found})
    shares = "memberships" if key is None else f"{key}_memberships"
    if key is None and shares in data.obsm and "membership" not in data.obs:
        data.obsm[_free_name(shares, data.obsm)] = data.obsm[shares]
    _make_room(data.obs, data.obs, key)
    for name, column in found.items():
        data.obs[name] = column
        data.uns.pop(f"{name}_colors", None)  # Or scanpy would reuse the old colours.
    data.obsm[shares] = (indicator(rows, len(level.nodes)) @ level.memberships).toarray()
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
