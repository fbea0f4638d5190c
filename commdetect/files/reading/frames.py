"""Reads tables of numbers: ratings, features and correlation matrices."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...base.atomic import FilePath
from ...base.errors import ContentError
from ...base.wording import counted, option
from ...data.tabular.columns import SAMPLE_ROWS, Column
from ...data.tabular.names import TOTAL, are_positions
from ...data.tabular.numbers import MISSING, are_choices, is_number
from .cells import COMMENTS, Row, Table, require_distinct
from .headers import header_or_data, take_header
from .source import UTF8, log, opened

if TYPE_CHECKING:
    from pandas import DataFrame

# How many rows below the header may describe the columns, and how many at the end may be totals.
_MAX_DESCRIPTIONS = 2
_MAX_SUMMARIES = 5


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
    as_text: Callable[[str], bool] | None = None,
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
        A function from a column's name to whether it must be numeric. Text among the numbers of
        such a column is an error. By default every column is checked.
    as_text
        A function from a column's name to whether it should stay text, as ids such as 007 must.

    Returns
    -------
    DataFrame
        A row for each row of the file.
    """
    codes = [missing_codes] if isinstance(missing_codes, str) else list(map(str, missing_codes))
    with opened(path, encoding) as source:
        table = Table(source, delimiter, decimal, sheet, comments, whole=True)
        frame = table_frame(table, header, codes, wanted, lambda x: as_text and as_text(x.name))
    log_size(source.name, frame, table.remarks)
    return frame


def log_size(name: str, frame: DataFrame, remarks: list[str]) -> None:
    size = f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"
    log.info("Read %s: %s.", name, "; ".join([size, *remarks]))


def table_frame(
    table: Table,
    header: bool | None,
    codes: list[str],
    wanted: Callable[[str], bool] | None,
    stays_text: Callable[[Any], bool | None],
) -> DataFrame:
    import pandas as pd

    # Replace codes in words now, or a first row of answers would look like a header. Numeric codes
    # wait until the header is taken, since a number may name a column.
    _mark_missing(table, [code for code in codes if not is_number(code)])
    top = _take_names(table, header)
    _mark_missing(table, codes)
    table.require_width(len(top.cells), len(top.cells))
    columns, index = table.columns(top, len(top.cells)), None
    if not top.cells[0] or sorted(columns[0].cells) == sorted(top.cells[1:]):
        index = list(columns.pop(0).cells)
    columns = [column for column in columns if column.name or column.labels]
    numeric = [x for x in columns if _is_read_as_numbers(x, not wanted or wanted(str(x.name)))]
    numeric = [column for column in numeric if not stays_text(column)]
    if table.numbers.decimal != ",":
        numeric = [column for column in numeric if not are_choices(column.labels)]
    table.numbers.settle((row.line, row.cells[x.position]) for row in table.head for x in numeric)
    refuse_summaries(table, numeric)
    values = {
        column.name or f"V{column.position + 1}": numbers_of(table, column)
        if column in numeric
        else [cell or None for cell in column.cells]
        for column in columns
    }
    return pd.DataFrame(values, index=index if index and any(index) else None)


def _is_read_as_numbers(column: Column, needs_numbers: bool) -> bool:
    if needs_numbers:
        return not column.has_words or column.is_numeric
    # Where words are allowed, "None" may be the lowest step of a scale.
    return not column.has_words and "none" not in map(str.lower, column.cells)


def _mark_missing(table: Table, codes: list[str]) -> None:
    if unanswered := {code.lower() for code in codes}:
        for row in table.head:
            row.cells[:] = ["NA" if cell.lower() in unanswered else cell for cell in row.cells]


def _take_names(table: Table, header: bool | None) -> Row:
    def names_columns(top: Row, body: list[Row]) -> bool:
        """Whether the row is a header: all text, or with text above a numeric column."""
        cells = top.cells[: top.width]
        if _may_number_items(cells, body):
            raise header_or_data(table, top)
        filled = {at: cell for at, cell in enumerate(cells) if cell.lower() not in MISSING}
        labels_rows = not is_number(cells[0]) and [row.cells[0] for row in body] == cells[1:]
        words = [at for at, cell in filled.items() if not is_number(cell)]
        below = (Column(at, None, [x.cells[at] for x in body if at < len(x.cells)]) for at in words)
        has_names = len(words) == len(filled) or any(x.is_numeric or not x.values for x in below)
        return has_names or labels_rows or (len(filled) > 2 and are_positions(cells))

    top = take_header(table, header, names_columns)
    if top is None:
        return Row(0, [f"V{at + 1}" for at in range(max(row.width for row in table.head))])
    require_distinct(filter(None, top.cells), top.line)
    second = table.head[0]
    below = second.padded(len(top.cells))
    _skip_descriptions(table, len(top.cells))
    is_full = len(set(below) - {""}) == len(below)
    if table.head[0] is not second and is_full and not all(top.cells[1:]):
        return second  # The first row heads groups of columns.
    if below[0] == "ResponseID":
        return Row(top.line, list(map(_legacy_name, top.cells, below)))
    return top


