"""Cuts a long table into columns of bytes, a block at a time, with pandas where that is safe."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cells import Row, Table
from .delimiters import SPACE
from .numbering import WIDEST, packed
from .source import Block

_MOST_BLOCK_BYTES = 2**27


class Part(NamedTuple):
    """The cells of some rows, by column."""

    lines: NDArray[np.int64]
    cells: dict[int, NDArray[Any]]
    blanks: tuple[str, ...]
    """The cells that hold no label."""


def parts(table: Table, width: int, used: list[int], least: int) -> Iterator[Part]:
    """Yield the ``used`` columns. A row must have from ``least`` to ``width`` cells."""

    def from_rows(rows: list[Row], blanks: tuple[str, ...]) -> Part:
        table.require_width(least, width, rows)
        for row in rows:
            row.cells.extend([""] * (width - len(row.cells)))
        lines = np.array([row.line for row in rows], dtype=np.int64)
        return Part(lines, {at: packed(row.cells[at] for row in rows) for at in used}, blanks)

    yield from_rows(table.head, table.head_blanks)
    for block in table.rest:
        regular = _regular(table, block, width, used)
        part = regular or from_rows(table.split(block), table.blanks(block))
        yield _without_header(part, table.repeated_header)


def _without_header(part: Part, top: Row | None) -> Part:
    if top is None or len(top.cells) <= max(part.cells):
        return part
    kept = np.any([cells != top.cells[at].encode() for at, cells in part.cells.items()], axis=0)
    if kept.all():
        return part
    return Part(part.lines[kept], {at: x[kept] for at, x in part.cells.items()}, part.blanks)


def _regular(table: Table, block: Block, width: int, used: list[int]) -> Part | None:
    """Let pandas split a block in which each line is a full row. Return None for any other."""
    cells = _split_by_pandas(table, block, width, used) if _is_plain(table, block) else None
    if cells is None:
        return None
    text = block.text
    padded = any(x in text and (x != table.delimiter or '"' in text) for x in " \t")
    for at in used:
        column = np.strings.strip(cells[at]) if padded else cells[at]
        lengths = np.strings.str_len(column)
        if not 0 < lengths.min() <= lengths.max() <= WIDEST:
            return None
        cells[at] = column.astype(f"S{lengths.max()}")
    return Part(block.first_line + np.arange(len(column)), cells, table.blanks(block))


def _is_plain(table: Table, block: Block) -> bool:
    """Say whether pandas would find the same cells in a block as :meth:`Table.split`."""
    text, bounds = "\n" + block.text, "\n" + table.delimiter
    marked = [mark for mark in table.marks if mark in text]
    has_comment = any(f"{gap}{mark}" in text for mark in marked for gap in "\n \t")
    # pandas would forgive a misplaced quote, and would not trim a no-break space.
    has_misplaced_quote = '"' in text and text.count('"') != sum(
        text.count(f'{x}"') + text.count(f'"{x}') for x in bounds
    )
    has_rare_space = not text.isascii() and re.search(r"[^\S \t\n]", text)
    irregular = has_comment or "}" in text or has_misplaced_quote or has_rare_space
    return table.delimiter.isascii() and not irregular


def _split_by_pandas(
    table: Table, block: Block, width: int, used: list[int]
) -> dict[int, NDArray[Any]] | None:
    """Return the used columns as bytes, unless lines differ in width or are too long."""
    import pandas as pd

    data = block.text.encode()
    breaks = np.flatnonzero(np.frombuffer(data, dtype=np.uint8) == ord("\n"))
    longest = int(np.diff(breaks, prepend=-1).max())
    if longest * len(breaks) * width > _MOST_BLOCK_BYTES:
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if table.delimiter == SPACE else table.delimiter,
            header=None,
            dtype=f"S{longest}",
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except ValueError:
        return None
    if frame.shape != (len(breaks), width):
        return None
    return {at: np.asarray(frame[at].to_numpy(), dtype=f"S{longest}") for at in used}
