"""Turns the user's networkx graph, igraph graph or matrix into a :class:`Graph`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import chain, compress
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, issparse

from ..base.errors import GraphError, OptionError, suggest
from ..base.memory import without_collection
from ..base.rows import canonical
from .attributes import Columns, as_columns, attribute_table
from .bipartite import Bipartite, both_sides
from .distances import LOOKS_LIKE_DISTANCES, look_like_distances
from .edge_arrays import geometric_attributes, geometric_matrix, is_geometric
from .edges import EdgeTable
from .graph import Graph, bad_weight, require_countable, weight_range
from .igraph_edges import igraph_ends
from .kinds import has_attributes, is_instance
from .observations import is_anndata, neighbours_name, observation_names
from .tabular.names import DEFAULT_WEIGHT, WEIGHT_ATTRIBUTES, plain

_IF_EDGES = "If it lists edges, pass commdetect.as_graph(edges=array)."


def one_graph(data: Any, weight: str | None = DEFAULT_WEIGHT) -> Graph:
    """Convert a networkx or igraph graph, a square matrix, or a :class:`Bipartite` matrix."""
    if weight is not None and not isinstance(weight, str):
        raise OptionError(f"weight={weight!r} must name an edge attribute, or be None for none.")
    if isinstance(data, Graph):
        return data if weight is not None else data.unweighted()
    if has_attributes(data):
        return edge_table(data, weight).graph()
    if is_geometric(data):
        return _from_geometric(data, weight)
    if weight not in (None, DEFAULT_WEIGHT) and hasattr(getattr(data, "matrix", data), "shape"):
        raise OptionError(f"weight={weight!r}, but a matrix has no attributes. Leave weight out.")
    if is_anndata(data):
        return observation_graph(data, weight)
    if isinstance(data, Bipartite):
        return _from_bipartite(data.matrix, weight)
    if is_instance(data, "pandas", "DataFrame"):
        return _from_frame(data, weight)
    if issparse(data) or isinstance(data, np.ndarray):
        _require_square(data.shape)
        return _from_matrix(list(range(data.shape[0])), _unmasked(data), weight)
    hint = " Read a file with commdetect.read_graph." if isinstance(data, str | PathLike) else ""
    if hasattr(data, "to_homogeneous"):
        hint = " Pass data.to_homogeneous()."
    elif hasattr(data, "detach"):
        hint = f" {_IF_EDGES}"
    raise GraphError(
        "Expected a networkx or igraph graph, a table of edges, or a square scipy, numpy or pandas "
        f"matrix, but got {type(data).__name__}.{hint}"
    )


def observation_graph(data: Any, weight: str | None, key: str | None = None) -> Graph:
    """Convert an AnnData's graph of nearest neighbours, with ``obs`` as the attributes."""
    name = neighbours_name(data, key)
    graph = _from_matrix(observation_names(data), data.obsp[name], weight)
    known = {str(title): column.tolist() for title, column in data.obs.items()}
    notes = [] if key or name == "connectivities" else [f"The graph is obsp[{name!r}]."]
    return replace(graph, attributes=attribute_table(known), notes=(*notes, *graph.notes))


def _from_geometric(data: Any, weight: str | None) -> Graph:
    matrix, notes = geometric_matrix(data, weight)
    graph = _from_matrix(list(range(matrix.shape[0])), matrix, weight)
    attributes = attribute_table(geometric_attributes(data))
    return replace(graph, attributes=attributes, notes=(*notes, *graph.notes))


def node_labels(graph: Any) -> list[Hashable]:
    """Return a networkx graph's nodes, an AnnData's names, or igraph's names, else its indices."""
    if is_anndata(graph):
        return observation_names(graph)
    if is_instance(graph, "networkx", "Graph"):
        return list(graph)
    if "name" not in graph.vs.attributes():
        return list(range(graph.vcount()))
    return require_distinct(graph.vs["name"], "vertex name")


def require_distinct(labels: list[Hashable], what: str) -> list[Hashable]:
    """Return the labels, or raise if one repeats. ``what`` names a label in the message."""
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
    """Return the error for an ``option`` that names an attribute which no edge has."""
    if is_instance(graph, "igraph", "Graph"):
        known = set(graph.es.attributes())
    else:
        known = {str(key) for _, _, attributes in graph.edges(data=True) for key in attributes}
    return OptionError(f"{option}={name!r}, but no edge has that attribute. {suggest(name, known)}")


