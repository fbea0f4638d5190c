"""Reads the edges of a DataFrame, or of a list of tuples."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ContentError, GraphError
from ..edges import EdgeTable
from ..kinds import has_attributes, is_instance
from . import names
from .columns import SAMPLE_ROWS, Column
from .labels import NO_LABELS, as_text, first_of_each, merge_alike
from .numbers import Numbers
from .roles import EdgeOptions, Roles, Unsettled, choose_roles

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_MAX_UNNAMED_COLUMNS = 4
_MAX_LOOPS = 0.1


class UnsettledTable(GraphError):
    """The columns of a table in memory are ambiguous, and need an option of :func:`as_graph`."""

    def without_options(self) -> str:
        """Return the message for a place that takes no such options."""
        return (
            f"{self} Here those options go to as_graph: pass, for example, "
            "commdetect.as_graph(table, bipartite=True) in place of the table."
        )


def is_edge_table(data: Any) -> bool:
    """Whether a DataFrame or collection lists edges, rather than being a matrix or views."""
    if is_instance(data, "pandas", "DataFrame"):
        return _lists_edges(data)
    is_edge_view = type(data).__module__.startswith("networkx") and "Edge" in type(data).__name__
    if not (is_edge_view or isinstance(data, list | tuple | set | frozenset)):
        return False
    first = next(iter(data), None)
    if not isinstance(first, tuple | list) or len(first) < 2:
        return False
    is_matrix = isinstance(first, list) and len(first) == len(data) and isinstance(first[0], Real)
    return not is_matrix and not has_attributes(first[0]) and isinstance(first[0], Hashable)


def names_edges(data: Any) -> bool:
    """Whether this is a DataFrame with columns named like source and target."""
    if not is_instance(data, "pandas", "DataFrame"):
        return False
    header = [str(name) for name in (*data.index.names, *data.columns)]
    return any(pair.is_explicit for pair in names.pairs(header))


def _lists_edges(frame: DataFrame) -> bool:
    header = list(map(str, frame.columns))
    if len(header) == len(frame) and set(header) == set(map(str, frame.index)):
        return False
    if names_edges(frame) or frame.index.nlevels == 2:
        return True
    if any(kind.kind not in "biuf" for kind in frame.dtypes):
        return len(header) >= 2
    # A few columns of nothing but numbers may be edges too, if they start like edges.
    if not 2 <= len(header) <= _MAX_UNNAMED_COLUMNS or frame.index.dtype.kind not in "iu":
        return False
    first, second = frame.iloc[:SAMPLE_ROWS, :2].to_numpy(np.float64, na_value=np.nan).T
    are_whole = not (np.any(first % 1 > 0) or np.any(second % 1 > 0))
    return are_whole and int(np.sum(first == second)) <= max(1, _MAX_LOOPS * len(first))


def table_edges(data: Any, options: EdgeOptions) -> EdgeTable:
    """Return the edges of a DataFrame or of tuples. Labels keep their types."""
    frame = data
    if not is_instance(data, "pandas", "DataFrame"):
        frame, options = _from_tuples(list(data), options)
    elif frame.index.nlevels == 2 or (
        frame.index.name is not None and not names_edges(frame.reset_index(drop=True))
    ):
        frame = frame.reset_index(allow_duplicates=True)  # As after groupby; a CSV file has it too.
    if not len(frame) or frame.shape[1] < 2:
        raise GraphError("The table has no edges. Give each edge a row, and each end a column.")
    try:
        roles = choose_roles(sample_columns(frame), options)
        return frame_edges(frame, roles, options)
    except Unsettled as error:
        raise UnsettledTable(
            f"{error} If the rows are not edges, wrap the table in commdetect.Bipartite or "
            "commdetect.Features."
        ) from None
    except ContentError as error:
        row = "" if error.line is None else f"Row {frame.index[error.line]}: "
        raise GraphError(f"{row}{error}") from None


def _from_tuples(edges: list[Any], options: EdgeOptions) -> tuple[DataFrame, EdgeOptions]:
    """Tuples are (source, target), with a weight or networkx's attributes third."""
    import pandas as pd

    if not set(map(type, edges)) <= {tuple, list} or min(map(len, edges)) < 2:
        for edge in edges:
            if not isinstance(edge, tuple | list) or len(edge) < 2:
                raise GraphError(f"Expected edges such as ('a', 'b'), but one is {edge!r}.")
    if len(lengths := set(map(len, edges))) > 1:
        edges = [(*edge, *[None] * (max(lengths) - len(edge))) for edge in edges]
    frame = pd.DataFrame(edges, dtype=object)
    if frame.shape[1] > 3 or options.columns is not None:
        return frame.infer_objects(), options
    third = next((edge[2] for edge in edges if edge[2] is not None), None) if 2 in frame else None
    if isinstance(third, Mapping):
        attributes = pd.DataFrame([dict(each or {}) for each in frame.pop(2)])
        frame = frame.join(attributes.rename(columns=str))
    elif frame.shape[1] == 3:
        if isinstance(third, str):
            return frame, options
        frame = frame.rename(columns={2: names.DEFAULT_WEIGHT})
    return frame, replace(options, source="0", target="1")


