"""Reads a long table into Arrow's columns, without a Python object for each cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, csv

from ...data.tabular.labels import merge_alike
from .cells import Row, Table
from .delimiters import SPACE
from .source import Block

_BATCH_BYTES = 2**27
_WORD = pa.binary(8)


class Part(NamedTuple):
    """The cells of some rows, by column."""

    lines: NDArray[np.int64]
    cells: dict[int, pa.Array]
    blanks: tuple[str, ...]
    """The cells that hold no label."""


def parts(table: Table, width: int, used: list[int], least: int) -> Iterator[Part]:
    """Yield the ``used`` columns. A row must have from ``least`` to ``width`` cells."""

    def from_rows(rows: list[Row], blanks: tuple[str, ...]) -> Part:
        table.require_width(least, width, rows)
        cells = {at: _texts(x[at] if at < len(x) else "" for _, x in rows) for at in used}
        return Part(np.array([row.line for row in rows], dtype=np.int64), cells, blanks)

    yield from_rows(table.head, table.head_blanks)
    for block in table.rest:
        regular = _regular(table, block, width, used)
        yield regular or from_rows(table.split(block), table.blanks(block))


def _regular(table: Table, block: Block, width: int, used: list[int]) -> Part | None:
    """Split a block in which each line is a full row. Return None for any other."""
    if (text := _plain_text(table, block.text)) is None:
        return None
    names = list(map(str, range(width)))
    kinds = {names[at]: pa.large_string() for at in used}
    try:
        found = csv.read_csv(
            pa.py_buffer(text.encode()),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(text)),
            csv.ParseOptions(delimiter=table.delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    cells = {at: compute.utf8_trim_whitespace(found[names[at]].chunk(0)) for at in used}
    if among(cells[used[0]], ["", *table.repeated_header]).any():
        return None  # A row may be empty, or repeat the header.
    return Part(block.first_line + np.arange(len(found)), cells, table.blanks(block))


def _plain_text(table: Table, text: str) -> str | None:
    """Return text that Arrow splits as ``Table.split`` would, or None."""
    marks = (f"{gap}{mark}" for mark in table.marks if mark in text for gap in "\n \t")
    has_comment = text.startswith(table.marks) or any(mark in text for mark in marks)
    if has_comment or "}" in text or not table.delimiter.isascii():
        return None
    spaced = _single_spaced(text) if table.delimiter == SPACE else text
    if '"' not in text:
        return spaced
    # Arrow lets stray quotes pass, and blanks inside quotes must stay as they are.
    gap = rf"\x{ord(table.delimiter):02x}\n"
    tidy = compute.match_substring_regex(_texts([text]), rf'^((("[^"\n]*")+|[^"{gap}]*)[{gap}])*$')
    return text if tidy.true_count and spaced == text else None


def _single_spaced(text: str) -> str:
    text = text.replace("\t", SPACE)
    is_gap = np.frombuffer(f"\n{text}".encode(), np.uint8) <= ord(SPACE)
    if (is_gap[1:] & is_gap[:-1]).any():  # Far quicker than searching for each pair.
        while "  " in text:
            text = text.replace("  ", SPACE)
        text = text.lstrip(SPACE).replace(" \n", "\n").replace("\n ", "\n")
    return text


def _texts(cells: Iterable[str]) -> pa.Array:
    """Build an Arrow array of strings. ``pa.array`` would import pandas, which is slow to load."""
    encoded = list(map(str.encode, cells))
    buffers = np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded)
    return pa.LargeStringArray.from_buffers(len(encoded), *map(pa.py_buffer, buffers))


def among(cells: pa.Array, wanted: Iterable[str]) -> NDArray[np.bool_]:
    return np.from_dlpack(compute.is_in(cells, _texts(wanted)).cast(pa.int8())) > 0


class Numbering:
    """Numbers labels in order of appearance. Their text is held for one batch only."""

    def __init__(self) -> None:
        self._known = _texts([])
        self._waiting: list[pa.Array] = []
        self._waiting_bytes = 0
        self._numbers: list[NDArray[Any]] = []

    def add(self, *columns: pa.Array) -> None:
        """Take the labels of some columns, row by row."""
        order = np.arange(sum(map(len, columns))).reshape(len(columns), -1).T.ravel()
        by_row = pa.Array.from_buffers(pa.int64(), len(order), [None, pa.py_buffer(order)])
        self._waiting.append(pa.concat_arrays(columns).take(by_row))
        self._waiting_bytes += self._waiting[-1].nbytes
        if self._waiting_bytes > max(_BATCH_BYTES, 4 * self._known.nbytes):
            self._number_waiting()

    def finish(self) -> tuple[list[Any], NDArray[np.int32]]:
        """Return the distinct labels, and the number of every label added."""
        self._number_waiting()
        pa.default_memory_pool().release_unused()
        labels = self._known.to_pylist()
        return merge_alike(labels, np.concatenate(self._numbers), labels)

    def _number_waiting(self) -> None:
        chunks = [self._known, *self._waiting]
        # Labels of up to 8 bytes are numbered much faster when viewed as integers.
        are_short = (compute.max(compute.binary_length(pa.chunked_array(chunks))).as_py() or 0) <= 8
        if are_short:
            chunks = [compute.ascii_rpad(x, 8, "\0").cast(_WORD).view(pa.int64()) for x in chunks]
        chunks = pa.chunked_array(chunks).dictionary_encode().chunks
        numbers = np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks])
        self._numbers.append(numbers[len(self._known) :])
        self._known, self._waiting, self._waiting_bytes = chunks[-1].dictionary, [], 0
        if are_short:
            self._known = compute.ascii_rtrim(self._known.view(_WORD).cast(pa.large_string()), "\0")
