"""Writes all levels and memberships of a result for other programs."""

from __future__ import annotations

import codecs
import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from itertools import count, islice, pairwise
from math import isnan
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from ..base.atomic import FilePath, replacing
from ..base.errors import FileError
from ..base.factors import indicator
from ..base.memory import without_collection
from ..data.attributes import Columns, exported
from ..data.graph import Graph
from ..results.level import includes_confidence
from ..results.nodes import node_figures

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from ..results.level import Level
    from ..results.result import Result

Writer = Callable[["Result", BinaryIO, bool], None]
Edges = Iterator[tuple[str, str, str]]
"""Each source, target and weight, as text."""

CSV_COLUMNS = ("node", "community", "membership", "member", "primary", "level", "best", "parent")
"""The columns that the CSV of every release starts with."""

_LINES_AT_ONCE = 1000
# Apostrophes before the sign count too, so that taking the guard off again is exact.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
# Semicolons and tabs too, or a spreadsheet that splits at them could find a formula in a label.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]|^[#%\s]')
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NAME_TOKEN = re.compile(r"([^\W\x80-\xbf\U00010000-\U0010ffff]|[.:-])+")
_XML_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
_XML_SPECIAL = re.compile(r'[&<>"\t\n\r]')


def export(result: Result, path: FilePath, confidence: bool | None) -> None:
    """Write a .csv, .json, .parquet, .graphml or .gexf file, whole or not at all."""
    write = WRITERS[format_of(path)]
    with replacing(path) as draft, draft.open("wb") as stream:
        write(result, stream, includes_confidence(result.levels, confidence))


def format_of(path: FilePath) -> str:
    """Return the format that a file's name asks for."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in WRITERS:
        raise FileError(
            f"Cannot tell how to write {path}. End it in .csv, .json, .parquet, .graphml or .gexf."
        )
    return format


def spreadsheet_text(label: object) -> str:
    """Return a label for a CSV cell, after an apostrophe if a spreadsheet would evaluate it.

    >>> spreadsheet_text("=1+1"), spreadsheet_text(-3)
    ("'=1+1", '-3')
    """
    text = str(label)
    return f"'{text}" if _FORMULA.match(text) and not isinstance(label, Real) else text


def typed_text(cell: str) -> str:
    """Undo :func:`spreadsheet_text`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def label_texts(nodes: list[Hashable], spell: Callable[[Any], str] = str) -> list[str]:
    """Return a distinct text for each label. Where 1 and "1" meet, the latter gains quotes."""
    texts = list(map(spell, nodes))
    counts = Counter(texts)
    if len(counts) == len(texts):
        return texts
    for at, node in enumerate(nodes):
        if counts[texts[at]] > 1 and isinstance(node, str):
            texts[at] = spell(repr(node))
    taken: set[str] = set()
    for at in range(len(texts)):
        while texts[at] in taken:
            texts[at] += "'"
        taken.add(texts[at])
    return texts


def _trust(result: Result, depth: int, wanted: bool) -> tuple[Columns, Columns]:
    """Return a level's figures of trust: those for each node, and those for each community."""
    level = result.levels[depth]
    if not wanted:
        return {}, {}
    nodes, assessment = node_figures(result.data, level), level.assessment()
    of_nodes = {name: nodes[name].tolist() for name in ("confidence", "role")}
    return (
        of_nodes | {"outlier_score": _rounded(nodes["outlier_score"])},
        {"stability": _rounded(assessment.stability), "p_value": _rounded(assessment.p_values)},
    )


def _rounded(figures: NDArray[np.float64]) -> list[float | None]:
    """Keep four digits. More would mean nothing, and only make the file larger."""
    return [None if isnan(x) else float(f"{x:.4g}") for x in figures.tolist()]


