"""Reads tables whose labels must stay text: of attributes, names or timed edges."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...base.atomic import FilePath
from ...data.tabular.numbers import MISSING, is_number
from ..writing import typed_text
from .cells import COMMENTS, Table, is_parquet, require_distinct
from .headers import take_header
from .parquet import read_frame
from .source import UTF8, Source, opened

if TYPE_CHECKING:
    from pandas import DataFrame


def read_text_table(path: FilePath, *, columns: str | None = None, **options: Any) -> DataFrame:
    """Return a table's cells as text, under its header or the names in ``columns``."""
    with opened(path, options.pop("encoding", UTF8)) as source:
        if is_parquet(source.opening()):
            return read_frame(source)
        return _texts(_table(source, **options), columns)


def read_keyed_table(path: FilePath, *, as_text: bool = False, **options: Any) -> DataFrame:
    """Return a table with a header, indexed by the text of its first column."""
    with opened(path, options.pop("encoding", UTF8)) as source:
        table = _table(source, **options)
        frame = _texts(table, None)
        frame = frame.set_index(frame.columns[0])
        for name, column in () if as_text else frame.items():
            filled = {x for x in column.dropna() if x.lower() not in MISSING}
            if all(map(is_number, filled)):
                cells = zip(table.head, column, strict=True)
                table.numbers.settle((row.line, x) for row, x in cells if x in filled)
                frame[name] = column.map({cell: table.numbers.value(cell) for cell in filled})
        return frame


def _table(
    source: Source,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    comments: str | None = COMMENTS,
) -> Table:
    return Table(source, delimiter, decimal, sheet, comments, whole=True)


def _texts(table: Table, columns: str | None) -> DataFrame:
    import pandas as pd

    top = take_header(table, header=None if columns else True)
    names = top.cells[: top.width] if top else []
    if columns:
        names = [name.strip() for name in columns.split(",")]
    require_distinct((name for name in names if name != "-"), top.line if top else None)
    for row in table.head:
        if row.width > len(names):
            raise table.wrong_width(row, len(names))
    cells = [[typed_text(cell) or None for cell in row.cells[: len(names)]] for row in table.head]
    frame = pd.DataFrame(cells, dtype=object).reindex(columns=range(len(names)))
    return frame.set_axis(names, axis=1).drop(columns="-", errors="ignore")
