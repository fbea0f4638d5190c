"""Turns the user's networkx graph, igraph graph or matrix into a :class:`Graph`."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, issparse

from ..base.errors import GraphError, OptionError, suggest
from ..base.memory import without_collection
from .edges import EdgeTable
from .graph import Graph, bad_weight

DEFAULT_WEIGHT = "weight"
REVERSE_KEYED = "reverse_keyed"
"""A node with this attribute set to true has the signs of its edges flipped."""


def is_instance(value: object, module: str, name: str) -> bool:
    """Test a type without importing its library: an instance means that it is loaded already."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_graph(data: Any, weight: str | None = DEFAULT_WEIGHT) -> Graph:
    """Convert a networkx or igraph graph, or a square scipy, numpy or pandas matrix.

    Parameters
    ----------
    data
        The graph or matrix. It is never changed.
    weight
        The edge attribute that holds weights. None gives every edge weight 1.

    Returns
    -------
    Graph
    """
    if weight is not None and not isinstance(weight, str):
        raise OptionError(f"weight={weight!r} must name an edge attribute, or be None for none.")
    if isinstance(data, Graph):
        return data if weight is not None else data.unweighted()
    if has_attributes(data):
        return edge_table(data, weight).graph()
    if weight not in (None, DEFAULT_WEIGHT) and hasattr(data, "shape"):
        raise OptionError(f"weight={weight!r}, but a matrix has no attributes. Leave weight out.")
    if is_instance(data, "pandas", "DataFrame"):
        return _from_frame(data, weight)
    if issparse(data) or isinstance(data, np.ndarray):
        _require_square(data.shape)
        return _from_matrix(list(range(data.shape[0])), data, weight)
    hint = " Read a file with commdetect.read_graph." if isinstance(data, str | PathLike) else ""
    raise GraphError(
        "Expected a networkx or igraph graph, or a square scipy, numpy or pandas matrix, "
        f"but got {type(data).__name__}.{hint}"
    )


def has_attributes(data: object) -> bool:
    return is_instance(data, "networkx", "Graph") or is_instance(data, "igraph", "Graph")


def node_labels(graph: Any) -> list[Hashable]:
    """Return a networkx graph's nodes, or an igraph graph's names, else its indices."""
    if is_instance(graph, "networkx", "Graph"):
        return list(graph)
    if "name" not in graph.vs.attributes():
        return list(range(graph.vcount()))
    return require_distinct(graph.vs["name"], "vertex name")


def require_distinct(labels: list[Hashable], what: str) -> list[Hashable]:
    if len(set(labels)) < len(labels):
        label, count = Counter(labels).most_common(1)[0]
        raise GraphError(f"The {what} {label!r} occurs {count} times. Make each one distinct.")
    return labels


def edge_attribute(graph: Any, name: str) -> list[Any] | None:
    """Return an attribute of each edge (None where it is unset), or None if no edge has it."""
    if is_instance(graph, "igraph", "Graph"):
        return graph.es[name] if name in graph.es.attributes() else None
    return _if_any([value for _, _, value in graph.edges(data=name)])


def _if_any(values: list[Any]) -> list[Any] | None:
    return values if any(value is not None for value in values) else None


def missing_attribute(graph: Any, option: str, name: str) -> OptionError:
    if is_instance(graph, "igraph", "Graph"):
        known = set(graph.es.attributes())
    else:
        known = {str(key) for _, _, attributes in graph.edges(data=True) for key in attributes}
    return OptionError(f"{option}={name!r}, but no edge has that attribute. {suggest(name, known)}")


@without_collection()
def edge_table(graph: Any, weight: str | None, layer: str | None = None) -> EdgeTable:
    """Return the edges of a networkx or igraph graph, in its own order."""
    nodes = node_labels(graph)
    if is_instance(graph, "igraph", "Graph"):
        positions = chain.from_iterable(graph.get_edgelist())
        ends = np.fromiter(positions, dtype=np.int32).reshape(-1, 2)
        values = None if weight is None else edge_attribute(graph, weight)
        marks = graph.vs[REVERSE_KEYED] if REVERSE_KEYED in graph.vs.attributes() else []
    else:
        ends, values = _networkx_edges(graph, nodes, weight)
        marks = [mark for _, mark in graph.nodes(data=REVERSE_KEYED)]

    table = EdgeTable(nodes, ends, directed=graph.is_directed(), notes=_notes(graph))
    if values is not None:
        table.weights = _numbers(values, nodes, ends)
    elif weight is not None and weight != DEFAULT_WEIGHT and len(ends):
        raise missing_attribute(graph, "weight", weight)
    if weight is not None and marks:
        table.reverse_keyed = np.array([mark == 1 for mark in marks], dtype=bool)
    if layer is not None:
        table.layers, table.layer_of = _layers(graph, layer, table)
    return table


