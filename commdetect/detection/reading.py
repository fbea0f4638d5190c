"""Converts what :func:`detect` is given, and records how, so that a later call can do the same."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..data.alignment import as_data
from ..data.foreign import as_pandas
from ..data.graph import Graph
from ..data.ids import NodeIndex
from ..data.kinds import has_attributes, is_instance
from ..data.observations import is_anndata
from ..data.tabular.frames import is_edge_table, names_edges
from ..data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from ..data.views import Views
from ..results.result import Result


def read_input(
    graph: Any,
    start: Result | None,
    weight: str | None,
    layer: str | None,
    nodes: Any,
    directed: bool | None = None,
    **ends: Any,
) -> tuple[Graph | Views, dict[str, Any]]:
    """Return the converted data, and the options used. Unset ones default to those of ``start``.

    ``ends`` holds ``source``, ``target``, ``columns``, ``bipartite`` and ``neighbors_key``.
    """
    graph = as_pandas(graph)
    ends = {name: value for name, value in ends.items() if value is not None}
    if not isinstance(ends.get("columns", ""), str):
        ends["columns"] = ",".join(ends["columns"])
    if start is not None:
        if layer is DEFAULT_LAYER and is_edge_table(graph):
            layer = (start.options["layer"] or layer) if isinstance(start.data, Views) else None
        elif (layer is None or layer is DEFAULT_LAYER) and has_attributes(graph):
            layer = start.options["layer"]
        if is_anndata(graph) and "neighbors_key" in start.options:
            ends.setdefault("neighbors_key", start.options["neighbors_key"])
        weight = start.options["weight"] if weight is DEFAULT_WEIGHT else weight
        ends = inherited_ends(end_options(start.options, start.data), graph, ends) | ends

    data = as_data(graph, weight, layer, nodes=nodes, directed=directed or None, **ends)
    if layer is DEFAULT_LAYER:
        layer = str(layer) if isinstance(data, Views) and is_edge_table(graph) else None
    return data, {"weight": weight and str(weight), "layer": layer, **ends}


def end_options(options: Mapping[str, Any], data: Graph | Views) -> dict[str, Any]:
    """Return a result's options, plus those that read a later edge table as two-mode too."""
    index = NodeIndex.of(data)
    if not (index.mark or options.get("bipartite")):
        return dict(options)
    # Record the columns by name, since a later table may have them in the other order.
    ends = dict(zip(("source", "target"), index.side_names or (), strict=False))
    return {"bipartite": True, **({} if "columns" in options else ends), **options}


def carried_over(options: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    """Return a result's options for the source and target columns, unless ``given`` sets them."""
    are_named = any(name in given for name in ("source", "target", "columns"))
    roles = ("bipartite",) if are_named else ("source", "target", "columns", "bipartite")
    return {role: options[role] for role in roles if role in options}


def inherited_ends(
    options: Mapping[str, Any], graph: Any, given: Collection[str] = ()
) -> dict[str, Any]:
    """Return the options from :func:`carried_over` that apply to this kind of ``graph``."""
    header = [*graph.index.names, *graph] if is_instance(graph, "pandas", "DataFrame") else []
    ends = carried_over(options, given)
    named = {str(ends[end]) for end in ("source", "target") if end in ends}
    has_ends = bool(named) and named <= set(map(str, header))
    suits = {
        "columns": header and is_edge_table(graph) and not names_edges(graph),
        "bipartite": has_ends or is_edge_table(graph),
    }
    return {role: value for role, value in ends.items() if suits.get(role, has_ends)}
