"""The rows of the CSV export as an Arrow table with a type for each column, and as text."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ..data.attributes import Columns

if TYPE_CHECKING:
    from ..results.result import Result

_LINES_AT_ONCE = 2**16


def typed_labels(nodes: list[Hashable]) -> pa.Array | None:
    """Return labels that all have one type which a column can hold, or else None."""
    if len(set(map(type, nodes))) == 1:
        for kind in None, pa.uint64():
            with suppress(pa.ArrowException, OverflowError, UnicodeError):
                labels = pa.array(nodes, kind)
                return None if pa.types.is_nested(labels.type) else labels
    return None


def level_rows(
    result: Result, depth: int, labels: pa.Array, of_nodes: Columns, of_communities: Columns
) -> pa.Table:
    """Return a row for each non-zero membership, with the figures of its node and community."""
    level = result.levels[depth]
    entries = level.memberships.tocoo()
    rows, communities = entries.row, entries.col
    parents = pa.array(level.parents or pa.nulls(level.n_communities), pa.int64())
    columns = {
        "node": labels.take(rows),
        "community": communities.astype(np.int64),
        "membership": entries.data,
        "member": level.cover[rows, communities] > 0 if len(rows) else np.zeros(0, dtype=bool),
        "primary": level.primary[rows] == communities,
        "level": np.full(len(rows), depth),
        "best": np.full(len(rows), depth == result.best_index),
        "parent": parents.take(communities),
        "id": np.array(level.ids, dtype=np.int64)[communities],
    }
    columns |= {k: pa.array(x, pa.float64()).take(communities) for k, x in of_communities.items()}
    return pa.table(columns | {name: pa.array(x).take(rows) for name, x in of_nodes.items()})


def csv_lines(table: pa.Table) -> Iterator[pa.Buffer]:
    """Yield the rows as blocks of lines. Text is written as it is, so it must be quoted already.

    Arrow's own writer would quote all text, and spell booleans and whole floats otherwise.
    """
    for first in range(0, len(table), _LINES_AT_ONCE):
        # A copy and not a slice, whose text could start beyond the 2 GB of a plain string column.
        batch = table.take(np.arange(first, min(first + _LINES_AT_ONCE, len(table))))
        cells = (_as_text(column.combine_chunks()) for column in batch.columns)
        lines = compute.binary_join_element_wise(*cells, ",", null_handling="replace")
        block = compute.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")
        yield from (block[0].as_buffer(), pa.py_buffer(b"\r\n"))


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return compute.if_else(column, "True", "False")
    text = column.cast(pa.string())
    if pa.types.is_floating(column.type):  # A column of only 0 and 1 would be read as integers.
        for whole in 0, 1:
            text = compute.if_else(compute.equal(column, whole), f"{whole}.0", text)
    return text
