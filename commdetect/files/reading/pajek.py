"""Reads Pajek's and Infomap's networks. igraph loses weights and directions in mixed sections."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ContentError
from ...base.wording import quoted
from ..limits import require_room
from .attributed import Attributed
from .cells import Row
from .gml import unescaped
from .source import Source

_HEADING = re.compile(r"\n[ \t]*\*([a-zA-Z]+)(.*)")
_WORD = re.compile(r'"((?:[^"\\]|\\"(?=\S|.*")|\\)*)"|(\S+)')
_ARCS = ("arcs", "arcslist", "links")  # Infomap writes *Links.
_LAYERED = ("intra", "multilayer", "multiplex")
_UNDECLARED = (*_LAYERED, "bipartite")  # Infomap takes their direction from an option.
_LINKS = (*_ARCS, *_UNDECLARED, "edges", "edgeslist", "matrix")
# *Inter couples each node to itself in other layers, as views are coupled anyway.
_SKIPPED = ("vertices", "partition", "vector", "permutation", "cluster", "inter")
_ANY_ID = range(2**53)
# What may follow the ends of a line that has no weight: how to draw it, or when it exists.
_NO_WEIGHT = re.compile(r"(?i)[acklpsw]|ap|l[acpr]|lphi|fos|font|[ahk][12]|\[.*")


class _Section(NamedTuple):
    kind: str
    heading: Row
    text: str

    def rows(self) -> Iterator[Row]:
        for line, text in enumerate(self.text.split("\n"), self.heading.line):
            if (words := _words(text)) and not words[0].startswith(("%", "#", "/*")):
                yield Row(line, words)


def read_pajek(source: Source) -> Attributed:
    vertices, *sections = _network(source.text())
    sizes = [int(x) for x in vertices.heading.cells[:2] if x.isdecimal() and len(x) < 30]
    n_nodes, n_first = sum(sizes[:1]), sum(sizes[1:])
    listed = np.array([_vertex(x.cells[0], _ANY_ID, x) for x in vertices.rows()], dtype=np.int64)
    # Infomap needs no count, and its ids may start at 0 and have gaps.
    is_open = not sizes or (len(listed) == n_nodes and any((listed < 1) | (listed > n_nodes)))
    allowed = _ANY_ID if is_open else range(1, n_nodes + 1)
    graph = Attributed(declares_direction=not any(x.kind in _UNDECLARED for x in sections))
    blocks, layers = [np.empty((0, 3))], []
    start_of_second, heading = n_first + 1 if n_first else 0, vertices.heading
    for section in sections:
        numbers, relations = _links(section, allowed, n_nodes, n_first)
        blocks.append(numbers)
        layers += relations
        is_arc = section.kind in _ARCS or (section.kind == "matrix" and not n_first)
        graph.is_arc += [is_arc] * len(numbers)
        if section.kind == "bipartite":
            heading = section.heading
            start_of_second = _vertex(heading.padded(1)[0], _ANY_ID, heading)
    numbers = np.concatenate(blocks)
    require_room(n_nodes, len(numbers) + len(listed) // 2)
    ends, weights = numbers[:, :2].astype(np.int64), numbers[:, 2]
    ids = np.union1d(listed, ends) if is_open else np.arange(1, n_nodes + 1)
    graph.positions = {str(node): at for at, node in enumerate(ids.tolist())}
    graph.ends = (np.searchsorted(ids, ends) if is_open else ends - 1).ravel().tolist()
    # Infomap escapes no quote in a name.
    whole = {} if sizes else dict(re.findall(r'(?m)^[ \t]*(\d+)\s+"(.*)"', vertices.text))
    for row in vertices.rows():
        node, *names = row.cells
        label = {"name": whole.get(node) or unescaped(names[0])} if names else {}
        graph.add_node(str(_vertex(node, allowed, row)), label)
    if not (unset := np.isnan(weights)).all():
        graph.of_edges["weight"] = np.where(unset, None, weights).tolist()  # type: ignore[call-overload]
    graph.of_edges |= {"layer": layers} if any(layers) else {}
    if 0 < np.count_nonzero(ids >= start_of_second) < len(ids):
        graph.sides = ids >= start_of_second
        if ((ends >= start_of_second).sum(axis=1) != 1).any():
            raise ContentError("It declares two modes, but has an edge inside one.", heading.line)
    return graph


def _words(text: str) -> list[str]:
    if '"' not in text:
        return text.split()
    return [string.replace('\\"', '"') or word for string, word in _WORD.findall(text)]


def _network(text: str) -> list[_Section]:
    """Return the vertices and the sections of links. A project's partitions have vertices too."""
    preamble, *parts = _HEADING.split("\n" + text)
    sections, line = [], preamble.count("\n") + 1
    for kind, heading, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        sections.append(_Section(kind.lower(), Row(line, _words(heading)), body))
        line += body.count("\n") + 1
    kinds = [section.kind for section in sections]
    sections = sections[kinds.index("network") + 1 :] if "network" in kinds else sections
    if kinds.count("network") > 1 or not sections:
        raise ContentError("A Pajek file must hold one network, which starts with *Vertices.")
    vertices = next((x for x in sections if x.kind == "vertices"), _Section("", Row(0, []), ""))
    for section in sections:
        if section.kind not in (*_LINKS, *_SKIPPED):
            raise ContentError(f"*{section.kind} is not a supported section.", section.heading.line)
    return [vertices, *(section for section in sections if section.kind in _LINKS)]


