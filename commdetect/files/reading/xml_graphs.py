"""Reads GraphML and GEXF with ElementTree.

igraph drops nested GraphML graphs and refuses networkx's files with both whole and fractional
weights. networkx refuses Gephi's namespaces and mixed directions, and is slow on large files.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean
from typing import Any
from xml.etree.ElementTree import Element, ParseError, iterparse

from ...base.errors import ContentError
from .attributed import Attributed, Record, typed
from .source import Source

_AVERAGED = "An edge whose weight changes over time has the mean of its weights."


def read_xml(source: Source) -> Attributed:
    collector = _Collector()
    try:
        for event, element in _own_elements(source):
            collector.take(event, element)
    except ParseError as error:
        problem = str(error).partition(": line")[0]
        raise ContentError(f"This is not valid XML: {problem}.", error.position[0]) from None
    except ContentError:
        raise
    except (LookupError, ValueError) as error:
        raise ContentError(f"Its encoding cannot be read ({error}). Save it as UTF-8.") from None
    if element.tag not in ("graphml", "gexf") or element.find("graph") is None:
        raise ContentError(f"This XML file holds <{element.tag}>, and no GraphML or GEXF graph.")
    if len(element.findall("graph")) > 1:
        raise ContentError("It holds several graphs. Save each in a file of its own.")
    collector.graph.require_declared()
    collector.follow_gephi()
    return collector.graph


def _own_elements(source: Source) -> Iterator[tuple[str, Element]]:
    """Yield starts and ends, but none inside a value or an element of another namespace."""
    namespace, skipped = None, None
    for event, element in iterparse(source.stream, ("start", "end")):
        if skipped is not None:
            skipped = None if element is skipped else skipped
            continue
        if event == "start":
            namespace = element.tag[: element.tag.find("}") + 1] if namespace is None else namespace
            element.tag = element.tag.removeprefix(namespace)
            if element.tag == "data" or "}" in element.tag:
                skipped = element
        yield event, element


class _Collector:
    """Takes each element as it closes, so that the file is never held whole."""

    def __init__(self) -> None:
        self.graph = Attributed()
        self.keys: dict[tuple[str, str], tuple[str, str | None]] = {}
        """The name and type of each attribute, by its owner and id."""
        self.directions: list[str | None] = [None]
        """The default of each graph that is open."""

    def take(self, event: str, element: Element) -> None:
        match event, element.tag:
            case "start", "graph":
                default = element.get("edgedefault", element.get("defaultedgetype"))
                self.directions.append(default or self.directions[-1])
            case "end", "graph":
                self.directions.pop()
            case "end", "edge":
                self._edge(element)
                element.clear()
            case "end", "node":
                self.graph.add_node(_required(element, "id"), self._record(element, "label"))
                element.clear()
            case "end", "key":
                owner, title = element.get("for", "all"), element.get("attr.name")
                for each in ("node", "edge") if owner == "all" else (owner,):
                    self._declare(each, element, title, element.get("attr.type"))
            case "end", "attributes":
                self._attributes(element)
            case "end", "hyperedge" | "locator":
                raise ContentError(f"It has a {element.tag}. Use only nodes and edges.")

    def follow_gephi(self) -> None:
        """Copy the attributes with the ids weight and label to those names.

        Gephi translates titles.
        """
        for owner, key in ("edge", "weight"), ("node", "label"):
            titles = {name for (of, _), (name, _) in self.keys.items() if of == owner}
            if (owner, key) in self.keys and key not in titles:
                title = self.keys[owner, key][0]
                records = self.graph.edges if owner == "edge" else self.graph.nodes.values()
                for record in (self.graph.defaults[owner], *records):
                    record.update({key: record[title]} if title in record else {})

    def _attributes(self, element: Element) -> None:
        owner, titles = element.get("class", "node"), [each.get("title") for each in element]
        for each, title in zip(element, titles, strict=True):
            if (owner, title) == ("edge", "Weight") and "weight" not in titles:
                title = "weight"  # It replaces the weight in GEXF's tag.
            self._declare(owner, each, title, each.get("type"))

    def _declare(self, owner: str, element: Element, title: str | None, kind: str | None) -> None:
        key = _required(element, "id")
        self.keys[owner, key] = title or key, kind
        if (default := element.findtext("default")) and owner in self.graph.defaults:
            self.graph.defaults[owner][title or key] = typed(default.strip(), kind)

    def _edge(self, element: Element) -> None:
        ends = _required(element, "source"), _required(element, "target")
        direction = element.get("directed", element.get("type")) or self.directions[-1]
        if cardinal := element.get("cardinal"):  # The weight in early GEXF.
            element.attrib.setdefault("weight", cardinal)
        record = self._record(element, "weight", "kind")
        self.graph.add_edge(*ends, record, direction in ("true", "1", "directed", "mutual"))
        if direction == "mutual":
            self.graph.add_edge(ends[1], ends[0], record, is_arc=True)

    def _record(self, element: Element, *own: str) -> Record:
        record: Record = {name: element.get(name) for name in own if element.get(name)}
        weights: dict[str, list[str]] = {}
        for key, text in _values(element):
            name, kind = self.keys.get((element.tag, key), (key, None))
            if key and (text.strip() or name == "name"):
                record[name] = typed(text, kind)
                if "weight" in (key, name):
                    weights.setdefault(key, []).append(text)
                    if len(weights[key]) > 1:
                        record[name] = self._mean(weights[key])
        return record

    def _mean(self, weights: list[str]) -> Any:
        self.graph.notes = [_AVERAGED]
        with suppress(ValueError):
            return fmean(map(float, weights))
        return " ".join(weights)


def _values(element: Element) -> Iterator[tuple[str, str]]:
    for child in element:
        if child.tag == "data":
            yield child.get("key", ""), child.text or ""
            if len(child):  # yEd keeps a node's name among its graphics.
                yield "label", child.findtext(".//{*}NodeLabel", "")
        elif child.tag == "attvalues":
            yield from ((x.get("for", x.get("id", "")), x.get("value", "")) for x in child)


def _required(element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise ContentError(f"<{element.tag}> with {element.attrib} has no {name}. Add it.")
    return value