@without_collection()
def edge_table(graph: Any, weight: str | None, layer: str | None = None) -> EdgeTable:
    """Return the edges of a networkx or igraph graph, in its own order."""
    nodes = node_labels(graph)
    read = _igraph_parts if is_instance(graph, "igraph", "Graph") else _networkx_parts
    ends, of_nodes, of_edges = read(graph, nodes, partial(_wanted, weight, layer))
    table = EdgeTable(nodes, ends, directed=graph.is_directed(), of_nodes=of_nodes)
    table.notes = _notes(graph)
    if is_instance(graph, "networkx", "Graph") and isinstance(
        graph.graph.get("estimated_with"), dict
    ):
        table.estimated_with = graph.graph["estimated_with"]
    name = weight_attribute(of_edges, weight)
    if name is not None:
        table.weights = as_weights(of_edges[name], nodes, ends)
        if name != weight:
            table.notes.append(f"The edge attribute {name!r} was taken as the weight.")
    elif weight is not None and weight != DEFAULT_WEIGHT and len(ends):
        raise missing_attribute(graph, "weight", weight)
    if layer is not None:
        if layer not in of_edges:
            raise missing_attribute(graph, "layer", layer)
        table.layers, table.layer_of = _layers(of_edges[layer], layer, table)
    return table


def _layers(
    names: list[Any], layer: str, table: EdgeTable
) -> tuple[list[Hashable], NDArray[np.int32]]:
    """Return the names of the layers, and each edge's position among them."""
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


def weight_attribute(of_edges: Columns, weight: str | None) -> str | None:
    """Return the name of the edge attribute that has the weights, or None.

    If ``weight`` is the default and is absent, a numeric attribute with a name in
    ``WEIGHT_ATTRIBUTES`` is used instead.
    """
    if weight in of_edges or weight != DEFAULT_WEIGHT:
        return weight if weight in of_edges else None
    for usual in WEIGHT_ATTRIBUTES:
        for name, values in of_edges.items():
            kinds = set(map(type, values)) - {type(None)} if plain(name) == usual else set()
            if kinds and all(map(_is_number, kinds)):
                return name
    return None


def _igraph_parts(
    graph: Any, nodes: list[Hashable], wanted: Callable[[Any], list[str]]
) -> tuple[NDArray[np.int32], Columns, Columns]:
    """Return the edges' ends, the node attributes, and the edge attributes ``wanted`` selects."""
    of_nodes = {name: graph.vs[name] for name in graph.vs.attributes() if name != "name"}
    return igraph_ends(graph), of_nodes, {x: graph.es[x] for x in wanted(graph.es.attributes())}


def _networkx_parts(
    graph: Any, nodes: list[Hashable], wanted: Callable[[Any], list[str]]
) -> tuple[NDArray[np.int32], Columns, Columns]:
    """Like :func:`_igraph_parts`. Applies the defaults that read_graphml leaves in ``G.graph``."""
    ends, records = networkx_edges(graph, nodes)
    defaults = graph.graph.get("edge_default") or {}
    of_edges = {}
    for name in wanted({*defaults, *chain.from_iterable(filter(None, records))}):
        default = defaults.get(name)
        of_edges[name] = [record.get(name, default) for record in records]
    own = [record for _, record in graph.nodes(data=True)]
    return ends, as_columns(own, graph.graph.get("node_default") or {}), of_edges


def networkx_edges(graph: Any, nodes: list[Hashable]) -> tuple[NDArray[np.int32], list[Any]]:
    """Return the ends and attribute dicts of ``G.edges``, faster than iterating over it."""
    position = {node: at for at, node in enumerate(nodes)}.__getitem__
    rows = dict(graph.adjacency())
    degrees = np.fromiter(map(len, rows.values()), np.intp, len(rows))
    sources = np.repeat(np.fromiter(map(position, rows), np.int32, len(rows)), degrees)
    targets = np.fromiter(map(position, chain.from_iterable(rows.values())), np.int32, len(sources))
    ends = np.column_stack([sources, targets])
    listed: Iterable[Any] = chain.from_iterable(row.values() for row in rows.values())
    if not graph.is_directed():
        is_first = sources <= targets
        ends, listed = ends[is_first], compress(listed, is_first.tolist())
    records = list(listed)
    if graph.is_multigraph():
        ends = np.repeat(ends, list(map(len, records)), axis=0)
        records = [record for parallel in records for record in parallel.values()]
    return ends, records