def sample_columns(frame: DataFrame) -> list[Column]:
    """Return the first rows as text."""
    head = frame.head(SAMPLE_ROWS).astype(object)
    cells = enumerate(head.where(head.notna(), None).items())
    return [Column(at, str(name), [as_text(x).strip() for x in own]) for at, (name, own) in cells]


def frame_edges(frame: DataFrame, roles: Roles, options: EdgeOptions) -> EdgeTable:
    """Return the edges in the columns of ``roles``. An error's line is a row's position."""
    if roles.width > frame.shape[1]:
        raise ContentError(f"columns gives {roles.width} roles for {frame.shape[1]} columns.")
    nodes, ends = _numbered(source=frame.iloc[:, roles.source], target=frame.iloc[:, roles.target])
    edges = EdgeTable(nodes, ends, notes=list(roles.notes))
    if roles.weight is not None:
        edges.weights = _weights(frame.iloc[:, roles.weight])
    if roles.layer is not None:
        edges.layers, layer_of = _numbered(layer=frame.iloc[:, roles.layer])
        edges.layer_of = layer_of.ravel()
    if roles.direction is not None:
        edges.directed = frame.iloc[:, roles.direction].astype(str).isin(names.DIRECTED).to_numpy()
    edges.end_names = str(frame.columns[roles.source]), str(frame.columns[roles.target])
    edges.settle(options.directed, options.bipartite)
    return edges


def _numbered(**columns: Series) -> tuple[list[Any], NDArray[np.int32]]:
    """Return the labels in order of appearance, row by row, and each cell's position among them."""
    from ..numbering import numbered_cells

    try:
        distinct, numbers = numbered_cells(list(columns.values()))
    except TypeError as error:
        raise ContentError(f"A label must be text, a number or a tuple ({error}).") from None
    labels, texts = distinct.tolist(), []
    if distinct.dtype.kind not in "biufmM":
        texts = [as_text(label).strip() for label in labels]
    blanks = [texts.index(text) for text in set(NO_LABELS).intersection(texts)]
    if numbers.min() < 0 or blanks:
        row, column = np.argwhere(np.isin(numbers, [-1, *blanks]))[0].tolist()
        found = texts[numbers[row, column]] if numbers[row, column] >= 0 else ""
        problem = f"The {list(columns)[column]} is {found or 'empty'}."
        raise ContentError(f"{problem} Correct it or drop the row.", row)
    return merge_alike(labels, numbers, texts) if texts else (labels, numbers)


def _weights(column: Series) -> NDArray[np.float64]:
    """Return the weights, with NaN where there is none."""
    column = column.infer_objects()
    if column.dtype.kind in "biuf":
        return np.array(column.to_numpy(np.float64, na_value=np.nan))
    codes, distinct = column.astype(str).where(column.notna(), "").str.strip().factorize()
    return Numbers().weights(first_of_each(codes).tolist(), distinct.tolist())[codes]
