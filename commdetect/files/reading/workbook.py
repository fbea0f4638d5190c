"""The cells of an xlsx worksheet, as text."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from zipfile import BadZipFile, ZipFile

import openpyxl
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from ...base.errors import CommdetectError, ContentError
from ...data.tabular.labels import as_text
from ..limits import MAX_SHEET_CELLS, require_usual_packing
from .cells import Row
from .source import Source

Filled = tuple[int, dict[int, Any]]
"""A row's number, and its values by column."""


def sheet_rows(source: Source, sheet: str | None, decimal: str | None) -> tuple[list[Row], bool]:
    """Return the rows of the named sheet, or of the only one that holds anything.

    Numbers are written with ``decimal``. The second value says whether any has a fraction.
    """
    try:
        members = ZipFile(source.stream).infolist()
        packed = sum(member.compress_size for member in members)
        require_usual_packing(sum(member.file_size for member in members), packed)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not used.
            book = openpyxl.load_workbook(source.stream, read_only=True, data_only=True)
            with closing(book):
                rows = list(_filled_rows(_choose(book, sheet)))
    except CommdetectError:
        raise
    except (BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError):
        raise ContentError(
            "This is a zip archive, but not a readable xlsx workbook. Unpack it, or save it again. "
            "If it is a saved result, pass it to report, evaluate or --start."
        ) from None
    width = max((max(values) for _, values in rows), default=0)
    if width * len(rows) > MAX_SHEET_CELLS:
        raise ContentError(
            f"Its {len(rows):,} rows reach to column {get_column_letter(width)}, which makes over "
            f"{MAX_SHEET_CELLS:,} cells. Clear any stray cell there, or save the sheet as CSV."
        )
    columns = range(1, width + 1)
    texts = [Row(n, [_text(values.get(at), decimal) for at in columns]) for n, values in rows]
    return texts, any(isinstance(x, float) and x % 1 for _, row in rows for x in row.values())


def _choose(book: Any, name: str | None) -> Any:
    filled = [sheet for sheet in book.worksheets if any(_filled_rows(sheet, strict=False))]
    filled = filled or book.worksheets[:1]
    chosen = filled if name is None else [s for s in filled if s.title.lower() == name.lower()]
    if len(chosen) != 1:
        problem = "It has several sheets" if name is None else f"No sheet {name!r} has data"
        titles = ", ".join(repr(sheet.title) for sheet in filled)
        raise ContentError(f"{problem}. Give one of {titles} as sheet= (--sheet).")
    return chosen[0]


class _Parser(WorkSheetParser):
    """Yields only the cells that the file stores. ``iter_rows`` fills in all those between."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # Files written by scripts have formulas without values, which would look like empty cells.
        is_blank = cell["value"] is None and cell["data_type"] == "n"
        return cell | {"is_pending": is_blank and element.find(FORMULA_TAG) is not None}


def _filled_rows(sheet: Any, strict: bool = True) -> Iterator[Filled]:
    book = sheet.parent
    with sheet._get_source() as stream:
        dates = {"epoch": book.epoch, "date_formats": book._date_formats}
        for number, cells in _Parser(stream, sheet._shared_strings, True, **dates).parse():
            pending = [cell["column"] for cell in cells if cell["is_pending"]]
            if pending and strict:
                raise ContentError(
                    f"The formula in {get_column_letter(pending[0])}{number} was never calculated. "
                    "Open the workbook in a spreadsheet program and save it again.",
                    number,
                )
            if values := {x["column"]: x["value"] for x in cells if as_text(x["value"]).strip()}:
                yield number, values


def _text(value: object, decimal: str | None) -> str:
    text = as_text(value).strip()
    return text.replace(".", decimal or ".") if isinstance(value, float) else text