def _write_csv(result: Result, stream: BinaryIO, confidence: bool) -> None:
    import pyarrow as pa

    from .membership_table import csv_lines, level_rows

    texts = zip(result.nodes, label_texts(result.nodes), strict=True)
    names = [text if isinstance(node, Real) else _csv_cell(text) for node, text in texts]
    # Without this mark Excel garbles accents. Other programs are spared it where they can be.
    if stream.seekable() and not all(map(str.isascii, names)):
        stream.write(codecs.BOM_UTF8)
    labels = pa.array(_encoded(names), pa.large_string())
    for depth in range(len(result.levels)):
        rows = level_rows(result, depth, labels, *_trust(result, depth, confidence))
        if depth == 0:
            stream.write(f"{','.join(rows.column_names)}\r\n".encode())
        stream.writelines(csv_lines(rows))


def _csv_cell(label: str) -> str:
    text = spreadsheet_text(label)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _encoded(texts: list[str]) -> list[bytes]:
    return [text.encode(errors="backslashreplace") for text in texts]


def _rows(matrix: csr_array) -> Iterator[dict[int, float]]:
    columns, values = matrix.indices.tolist(), matrix.data.tolist()
    for start, stop in pairwise(matrix.indptr.tolist()):
        yield dict(zip(columns[start:stop], values[start:stop], strict=True))


def _write_parquet(result: Result, stream: BinaryIO, confidence: bool) -> None:
    """The CSV's rows. Labels are text only if no one type holds them all."""
    import pyarrow as pa
    from pyarrow import parquet

    from .membership_table import level_rows, typed_labels

    labels = typed_labels(result.nodes)
    if labels is None:
        labels = pa.array(_encoded(label_texts(result.nodes)), pa.string())
    levels = [
        level_rows(result, depth, labels, *_trust(result, depth, confidence))
        for depth in range(len(result.levels))
    ]
    parquet.write_table(pa.concat_tables(levels), stream)


@without_collection()
def _write_json(result: Result, stream: BinaryIO, confidence: bool) -> None:
    def describe(depth: int, level: Level) -> dict[str, Any]:
        of_nodes, of_communities = _trust(result, depth, confidence)
        return {
            "communities": [
                [nodes[at] for at in members] for members in _rows(level.cover.T.tocsr())
            ],
            "primary": level.primary.tolist(),
            "memberships": list(_rows(level.memberships)),
            "parents": level.parents,
            "ids": level.ids,
            "names": result.profiles(depth).names,
            **of_nodes,
            **of_communities,
        }

    nodes = _jsonable(result.nodes)
    document = {
        "method": result.method,
        "options": _jsonable(dict(result.options)),
        "seed": result.seed,
        "converged": result.converged,
        "notes": result.notes,
        "nodes": nodes,
        "attributes": _jsonable(_own_attributes(result)),
        "best_level": result.best_index,
        "levels": [describe(depth, level) for depth, level in enumerate(result.levels)],
    }
    stream.writelines(_encoded([json.dumps(document, ensure_ascii=False, allow_nan=False), "\n"]))


def _jsonable(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int | None) else str(value)


def _own_attributes(result: Result) -> Columns:
    data = result.data
    has_graph = isinstance(data, Graph) or any(view.sides is not None for view in data.views)
    return exported(data.attributes, result.graph if has_graph else None)


class _Attribute(NamedTuple):
    name: str
    type: str
    values: list[Any]
    """Ready for XML. None stands for no value."""


def _all_attributes(
    result: Result, names: list[str], confidence: bool, keep_name: bool = False
) -> list[_Attribute]:
    """Return the label that Gephi shows, Cytoscape's name, the communities and the user's own.

    The user's own label replaces ours, and so does their name unless ``keep_name``.
    """
    labels = {key: _Attribute(key, "string", names) for key in ("label", "name")}
    found = {attribute.name: attribute for attribute in _node_attributes(result, confidence)}
    for name, values in _own_attributes(result).items():
        kind = _XML_TYPES[type(next((x for x in values if x is not None), ""))]
        texts = [x if x is None else _escaped(_xml_text(x)) for x in values]
        while name in found or (keep_name and name == "name"):
            name = f"input_{name}"
        found[name] = _Attribute(_escaped(_xml_text(name)), kind, texts)
    return list((labels | found).values())


