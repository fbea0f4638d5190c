"""Reads the node-link JSON of networkx and D3."""

from __future__ import annotations

import json
from typing import Any

from ...base.errors import ContentError
from ...data.tabular.labels import as_text
from ..limits import parse_json
from .attributed import Attributed, Record
from .source import Source


def read_node_link(source: Source) -> Attributed:
    text = source.text()
    try:
        document = parse_json(text)
    except json.JSONDecodeError as error:
        raise ContentError(f"This is not valid JSON: {error.msg}.", error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise ContentError(f"Its JSON cannot be read: {error}.") from None
    nodes, links = _records(document, "nodes"), _records(document, "links", "edges")

    graph, ends = Attributed(), [link.get(end) for link in links for end in ("source", "target")]
    if None in ends:
        raise ContentError(f"Edge {ends.index(None) // 2 + 1} lacks its source or its target.")
    ids = _ids(nodes, set(map(_reference, ends)))
    for node, record in zip(ids, nodes, strict=True):
        graph.add_node(node, {name: value for name, value in record.items() if name != "id"})
    graph.whole_ids = {str(x["id"]): x["id"] for x in nodes if type(x.get("id")) is int}
    for link in links:
        pair = _reference(link.pop("source")), _reference(link.pop("target"))
        graph.add_edge(*pair, link, document.get("directed") is True)
    return graph


def _records(document: Any, *keys: str) -> list[Record]:
    found = [document[key] for key in keys if isinstance(document, dict) and key in document]
    if not (found and isinstance(found[0], list) and all(isinstance(x, dict) for x in found[0])):
        raise ContentError(
            f"It has no list of objects called {' or '.join(map(repr, keys))}. Of JSON, only the "
            "form that networkx's node_link_data writes can be read."
        )
    return found[0]


def _reference(end: Any) -> str:
    """D3 replaces an end's id by the node itself."""
    return as_text(end.get("id", end.get("index")) if isinstance(end, dict) else end)


def _ids(nodes: list[Record], named: set[str]) -> list[str]:
    """Edges name a node by its id, else by its name, else by its place in the list."""
    choices = [[as_text(node.get(key)) for node in nodes] for key in ("id", "name")]
    choices = [ids for ids in choices if all(ids)] + [list(map(str, range(len(nodes))))]
    for ids in choices:
        if named.issubset(ids):
            return ids
    raise ContentError(
        f"An edge has the end {min(named.difference(choices[0]))!r}, which is not a node."
    )