def _legacy_name(name: str, description: str) -> str:
    """Qualtrics' legacy export says only in its second row which columns are its own."""
    if re.fullmatch(r"V\d+", name):
        return description
    return f"{name} {description}" if description.startswith("Timing-") else name


def _may_number_items(cells: list[str], body: list[Row]) -> bool:
    """Whether a row may be item numbers: ascending, and from 1 or beyond any answer."""
    if len(cells) < 3 or cells[0] == "0" or not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    answers = (int(cell) for row in body[:100] for cell in row.cells if cell.isdecimal())
    rising = numbers == sorted(set(numbers))
    return rising and (numbers[-1] == len(numbers) or numbers[-1] > max(answers, default=0))


def _skip_descriptions(table: Table, width: int) -> None:
    """Skip rows below the header that hold the wording of questions, or units."""
    columns = [
        Column(x.position, None, x.cells[_MAX_DESCRIPTIONS:])
        for x in table.columns(None, width, SAMPLE_ROWS)
    ]
    below = set().union(*(column.labels for column in columns))
    answered = [
        x.position for x in columns if x.is_numeric or 0 < 4 * len(x.labels) <= len(x.cells)
    ]
    naming = {x.position for x in columns if len(x.labels) == len(x.cells)} - {*answered}
    for row in table.head[:_MAX_DESCRIPTIONS]:
        cells = row.padded(width)
        texts = [cells[at] for at in answered if cells[at].lower() not in MISSING]
        # A row of units has no name of its own, and a dash where there is no unit.
        is_unnamed = any(cells[at].lower() in ("", "-", "unit", "units") for at in naming)
        n_signs = len(texts) + is_unnamed + any(cells[at] == "-" for at in answered)
        if n_signs < 2 or any(is_number(text) or text in below for text in texts):
            return
        table.remarks.append(f"took line {table.head.pop(0).line} as part of the header")


def refuse_summaries(table: Table, numeric: list[Column]) -> None:
    """Refuse a row near the end that is labelled as a total, or holds sums or means."""
    values = np.empty((len(table.head), len(numeric)))
    for at, column in enumerate(numeric):
        known = {cell: table.numbers.value(cell) for cell in column.labels}
        values[:, at] = [known.get(cell, np.nan) for cell in column.cells]
    for at in range(max(len(values) - _MAX_SUMMARIES, 0), len(values)):
        row, filled = table.head[at], np.isfinite(values[at])
        own, above = values[at, filled], np.nan_to_num(values[:at, filled])
        title = next(filter(None, row.cells))
        # "Average" may be an answer too.
        is_named = TOTAL.fullmatch(title) and sum(title in x.cells for x in table.head) == 1
        is_named = is_named and all(title != column.name for column in numeric)
        is_sum = at > 3 and len(own) > 1 and own.all() and np.allclose(above.sum(axis=0), own)
        is_mean = (
            at >= 20 and 2 * np.count_nonzero(own % 1) > max(len(own), 4) and not (above % 1).any()
        )
        if is_named or is_sum or is_mean:
            raise ContentError("This row sums up the others, as a total. Remove it.", row.line)


def numbers_of(table: Table, column: Column) -> NDArray[np.float64]:
    """Return a column as floats, with NaN for a missing value."""
    values = {cell: table.numbers.value(cell) for cell in column.values}
    for cell, value in values.items():
        if not np.isfinite(value):
            raise ContentError(
                f"In the column {column.name!r}, {table.numbers.fault(cell)}. Correct it. Among "
                f"ratings, pass {option('missing_codes', cell)} if it means no answer; for words "
                "of a scale or of a remark, commdetect network has --scale and --exclude. With "
                "--points or --features, empty the cell or name the column in --skip-columns.",
                table.head[column.cells.index(cell)].line,
            )
    return np.array([values.get(cell, np.nan) for cell in column.cells], dtype=np.float64)
