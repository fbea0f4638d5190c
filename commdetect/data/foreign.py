"""Converts the data frames and series of other libraries, such as polars, to pandas.

Call :func:`as_pandas` once, where an argument comes in: an Arrow reader can be read only once, and
a lazy frame would run its query again.
"""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ..base.errors import GraphError
from .kinds import is_instance

if TYPE_CHECKING:
    import pyarrow as pa
    from pandas import DataFrame


def is_foreign(value: object) -> bool:
    """Say whether this is a frame or series of any library but pandas."""
    if is_instance(value, "pandas", "DataFrame") or is_instance(value, "pandas", "Series"):
        return False
    exports = any(hasattr(type(value), f"__arrow_c_{form}__") for form in ("stream", "array"))
    return exports or is_instance(value, "polars", "LazyFrame") or _is_dask(value)


def is_foreign_frame(value: object) -> bool:
    """Say whether this is a data frame, and not a series, of any library but pandas."""
    # Inspect the class: the instance might run a query, or have a column named "dtype".
    has = partial(hasattr, type(value))
    return is_foreign(value) and (has("columns") or not (has("dtype") or has("type")))


def as_pandas(value: Any) -> Any:
    """Convert another library's frame or series to pandas. Anything else is returned as it is."""
    if not is_foreign(value):
        return value
    if _is_dask(value):
        return _renumbered(value.compute())
    import pyarrow as pa

    try:
        return _through_arrow(
            value.collect() if is_instance(value, "polars", "LazyFrame") else value
        )
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except pa.ArrowException as error:
        raise GraphError(
            f"Arrow cannot read this {type(value).__name__} ({error}). Cast any column of an "
            "unusual type to text or 64-bit numbers, or drop it."
        ) from None


def _through_arrow(value: Any) -> Any:
    import pyarrow as pa

    if is_foreign_frame(value):
        table = pa.table(value)
        if not len(table) and isinstance(value, pa.RecordBatchReader):
            raise GraphError("The reader has no rows left. To use it twice, call read_all first.")
        return from_arrow(table)
    cells = pa.chunked_array(value) if hasattr(value, "__arrow_c_stream__") else pa.array(value)
    column = from_arrow(pa.table([cells], [""]))[""]
    return column.rename(getattr(value, "name", None) or None)


def by_node(value: Any, nodes: list[Hashable]) -> Any:
    """Like :func:`as_pandas`, for an argument that has a value for each node.

    A series without an index is matched to ``nodes`` by position, if it has one row for each. If
    the nodes are the integers 0 to n − 1, in any order, row i belongs to node i instead.
    """
    if not is_foreign(value):
        return value
    import pandas as pd

    values = as_pandas(value)
    numbers = pd.RangeIndex(len(nodes))
    if values.ndim == 1 and values.index.equals(numbers) and set(nodes) != set(numbers):
        return values.set_axis(pd.Index(nodes, tupleize_cols=False))
    return values


def from_arrow(table: pa.Table) -> DataFrame:
    """Convert an Arrow table to pandas' usual dtypes, without copying columns where possible."""
    import pandas as pd
    import pyarrow as pa

    for at, column in enumerate(table.columns):
        if (usual := _with_usual_type(column)).type != column.type:
            table = table.set_column(at, table.field(at).name, usual)
    # Integers with nulls would become floats, and long ids would lose their last digits.
    whole = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    gapped = {x.type: whole[x.type] for x in table.columns if x.null_count and x.type in whole}
    frame = table.to_pandas(date_as_object=False, split_blocks=True, types_mapper=gapped.get)
    return _renumbered(frame)


def _is_dask(value: object) -> bool:
    return any(is_instance(value, "dask.dataframe", kind) for kind in ("DataFrame", "Series"))


def _renumbered(table: Any) -> Any:
    """Reset an unnamed integer index that repeats, as when each Dask partition counts from 0."""
    if table.index.name == "__null_dask_index__":
        table = table.rename_axis(None)
    counts_rows = table.index.name is None and table.index.dtype.kind in "iu"
    return table.reset_index(drop=True) if counts_rows and not table.index.is_unique else table


def _with_usual_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast a column to a type that pandas handles well.

    Databases return ids and sums as decimals, so those become integers where possible.
    """
    import pyarrow as pa

    if not pa.types.is_decimal(column.type):
        return column.cast(_usual_type(column.type))
    with suppress(pa.ArrowInvalid):
        return column.cast(pa.int64())
    return column.cast(pa.float64(), safe=False) if column.type.scale else column


def _usual_type(kind: pa.DataType) -> pa.DataType:
    """Replace polars' string views and unsigned dictionary indices, which pandas may reject."""
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _usual_type(kind.value_type), kind.ordered)
    if pa.types.is_large_list(kind):
        return pa.large_list(_usual_type(kind.value_type))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_usual_type(kind.value_type), kind.list_size)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_usual_type(field.type)) for field in kind])
    return pa.large_string() if pa.types.is_string_view(kind) else kind
