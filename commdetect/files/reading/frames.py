"""Reads tables of numbers: ratings, features and correlation matrices."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...base.atomic import FilePath
from ...results.level import counted
from .cells import COMMENTS, Row, Table
from .numbers import MISSING, is_number
from .source import UTF8, log, opened, option

if TYPE_CHECKING:
    from pandas import DataFrame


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
    """Read a table, as text or xlsx.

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
    import pandas as pd

    with opened(path, encoding) as source:
        table = Table(source, delimiter, decimal, sheet, comments)
        table.head = list(table.rows())
    codes = [missing_codes] if isinstance(missing_codes, str) else list(map(str, missing_codes))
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
    columns = {
        names[at] or f"V{at + 1}": _numbers(table, names[at], at)
        if at in numeric
        else [row.cells[at] or None for row in rows]
        for at in kept
    }
    _refuse_totals(table, names, [x for x in columns.values() if isinstance(x, np.ndarray)])
    size = f"{counted(len(rows), 'row')}, {counted(len(columns), 'column')}"
    log.info("Read %s: %s.", source.name, "; ".join([size, *table.remarks]))
    return pd.DataFrame(columns, index=firsts if indexed and any(firsts) else None)


def _mark_missing(table: Table, codes: list[str]) -> None:
    if unanswered := {code.lower() for code in codes}:
        for row in table.head:
            row.cells[:] = ["NA" if cell.lower() in unanswered else cell for cell in row.cells]


def _take_names(table: Table, header: bool | None) -> list[str]:
    table.skip_title(table.count_title_rows())
    top, *body = table.head
    filled = [cell for cell in top.cells if cell.lower() not in MISSING]
    if header is None and _may_number_columns(top, body):
        raise table.source.error(
            f"The first row may be data, or number the columns. Pass {option('header', True)} or "
            f"{option('header', False)}.",
            top.line,
        )
    if header is None:
        labelled = not top.cells[0] and [row.cells[0] for row in body] == top.cells[1:]
        counts = (
            top.cells[-len(filled) :] == [str(n) for n in range(len(filled))] and len(filled) > 2
        )
        header = labelled or counts or _has_words_over_numbers(top, body)
    if not header:
        return [f"V{at + 1}" for at in range(max(row.width for row in table.head))]
    if not body:
        raise table.source.error("It has a header, but no rows.")
    del table.head[0]
    names = top.cells[: max(row.width for row in (top, *body))]
    table.require_distinct(filter(None, names), top.line)
    table.head = [row for row in table.head if row.cells != top.cells]
    # R's write.table gives the column of row names no cell in the header.
    unnamed = all(len(row.cells) == len(top.cells) + 1 for row in body) and any(
        r.cells[-1] for r in body
    )
    return ["", *names] if unnamed else names


def _refuse_totals(table: Table, names: list[str], columns: list[Any]) -> None:
    last = table.head[-1]
    sums = len(table.head) > 4 and len(columns) > 1
    sums = sums and all(x[-1] and np.isclose(np.nansum(x[:-1]), x[-1]) for x in columns)
    titled = re.fullmatch(r"(grand )?totals?|sum|mean|average", last.cells[0].lower().rstrip(":"))
    if sums or (titled and last.cells[0] not in names):
        raise table.source.error("This row sums up the others. Remove it.", last.line)


def _may_number_columns(top: Row, body: list[Row]) -> bool:
    """Item numbers count from 1, or rise to beyond any answer."""
    cells = top.cells[: top.width]
    if len(cells) < 3 or cells[0] == "0" or not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    answers = (int(cell) for row in body[:100] for cell in row.cells if cell.isdecimal())
    rising = numbers == sorted(set(numbers))
    return rising and (numbers[-1] == len(numbers) or numbers[-1] > max(answers, default=0))


def _has_words_over_numbers(top: Row, body: list[Row]) -> bool:
    """A first row is data only if it has numbers, and text only where those below have text."""
    words = [at for at, x in enumerate(top.cells) if x.lower() not in MISSING and not is_number(x)]
    return not any(map(is_number, top.cells)) or any(_holds_numbers(body, at) for at in words)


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
            raise table.source.error(
                f"In the column {name!r}, {table.numbers.fault(cell)}. Correct it, or pass "
                f"{option('missing_codes', cell)} if it means no answer.",
                table.head[cells.index(cell)].line,
            )
    return np.array([values[cell] for cell in cells], dtype=np.float64)
