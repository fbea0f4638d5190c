"""Reads Pajek networks. igraph's reader loses weights and directions where sections differ."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.errors import ContentError
from ...base.wording import quoted
from ...data.tabular.numbers import is_number
from ..limits import require_room
from .attributed import Attributed, Record
from .cells import Row
from .gml import unescaped
from .source import Source

_HEADING = re.compile(r"(?m)^[ \t]*\*([a-zA-Z]+)(.*)")
_WORD = re.compile(r'"((?:[^"\\]|\\"(?=\S|.*")|\\)*)"|(\S+)')
_LINKS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
# What may follow the ends of a line that has no weight: how to draw it, or when it exists.
_NO_WEIGHT = re.compile(r"(?i)[acklpsw]|ap|l[acpr]|lphi|fos|font|[ahk][12]|\[.*")


class _Section(NamedTuple):
    kind: str
    heading: Row
    text: str

    def rows(self) -> Iterator[Row]:
        for line, text in enumerate(self.text.split("\n"), self.heading.line):
            if (words := _words(text)) and not words[0].startswith(("%", "/*")):
                yield Row(line, words)


def read_pajek(source: Source) -> Attributed:
    graph, text = Attributed(), source.text()
    vertices, *links = _network(text)
    sizes = [
        int(word) for word in vertices.heading.cells[:2] if word.isdecimal() and len(word) < 30
    ]
    if not sizes:
        raise ContentError("*Vertices must be followed by their number.", vertices.heading.line)
    n_nodes, n_first = sizes[0], sum(sizes[1:])
    require_room(n_nodes, sum(len(section.text.split()) for section in (vertices, *links)) // 2)
    graph.positions = {str(at + 1): at for at in range(n_nodes)}
    for row in vertices.rows():
        label = {"name": unescaped(row.cells[1])} if row.cells[1:] else {}
        graph.add_node(_vertex(graph, row.cells[0], row), label)
    for section in links:
        _add_links(graph, section, n_first)
    if 0 < n_first < n_nodes:
        graph.sides = np.arange(n_nodes) >= n_first
        if (graph.sides[graph.ends[::2]] == graph.sides[graph.ends[1::2]]).any():
            raise ContentError(
                f"It declares two modes, but has an edge inside one. Remove the {n_first}.",
                vertices.heading.line,
            )
    return graph


def _words(text: str) -> list[str]:
    if '"' not in text:
        return text.split()
    return [string.replace('\\"', '"') or word for string, word in _WORD.findall(text)]


def _network(text: str) -> list[_Section]:
    """Return the vertices and the sections of links. A project's partitions come after those."""
    preamble, *parts = _HEADING.split(text)
    sections, line = [], preamble.count("\n") + 1
    for kind, heading, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        sections.append(_Section(kind.lower(), Row(line, _words(heading)), body))
        line += body.count("\n")
    kinds = [section.kind for section in sections]
    if "vertices" not in kinds or kinds.count("network") > 1:
        raise ContentError("A Pajek file must hold one network, which starts with *Vertices.")
    vertices, *others = sections[kinds.index("vertices") :]
    for section in others:
        if section.kind not in (
            *_LINKS,
            "vertices",
            "partition",
            "vector",
            "permutation",
            "cluster",
        ):
            raise ContentError(
                f"*{section.kind} is no section that can be read.", section.heading.line
            )
    return [vertices, *(section for section in others if section.kind in _LINKS)]


def _vertex(graph: Attributed, word: str, row: Row) -> str:
    node = word.lstrip("-0")  # A list marks a dotted line by a minus.
    if node not in graph.positions:
        raise ContentError(
            f"Expected a vertex from 1 to {len(graph.positions):,}, but found {quoted(word)}.",
            row.line,
        )
    return node


def _add_links(graph: Attributed, section: _Section, n_first: int) -> None:
    # In a multi-relational network, a heading is as in: *Arcs :2 "likes"
    relation = re.fullmatch(r":\s*(\d+)\s*(.*)", " ".join(section.heading.cells))
    shared: Record = {"layer": relation[2] or relation[1]} if relation else {}
    is_arc = section.kind.startswith("arcs") or (section.kind == "matrix" and not n_first)
    links = _matrix_links(graph, section, n_first) if section.kind == "matrix" else _links(section)
    for row, source, target, record in links:
        ends = _vertex(graph, source, row), _vertex(graph, target, row)
        graph.add_edge(*ends, shared | record, is_arc)


def _links(section: _Section) -> Iterator[tuple[Row, str, str, Record]]:
    for row in section.rows():
        words = row.cells
        record = {"layer": words.pop(0)[:-1]} if words[0].endswith(":") and words[1:] else {}
        if section.kind.endswith("list"):
            yield from ((row, words[0], target, record) for target in words[1:])
            continue
        if len(words) > 2 and not _NO_WEIGHT.fullmatch(words[2]):
            if not is_number(words[2]):
                raise ContentError(f"The weight {quoted(words[2])} is no number.", row.line)
            record["weight"] = words[2]
        yield row, words[0], "".join(words[1:2]), record


def _matrix_links(
    graph: Attributed, section: _Section, n_first: int
) -> Iterator[tuple[Row, str, str, Record]]:
    """A two-mode matrix has a row for each vertex of the first mode. Rows may be wrapped."""
    n_rows, n_columns = n_first or len(graph.positions), len(graph.positions) - n_first
    cells = [(row, word) for row in section.rows() for word in row.cells]
    if len(cells) != n_rows * n_columns:
        raise ContentError(
            f"The matrix must have {n_rows} × {n_columns} entries, but has {len(cells):,}.",
            section.heading.line,
        )
    for at, (row, word) in enumerate(cells):
        if word.strip("0."):
            yield row, str(at // n_columns + 1), str(at % n_columns + n_first + 1), {"weight": word}
