"""Reads tables of numbers: ratings, features and correlation matrices."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...base.atomic import FilePath
from ...base.errors import ContentError
from ...base.wording import counted, option
from ...data.tabular.numbers import MISSING, is_number
from .cells import COMMENTS, Row, Table, require_distinct
from .headers import header_or_data, take_header
from .source import UTF8, log, opened

if TYPE_CHECKING:
    from pandas import DataFrame

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")
_MOST_DESCRIPTIONS = 2


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = COMMENTS,
    encoding: str = UTF8,
    sheet: str | None = None,
    missing_codes: str | Iterable[str] = (),
    wanted: Callable[[str], bool] | None = None,
) -> DataFrame:
    """Read a table, as text, xlsx or Parquet.

    Columns have text names ("V1", "V2" and so on without a header). A column of numbers is
    float64, with NaN for an empty cell or NA; any other stays text. A first column that has no
    name, or that repeats the header, becomes the index.

    Parameters
    ----------
    path
        The file. It may be gzipped; "-" is standard input.
    header, delimiter, decimal, comments, encoding, sheet
        As for :func:`read_graph`.
    missing_codes
        Further spellings of NA, such as "refused", in any case.
    wanted
        Other text among numbers is an error, unless this function is false for the column's name.

    Returns
    -------
    DataFrame
        A row for each row of the file.
    """
    codes = [missing_codes] if isinstance(missing_codes, str) else list(map(str, missing_codes))
    with opened(path, encoding) as source:
        table = Table(source, delimiter, decimal, sheet, comments, whole=True)
        frame = _frame(table, header, codes, wanted)
    size = f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"
    log.info("Read %s: %s.", source.name, "; ".join([size, *table.remarks]))
    return frame


def _frame(
    table: Table, header: bool | None, codes: list[str], wanted: Callable[[str], bool] | None
) -> DataFrame:
    import pandas as pd

    # A word would make a first row of answers look like a header, but a number may name a column.
    _mark_missing(table, [code for code in codes if not is_number(code)])
    names = _take_names(table, header)
    _mark_missing(table, codes)
    rows = table.head
    for row in rows:
        if row.width > len(names) or len(row.cells) < len(names):
            raise table.wrong_width(row, len(names))

    firsts = [row.cells[0] for row in rows]
    indexed = not names[0] or sorted(firsts) == sorted(names[1:])
    kept = [at for at in range(indexed, len(names)) if any(r.cells[at] for r in rows) or names[at]]
    numeric = {at for at in kept if _holds_numbers(rows, at)}
    if wanted is not None:
        numeric -= {at for at in numeric if not wanted(names[at]) and _has_words(rows, at)}
    table.numbers.settle((row.line, row.cells[at]) for row in rows for at in numeric)
    _refuse_totals(table, names, numeric)
    columns = {
        names[at] or f"V{at + 1}": _numbers(table, names[at], at)
        if at in numeric
        else [row.cells[at] or None for row in rows]
        for at in kept
    }
    return pd.DataFrame(columns, index=firsts if indexed and any(firsts) else None)


def _mark_missing(table: Table, codes: list[str]) -> None:
    if unanswered := {code.lower() for code in codes}:
        for row in table.head:
            row.cells[:] = ["NA" if cell.lower() in unanswered else cell for cell in row.cells]


def _take_names(table: Table, header: bool | None) -> list[str]:
    def names_columns(top: Row, body: list[Row]) -> bool:
        """Data have numbers, and text only where the rows below have text."""
        cells = top.cells[: top.width]
        if _may_number_items(cells, body):
            raise header_or_data(table, top)
        filled = {at: cell for at, cell in enumerate(cells) if cell.lower() not in MISSING}
        counts_up = len(filled) > 2 and [*filled.values()] == list(map(str, range(len(filled))))
        labels_rows = [row.cells[0] for row in body] == cells[1:]
        words = [at for at, cell in filled.items() if not is_number(cell)]
        has_names = len(words) == len(filled) or any(_holds_numbers(body, at) for at in words)
        return counts_up or labels_rows or has_names

    top = take_header(table, header, names_columns)
    if top is None:
        return [f"V{at + 1}" for at in range(max(row.width for row in table.head))]
    require_distinct(filter(None, top.cells), top.line)
    table.head = [row for row in table.head if row.cells[: len(top.cells)] != top.cells]
    _skip_descriptions(table, len(top.cells))
    return top.cells


def _may_number_items(cells: list[str], body: list[Row]) -> bool:
    """Item numbers count from 1, or rise to beyond any answer."""
    if len(cells) < 3 or cells[0] == "0" or not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    answers = (int(cell) for row in body[:100] for cell in row.cells if cell.isdecimal())
    rising = numbers == sorted(set(numbers))
    return rising and (numbers[-1] == len(numbers) or numbers[-1] > max(answers, default=0))


def _skip_descriptions(table: Table, width: int) -> None:
    """Survey programs put the questions' wording in further rows below the names."""
    answers = table.head[_MOST_DESCRIPTIONS:]
    below = {cell for row in answers for cell in row.cells}
    numeric = [at for at in range(width) if _holds_numbers(answers, at)]
    for row in table.head[:_MOST_DESCRIPTIONS] if answers else []:
        cells = row.padded(width)
        texts = [cells[at] for at in numeric if cells[at].lower() not in MISSING]
        if len(texts) < 2 or any(is_number(text) or text in below for text in texts):
            return
        table.remarks.append(f"took line {table.head.pop(0).line} as part of the header")


def _refuse_totals(table: Table, names: list[str], numeric: set[int]) -> None:
    last = table.head[-1]
    filled = [at for at in numeric if is_number(last.cells[at])]
    columns = ([table.numbers.value(row.cells[at]) for row in table.head] for at in filled)
    sums = len(table.head) > 4 and len(filled) > 1
    sums = sums and all(x[-1] and np.isclose(np.nansum(x[:-1]), x[-1]) for x in columns)
    title = next(filter(None, last.cells))
    if sums or (_TOTAL.fullmatch(title) and title not in names):
        raise ContentError("This row sums up the others, as a total. Remove it.", last.line)


def _has_words(rows: list[Row], at: int) -> bool:
    return not all(x.lower() in MISSING or is_number(x) for x in {row.cells[at] for row in rows})


def _holds_numbers(rows: list[Row], at: int) -> bool:
    cells = Counter(row.cells[at] for row in rows if at < len(row.cells))
    filled = {cell: count for cell, count in cells.items() if cell.lower() not in MISSING}
    return 2 * sum(count for cell, count in filled.items() if is_number(cell)) >= sum(
        filled.values()
    )


def _numbers(table: Table, name: str, at: int) -> Any:
    cells = [row.cells[at] for row in table.head]
    values = {cell: table.numbers.value(cell) for cell in dict.fromkeys(cells)}
    for cell, value in values.items():
        if not np.isfinite(value) and cell.lower() not in MISSING:
            raise ContentError(
                f"In the column {name!r}, {table.numbers.fault(cell)}. Correct it, or pass "
                f"{option('missing_codes', cell)} if it means no answer.",
                table.head[cells.index(cell)].line,
            )
    return np.array([values[cell] for cell in cells], dtype=np.float64)