def _wanted(weight: str | None, layer: str | None, names: Any) -> list[str]:
    """Choose the edge attributes that hold the layers, or may hold the weights."""
    named = [name for name in (weight, layer) if name is not None and name in names]
    if weight is None or weight in names:
        return named
    return named + sorted(x for x in names if isinstance(x, str) and plain(x) in WEIGHT_ATTRIBUTES)


def _notes(graph: Any) -> list[str]:
    """Return ``G.graph["notes"]``, which says how a networkx graph was made."""
    notes = graph.graph.get("notes") if is_instance(graph, "networkx", "Graph") else None
    return list(map(str, notes)) if isinstance(notes, list) else []


def _is_number(kind: type) -> bool:
    return issubclass(kind, Real | Decimal | np.bool_)


def as_weights(values: Sequence[Any], nodes: list[Hashable], ends: Any) -> NDArray[np.float64]:
    """Return the edges' values as floats, with 1 for None. Raises if one is not a number."""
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
        may_list_edges = len(shape) == 2 and (shape[1] in (2, 3) or shape[0] == 2)
        raise GraphError(
            f"An adjacency matrix must be square, but this one has shape {shape}. "
            f"{_IF_EDGES + ' ' if may_list_edges else ''}If its rows and "
            "columns are two kinds of node, wrap it in commdetect.Bipartite; if its columns are "
            "features, in commdetect.Features. Pass ratings to partial_correlation_network, and "
            "edges as a DataFrame, with source= and target= to name the columns of the ends."
        )


def _from_bipartite(table: Any, weight: str | None) -> Graph:
    is_frame = is_instance(table, "pandas", "DataFrame")
    matrix = _entries(table) if is_frame else _unmasked(table)
    matrix = matrix if issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2:
        raise GraphError(f"Bipartite takes a matrix, but got the shape {matrix.shape}.")
    n_rows, n_columns = matrix.shape
    nodes: list[Hashable] = list(range(n_rows + n_columns))
    axes = (table.index.name, table.columns.names[-1]) if is_frame else (None, None)
    side_names = (str(axes[0] or "row"), str(axes[1] or "column")) if any(axes) else None
    counts = nodes[:n_rows], nodes[:n_columns]
    if all(axes) or (is_frame and (table.index.tolist(), list(table)) != counts):
        rows = require_distinct(table.index.tolist(), "row label")
        nodes = both_sides(rows, require_distinct(list(table), "column label"), "column")
    if matrix.dtype.kind not in "biuf":
        matrix = _numeric(matrix, nodes, first_column=n_rows)
    block = canonical(_without_missing(matrix))
    if weight is None:
        block.data[:] = 1
    if not np.isfinite(block.data).all():
        entries, at = block.tocoo(), np.isfinite(block.data).argmin()
        raise bad_weight(
            nodes[entries.row[at]], nodes[n_rows + entries.col[at]], block.data[at].item()
        )
    mirror = block.T.tocsr()
    parts = (
        np.concatenate([block.data, mirror.data]),
        np.concatenate([block.indices + n_rows, mirror.indices]),
        np.concatenate([block.indptr, mirror.indptr[1:] + block.nnz]),
    )
    n = len(nodes)
    adjacency, sides = csr_array(parts, shape=(n, n)), np.arange(n) >= n_rows
    return Graph(nodes, adjacency, np.zeros(n), sides=sides, side_names=side_names)


def _entries(frame: Any) -> Any:
    """Return a DataFrame's cells as a matrix, with NaN for whatever marks a missing one."""
    from .dtypes import plain_frame

    kinds = set(frame.dtypes)
    if all(is_instance(kind, "pandas", "SparseDtype") and kind.fill_value == 0 for kind in kinds):
        return frame.sparse.to_coo()
    frame = plain_frame(frame)
    if all(kind.kind in "biuf" for kind in frame.dtypes):
        return frame.to_numpy(None if len(kinds) == 1 else np.float64)
    return frame.astype(object).where(frame.notna(), np.nan).to_numpy()


def _without_missing(matrix: Any) -> Any:
    """Return the matrix with 0, meaning no edge, in place of NaN."""
    if not issparse(matrix):
        return np.where(np.isnan(matrix), 0, matrix) if matrix.dtype.kind == "f" else matrix
    matrix = csr_array(matrix, copy=True)
    matrix.data[np.isnan(matrix.data)] = 0
    return matrix


