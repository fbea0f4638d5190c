"""Gives a DataFrame's columns the types that the rest of the code expects, whatever backs them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .tabular.labels import NO_LABELS, NULLS


def numpy_backed(column: pd.Series) -> pd.Series:
    """Return an Arrow-backed or nullable column as pandas would hold it by default."""
    if isinstance(column.dtype, pd.ArrowDtype):
        values = pa.array(column)
        if pa.types.is_decimal(values.type):
            values = values.cast(pa.float64(), safe=False)
        if pa.types.is_nested(values.type):
            return pd.Series(values.to_pylist(), column.index, object, column.name)
        return values.to_pandas(date_as_object=False).set_axis(column.index).rename(column.name)
    if column.dtype.kind in "biuf" and hasattr(column.dtype, "numpy_dtype"):
        if not column.hasnans:
            return column.astype(column.dtype.numpy_dtype)
        return column.astype(object if column.dtype.kind == "b" else np.float64)
    return column


def plain_column(column: pd.Series) -> pd.Series:
    """Return a numpy-backed column, with empty texts and spreadsheet errors as missing.

    One ``#DIV/0!`` makes pandas read a column of numbers as text, so such a column is converted
    back.
    """
    column = numpy_backed(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories([x for x in NO_LABELS if x in column.cat.categories])
    if column.dtype.kind != "O":
        return column
    kind = pd.api.types.infer_dtype(column)
    if kind in ("date", "decimal"):
        return pd.to_datetime(column, errors="coerce") if kind == "date" else _numbers(column)
    if kind not in ("string", "mixed", "mixed-integer"):
        return column
    is_blank = column.isin(NO_LABELS)
    column = column.mask(is_blank | column.isna())
    if not is_blank.any():
        return column
    numbers = _numbers(column)
    return numbers if (numbers.notna() | column.isna() | column.isin(NULLS)).all() else column


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Apply :func:`plain_column` to every column."""
    if all(isinstance(kind, np.dtype) and kind.kind != "O" for kind in set(frame.dtypes)):
        return frame
    columns = {at: plain_column(x).array for at, (_, x) in enumerate(frame.items())}
    return pd.DataFrame(columns, frame.index).set_axis(frame.columns, axis=1)


def with_types(texts: pd.DataFrame, numbers: dict[str, Any], has_dates: bool) -> pd.DataFrame:
    """Give a file's cells the types that pandas would. The reader has parsed the ``numbers``."""
    texts = texts.mask(texts.isin({*NULLS, "None"}))
    typed = {}
    for name, column in texts.items():
        cells = column.dropna().astype(str)
        if name in numbers:
            is_whole = len(cells) == len(column) and cells.str.fullmatch(r"[-+]?\d{1,18}").all()
            typed[name] = cells.astype(np.int64) if is_whole else numbers[str(name)]
        elif cells.str.lower().isin(["true", "false"]).all():
            typed[name] = column.str.lower().map({"true": True, "false": False})
        elif has_dates and cells.str.fullmatch(r"\d{4}-\d\d-\d\d [\d:.]{8,}").all():
            typed[name] = pd.to_datetime(column, format="ISO8601", errors="coerce")
        elif _numbers(cells).notna().all():  # The reader treats "inf" as text.
            typed[name] = _numbers(column)
        else:
            typed[name] = column.infer_objects()
    return pd.DataFrame({name: np.asarray(x) for name, x in typed.items()}, texts.index)


def _numbers(column: Any) -> pd.Series:
    return pd.to_numeric(column.astype(object), errors="coerce").astype(np.float64)
