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
from ..data.bipartite import Bipartite, plain_label
from ..data.convert import edge_attribute
from ..data.graph import Graph, kept_nodes
from ..data.kinds import has_attributes, is_instance
from ..data.tabular.frames import is_edge_table
from ..data.tabular.names import DEFAULT_WEIGHT
from ..data.views import Features, View, Views
from .reading import inherited_ends


def as_new_views(new: Any, fitted: Views, options: Mapping[str, Any]) -> Graph | Views:
    """Convert new nodes' neighbours, a graph that holds new nodes, or some of the fitted views."""
    weight, layer = options["weight"], options["layer"]
    if isinstance(new, Views):
        return new
    if _is_neighbour_map(new):
        new = _neighbour_graph(new, fitted.nodes, weight)
    if layer is not None and has_attributes(new) and edge_attribute(new, layer):
        return split_layers(new, _usable(weight, [new]), layer)
    if not has_views(new):
        if not any(view.is_graph for view in fitted.views) and not has_attributes(new):
            raise GraphError("The result was fitted on tables. Wrap this in commdetect.Features.")
        graph = as_graph(new, _usable(weight, [new]), layer=None, **inherited_ends(options, new))
        return graph if has_attributes(new) else _on_fitted_sides(graph, new, fitted)

    sources = named_views(new)
    if not isinstance(new, Mapping):
        names = [view.name for view in fitted.views]
        if len(sources) != len(names):
            raise GraphError(
                f"The result has the views {names}, but got {len(sources)} without names. Pass "
                "one for each, or a dict of some of them by name."
            )
        sources = dict(zip(names, sources.values(), strict=True))
    return align(sources, _usable(weight, sources.values()))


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
    """Give two-mode data the fitted labels. Its own depend on its size, and on which rows it has.

    Unlabelled columns are the fitted ones in order, and unlabelled rows are all new.
    """
    sides = next((view.sides for view in fitted.views if view.sides is not None), None)
    if graph.sides is None or sides is None:
        return graph
    known = kept_nodes(fitted.nodes, sides)
    rows, columns = (kept_nodes(graph.nodes, side) for side in (~graph.sides, graph.sides))
    is_unlabelled = isinstance(source, Bipartite) and graph.nodes == list(range(graph.n_nodes))
    by_name = {plain_label(node): node for node in known}
    are_numbered = list(map(plain_label, columns)) == list(map(str, range(len(columns))))
    if is_unlabelled or (are_numbered and fitted.nodes == list(range(fitted.n_nodes))):
        if len(columns) != len(known):
            raise GraphError(
                f"The result has {len(known):,} columns, but got {len(columns):,} without labels. "
                "Pass the same columns, with 0 where there is no edge."
            )
        by_name = dict(zip(map(plain_label, columns), known, strict=True))
    taken = {*fitted.nodes}
    if is_unlabelled:
        rows = list(islice((n for n in count(fitted.n_nodes) if n not in taken), len(rows)))
    if clashes := set(rows).intersection(known):
        raise GraphError(
            f"The row {clashes.pop()!r} has the label of one of the result's columns. Rename it."
        )
    taken.update(rows)
    columns = [by_name.get(plain_label(x), f"column {x}" if x in taken else x) for x in columns]
    of_side = iter(rows), iter(columns)
    return replace(graph, nodes=[next(of_side[side]) for side in graph.sides.tolist()])


def _columns(old: View, new: View) -> np.ndarray:
    """Find each fitted feature by name, or by position in a table without names.

    A value of a categorical column that no new row has gets -1.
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
            for value in new.values()
        )
    )


def _neighbour_graph(new: Mapping[Hashable, Any], nodes: list[Hashable], weight: str | None) -> Any:
    import networkx

    known, graph = set(nodes), networkx.Graph()
    graph.add_nodes_from(new)
    for node, neighbours in new.items():
        if node in known:
            raise GraphError(f"Node {node!r} is in the result already. Pass new nodes only.")
        if isinstance(neighbours, str) or not isinstance(neighbours, Iterable):
            raise GraphError(f"The neighbours of {node!r} must be a list, or a dict of weights.")
        pairs = neighbours.items() if hasattr(neighbours, "items") else zip(neighbours, repeat(1))
        for other, value in pairs:
            if not isinstance(other, Hashable) or (other not in known and other not in new):
                raise GraphError(f"Node {other!r}, a neighbour of {node!r}, is not in the result.")
            attributes = value if isinstance(value, Mapping) else {weight or DEFAULT_WEIGHT: value}
            graph.add_edges_from([(node, other, dict(attributes))])
    return graph
