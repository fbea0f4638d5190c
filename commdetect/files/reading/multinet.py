"""Reads the .mpx files of the multinet library."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from ...base.errors import ContentError, suggest
from ...base.wording import quoted
from ...data.edges import EdgeTable
from ...data.tabular.names import DEFAULT_WEIGHT, Unstated
from ...data.tabular.numbers import MISSING, Numbers
from .cells import Row
from .source import Source

SECTION = re.compile(
    r"#(TYPE|VERSION|LAYERS|ACTORS|VERTICES|NODES|EDGES|(?:ACTOR|VERTEX|NODE|EDGE) ATTRIBUTES)\b"
)


def sections(source: Source) -> dict[str, list[Row]]:
    """Return the rows under each heading. Those before any heading are edges."""
    found: dict[str, list[Row]] = defaultdict(list)
    section = "EDGES"
    for number, line in enumerate(source.text().split("\n"), 1):
        if heading := SECTION.match(line.strip().upper()):
            section, line = heading[1], line.strip()[heading.end() :]
        if line.strip(" \t,") and not line.lstrip().startswith(("--", "#")):
            try:
                cells = next(csv.reader([line], skipinitialspace=True))
            except csv.Error as error:
                raise ContentError(f"The line cannot be split: {error}.", number) from None
            found[section].append(Row(number, [cell.strip() for cell in cells]))
    return found


def read_multinet(source: Source, weight: str | None, layered: bool) -> EdgeTable:
    parts = sections(source)
    for row in parts["TYPE"]:
        if row.cells[0].lower() != "multiplex":
            raise ContentError(
                f"Its type is {row.cells[0]!r}, but edges between layers cannot be used. "
                "Save it as multiplex.",
                row.line,
            )
    nodes: dict[Hashable, int] = {}
    for row in parts["ACTORS"]:
        nodes.setdefault(row.cells[0], len(nodes))
    layers = {
        name: at for at, name in enumerate(dict.fromkeys(r.cells[0] for r in parts["LAYERS"]))
    }
    directed = {r.cells[0] for r in parts["LAYERS"] if "DIRECTED" in map(str.upper, r.cells[1:])}
    present: dict[Hashable, list[int]] = defaultdict(list)
    for row in parts["VERTICES"] + parts["NODES"]:
        actor, layer = _leading(row, "actor", "layer")
        layers.setdefault(layer, len(layers))
        present[layer].append(nodes.setdefault(actor, len(nodes)))

    weight_at, numbers = _weight_columns(parts, weight), Numbers(".")
    edges: dict[tuple[int, int, int], float] = {}
    for row in parts["EDGES"]:
        *actors, layer = _leading(row, "actor", "actor", "layer")
        ends = [nodes.setdefault(actor, len(nodes)) for actor in actors]
        first, second = ends if layer in directed else sorted(ends)
        at = weight_at.get(layer, weight_at.get(None))
        text = "" if at is None else row.padded(at + 1)[at]
        if not np.isfinite(value := numbers.value(text)) and text.lower() not in MISSING:
            raise ContentError(f"The weight {numbers.fault(text)}. Correct it.", row.line)
        # To multinet, an edge that is listed again, or both ways if undirected, is the same edge.
        key = first, second, layers.setdefault(layer, len(layers))
        if abs(edges.setdefault(key, value) - value) > 0:
            raise ContentError("This edge came before with another weight. Keep one.", row.line)
    if not layers:
        raise ContentError("It has no layers and no edges.")

    keys = np.array(list(edges), dtype=np.int32).reshape(-1, 3)
    is_arc = np.array([name in directed for name in layers])[keys[:, 2]]
    table = EdgeTable(list(nodes), keys[:, :2], directed=is_arc, present=present)
    table.weights = np.array(list(edges.values())) if weight_at else None
    if layered:
        table.layers, table.layer_of = list(layers), keys[:, 2]
    if len(edges) < len(parts["EDGES"]):
        table.remarks.append(f"{len(parts['EDGES']):,} lines list those edges, some twice")
    return table


def _leading(row: Row, *names: str) -> list[str]:
    cells = row.padded(len(names))
    if not all(cells):
        found = quoted(",".join(row.cells))
        raise ContentError(f"Expected {','.join(names)}, but found {found}.", row.line)
    return cells


def _weight_columns(parts: dict[str, list[Row]], weight: str | None) -> dict[str | None, int]:
    """Return the weight's column in each layer, and under None in the remaining layers."""
    declared: dict[str | None, list[str]] = defaultdict(list)
    for row in parts["EDGE ATTRIBUTES"]:
        layer, name = row.cells[:2] if row.width > 2 else (None, row.cells[0])
        declared[layer].append(name.lower())
    # A layer's own attributes come before those of all layers.
    common = declared.pop(None, [])
    own = {layer: names + common for layer, names in declared.items()} | {None: common}
    known = {name for names in own.values() for name in names}
    wanted = (weight or "").lower()
    if weight not in (None, DEFAULT_WEIGHT) and wanted not in known:
        if not isinstance(weight, Unstated):
            raise ContentError(f"weight={weight!r} names no attribute. {suggest(wanted, known)}")
        wanted = DEFAULT_WEIGHT
    return {layer: 3 + names.index(wanted) for layer, names in own.items() if wanted in names}
