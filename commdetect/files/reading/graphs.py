"""Recognises the format of a graph file, and hands it to its reader."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...base.atomic import FilePath
from ...base.errors import OptionError, suggest
from ...data.convert import DEFAULT_WEIGHT
from ...data.graph import Graph
from .cells import COMMENTS, Table
from .edgelist import read_edge_list
from .gml_pajek import read_gml, read_pajek
from .matrix import is_matrix, read_matrix, read_matrix_market
from .multinet import read_multinet
from .roles import DEFAULT_LAYER
from .source import UTF8, Source, log, opened
from .xml_graphs import read_xml

ATTRIBUTED = {"gml": read_gml, "graphml": read_xml, "gexf": read_xml, "pajek": read_pajek}
FORMATS = ("edges", "matrix", *ATTRIBUTED, "mtx", "mpx")
_OPENINGS = {
    "graphml": r"\s*<(\?xml|!--|!DOCTYPE|graphml|gexf)",
    "mtx": r"\s*%+MatrixMarket",
    "pajek": r"(?i)(?:\s|%.*\n|\*network.*\n)*+\*vertices\s",
    "gml": r'(?:\s|#.*\n|(?:Creator|Version)\s+(?:"[^"]*"|\S+))*+graph\s*\[',
    "mpx": r"(?:\s|--.*\n)*+#(TYPE|VERSION|LAYERS|ACTORS|(ACTOR|EDGE) ATTRIBUTES)( multi\w+)? *\n",
}
_SUFFIXES = {f".{name}": name for name in ("gml", "graphml", "gexf", "mpx")}
# Adjacency lists, such as igraph's LGL, could pass for edge lists with the wrong edges.
_UNREAD = (".json", ".xls", ".ods", ".npz", ".pkl", ".pickle", ".parquet", ".lgl", ".adjlist")


def read_graph(
    path: FilePath,
    *,
    weight: str | None = DEFAULT_WEIGHT,
    layer: str | None = DEFAULT_LAYER,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = COMMENTS,
    encoding: str = UTF8,
    sheet: str | None = None,
    labels: str | None = None,
) -> Graph | dict[str, Graph]:
    """Read a graph, or a dict of graphs from a file with layers. Labels are text, as typed.

    Options are needed only where a file is ambiguous, and the error then names the one to pass.

    Parameters
    ----------
    path
        An edge list or adjacency matrix (text or xlsx), or a GML, GraphML, GEXF, Pajek, Matrix
        Market or multinet file. Any may be gzipped. "-" is standard input.
    weight, layer
        The column or edge attribute that holds them. None ignores them.
    format
        "edges", "matrix", "gml", "graphml", "gexf", "pajek", "mtx" or "mpx".
    columns
        The role of each column of an edge list, such as "layer,source,target,-,weight".
    header
        Whether the first row names the columns.
    delimiter
        One character, "tab", or "space" for any run of blanks.
    decimal
        "." or ",".
    comments
        The characters that start a comment line, or None.
    encoding
        That of a text file which is not UTF-8, such as "cp1252".
    sheet
        The sheet to read, if a workbook has several.
    labels
        The node attribute that names the nodes, or "id".

    Returns
    -------
    Graph or dict of Graph
        The graph, or a graph for each layer by name.
    """
    if format not in (None, *FORMATS):
        raise OptionError(f"Unknown format {format!r}. {suggest(str(format), FORMATS)}")
    with opened(path, encoding) as source:
        format = format or format_of(source)
        if format in (None, "edges", "matrix"):
            table = Table(source, delimiter, decimal, sheet, comments)
            if format is None:
                format = "matrix" if columns is None and is_matrix(table) else "edges"
        else:
            _refuse(format, header=header, delimiter=delimiter, decimal=decimal, sheet=sheet)
        if format != "edges":
            _refuse(format, columns=columns)
        if format not in ATTRIBUTED:
            _refuse(format, labels=labels)
        if format in ("matrix", "mtx"):
            _refuse(format, weight=weight, layer=layer)

        if format == "edges":
            parsed = read_edge_list(table, header, columns, weight, layer)
        elif format == "matrix":
            parsed = read_matrix(table, header, weighted=weight is not None)
        elif format == "mtx":
            parsed = read_matrix_market(source, weighted=weight is not None)
        elif format == "mpx":
            parsed = read_multinet(source, weight, layered=layer is not None)
        else:
            parsed = ATTRIBUTED[format](source).parsed(weight, layer, labels)
    graphs = parsed.graphs()
    log.info("Read %s: %s.", source.name, parsed.describe())
    return graphs


def format_of(source: Source) -> str | None:
    """Go by the first lines, then by the name. None stands for a table."""
    opening = re.sub(r"\r\n?", "\n", source.opening().decode(source.encoding, "replace"))
    found = (format for format, pattern in _OPENINGS.items() if re.match(pattern, opening))
    if source.suffix in _UNREAD:
        raise source.error(
            f"{source.suffix} files cannot be read. Save it as CSV, xlsx or GraphML."
        )
    return next(found, _SUFFIXES.get(source.suffix))


def _refuse(format: str, **options: object) -> None:
    for name, value in options.items():
        if value not in (None, name):
            raise OptionError(
                f"{name}={value!r} means nothing for the format {format}. Leave it out."
            )
