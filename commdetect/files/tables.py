"""Writes a DataFrame as CSV in which the user's text stays text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..base.atomic import FilePath, replacing
from .writing import spreadsheet_text

if TYPE_CHECKING:
    from pandas import DataFrame


def csv_text(table: DataFrame) -> str:
    guarded = table.rename(columns=spreadsheet_text)
    for name, column in guarded.items():
        if column.dtype.kind == "O":
            guarded[name] = column.map(spreadsheet_text, na_action="ignore")
    return guarded.to_csv(index=False, lineterminator="\r\n")


def write_table(table: DataFrame, path: FilePath) -> None:
    text = csv_text(table)
    # Without a byte order mark Excel garbles accents.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    with replacing(path) as draft:
        draft.write_text(text, encoding, errors="backslashreplace", newline="")
