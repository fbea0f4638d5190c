"""Reads what :meth:`Result.predict` takes, and lines it up with the views that were fitted."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import count, islice, repeat
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..base.errors import GraphError
from ..base.factors import indicator
from ..base.rows import gather
from ..data.alignment import align, as_graph, has_views, named_views, positions, split_layers
from ..data.bipartite import Bipartite
from ..data.convert import edge_attribute
from ..data.foreign import as_pandas, is_foreign, is_foreign_frame
from ..data.graph import Graph
from ..data.ids import MARKS, Found, NodeIndex, bare
from ..data.kinds import has_attributes, is_instance
from ..data.tabular.frames import is_edge_table
from ..data.tabular.names import DEFAULT_WEIGHT
from ..data.views import Features, View, Views
from .reading import end_options, inherited_ends

_OTHER_SIDE = " If the new node is of the second side, call it 'target {}'."


def as_new_views(new: Any, fitted: Views, options: Mapping[str, Any]) -> Graph | Views:
    """Convert new nodes' neighbours, a graph that holds new nodes, or some of the fitted views."""
    new, weight, layer = as_pandas(new), options["weight"], options["layer"]
    if isinstance(new, Views):
        return new
    if has_fitted_labels := _is_neighbour_map(new):
        new = _neighbour_graph(new, NodeIndex.of(fitted), weight)
    if layer is not None and has_attributes(new) and edge_attribute(new, layer):
        return split_layers(new, _usable(weight, [new]), layer)
    if not has_views(new):
        if not any(view.is_graph for view in fitted.views) and not has_attributes(new):
            raise GraphError("The result was fitted on tables. Wrap this in commdetect.Features.")
        ends = inherited_ends(end_options(options, fitted), new)
        graph = as_graph(new, _usable(weight, [new]), layer=None, **ends)
        return graph if has_fitted_labels else _on_fitted_sides(graph, new, fitted)

    sources = named_views(new)
    if not isinstance(new, Mapping):
        names = [view.name for view in fitted.views]
        if len(sources) != len(names):
            raise GraphError(
                f"The result has the views {names}, but got {len(sources)} without names. Pass "
                "one for each, or a dict of some of them by name."
            )
        sources = dict(zip(names, sources.values(), strict=True))
    return align(sources, _usable(weight, sources.values()), fitted)


def new_node_rows(given: Views, fitted: Views) -> Views:
    """Return the new nodes' rows in every fitted view, with that view's columns.

    A graph view's columns are the fitted nodes. Known nodes are left out, unless only tables are
    given: their rows are observations in their own right, whatever their labels.
    """
    by_name, names = {view.name: view for view in given.views}, [v.name for v in fitted.views]
    for name in by_name:
        if name not in names:
            raise GraphError(f"The result has no view {name!r}. Choose from {names}.")
    known = positions(given.nodes, fitted.nodes)
    is_new = (known < 0) | (not any(view.is_graph for view in given.views))
    nodes = [given.nodes[at] for at in np.flatnonzero(is_new).tolist()]

    views = []
    for old in fitted.views:
        view = by_name.get(old.name)
        if view is None:
            matrix = csr_array((len(nodes), old.matrix.shape[1]))
            views.append(View(old.name, matrix, np.zeros(len(nodes), dtype=bool), old.features))
            continue
        if view.is_graph != old.is_graph:
            kind = "a graph" if old.is_graph else "commdetect.Features"
            raise GraphError(f"View {old.name!r} was fitted as {kind}. Pass {kind} for it.")
        if old.is_graph:
            matrix = view.matrix[is_new] @ indicator(known, fitted.n_nodes)
        else:
            matrix = gather(view.matrix[is_new].T, _columns(old, view)).T
        views.append(View(old.name, matrix, view.present[is_new], old.features))
    return Views(nodes, tuple(views))


def _on_fitted_sides(graph: Graph, source: Any, fitted: Views) -> Graph:
    """Relabel new two-mode data with the fitted labels.

    The labels that conversion gives them depend on their shape and rows, so they may differ.

    Unlabelled columns are the fitted ones in order, and unlabelled rows are all new.
    """
    index, own = NodeIndex.of(fitted), NodeIndex.of(graph)
    if graph.sides is None or has_attributes(source):
        return replace(graph, nodes=_fitted_labels(graph, index)) if index.mark else graph
    if index.sides is None:
        return graph
    rows, columns = own.of_side(False), own.of_side(True)
    columns = list(map(bare, columns)) if own.mark else columns
    is_transposed = bool(own.side_names and index.side_called(own.side_names[0]))
    is_unlabelled = isinstance(source, Bipartite) and graph.nodes == list(range(graph.n_nodes))
    are_numbered = list(map(str, columns)) == list(map(str, range(len(columns))))
    if is_unlabelled or (are_numbered and fitted.nodes == list(range(fitted.n_nodes))):
        if len(columns) != len(known := index.of_side(True)):
            raise GraphError(
                f"The result has {len(known):,} columns, but got {len(columns):,} without labels. "
                "Pass the same columns, with 0 where there is no edge."
            )
        columns = known
    if is_unlabelled:
        taken = set(fitted.nodes)
        rows = list(islice((n for n in count(fitted.n_nodes) if n not in taken), len(rows)))
    rows = index.labels_of(rows, index.locate(rows, is_transposed))
    columns = index.labels_of(columns, index.locate(columns, not is_transposed), rows)
    of_side = iter(rows), iter(columns)
    return replace(graph, nodes=[next(of_side[side]) for side in graph.sides.tolist()])


