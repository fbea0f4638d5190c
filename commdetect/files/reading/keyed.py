"""Reads a table whose first column says which node or community a row is about."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...base.atomic import FilePath
from ...data.tabular.numbers import MISSING, is_number
from ..writing import typed_text
from .cells import COMMENTS, Table, require_distinct
from .headers import take_header
from .source import UTF8, opened

if TYPE_CHECKING:
    from pandas import DataFrame


def read_keyed_table(
    path: FilePath,
    *,
    as_text: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = COMMENTS,
    encoding: str = UTF8,
    sheet: str | None = None,
) -> DataFrame:
    """Return a table with a header, indexed by the text of its first column."""
    with opened(path, encoding) as source:
        return _keyed(Table(source, delimiter, decimal, sheet, comments, whole=True), as_text)


def _keyed(table: Table, as_text: bool) -> DataFrame:
    import pandas as pd

    top = take_header(table, header=True)
    assert top is not None
    names, rows = top.cells[: top.width], table.head
    require_distinct(names, top.line)
    for row in rows:
        if row.width > len(names):
            raise table.wrong_width(row, len(names))
    cells = [[typed_text(cell) or None for cell in row.cells[: len(names)]] for row in rows]
    frame = pd.DataFrame(cells, dtype=object).reindex(columns=range(len(names)))
    frame = frame.set_axis(names, axis=1).set_index(names[0])
    for name, column in () if as_text else frame.items():
        filled = {x for x in column.dropna() if x.lower() not in MISSING}
        if all(map(is_number, filled)):
            table.numbers.settle(
                (r.line, x) for r, x in zip(rows, column, strict=True) if x in filled
            )
            frame[name] = column.map({cell: table.numbers.value(cell) for cell in filled})
    return frame