def _unmasked(matrix: Any) -> Any:
    """Return the matrix with 0, meaning no edge, in place of masked entries."""
    return matrix.filled(0) if isinstance(matrix, np.ma.MaskedArray) else matrix


def _numeric(matrix: Any, nodes: list[Hashable], first_column: int = 0) -> NDArray[np.float64]:
    """Convert a matrix of objects to floats. Raises if an entry is not a number."""
    cells = matrix.toarray() if issparse(matrix) else np.asarray(matrix)
    ends = np.indices(cells.shape).reshape(2, -1).T + np.array([0, first_column])
    values = [float("nan") if cell is None else cell for cell in cells.ravel().tolist()]
    return as_weights(values, nodes, ends).reshape(cells.shape)


def _from_frame(frame: Any, weight: str | None) -> Graph:
    _require_square(frame.shape)
    # A frame of polars or Arrow names only its columns. Symmetry shows that the rows match them.
    is_unnamed = frame.index.tolist() == list(range(len(frame)))
    if is_unnamed and set(map(str, frame.columns)).isdisjoint(map(str, frame.index)):
        cells = _entries(frame)
        if not issparse(cells) and cells.dtype.kind in "biuf" and np.allclose(cells, cells.T):
            frame = frame.set_axis(frame.columns)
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
                "the same labels, or wrap the table in commdetect.Bipartite or commdetect.Features."
            )
    matrix = _entries(frame)
    matrix = (matrix.tocsr() if issparse(matrix) else matrix)[:, [position[x] for x in rows]]
    matrix = matrix if matrix.dtype.kind in "biuf" else _numeric(matrix, nodes)
    graph = _from_matrix(nodes, _without_missing(matrix), weight)
    if not np.isnan(matrix.data if issparse(matrix) else matrix).any():
        return graph
    return replace(graph, notes=(*graph.notes, "A missing entry of the matrix is no edge."))


def _from_matrix(nodes: list[Hashable], matrix: Any, weight: str | None) -> Graph:
    if matrix.dtype.kind not in "biuf":
        matrix = _numeric(matrix, nodes)
    precision = np.finfo(matrix.dtype if matrix.dtype.kind == "f" else np.float64).eps
    require_countable(matrix.nnz if issparse(matrix) else int(np.count_nonzero(matrix)))
    matrix = canonical(matrix)  # A copy, so the caller's is safe.
    if weight is None:
        matrix.data[:] = ~np.isnan(matrix.data)
        matrix.eliminate_zeros()

    lightest, heaviest = weight_range(matrix)
    is_finite = np.isfinite([lightest, heaviest]).all()
    is_surely_symmetric = is_finite and lightest == heaviest and _has_symmetric_pattern(matrix)
    if not (is_surely_symmetric or (is_finite and _symmetrize(matrix, precision ** (2 / 3)))):
        entries = matrix.tocoo()
        return Graph.from_edges(nodes, entries.row, entries.col, entries.data, directed=True)
    loops = matrix.diagonal()
    if loops.any():
        return Graph(nodes, matrix - diags_array(loops, format="csr"), loops)
    return Graph(
        nodes, matrix, loops, (LOOKS_LIKE_DISTANCES,) if look_like_distances(matrix) else ()
    )


def _has_symmetric_pattern(matrix: csr_array) -> bool:
    """Compare A x with Aᵀ x for a random x, which needs no transposed copy (Freivalds).

    scipy adds the same terms in the same order for both. Rounding could hide a small difference
    between two weights, so this can only judge a matrix of equal weights.
    """
    probe = np.random.default_rng(0).random(matrix.shape[0]) + 1
    return np.array_equal(matrix @ probe, probe @ matrix)


def _symmetrize(matrix: csr_array, tolerance: float) -> bool:
    """If a matrix is symmetric up to rounding, make it exactly so, in place, and return True."""
    mirror = matrix.T.tocsr()
    if not (
        np.array_equal(matrix.indptr, mirror.indptr)
        and np.array_equal(matrix.indices, mirror.indices)
    ):
        return False
    if np.array_equal(matrix.data, mirror.data):
        return True
    # An entry near zero may be pure rounding error, so its tolerance is relative to the median.
    sizes = np.abs(matrix.data)
    if (np.abs(matrix.data - mirror.data) > tolerance * np.maximum(sizes, np.median(sizes))).any():
        return False
    np.maximum(matrix.data, mirror.data, out=matrix.data)
    return True