def _layers(graph: Any, layer: str, table: EdgeTable) -> tuple[list[Hashable], NDArray[np.int32]]:
    """Return the names of the layers, and each edge's position among them."""
    names = edge_attribute(graph, layer)
    if names is None:
        raise missing_attribute(graph, "layer", layer)
    numbers: dict[Hashable, int] = {}
    layer_of = []
    for at, name in enumerate(names):
        if name is None or not isinstance(name, Hashable) or name != name:
            edge = tuple(table.nodes[end] for end in table.ends[at])
            raise GraphError(
                f"Edge {edge!r} has {name!r} as its {layer!r}. Give every edge one layer's name."
            )
        layer_of.append(numbers.setdefault(name, len(numbers)))
    return list(numbers), np.array(layer_of, dtype=np.int32)


def _networkx_edges(
    graph: Any, nodes: list[Hashable], weight: str | None
) -> tuple[NDArray[np.int32], list[Any] | None]:
    """Return the positions of the edges' ends, and their weights, from one slow walk."""
    index = {node: position for position, node in enumerate(nodes)}
    flat = list(chain.from_iterable(graph.edges(data=weight or DEFAULT_WEIGHT)))
    ends = [np.fromiter(map(index.__getitem__, flat[end::3]), np.int32) for end in (0, 1)]
    return np.column_stack(ends), None if weight is None else _if_any(flat[2::3])


def _notes(graph: Any) -> list[str]:
    """Return the sentences with which a networkx graph says how it was made."""
    notes = graph.graph.get("notes") if is_instance(graph, "networkx", "Graph") else None
    return list(map(str, notes)) if isinstance(notes, list) else []


def _is_number(kind: type) -> bool:
    return issubclass(kind, Real | Decimal | np.bool_)


def _numbers(values: Sequence[Any], nodes: list[Hashable], ends: Any) -> NDArray[np.float64]:
    kinds = set(map(type, values))
    if type(None) in kinds:
        values = [1 if value is None else value for value in values]
    if not all(map(_is_number, kinds - {type(None)})):
        at = next(at for at, value in enumerate(values) if not _is_number(type(value)))
        raise bad_weight(nodes[ends[at][0]], nodes[ends[at][1]], values[at])
    try:
        return np.array(values, dtype=np.float64)
    except OverflowError:
        at = max(range(len(values)), key=lambda at: abs(values[at]))
        raise bad_weight(nodes[ends[at][0]], nodes[ends[at][1]], float("inf")) from None


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise GraphError(
            f"An adjacency matrix must be square, but this one has shape {shape}. Wrap a table of "
            "features in commdetect.Features; pass ratings to partial_correlation_network; make a "
            "networkx or igraph graph of an edge list."
        )


def _from_frame(frame: Any, weight: str | None) -> Graph:
    _require_square(frame.shape)
    nodes = require_distinct(frame.index.tolist(), "row label")
    rows, columns = nodes, frame.columns.tolist()
    if set(rows) != set(columns):
        # read_csv parses the labels of rows as numbers, and leaves those of columns as text.
        rows, columns = list(map(str, rows)), list(map(str, columns))
    position = {label: at for at, label in enumerate(columns)}
    for label in rows:
        if label not in position:
            raise GraphError(
                f"Row {label!r} of the matrix has no column of that name. Give rows and columns "
                "the same labels, or wrap a table of features in commdetect.Features."
            )
    return _from_matrix(nodes, frame.to_numpy()[:, [position[label] for label in rows]], weight)


def _from_matrix(nodes: list[Hashable], matrix: Any, weight: str | None) -> Graph:
    if matrix.dtype.kind not in "biuf":
        cells = matrix.toarray() if issparse(matrix) else np.asarray(matrix)
        ends = np.indices(cells.shape).reshape(2, -1).T
        values = [float("nan") if cell is None else cell for cell in cells.ravel().tolist()]
        matrix = _numbers(values, nodes, ends).reshape(cells.shape)
    precision = np.finfo(matrix.dtype if matrix.dtype.kind == "f" else np.float64).eps
    matrix = csr_array(matrix.astype(np.float64))  # astype copies, so the caller's is safe.
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    if weight is None:
        matrix.data[:] = 1

    if not (np.isfinite(matrix.data).all() and _symmetrize(matrix, precision**0.5)):
        entries = matrix.tocoo()
        return Graph.from_edges(nodes, entries.row, entries.col, entries.data, directed=True)
    loops = matrix.diagonal()
    return Graph(nodes, matrix - diags_array(loops, format="csr") if loops.any() else matrix, loops)


def _symmetrize(matrix: csr_array, tolerance: float) -> bool:
    """Make a matrix that is symmetric but for rounding exactly so, and say whether it was."""
    mirror = matrix.T.tocsr()
    if not (
        np.array_equal(matrix.indptr, mirror.indptr)
        and np.array_equal(matrix.indices, mirror.indices)
    ):
        return False
    if np.array_equal(matrix.data, mirror.data):
        return True
    if np.abs(matrix.data - mirror.data).max() > tolerance * np.abs(matrix.data).max():
        return False
    np.maximum(matrix.data, mirror.data, out=matrix.data)
    return True