def _vertex(word: str, allowed: range, row: Row) -> int:
    digits = word.removeprefix("-")  # A list marks a dotted line by a minus.
    if not (digits.isdecimal() and len(digits) < 30 and int(digits) in allowed):
        wanted = "'s number" if allowed is _ANY_ID else f" from 1 to {len(allowed):,}"
        raise ContentError(f"Expected a vertex{wanted}, but found {quoted(word)}.", row.line)
    return int(digits)


def _weight(word: str, row: Row) -> float:
    with suppress(ValueError):
        if isfinite(weight := float(word)):
            return weight
    raise ContentError(f"The weight {quoted(word)} is not a number.", row.line)


def _links(section: _Section, allowed: range, n_nodes: int, n_first: int) -> tuple[Any, list[Any]]:
    """Return a row for each link, with the ids of its ends and its weight or NaN, and its layer."""
    # In a multi-relational network, a heading is as in: *Arcs :2 "likes"
    found = re.fullmatch(r":\s*(\d+)\s*(.*)", " ".join(section.heading.cells))
    relation, is_list = found and (found[2] or found[1]), section.kind.endswith("list")
    if section.kind == "matrix":
        return (links := _matrix_links(section, n_nodes, n_first)), [relation] * len(links)
    if not (is_list or section.kind in _LAYERED) and len(links := _plain(section.text, allowed)):
        return links, [relation] * len(links)
    numbers, relations = [], []
    for row in section.rows():
        words = row.cells
        own = words.pop(0)[:-1] if words[0].endswith(":") and words[1:] else relation
        if section.kind in _LAYERED:
            own, *words = row.padded(max(len(words), 3))
            if section.kind != "intra" and words.pop(1) != own:
                if words[1:2] == words[:1]:  # As in *Inter.
                    continue
                raise ContentError("Edges between layers cannot be used. Remove them.", row.line)
        has_weight = not is_list and len(words) > 2 and not _NO_WEIGHT.fullmatch(words[2])
        source = _vertex(words[0], allowed, row)
        weight = _weight(words[2], row) if has_weight else np.nan
        for target in words[1:] if is_list else words[1:2] or [""]:
            numbers.append((source, _vertex(target, allowed, row), weight))
            relations.append(own)
    return np.array(numbers).reshape(-1, 3), relations


def _plain(text: str, allowed: range) -> NDArray[np.float64]:
    """Fast path for lines that all have two vertices, or all a weight too. Else return no rows."""
    if first := re.match(r"(?:\s|#.*)*+(\d.*)", text):
        used = (0, 1, 2) if len(first[1].split()) > 3 else None  # The rest says how to draw.
        with suppress(ValueError):
            lines = io.StringIO(text[first.start(1) :])
            numbers = np.loadtxt(lines, comments="%", usecols=used, ndmin=2)
            ends, width = numbers[:, :2], numbers.shape[1]
            are_ids = allowed.start <= ends.min() <= ends.max() < allowed.stop
            if 1 < width < 4 and np.isfinite(numbers).all() and are_ids and not (ends % 1).any():
                return np.pad(numbers, ((0, 0), (0, 3 - width)), constant_values=np.nan)
    return np.empty((0, 3))


def _matrix_links(section: _Section, n_nodes: int, n_first: int) -> NDArray[np.float64]:
    """A two-mode matrix has a row for each vertex of the first mode. Rows may be wrapped."""
    n_rows, n_columns = n_first or n_nodes, n_nodes - n_first
    cells = [0 if x == "0" else _weight(x, row) for row in section.rows() for x in row.cells]
    if len(cells) != n_rows * n_columns:
        raise ContentError(
            f"The matrix must have {n_rows} × {n_columns} entries, but has {len(cells):,}.",
            section.heading.line,
        )
    matrix = np.array(cells, dtype=np.float64).reshape(n_rows, n_columns)
    rows, columns = matrix.nonzero()
    return np.column_stack([rows + 1, columns + n_first + 1, matrix[rows, columns]])
