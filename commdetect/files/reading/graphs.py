"""Recognises the format of a graph file, and hands it to its reader."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ...base.atomic import FilePath
from ...base.errors import ContentError, OptionError, first_few, suggest
from ...base.memory import suggesting_a_cluster, without_collection
from ...base.wording import counted
from ...data.convert import observation_graph
from ...data.edges import EdgeTable
from ...data.graph import Graph
from ...data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT, Unstated
from ...data.tabular.roles import EdgeOptions
from .attributed import Attributed
from .cells import COMMENTS, Table
from .gml import read_gml
from .h5ad import read_anndata
from .matrix import is_matrix, read_matrix
from .matrix_market import read_matrix_market
from .multinet import read_multinet
from .node_link import read_node_link
from .pajek import read_pajek
from .sif import read_sif
from .source import UTF8, Source, log, opened
from .xml_graphs import read_xml

ATTRIBUTED: dict[str, Callable[[Source], Attributed]] = {
    "gml": read_gml,
    "graphml": read_xml,
    "gexf": read_xml,
    "pajek": read_pajek,
    "json": read_node_link,
    "sif": read_sif,
    "mpx": read_multinet,
}
_FOR_CELLS = ("header", "delimiter", "decimal", "sheet")
_FOR_COLUMNS = ("source", "target", "columns", "weight", "layer", "bipartite")
_OPTIONS = {
    "edges": (*_FOR_CELLS, *_FOR_COLUMNS),
    "matrix": (*_FOR_CELLS, "bipartite"),
    "parquet": _FOR_COLUMNS,
    "mtx": ("bipartite",),
    "h5ad": ("neighbors_key",),
    **dict.fromkeys(ATTRIBUTED, ("weight", "layer", "labels")),
}
_OPENINGS = {
    "graphml": r"\s*<(\?xml|!--|!DOCTYPE|graphml|gexf)",
    "mtx": r"(?i)\s*%+MatrixMarket",
    "pajek": r"(?i)(?:.*+\n)*?[ \t]*\*(vertices[ \t]+\d|(vertices|edges|arcs|links|bipartite|intra"
    r"|multilayer|multiplex)[ \t\d]*\n)",
    "json": r'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    "gml": r'(?:\s|#.*\n|[a-zA-Z]\w*\s+(?:"[^"]*"|[\d.]+))*+graph\s*\[',
    "mpx": r"(?:\s|--.*\n)*+#(TYPE|VERSION|LAYERS|ACTORS|(ACTOR|EDGE) ATTRIBUTES)( multi\w+)? *\n",
}
_SUFFIXES = {f".{name}": name for name in ("gml", "graphml", "gexf", "mpx", "json", "sif")}
# Adjacency lists, such as igraph's LGL, could pass for edge lists with the wrong edges.
_UNREAD = (
    *(".xls", ".ods", ".npz", ".pkl", ".pickle"),
    *(".lgl", ".adjlist", ".gdf", ".vna", ".clu", ".tgf", ".dl", ".dot", ".gv", ".leda"),
)
_UNREAD_OPENINGS = {
    "networkx's adjacency lists": r"#.*\n# GMT \w{3} \w{3} ",
    "DIMACS files": r"(?:c(?: .*)?\n)*+p [a-z]+ +\d+ +\d+ *\n",
}


@suggesting_a_cluster()
def read_graph(
    path: FilePath,
    *,
    weight: str | None = DEFAULT_WEIGHT,
    layer: str | None = DEFAULT_LAYER,
    source: str | None = None,
    target: str | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = COMMENTS,
    encoding: str = UTF8,
    sheet: str | None = None,
    labels: str | None = None,
    neighbors_key: str | None = None,
) -> Graph | dict[str, Graph]:
    """Read a graph, or a dict of graphs from a file with layers.

    Labels are text, as typed, but in Parquet and JSON they keep their types.
    Options are needed only where a file is ambiguous, and the error then names the one to pass.

    Parameters
    ----------
    path
        An edge list or matrix (text or xlsx), a GML, GraphML, GEXF, Pajek, node-link JSON, SIF,
        Matrix Market, multinet or h5ad file, or edges in Parquet: a file, a folder or a glob.
        A file may be gzipped. "-" is standard input.
    weight, layer
        The columns or edge attributes that hold the weights and the layers. None ignores them.
    source, target
        The names of the columns that hold the two ends.
    directed
        Whether each edge runs from source to target, where the file does not declare that.
    bipartite
        Whether sources and targets, or rows and columns, are two kinds of node.
    format
        "edges", "matrix", "parquet", "gml", "graphml", "gexf", "pajek", "json", "sif", "mtx",
        "mpx" or "h5ad".
    columns
        The role of each column of an edge list, such as "layer,source,target,-,weight".
    header
        Whether the first row names the columns.
    delimiter
        One character, "tab", or "space" for any run of blanks.
    decimal
        The decimal mark, "." or ",".
    comments
        The characters that start a comment line, or None.
    encoding
        The encoding of a text file that is not UTF-8, such as "cp1252".
    sheet
        The sheet to read, if a workbook has several.
    labels
        The node attribute that names the nodes, or "id".
    neighbors_key
        Which of the graphs in an h5ad file to read, as in scanpy.

    Returns
    -------
    Graph or dict of Graph
        The graph, or a graph for each layer by name.
    """
    if format not in (None, *_OPTIONS):
        raise OptionError(f"Unknown format {format!r}. {suggest(str(format), _OPTIONS)}")
    options = EdgeOptions(source, target, weight, layer, columns, directed, bipartite)
    given: dict[str, object] = {"header": header, "delimiter": delimiter, "decimal": decimal}
    given |= {"sheet": sheet, "labels": labels, "neighbors_key": neighbors_key}
    given |= {"bipartite": bipartite or None, **options.named()}
    given["columns"] = None if isinstance(columns, Unstated) else columns
    with opened(path, encoding) as file, without_collection():
        format = format or format_of(file)
        if format in (None, "edges", "matrix"):
            table = Table(file, delimiter, decimal, sheet, comments)
            may_be_matrix = all(given.get(x) is None for x in ("columns", "source", "target"))
            format = format or ("matrix" if may_be_matrix and is_matrix(table) else "edges")
        assert format is not None
        if idle := [x for x in given if given[x] is not None and x not in _OPTIONS[format]]:
            typed = f"{idle[0]}={given[idle[0]]!r}"
            raise OptionError(f"{typed} means nothing for the format {format}. Leave it out.")

        if format == "h5ad":
            graph = observation_graph(read_anndata(file), weight, neighbors_key)
            log.info("Read %s: %s nodes, %s edges.", file.name, graph.n_nodes, graph.n_edges)
            return graph
        if format == "edges":
            from .edgelist import read_edge_list  # It loads pyarrow.

            edges = read_edge_list(table, header, options)
        elif format == "parquet":
            from .parquet import read_parquet_edges

            edges = read_parquet_edges(file, options)
        elif format == "matrix":
            edges = read_matrix(table, header, weight is not None, bool(bipartite))
        elif format == "mtx":
            edges = read_matrix_market(file, weight is not None, bool(bipartite))
        elif format == "mpx":
            edges = read_multinet(file, weight).edge_table(options, labels)
        else:
            edges = ATTRIBUTED[format](file).edge_table(options, labels)
    graphs = edges.graphs()
    log.info("Read %s: %s.", file.name, _described(edges))
    return graphs


def takes_bipartite(path: FilePath, format: str | None, encoding: str | None) -> bool:
    """Whether ``bipartite`` means something for a file. A pipe counts as a table."""
    if format is None and Path(path).is_file():
        with opened(path, encoding or UTF8) as file:
            format = format_of(file)
    return "bipartite" in _OPTIONS.get(format or "edges", ())


def format_of(source: Source) -> str | None:
    """Infer the format from the first lines, then the suffix. None means a delimited table."""
    if source.is_parquet or source.is_hdf5:
        return "parquet" if source.is_parquet else "h5ad"
    opening = source.opening_text()
    found = (format for format, pattern in _OPENINGS.items() if re.match(pattern, opening))
    unread = [kind for kind, pattern in _UNREAD_OPENINGS.items() if re.match(pattern, opening)]
    if unread or source.suffix in _UNREAD:
        kind = unread[0] if unread else f"{source.suffix} files"
        raise ContentError(f"{kind} cannot be read. Save it as CSV, xlsx or GraphML.")
    if opening.isspace() and source.suffix == ".net":
        return "pajek"
    return next(found, _SUFFIXES.get(source.suffix))


def _described(edges: EdgeTable) -> str:
    """Return the numbers of nodes and edges, the weights, the direction and the remarks."""
    facts = [counted(len(edges.nodes), "node"), counted(len(edges.ends), "edge")]
    if loops := int(np.count_nonzero(edges.ends[:, 0] == edges.ends[:, 1])):
        facts[-1] += f" ({counted(loops, 'self-loop')})"
    if edges.weights is None or not len(edges.weights):
        facts.append("unweighted")
    else:
        facts.append(f"weights {edges.weights.min():.6g} to {edges.weights.max():.6g}")
    facts.append("directed" if np.any(edges.directed) else "undirected")
    if edges.sides is not None:
        facts.append(f"sides of {(~edges.sides).sum():,} and {edges.sides.sum():,}")
    if edges.layer_of is not None:
        facts.append(f"{counted(len(edges.layers), 'layer')} ({first_few(edges.layers, 8)})")
    return "; ".join([", ".join(facts), *edges.remarks])