def _escaped(text: str) -> str:
    return _XML_SPECIAL.sub(_character_reference, text)


def _character_reference(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"


def _xml_text(value: object) -> str:
    """XML cannot hold control characters even when escaped, so those are spelt out."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return _NOT_XML.sub(lambda bad: ascii(bad[0])[1:-1], text)


def _tags(opening: str, closing: str, attributes: list[_Attribute]) -> Iterator[str]:
    """Yield each node's values, each between ``opening``, with {} for its name, and ``closing``."""

    def tagged(attribute: _Attribute) -> Iterator[str]:
        start = opening.format(attribute.name)
        return ("" if value is None else f"{start}{value}{closing}" for value in attribute.values)

    return map("".join, zip(*map(tagged, attributes), strict=True))


def _node_attributes(result: Result, confidence: bool) -> list[_Attribute]:
    """Flat columns, which Gephi and Cytoscape can colour and filter by. Bare names are the best."""
    by_level = [_level_attributes(level, confidence) for level in result.levels]
    found = list(by_level[result.best_index])
    if len(by_level) > 1:
        for depth, attributes in enumerate(by_level):
            found += [each._replace(name=f"{each.name}_{depth}") for each in attributes]
    if confidence:
        of_nodes, of_communities = _trust(result, result.best_index, confidence)
        found.append(_Attribute("community_role", "string", of_nodes["role"]))
        found.append(_Attribute("outlier_score", "double", of_nodes["outlier_score"]))
        for name, values in of_communities.items():
            by_node = [values[at] for at in result.best.primary.tolist()]
            found.append(_Attribute(f"community_{name}", "double", by_node))
    return found


def _level_attributes(level: Level, confidence: bool) -> list[_Attribute]:
    def by_node(texts: Iterator[str], matrix: csr_array) -> list[str]:
        entries = list(texts)
        return [" ".join(entries[start:stop]) for start, stop in pairwise(matrix.indptr.tolist())]

    shares, cover, primary = level.memberships, level.cover, level.primary
    strengths = shares.multiply(indicator(primary, level.n_communities)).sum(axis=1)
    pairs = map("{}:{!r}".format, shares.indices.tolist(), shares.data.tolist())
    found = [
        _Attribute("community", "int", primary.tolist()),
        _Attribute("membership", "double", strengths.tolist()),
        _Attribute("communities", "string", by_node(map(str, cover.indices.tolist()), cover)),
        _Attribute("memberships", "string", by_node(pairs, shares)),
        _Attribute("community_id", "long", np.take(level.ids, primary).tolist()),
    ]
    if confidence:
        found.append(_Attribute("confidence", "double", level.confidence.tolist()))
    return found


def _xml_names(labels: list[Hashable]) -> list[str]:
    return list(map(_escaped, label_texts(labels, lambda label: _xml_text(str(label)))))


def _layers(result: Result) -> dict[str | None, Graph]:
    """Return each graph view under its name, or the one graph under None."""
    data = result.data
    if isinstance(data, Graph) or len(views := [v for v in data.views if v.is_graph]) < 2:
        return {None: result.graph}
    return dict(zip(_xml_names([view.name for view in views]), map(data.layer, views), strict=True))


def _direction(layers: dict[str | None, Graph]) -> str:
    return "undirected" if all(graph.arcs is None for graph in layers.values()) else "directed"


def _edges(layers: dict[str | None, Graph], names: list[str]) -> Iterator[tuple[str | None, Edges]]:
    """Few programs read mixed directions, so among arcs an edge is half of its weight each way."""
    is_directed, labels = _direction(layers) == "directed", np.array(names, dtype=object)
    for layer, graph in layers.items():
        if is_directed and graph.arcs is None:
            graph = replace(graph, arcs=graph.adjacency / 2)
        sources, targets, weights = graph.edges(directed=True)
        # Most graphs have few distinct weights, and spelling a float is slow.
        distinct, kinds = np.unique_inverse(weights)
        texts = np.array(list(map(repr, distinct.tolist())), dtype=object)
        yield layer, zip(labels[sources], labels[targets], texts[kinds], strict=True)


def _graphml_lines(result: Result, confidence: bool) -> Iterator[str]:
    names, layers = _xml_names(result.nodes), _layers(result)
    # An id must be a name token. Where a label is none, the attribute name holds them all.
    ids = names if all(map(_NAME_TOKEN.fullmatch, names)) else [f"n{n}" for n in range(len(names))]
    attributes = _all_attributes(result, names, confidence, keep_name=ids is not names)
    keys = ["label", *(f"d{at}" for at in range(1, len(attributes)))]  # Gephi goes by that id.
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for key, (name, kind, _) in zip(keys, attributes, strict=True):
        yield f'<key id="{key}" for="node" attr.name="{name}" attr.type="{kind}"/>'
    yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>'
    if None not in layers:
        yield '<key id="layer" for="edge" attr.name="layer" attr.type="string"/>'
    yield f'<graph edgedefault="{_direction(layers)}">'
    keyed = [each._replace(name=key) for key, each in zip(keys, attributes, strict=True)]
    for node, data in zip(ids, _tags('<data key="{}">', "</data>", keyed), strict=True):
        yield f'<node id="{node}">{data}</node>'
    for layer, edges in _edges(layers, ids):
        data = "" if layer is None else f'<data key="layer">{layer}</data>'
        for source, target, weight in edges:
            yield (
                f'<edge source="{source}" target="{target}">'
                f'<data key="weight">{weight}</data>{data}</edge>'
            )
    yield "</graph></graphml>"


def _gexf_lines(result: Result, confidence: bool) -> Iterator[str]:
    names, layers = _xml_names(result.nodes), _layers(result)
    labels, *attributes = _all_attributes(result, names, confidence)
    attributes = [each for each in attributes if each.values is not names]  # Cytoscape's name.
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">'
    yield f'<graph defaultedgetype="{_direction(layers)}" mode="static">\n<attributes class="node">'
    for key, kind, _ in attributes:
        yield f'<attribute id="{key}" title="{key}" type="{kind.replace("int", "integer")}"/>'
    if None not in layers:
        yield '</attributes>\n<attributes class="edge">'
        yield '<attribute id="layer" title="layer" type="string"/>'
    yield "</attributes>\n<nodes>"
    tags = _tags('<attvalue for="{}" value="', '"/>', attributes)
    for name, label, data in zip(names, labels.values, tags, strict=True):
        yield f'<node id="{name}" label="{label or name}"><attvalues>{data}</attvalues></node>'
    yield "</nodes>\n<edges>"
    ids = count()
    for layer, edges in _edges(layers, names):
        data = ""
        if layer is not None:
            data = f'<attvalues><attvalue for="layer" value="{layer}"/></attvalues>'
        for source, target, weight in edges:
            yield (
                f'<edge id="{next(ids)}" source="{source}" target="{target}" '
                f'weight="{weight}">{data}</edge>'
            )
    yield "</edges>\n</graph></gexf>"


def _xml_writer(lines: Callable[[Result, bool], Iterator[str]]) -> Writer:
    def write(result: Result, stream: BinaryIO, confidence: bool) -> None:
        stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        left = lines(result, confidence)
        while block := list(islice(left, _LINES_AT_ONCE)):
            stream.write("\n".join([*block, ""]).encode())

    return write


WRITERS: dict[str, Writer] = {
    "csv": _write_csv,
    "parquet": _write_parquet,
    "json": _write_json,
    "graphml": _xml_writer(_graphml_lines),
    "gexf": _xml_writer(_gexf_lines),
}
