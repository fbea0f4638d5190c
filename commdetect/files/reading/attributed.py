"""Finds labels, weights and layers among the attributes of a graph file's nodes and edges."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ContentError, first_few, suggest
from ...base.wording import option
from ...data.attributes import Columns, as_columns
from ...data.edges import EdgeTable
from ...data.tabular import names
from ...data.tabular.labels import as_text, numbered
from ...data.tabular.roles import EdgeOptions

Record = dict[str, Any]
# yEd numbers the nodes in its group n1 as n1::n0, n1::n1 and so on.
_COUNTING_ID = re.compile(r"[n-]?\d+(::n\d+)*")
_TYPES: dict[str | None, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal", "numeric"), float),
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
}


@dataclass
class Attributed:
    """Collects the nodes and edges of a file, each with a record of attributes."""

    positions: dict[str, int] = field(default_factory=dict)
    """Each node's position by its id. An edge may name a node that is not declared, or not yet."""
    nodes: dict[int, Record] = field(default_factory=dict)
    ends: list[int] = field(default_factory=list)
    edges: list[Record] = field(default_factory=list)
    of_edges: Columns = field(default_factory=dict)
    """In place of ``edges``, from a reader that has whole columns."""
    is_arc: list[bool] = field(default_factory=list)
    defaults: dict[str, Record] = field(default_factory=lambda: {"node": {}, "edge": {}})
    sides: NDArray[np.bool_] | None = None
    layers: dict[Hashable, list[int]] = field(default_factory=dict)
    """The layers that the file declares, each with the nodes that it lists there."""
    ids_are_labels: bool = False
    whole_ids: dict[Hashable, int] = field(default_factory=dict)
    """The ids that are integers in a typed format such as JSON, keyed by their text."""
    declares_direction: bool = True
    """Whether the file says which edges are directed. If not, the user's option decides."""
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def position(self, node: str) -> int:
        return self.positions.setdefault(node, len(self.positions))

    def add_node(self, node: str, record: Record) -> None:
        if self.nodes.setdefault(self.position(node), record) is not record:
            raise ContentError(f"Two nodes have the id {node!r}. Make each one distinct.")

    def add_edge(self, source: str, target: str, record: Record, is_arc: bool) -> None:
        self.ends += self.position(source), self.position(target)
        self.edges.append(record)
        self.is_arc.append(is_arc)

    def require_declared(self) -> None:
        """If the file declares any nodes, refuse an edge to an undeclared one."""
        unknown = [node for node, at in self.positions.items() if at not in self.nodes]
        if self.nodes and unknown:
            raise ContentError(
                f"An edge has the end {unknown[0]!r}, but no node has that id. Correct the edge, "
                "or add the node."
            )

    def of_nodes(self) -> Columns:
        records = [self.nodes.get(at, {}) for at in range(len(self.positions))]
        return as_columns(records, self.defaults["node"])

    def labels(self, of_nodes: Columns, attribute: str | None) -> list[Hashable]:
        """Return the ids, or by default the nodes' distinct names if the ids are mere counters."""
        ids = list(self.positions)
        only_count = not self.ids_are_labels and all(map(_COUNTING_ID.fullmatch, ids))
        if attribute == "id" or (attribute is None and not only_count):
            return list(ids)
        for name in ("name", "label") if attribute is None else (attribute,):
            values = chosen(of_nodes, "labels", name, needed=attribute is not None)
            labels: list[Any] = [as_text(value) for value in values or [None]]
            if values and None not in values and len(set(labels)) == len(labels):
                return labels
        if attribute is not None:
            raise ContentError(
                f"Not every node has a {attribute!r} of its own. Pass {option('labels', 'id')}."
            )
        return list(ids)

    def edge_table(self, options: EdgeOptions, labels: str | None) -> EdgeTable:
        of_nodes = self.of_nodes()
        of_edges = self.of_edges or as_columns(self.edges, self.defaults["edge"])
        nodes, ends = self.labels(of_nodes, labels), np.array(self.ends, np.int32).reshape(-1, 2)
        table = EdgeTable(nodes, ends, directed=np.array(self.is_arc, dtype=bool), notes=self.notes)
        table.sides, table.remarks = self.sides, self.remarks
        table.of_nodes = {name: x for name, x in of_nodes.items() if list(map(as_text, x)) != nodes}
        table.nodes = [self.whole_ids.get(x, x) for x in nodes] if self.whole_ids else nodes
        if options.layer == names.DEFAULT_LAYER:
            table.layers, table.present = list(self.layers), self.layers
        use_attributes(table, of_edges, options)
        table.settle(None if self.declares_direction else options.directed, None)
        return table


def typed(text: str, kind: str | None) -> Any:
    """Return the value of a declared type, or else the text."""
    try:
        return _TYPES.get(kind, str)(text)
    except ValueError:
        return text


def use_attributes(table: EdgeTable, of_edges: Columns, options: EdgeOptions) -> None:
    """Set the weights and layers of a table from the attributes of its edges."""
    named = options.named(list(of_edges))
    layers = chosen(of_edges, "layer", named.get("layer", "layer"), needed="layer" in named)
    if options.weight is not None:
        others = {name: values for name, values in of_edges.items() if values is not layers}
        _set_weights(table, others, named.get("weight"))
    if layers and options.layer is not None:
        texts, n_declared = list(map(as_text, layers)), len(table.layers)
        if "" in texts:
            raise _bad_edge(table, texts.index(""), "no layer", "layer")
        table.layers, numbers = numbered([*table.layers, *texts])
        table.layer_of = numbers[n_declared:]


def chosen(among: Columns, role: str, name: str, needed: bool) -> list[Any] | None:
    """Return the attribute with this name, in any case."""
    found = among.get(name) or {key.lower(): among[key] for key in among}.get(name.lower())
    if found is None and needed:
        raise ContentError(f"{role}={name!r} names no attribute. {suggest(name, among)}")
    return found


def _set_weights(table: EdgeTable, of_edges: Columns, name: str | None) -> None:
    values = chosen(of_edges, "weight", name or "weight", needed=name is not None)
    if values is None:
        numeric = [
            x
            for x, column in of_edges.items()
            if np.isfinite(_numbers(list(filter(None, column))[:100])).any()
        ]
        at = names.find(numeric, names.WEIGHT_ATTRIBUTES)
        if at is None and (at := names.find_score(numeric)) is None:
            table.remarks += [f"did not use {first_few(map(repr, numeric), 8)}"] if numeric else []
            return
        values = of_edges[numeric[at]]
        table.remarks.append(f"took {numeric[at]!r} as weight")
    table.weights = _numbers(values)
    for at in np.flatnonzero(~np.isfinite(table.weights)).tolist():
        if values[at] not in (None, ""):
            raise _bad_edge(table, at, f"the weight {values[at]!r}", "weight")


def _numbers(values: list[Any]) -> NDArray[np.float64]:
    """Return the values as floats, with NaN for each that is not a number."""
    with suppress(TypeError, ValueError, OverflowError):
        return np.array(values, dtype=np.float64).reshape(len(values))
    numbers = np.full(len(values), np.nan)
    for at, value in enumerate(values):
        with suppress(TypeError, ValueError, OverflowError):
            numbers[at] = float(value)
    return numbers


def _bad_edge(table: EdgeTable, at: int, fault: str, role: str) -> ContentError:
    edge = tuple(table.nodes[end] for end in table.ends[at])
    return ContentError(
        f"Edge {edge} has {fault}. Correct it, or pass {option(role, None)} to ignore them all."
    )
