"""Turns whatever :func:`detect` takes into a :class:`Graph` or aligned :class:`Views`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..base.errors import GraphError, OptionError
from ..base.memory import suggesting_a_cluster
from ..base.rows import canonical, gather
from .convert import edge_attribute, edge_table, observation_graph, one_graph
from .distances import require_pairwise
from .edge_arrays import array_edges, is_geometric
from .foreign import as_pandas
from .graph import Graph
from .ids import NodeIndex, labelled_alike
from .kinds import has_attributes, is_instance
from .tabular.frames import UnsettledTable, is_edge_table, table_edges
from .tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from .tabular.roles import EdgeOptions
from .views import Features, View, Views

if TYPE_CHECKING:
    from pandas import DataFrame


@overload
def as_graph(
    data: Any = ..., weight: str | None = ..., *, layer: None, **options: Any
) -> Graph: ...
@overload
def as_graph(
    data: Any = ..., weight: str | None = ..., **options: Any
) -> Graph | dict[str, Graph]: ...
@suggesting_a_cluster()  # type: ignore[misc]
def as_graph(
    data: Any = None,
    weight: str | None = DEFAULT_WEIGHT,
    *,
    edges: Any = None,
    source: Hashable = None,
    target: Hashable = None,
    layer: str | None = DEFAULT_LAYER,
    columns: str | Sequence[str] | None = None,
    nodes: DataFrame | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    neighbors_key: str | None = None,
) -> Graph | dict[str, Graph]:
    """Convert a networkx or igraph graph, a table of edges, or a matrix.

    A DataFrame of edges is read by the rules of :func:`read_graph`, but labels keep their types.

    Parameters
    ----------
    data
        A graph; a DataFrame or list of tuples with one edge in each row; a square scipy, numpy or
        pandas matrix; a :class:`Bipartite` one; an AnnData; or PyTorch Geometric's ``Data``. Tables
        of polars, Arrow, DuckDB and Dask are accepted as DataFrames. It is never changed.
    edges
        In place of ``data``, an array shaped (m, 2), (m, 3) with weights last, or (2, m).
    weight
        The column or edge attribute that holds weights. None gives every edge weight 1.
    source, target, layer, columns, directed, bipartite
        For a table of edges, as in :func:`read_graph`.
    nodes
        A DataFrame of attributes, with the nodes in its index or in a column. A node that is only
        in this table is added as an isolated node, unless ``data`` is a matrix or a :class:`Graph`,
        whose nodes are fixed.
    neighbors_key
        For an AnnData, the ``key_added`` of ``scanpy.pp.neighbors``, or a name in ``obsp``.

    Returns
    -------
    Graph or dict of Graph
        The graph, or one for each layer of a table that has layers.
    """
    if edges is not None and data is not None:
        raise OptionError("Pass either data or edges=, not both.")
    data = as_pandas(data)
    if neighbors_key is not None:
        data = observation_graph(data, weight, neighbors_key)
    are_named = source is not None or target is not None or columns is not None
    is_frame = is_instance(data, "pandas", "DataFrame")
    first, second = (None if name is None else str(name) for name in (source, target))
    options = EdgeOptions(first, second, weight, layer, columns, directed, bipartite)
    if edges is not None:
        table = array_edges(edges, options)
    elif is_edge_table(data) or (is_frame and (are_named or (bipartite and data.shape[1] == 2))):
        table = table_edges(data, options)
    elif are_named or bipartite or layer not in (None, DEFAULT_LAYER):
        raise OptionError(
            "source, target, layer, columns and bipartite are for a table of edges, but got "
            f"{type(data).__name__}. Leave them out, or wrap a matrix in commdetect.Bipartite."
        )
    elif nodes is None:
        return one_graph(data, weight)
    elif has_attributes(data):
        table = edge_table(data, weight)
    elif has_views(data) or isinstance(data, Views):
        raise OptionError("nodes= goes with one graph, but got views. Pass it to summary instead.")
    else:
        return _described(one_graph(data, weight), nodes)
    if nodes is not None:
        from .node_tables import NodeTable

        NodeTable.of(nodes, NodeIndex(table.nodes, table.sides, table.end_names)).add_to(table)
    return table.graph() if has_attributes(data) else table.graphs()


def _described(graph: Graph, nodes: DataFrame) -> Graph:
    """Return the graph with these attributes too. Rows of nodes that it lacks are dropped."""
    from .node_tables import NodeTable

    return NodeTable.of(nodes, NodeIndex.of(graph)).describe(graph)


def as_data(
    data: Any, weight: str | None = DEFAULT_WEIGHT, layer: str | None = DEFAULT_LAYER, **table: Any
) -> Graph | Views:
    """Convert one graph to a :class:`Graph`, and anything with views to :class:`Views`.

    ``table`` holds further options of :func:`as_graph`. The default ``layer`` splits only a table.
    """
    data = as_pandas(data)
    is_described = any(
        table.get(name) is not None
        for name in ("source", "target", "columns", "nodes", "neighbors_key")
    )
    if is_edge_table(data) or is_described or table.get("bipartite"):
        data, weight = as_graph(data, weight, layer=layer, **table), DEFAULT_WEIGHT
    elif layer is not None and layer is not DEFAULT_LAYER:
        return split_layers(data, weight, layer)
    if isinstance(data, Views):
        return data.with_graphs(lambda graph: one_graph(graph, weight))
    if not has_views(data):
        return one_graph(data, weight)
    aligned = align(named_views(data), weight)
    _require_overlap(aligned)
    for view in aligned.views:
        if view.metric == "precomputed":
            require_pairwise(view.matrix[view.present])
    return aligned


def has_views(data: object) -> bool:
    # scipy's dok_array is a dict.
    return isinstance(data, Features | Mapping | list | tuple) and not (
        issparse(data) or is_edge_table(data)
    )


def named_views(data: Any) -> dict[Hashable, Any]:
    """Return the views by name; those of a list are named 0, 1, 2 and so on."""
    if isinstance(data, Features):
        return {0: data}
    if not data:
        raise GraphError(f"The {type(data).__name__} of views is empty. Pass at least one graph.")
    views = data.items() if isinstance(data, Mapping) else enumerate(data)
    return {name: as_pandas(view) for name, view in views}


def align(
    sources: Mapping[Hashable, Any], weight: str | None, fitted: Views | None = None
) -> Views:
    """Convert each view, and put all on the union of their nodes, in order of appearance.

    The ids of two-mode data get the labels that they have in the ``fitted`` views.
    """
    weights = _weight_names(sources, weight)
    parts = {name: _convert(name, source, weights[name]) for name, source in sources.items()}
    _check_unlabelled(parts, [name for name, source in sources.items() if _is_unlabelled(source)])
    parts = _on_common_sides(parts, sources, fitted)
    nodes = list(dict.fromkeys(chain.from_iterable(part.nodes for part in parts.values())))
    views = tuple(spread(part.views[0], positions(nodes, part.nodes)) for part in parts.values())
    notes = _merged_notes({name: part.notes for name, part in parts.items()})
    lacking = [f"{(~v.present).sum():,} in view {v.name!r}" for v in views if not v.present.all()]
    if lacking:
        notes += (f"Nodes absent from a view count as missing there: {', '.join(lacking)}.",)
    return Views(nodes, views, notes, _merged_attributes(nodes, parts.values()))


def _on_common_sides(
    parts: dict[Hashable, Views], sources: Mapping[Hashable, Any], fitted: Views | None
) -> dict[Hashable, Views]:
    """With two-mode data, label nodes alike in every view, keeping user 7 and film 7 distinct."""
    indexes = {name: NodeIndex.of(part) for name, part in parts.items()}
    earlier = [] if fitted is None else [NodeIndex.of(fitted)]
    sided = [index for index in (*earlier, *indexes.values()) if index.sides is not None]
    if not sided:
        return parts
    whole = NodeIndex.union(sided)
    clashes = False
    for name, index in indexes.items():
        try:
            if index.sides is None:
                indexes[name] = whole.sided(index.nodes, _id_names(sources[name]))
                clashes |= whole.clashes_with(indexes[name])
            elif fitted is None:
                whole.require_same_kinds(index)
        except GraphError as error:
            raise GraphError(f"View {name!r}: {error}") from None
    labels = labelled_alike([*earlier, *indexes.values()], clashes)[len(earlier) :]
    return {name: replace(parts[name], nodes=x) for name, x in zip(parts, labels, strict=True)}


def _id_names(source: Any) -> list[Any]:
    """Return the names that a view gives its ids: those of its index or its edge columns."""
    table = source.table if isinstance(source, Features) else source
    if not is_instance(table, "pandas", "DataFrame"):
        table = None
    own = getattr(source.nodes, "name", None) if isinstance(source, Features) else None
    columns = list(table) if table is source and is_edge_table(table) else []
    return [own, *([] if table is None else table.index.names), *columns]


def _merged_attributes(nodes: list[Hashable], parts: Iterable[Views]) -> DataFrame | None:
    """Give each node each attribute from the first view that has a value for it."""
    tables = [
        part.attributes.set_axis(positions(part.nodes, nodes))
        for part in parts
        if part.attributes is not None
    ]
    if not tables:
        return None
    import pandas as pd

    return pd.concat(tables).groupby(level=0).first().reindex(range(len(nodes)))


def positions(wanted: list[Hashable], among: list[Hashable]) -> NDArray[np.int32]:
    """Return the position of each wanted label among the others, or -1."""
    index = {label: position for position, label in enumerate(among)}
    return np.array([index.get(label, -1) for label in wanted], dtype=np.int32)


def spread(view: View, rows: NDArray[np.int32]) -> View:
    """Return the view with the given rows, where -1 stands for an absent node."""
    present = np.append(view.present, False)[rows]
    own_rows = np.where(present, rows, -1)

    def square(matrix: Any) -> csr_array:
        return canonical(gather(gather(matrix, own_rows).T, rows).T)

    def per_node(values: NDArray[Any] | None) -> NDArray[Any] | None:
        return None if values is None else np.append(values, values.dtype.type(0))[rows]

    return replace(
        view,
        matrix=square(view.matrix) if view.is_graph else gather(view.matrix, own_rows),
        present=present,
        loops=per_node(view.loops),
        arcs=None if view.arcs is None else square(view.arcs),
        sides=per_node(view.sides),
        reverse_keyed=per_node(view.reverse_keyed),
    )


def split_layers(graph: Any, weight: str | None, layer: str) -> Views:
    """Make a view of each value of an edge attribute. It has the nodes that its edges touch."""
    if not has_attributes(graph):
        raise OptionError(
            f"layer={layer!r} splits a table of edges, or one networkx or igraph graph, but got "
            f"{type(graph).__name__}. Leave layer out."
        )
    edges = edge_table(graph, weight, layer)
    views, notes = [], {}
    for name, part, present in edges.layer_graphs():
        views.append(View.of(name, part, present))
        notes[name] = part.notes
    return Views(edges.nodes, tuple(views), _merged_notes(notes), part.attributes)


def _weight_names(
    sources: Mapping[Hashable, Any], weight: str | None
) -> dict[Hashable, str | None]:
    """Choose each view's weight attribute.

    Graphs without it are unweighted, if any graph has it.
    """
    names: dict[Hashable, str | None] = dict.fromkeys(sources, weight)
    if weight is None or weight == DEFAULT_WEIGHT:
        return names
    graphs = [name for name, source in sources.items() if has_attributes(source)]
    without = [name for name in graphs if edge_attribute(sources[name], weight) is None]
    names.update(dict.fromkeys(without if without != graphs else []))
    return names


def _convert(name: Hashable, source: Any, weight: str | None) -> Views:
    try:
        if isinstance(source, Features):
            from .features import table_view

            return table_view(name, source)
        if has_views(source):
            raise GraphError(
                f"Expected a graph or commdetect.Features, but got {type(source).__name__}. A list "
                "or dict holds views: make a networkx graph of neighbour lists first."
            )
        graph = as_graph(source, weight, layer=None)
    except UnsettledTable as error:
        raise GraphError(f"View {name!r}: {error.without_options()}") from None
    except (GraphError, OptionError) as error:
        raise type(error)(f"View {name!r}: {error}") from None
    return Views.of(graph, name)


def _is_unlabelled(source: Any) -> bool:
    if isinstance(source, Features):
        table = source.table
        is_array = issparse(table) or isinstance(table, np.ndarray | list | tuple)
        return source.nodes is None and is_array
    if is_instance(source, "igraph", "Graph"):
        return "name" not in source.vs.attributes()
    return issparse(source) or isinstance(source, np.ndarray) or is_geometric(source)


def _check_unlabelled(parts: Mapping[Hashable, Views], unlabelled: list[Hashable]) -> None:
    """Row i of an unlabelled view is node i, so no other view may have any other node."""
    if not unlabelled:
        return
    remedy = "Label the rows: Features(table, nodes=...), a DataFrame's index, or igraph's names."
    if len({parts[name].n_nodes for name in unlabelled}) > 1:
        heights = ", ".join(f"view {name!r} has {parts[name].n_nodes:,}" for name in unlabelled)
        raise GraphError(f"Views without labels need equally many rows, but {heights}. {remedy}")
    numbers = set(parts[unlabelled[0]].nodes)
    for name, part in parts.items():
        others = [node for node in part.nodes if node not in numbers]
        if others:
            raise GraphError(
                f"View {unlabelled[0]!r} has no labels, so its rows are nodes 0 to "
                f"{len(numbers) - 1}, but view {name!r} has node {others[0]!r}. {remedy}"
            )


def _require_overlap(data: Views) -> None:
    """Require that shared nodes link all the views, if only through other views."""
    left = [view for view in data.views if view.present.any()]
    if not left:
        return
    reached, linked = left[0].present, []
    while joining := [view for view in left if (view.present & reached).any()]:
        reached = np.any([reached, *(view.present for view in joining)], axis=0)
        linked += joining
        left = [view for view in left if view not in joining]
    if left:
        ours, theirs = (data.nodes[group[0].present.argmax()] for group in (linked, left))
        raise GraphError(
            f"No node is common to {_listed(v.name for v in linked)} (with nodes such as {ours!r}) "
            f"and {_listed(v.name for v in left)} (such as {theirs!r}). Give a node the same "
            "label, of the same type, in every view."
        )


def _merged_notes(notes: Mapping[Hashable, tuple[str, ...]]) -> tuple[str, ...]:
    """State each note once, with the views it is about unless that is all of them."""
    about: dict[str, list[Hashable]] = {}
    for name, sentences in notes.items():
        for sentence in sentences:
            about.setdefault(sentence, []).append(name)
    return tuple(
        sentence if len(names) == len(notes) else f"In {_listed(names)}: {sentence}"
        for sentence, names in about.items()
    )


def _listed(names: Iterable[Hashable]) -> str:
    shown = [repr(name) for name in names]
    return f"{'views' if len(shown) > 1 else 'view'} {', '.join(shown)}"
