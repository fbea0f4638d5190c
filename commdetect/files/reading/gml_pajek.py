"""Reads GML and Pajek through igraph."""

from __future__ import annotations

import re
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .attributed import Attributed, as_text
from .parsed import require_room
from .source import Source


def read_gml(source: Source) -> Attributed:
    def character(entity: re.Match[str]) -> str:
        code = int(entity[1])
        printable = 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF
        return {34: "&quot;", 38: "&amp;"}.get(code) or (chr(code) if printable else entity[0])

    # networkx writes é as &#233;, which igraph leaves as it is, and igraph reads NaN as no value.
    text = re.sub(r"&#(\d{1,7});", character, source.text())
    text = re.sub(r"(?i)\b(weight\s+)[+-]?nan\b", r'\1"NaN"', text)
    return _through_igraph(source, "GML", text)


def read_pajek(source: Source) -> Attributed:
    text = source.text()
    if declared := re.search(r"(?im)^\s*\*vertices\s+(\d{1,30})", text):
        require_room(source, int(declared[1]), 0)
    found = _through_igraph(source, "Pajek", text)
    # igraph goes by the last section, even an empty one.
    found.directed = bool(re.search(r"(?im)^\s*\*(arcs|matrix).*\n\s*\d", text))
    return found


def _through_igraph(source: Source, format: str, text: str) -> Attributed:
    import igraph

    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        copy = Path(folder, "graph")
        copy.write_bytes(text.encode())  # igraph reads only real files.
        try:
            graph = getattr(igraph.Graph, f"Read_{format}")(str(copy))
        except igraph.InternalError as error:
            reason = re.sub(r"^Error at \S+ | -- [\w ]+$", "", " ".join(str(error).split()))
            at = re.search(r",? line (\d+)", reason)
            # igraph has counted a line's end by the time it complains of it.
            line = at and int(at[1]) - ("unexpected end of line" in reason)
            reason = reason.replace(at[0], "") if at else reason
            raise source.error(f"This is not valid {format}. {reason}", line) from None
    of_nodes = {name: graph.vs[name] for name in graph.vs.attributes()}
    of_edges = {name: graph.es[name] for name in graph.es.attributes()}
    ids = [as_text(value) for value in of_nodes.get("id", [None] * graph.vcount())]
    if not all(ids) or len(set(ids)) < len(ids):
        ids = list(map(str, range(1, graph.vcount() + 1)))
    ends = np.array(graph.get_edgelist(), dtype=np.int32).reshape(-1, 2)
    return Attributed(source, ids, ends, graph.is_directed(), of_nodes, of_edges)
