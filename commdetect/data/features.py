"""Turns the user's :class:`Features` into a checked table of numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array, issparse

from ..base.errors import GraphError
from ..base.factors import Matrix
from ..base.rows import canonical
from .convert import require_distinct
from .views import Features, View, Views


def table_view(name: Hashable, features: Features) -> Views:
    """Return the table as the one view of its own rows. A row of only NaN is absent."""
    table = features.table
    if issparse(table):
        table = table.reshape(-1, 1) if table.ndim == 1 else table
        rows, columns = map(range, table.shape)
    else:
        table = _frame(table)
        rows, columns = table.index, table.columns
    nodes = _labels(features.nodes, rows, "nodes", "row")
    names = _labels(features.names, columns, "names", "column")
    if not names:
        raise GraphError("The table has no columns. Add some, or leave the view out.")

    matrix = canonical(table) if issparse(table) else _numbers(table)
    infinite = np.transpose(_marked(matrix, np.isinf).nonzero())
    if len(infinite):
        row, column = infinite[0]
        raise GraphError(
            f"Feature {names[column]!r} of node {nodes[row]!r} is {matrix[row, column]}. "
            "Use a finite number, or NaN for a missing one."
        )
    present = _marked(matrix, np.isnan).sum(axis=1) < len(names)
    return Views(nodes, (View(name, matrix, present, names),))


def _frame(table: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise GraphError(
            f"Features takes a numpy, scipy or pandas table with a row a node, but this "
            f"{type(table).__name__} is none ({error})."
        ) from None


def _labels(given: Iterable[Hashable] | None, own: Any, option: str, what: str) -> list[Hashable]:
    chosen = own if given is None else given
    labels = chosen.tolist() if hasattr(chosen, "tolist") else list(chosen)
    if len(labels) != len(own):
        raise GraphError(
            f"{option}= has {len(labels):,} labels, but the table has {len(own):,} {what}s. "
            f"Give one label a {what}."
        )
    return require_distinct(labels, f"{what} label")


def _numbers(frame: pd.DataFrame) -> Matrix:
    if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes):
        return canonical(frame.sparse.to_coo())
    for name, kind in frame.dtypes.items():
        if kind.kind not in "biuf" and not _holds_numbers(frame[name]):
            raise GraphError(
                f"Column {name!r} holds values such as {frame[name].dropna().iloc[0]!r}, and not "
                "only numbers. Drop it, make it the index if it names the nodes, or encode it "
                "with pandas.get_dummies."
            )
    cells = frame.where(frame.notna(), np.nan).to_numpy(np.float64, na_value=np.nan)
    return np.array(cells, order="C")


def _holds_numbers(column: pd.Series) -> bool:
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    return column.isna().all() or pd.api.types.infer_dtype(column, skipna=True) in numeric


def _marked(matrix: Any, test: np.ufunc) -> Any:
    if not issparse(matrix):
        return coo_array(test(matrix))
    return csr_array((test(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)
