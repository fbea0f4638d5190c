"""Reads tables whose labels must stay text: of attributes, names or timed edges."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...base.atomic import FilePath
from ...data.tabular.columns import Column
from ..writing import typed_text
from .cells import Row, Table, is_parquet, require_distinct
from .frames import numbers_of, refuse_summaries
from .headers import take_header
from .parquet import read_frame
from .source import UTF8, opened

if TYPE_CHECKING:
    from pandas import DataFrame


def read_text_table(
    path: FilePath, *, columns: str | None = None, encoding: str = UTF8, **options: Any
) -> DataFrame:
    """Return a table's cells as text, under its header or the names in ``columns``."""
    import pandas as pd

    with opened(path, encoding) as source:
        if is_parquet(source.opening()):
            return read_frame(source)
        header = options.pop("header", None)
        found = _named_columns(Table(source, **options, whole=True), header, columns)
    return pd.DataFrame({column.name: _texts(column) for column in found}, dtype=object)


def read_keyed_table(
    path: FilePath, *, as_text: bool = False, encoding: str = UTF8, **options: Any
) -> DataFrame:
    """Return a table with a header, indexed by the text of its first column."""
    import pandas as pd

    with opened(path, encoding) as source:
        header = options.pop("header", None)
        table = Table(source, **options, whole=True)
        keys, *others = _named_columns(table, header, None)
        numeric = [column for column in others if not (as_text or column.has_words)]
        for column in numeric:
            table.numbers.settle(zip((row.line for row in table.head), column.cells, strict=True))
        refuse_summaries(table, numeric)
        values = {x.name: numbers_of(table, x) if x in numeric else _texts(x) for x in others}
    return pd.DataFrame(values, pd.Index(_texts(keys), dtype=object, name=keys.name))


def _named_columns(table: Table, header: bool | None, columns: str | None) -> list[Column]:
    top = take_header(table, True if header is None and not columns else header)
    if columns:
        top = Row(0, [name.strip() for name in columns.split(",")])
    elif top is None:
        top = Row(0, [f"V{at + 1}" for at in range(table.width())])
    require_distinct((name for name in top.cells[: top.width] if name != "-"), top.line)
    table.require_width(0, top.width)
    return [column for column in table.columns(top, top.width) if column.name != "-"]


def _texts(column: Column) -> Any:
    return [typed_text(cell) or None for cell in column.cells]
