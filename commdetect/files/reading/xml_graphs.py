"""Reads GraphML and GEXF with ElementTree.

igraph drops nested GraphML graphs and refuses networkx's files with both whole and fractional
weights. networkx refuses Gephi's namespaces and mixed directions, and is slow on large files.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np

from .attributed import Attributed, Attributes
from .source import Source


def read_xml(source: Source) -> Attributed:
    graph = _Collector(source)
    try:
        for _, element in iterparse(source.stream):
            element.tag = element.tag.rpartition("}")[2]
            graph.take(element)
    except ParseError as error:
        problem = str(error).partition(": line")[0]
        raise source.error(f"This is not valid XML: {problem}.", error.position[0]) from None
    except (LookupError, ValueError) as error:
        raise source.error(f"Its encoding cannot be read ({error}). Save it as UTF-8.") from None
    if element.tag not in ("graphml", "gexf") or not graph.has_graph:
        raise source.error(f"This XML file holds <{element.tag}>, and no GraphML or GEXF graph.")
    if len(element.findall("graph")) > 1:
        raise source.error("It holds several graphs. Save each in a file of its own.")
    return graph.finish()


class _Collector:
    """Takes each element as it closes, so that the file is never held whole."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.has_graph = False
        self.ids: dict[str, int] = {}
        self.declared: dict[str, None] = {}
        self.ends = array("i")
        self.titles: dict[tuple[str, str], str] = {}
        self.defaults: dict[tuple[str, str], str] = {}
        self.values: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        self.directions: list[str | None] = []
        self.default_direction: str | None = None

    def take(self, element: Element) -> None:
        if element.tag == "key":
            for kind in ("node", "edge"):
                if element.get("for", "all") in (kind, "all"):
                    self._declare(kind, element, element.get("attr.name"))
        elif element.tag == "attributes":
            for attribute in element:
                self._declare(element.get("class", "node"), attribute, attribute.get("title"))
        elif element.tag == "node":
            name = self._required(element, "id")
            if name in self.declared:
                raise self.source.error(f"Two nodes have the id {name!r}. Make each one distinct.")
            self.declared[name] = None
            self._record(element, self.ids.setdefault(name, len(self.ids)), "label")
        elif element.tag == "edge":
            for end in ("source", "target"):
                self.ends.append(self.ids.setdefault(self._required(element, end), len(self.ids)))
            self.directions.append(element.get("directed", element.get("type")))
            self._record(element, len(self.ends) // 2 - 1, "weight", "kind")
        elif element.tag == "graph":
            self.has_graph = True
            default = element.get("edgedefault", element.get("defaultedgetype"))
            if self.default_direction != "directed":
                self.default_direction = default
        elif element.tag == "hyperedge":
            raise self.source.error("It has a hyperedge. Replace that by edges between pairs.")

    def finish(self) -> Attributed:
        ends = np.array(self.ends, dtype=np.int32).reshape(-1, 2)
        of_nodes, of_edges = self._table("node", len(self.ids)), self._table("edge", len(ends))
        directions = (direction or self.default_direction for direction in self.directions)
        is_arc = np.array([direction in ("true", "directed") for direction in directions], bool)
        return Attributed(self.source, list(self.ids), ends, is_arc, of_nodes, of_edges)

    def _declare(self, kind: str, element: Element, title: str | None) -> None:
        key = self._required(element, "id")
        self.titles[kind, key] = title or key
        if default := element.findtext("default"):
            self.defaults[kind, title or key] = default.strip()

    def _record(self, element: Element, position: int, *own: str) -> None:
        kind = element.tag
        found: list[tuple[Any, Any]] = [(name, element.get(name)) for name in own]
        for child in element:
            if child.tag == "data":
                found.append((child.get("key"), child.text))
                # yEd keeps a node's name among its graphics.
                found += [("label", label.text) for label in child.iter("NodeLabel")][:1]
            elif child.tag == "attvalues":
                found += [(each.get("for", each.get("id")), each.get("value")) for each in child]
        for key, value in found:
            if key and value and value.strip():
                self.values[kind, self.titles.get((kind, key), key)][position] = value
        element.clear()

    def _table(self, kind: str, size: int) -> Attributes:
        return {
            key[1]: [self.values[key].get(at, self.defaults.get(key)) for at in range(size)]
            for key in dict.fromkeys([*self.values, *self.defaults])
            if key[0] == kind
        }

    def _required(self, element: Element, name: str) -> str:
        if (value := element.get(name)) is None:
            raise self.source.error(f"<{element.tag}> with {element.attrib} has no {name}. Add it.")
        return value
