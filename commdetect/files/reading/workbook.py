"""The cells of an xlsx worksheet, as text."""

from __future__ import annotations

import warnings
from contextlib import closing
from itertools import chain
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from ...base.errors import CommdetectError
from .cells import Row
from .source import Source, option


def sheet_rows(source: Source, sheet: str | None) -> list[Row]:
    """Return the rows of the named sheet, or of the only one that holds anything."""
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which play no part.
            book = openpyxl.load_workbook(source.stream, read_only=True, data_only=True)
            with closing(book):
                chosen = _choose(source, book, sheet)
                cells = list(chosen.iter_rows())
            _require_calculated(source, chosen.title, cells)
            return [Row(n, [_text(cell.value) for cell in row]) for n, row in enumerate(cells, 1)]
    except CommdetectError:
        raise
    except (BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError):
        raise source.error(
            "This is a zip archive, but no readable xlsx workbook. Unpack it, or save it again. "
            "If it is a saved result, pass it to report, evaluate or --start."
        ) from None


def _choose(source: Source, book: Any, name: str | None) -> Any:
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state too small a range.
    filled = [s for s in book.worksheets if any(map(any, s.iter_rows(values_only=True)))]
    filled = filled or book.worksheets[:1]
    chosen = filled if name is None else [s for s in filled if s.title.lower() == name.lower()]
    if len(chosen) != 1:
        problem = "It has several sheets" if name is None else f"No sheet {name!r} has data"
        titles = ", ".join(repr(sheet.title) for sheet in filled)
        raise source.error(
            f"{problem}. Choose from {titles}, as in {option('sheet', filled[0].title)}."
        )
    return chosen[0]


def _require_calculated(source: Source, title: str, rows: list[Any]) -> None:
    """A script saves formulas without their values, so that they would pass for empty cells."""
    stored = (cell for row in rows for cell in row if cell is not EMPTY_CELL)
    blank = {cell.coordinate for cell in stored if cell.value is None and cell.data_type == "n"}
    if not blank:
        return
    with closing(openpyxl.load_workbook(source.stream, read_only=True)) as book:
        sheet = book[title]
        sheet.reset_dimensions()
        for cell in chain.from_iterable(sheet.iter_rows()):
            if cell.data_type == "f" and cell.coordinate in blank:
                raise source.error(
                    f"The formula in {cell.coordinate} was never calculated. Open the workbook "
                    "in a spreadsheet program and save it again.",
                    cell.row,
                )


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