def _fitted_labels(graph: Graph, index: NodeIndex) -> list[Hashable]:
    """Resolve a graph's ids where the fitted sides share some. Raise if nothing tells the side."""
    if any(bare(node, side) != node for node in graph.nodes for side in (False, True)):
        return index.labels_of(graph.nodes, index.locate(graph.nodes, side=False))
    if graph.sides is None:
        return index.labels(graph.nodes)
    first, second = (index.locate(graph.nodes, side).positions for side in (False, True))
    return index.labels_of(graph.nodes, Found(np.where(graph.sides, second, first), graph.sides))


def _columns(old: View, new: View) -> np.ndarray:
    """Find each fitted feature by name, or by position in a table without names.

    The one-hot column of a category that no new row has gets -1.
    """
    wanted, found = old.features or [], new.features or []
    columns = positions(wanted, found)
    if found == list(range(len(found))) and set(found) != set(wanted):
        if len(found) == len(wanted):
            return np.arange(len(found))
        raise GraphError(
            f"View {old.name!r} was fitted with {len(wanted):,} features, but got {len(found):,}. "
            "Pass the same columns, with NaN for values that are missing."
        )
    values = (old.categories or {}).items()
    unseen = {
        name for column, names in values if column in (new.categories or ()) for name in names
    }
    lacking = [name for name, at in zip(wanted, columns, strict=True) if at < 0]
    if lacking := [name for name in lacking if name not in unseen]:
        raise GraphError(
            f"View {old.name!r} lacks the feature {lacking[0]!r}. Pass the same columns, with NaN "
            "for values that are missing."
        )
    return columns


def _usable(weight: str | None, sources: Collection[Any]) -> str | None:
    """Return the weight attribute, unless no new edge has it: each then has weight 1."""
    graphs = [source for source in sources if not isinstance(source, Features)]
    if weight is None or weight == DEFAULT_WEIGHT or any(_may_have(x, weight) for x in graphs):
        return weight
    return DEFAULT_WEIGHT if all(isinstance(x, list | tuple | set) for x in graphs) else None


def _may_have(graph: Any, weight: str) -> bool:
    if has_attributes(graph):
        return bool(edge_attribute(graph, weight))
    if not is_edge_table(graph):
        return True
    if is_instance(graph, "pandas", "DataFrame"):
        return graph.shape[1] > 2 or weight in map(str, graph)
    return any(isinstance(edge[-1], Mapping) and weight in edge[-1] for edge in graph)


def _is_neighbour_map(new: Any) -> bool:
    """Tell ``{node: neighbours}`` from a dict of views."""
    return (
        isinstance(new, Mapping)
        and has_views(new)
        and not any(
            has_attributes(value)
            or isinstance(value, Graph | Features)
            or getattr(value, "ndim", 0) == 2
            or is_foreign_frame(value)
            for value in new.values()
        )
    )


def _neighbour_graph(new: Mapping[Hashable, Any], index: NodeIndex, weight: str | None) -> Any:
    """Build a graph from ``{node: neighbours}``.

    If the two sides share ids, a key belongs to the first side unless it is written "target 7".
    """
    import networkx

    known, graph = set(index.nodes), networkx.Graph()
    graph.add_nodes_from(new)
    for node, neighbours in new.items():
        if node in known:
            hint = f" If it is of the other side, call it 'source {node}' or 'target {node}'."
            raise GraphError(
                f"Node {node!r} is in the result already. Pass new nodes only."
                f"{hint if index.side_names else ''}"
            )
        if is_foreign(neighbours):
            neighbours = as_pandas(neighbours).tolist()
        if isinstance(neighbours, str) or not isinstance(neighbours, Iterable):
            raise GraphError(f"The neighbours of {node!r} must be a list, or a dict of weights.")
        pairs = neighbours.items() if hasattr(neighbours, "items") else zip(neighbours, repeat(1))
        for given, value in pairs:
            other = _neighbour(index, node, given, new) if isinstance(given, Hashable) else None
            if other not in known and other not in new:
                hint = _OTHER_SIDE.format(node) if index.mark and bare(node) == node else ""
                raise GraphError(
                    f"Node {given!r}, a neighbour of {node!r}, is not in the result.{hint}"
                )
            attributes = value if isinstance(value, Mapping) else {weight or DEFAULT_WEIGHT: value}
            graph.add_edges_from([(node, other, dict(attributes))])
    if index.side_names:
        _require_one_side(graph, new, set(index.of_side(False)), set(index.of_side(True)))
    return graph


def _require_one_side(graph: Any, new: Iterable[Hashable], *sides: set[Hashable]) -> None:
    """Refuse neighbours on both sides, as when an unknown item has the same id as a known user."""
    for node in new:
        first, second = (side.intersection(graph[node]) for side in sides)
        if first and second:
            raise GraphError(
                f"The neighbours {first.pop()!r} and {second.pop()!r} of {node!r} are on opposite "
                "sides of the result. Leave out those that it lacks, or pass a table of edges."
            )


def _neighbour(index: NodeIndex, node: Hashable, given: Hashable, new: Collection[Any]) -> Any:
    """Return the label of a new node's neighbour, or None if only the node's own side has it."""
    if not index.mark:
        return given
    is_second = bare(node) != node
    if (at := index.position(given, not is_second)) >= 0:
        return index.nodes[at]
    spellings = (given,) if is_second else (f"{mark}{bare(given)}" for mark in MARKS[1])
    return next((label for label in spellings if label in new), None)
