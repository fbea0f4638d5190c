"""Turns the user's :class:`Features` into a checked table of numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import chain
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from ..base.errors import GraphError, OptionError
from ..base.factors import Matrix
from ..base.memory import require_memory
from ..base.rows import canonical
from .convert import require_distinct
from .dtypes import plain_frame
from .space import Metric
from .tabular.names import is_id_name
from .vectors import with_vectors_spread
from .views import Features, View, Views

# Text with more values than this, most of them in one row only, names the rows.
_FEW_VALUES = 10


def table_view(name: Hashable, features: Features) -> Views:
    """Return the table as the one view of its own rows. A row of only NaN is absent."""
    table, settings = features.table, _settings(features)
    if issparse(table):
        table = table.reshape(-1, 1) if table.ndim == 1 else table
        rows, columns = map(range, table.shape)
    else:
        table = with_vectors_spread(_frame(table))
        rows, columns = table.index, table.columns
    nodes = _labels(features.nodes, rows, "nodes", "row")
    names = _labels(features.names, columns, "names", "column")
    if not names:
        raise GraphError("The table has no columns. Add some, or leave the view out.")

    categories = None
    if not issparse(table):
        table, names, categories = _encoded(table, names)
    matrix = canonical(table) if issparse(table) else _numbers(table)
    if (is_infinite := _marked(matrix, np.isinf)).sum():
        row, column = np.transpose(is_infinite.nonzero())[0]
        raise GraphError(
            f"Feature {names[column]!r} of node {nodes[row]!r} is {matrix[row, column]}. "
            "Use a finite number, or NaN for a missing one."
        )
    present = _marked(matrix, np.isnan).sum(axis=1) < len(names)
    return Views(nodes, (View(name, matrix, present, names, categories=categories, **settings),))


def _settings(features: Features) -> dict[str, Any]:
    count, metric, scale = features.n_neighbors, features.metric, features.scale
    if count is not None and (not isinstance(count, Integral) or count < 1):
        raise OptionError(f"n_neighbors={count!r} must be a whole number from 1 up.")
    if metric not in (None, *get_args(Metric)):
        raise OptionError(f"There is no metric {metric!r}. Choose from {list(get_args(Metric))}.")
    if scale not in (None, True, False):
        raise OptionError(f"scale={scale!r} must be True, False, or None to let the table decide.")
    scale = None if scale is None else bool(scale)
    return {"n_neighbors": count and int(count), "metric": metric, "scale": scale}


def _frame(table: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(table, copy=False)
    except (TypeError, ValueError) as error:
        raise GraphError(
            f"Features takes a numpy, scipy or pandas table with a row a node, but this "
            f"{type(table).__name__} is none ({error})."
        ) from None
    return plain_frame(frame)


def _labels(given: Iterable[Hashable] | None, own: Any, option: str, what: str) -> list[Hashable]:
    chosen = own if given is None else given
    labels = chosen.tolist() if hasattr(chosen, "tolist") else list(chosen)
    if len(labels) != len(own):
        raise GraphError(
            f"{option}= has {len(labels):,} labels, but the table has {len(own):,} {what}s. "
            f"Give one label a {what}."
        )
    return require_distinct(labels, f"{what} label")


def _encoded(
    frame: pd.DataFrame, names: list[Hashable]
) -> tuple[pd.DataFrame, list[Hashable], dict[Hashable, list[Hashable]] | None]:
    """Return the table with the values of its categorical columns last, and the new names."""
    categories: dict[Hashable, list[Hashable]] = {}
    kept, blocks = [], []
    for at, (name, kind) in enumerate(zip(names, frame.dtypes, strict=True)):
        if is_id_name(name) and kind.kind in "iuf":
            _refuse_serial_numbers(name, frame.iloc[:, at])
        if kind.kind in "biuf" or not _is_categorical(name, frame.iloc[:, at]):
            kept.append(at)
            continue
        codes, values = pd.factorize(frame.iloc[:, at])
        categories[name] = [f"{name}={value}" for value in values]
        require_memory(32 * len(frame) * len(values), f"Encoding column {name!r}", "Drop it.")
        blocks.append(np.where(codes[:, None] < 0, np.nan, codes[:, None] == range(len(values))))
    if not categories:
        return frame, names, None
    names = [*(names[at] for at in kept), *chain.from_iterable(categories.values())]
    table = pd.DataFrame(np.hstack([_cells(frame.iloc[:, kept]), *blocks]))
    return table, require_distinct(names, "column label"), categories


def _refuse_serial_numbers(name: Hashable, column: pd.Series) -> None:
    if len(column) > _FEW_VALUES and column.is_unique and not (column % 1).any():
        raise GraphError(
            f"Column {name!r} seems to number the rows. Make it the index if it names the nodes, "
            "or drop it and pass it as nodes=. If it is a measurement, rename it."
        )


def _is_categorical(name: Hashable, column: pd.Series) -> bool:
    """Tell categories from numbers. Raise for anything else, which would be misread as either."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return not column.isna().all()
    if _holds_numbers(column):
        return False
    cells = column.dropna()
    if pd.api.types.infer_dtype(cells) != "string":
        odd = next((cell for cell in cells if not isinstance(cell, Real)), cells.iloc[0])
        problem, remedy = f"holds values such as {odd!r}", "Turn them into numbers"
    elif pd.to_numeric(cells, errors="coerce").notna().mean() > 0.5:
        problem = f"holds numbers as text, such as {cells.iloc[0]!r}"
        remedy = "Convert it with pandas.to_numeric"
    elif cells.nunique() > max(_FEW_VALUES, len(cells) / 2):
        problem = f"has a different text in most rows, such as {cells.iloc[0]!r}"
        remedy = "Make it the index if it names the nodes, or move it to nodes="
    else:
        return True
    raise GraphError(
        f"Column {name!r} {problem}. {remedy}, or drop it. If it holds categories, say so with "
        '.astype("category").'
    )


def _numbers(frame: pd.DataFrame) -> Matrix:
    if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes):
        return canonical(frame.sparse.to_coo())
    return _cells(frame)


def _cells(frame: pd.DataFrame) -> np.ndarray:
    if not all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in frame.dtypes):
        cells = frame.where(frame.notna(), np.nan).to_numpy(np.float64, na_value=np.nan)
    else:
        cells = frame.to_numpy()
    return np.array(cells, np.float64, order="C")


def _holds_numbers(column: pd.Series) -> bool:
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    return column.isna().all() or pd.api.types.infer_dtype(column, skipna=True) in numeric


def _marked(matrix: Any, test: np.ufunc) -> Any:
    if not issparse(matrix):
        return test(matrix)
    return csr_array((test(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)
