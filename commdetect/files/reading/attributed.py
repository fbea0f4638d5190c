"""Finds labels, weights and layers among the attributes of GML, GraphML, GEXF and Pajek."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import suggest
from ...data.convert import DEFAULT_WEIGHT, REVERSE_KEYED
from .numbers import is_number
from .parsed import ParsedEdges
from .roles import DEFAULT_LAYER
from .source import Source, option

Attributes = dict[str, list[Any]]
"""A value for each node or edge, by name. None, NaN and "" stand for no value."""


@dataclass
class Attributed:
    source: Source
    ids: list[str]
    ends: NDArray[np.int32]
    directed: bool | NDArray[np.bool_]
    of_nodes: Attributes
    of_edges: Attributes

    def labels(self, attribute: str | None) -> list[Hashable]:
        """By default the ids, unless they only count and each node has a name of its own."""
        if attribute == "id" and len(set(self.ids)) == len(self.ids):
            return list(self.ids)
        if attribute is None and not all(re.fullmatch(r"n?\d+", name) for name in self.ids):
            return list(self.ids)
        for name in ("name", "label") if attribute is None else (attribute,):
            values = self.attribute(self.of_nodes, "labels", name, needed=attribute is not None)
            labels: list[Any] = [as_text(value) for value in values or [None]]
            if all(labels) and len(set(labels)) == len(labels):
                return labels
        if attribute is not None:
            raise self.source.error(
                f"Not every node has a {attribute!r} of its own. Pass {option('labels', 'id')}."
            )
        return list(self.ids)

    def attribute(self, among: Attributes, role: str, name: str, needed: bool) -> list[Any] | None:
        """Return the attribute with this name, in any case."""
        found = among.get(name) or {key.lower(): among[key] for key in among}.get(name.lower())
        if found is None and needed:
            raise self.source.error(f"{role}={name!r} names no attribute. {suggest(name, among)}")
        return found

    def parsed(self, weight: str | None, layer: str | None, labels: str | None) -> ParsedEdges:
        parsed = ParsedEdges(self.labels(labels), self.ends, directed=self.directed)
        if weight is not None:
            values = self.attribute(self.of_edges, "weight", weight, weight != DEFAULT_WEIGHT)
            if values is None and _all_numbers(self.of_edges.get("value")):
                values = self.of_edges["value"]  # As in Mark Newman's GML files.
                parsed.remarks.append("took 'value' as weight")
            parsed.weights = None if values is None else self._weights(values, parsed)
            if marks := self.of_nodes.get(REVERSE_KEYED):
                parsed.reverse_keyed = np.isin([as_text(x).lower() for x in marks], ["1", "true"])
        if layer and (
            names := self.attribute(self.of_edges, "layer", layer, layer != DEFAULT_LAYER)
        ):
            seen: dict[str, int] = {}
            layer_of = [seen.setdefault(as_text(name), len(seen)) for name in names]
            if "" in seen:
                raise self._bad_edge(parsed, layer_of.index(seen[""]), "no layer", "layer")
            parsed.layers, parsed.layer_of = list(seen), np.array(layer_of, dtype=np.int32)
        return parsed

    def _weights(self, values: Sequence[Any], parsed: ParsedEdges) -> NDArray[np.float64]:
        weights = np.full(len(values), np.nan)
        for at, value in enumerate(values):
            if value is None or value == "" or value != value:
                continue
            try:
                weights[at] = number = float(value)
            except ValueError:
                number = np.nan
            if not -np.inf < number < np.inf:
                raise self._bad_edge(parsed, at, f"the weight {value!r}", "weight")
        return weights

    def _bad_edge(self, parsed: ParsedEdges, at: int, fault: str, role: str) -> Exception:
        edge = tuple(parsed.nodes[end] for end in self.ends[at])
        return self.source.error(
            f"Edge {edge} has {fault}. Correct it, or pass {option(role, None)} to ignore them all."
        )


def as_text(value: object) -> str:
    """igraph holds every number as a float, and NaN for none."""
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _all_numbers(values: list[Any] | None) -> bool:
    return values is not None and all(is_number(as_text(value) or "1") for value in values)
