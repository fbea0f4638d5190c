"""Numbers the labels in a DataFrame's columns by first appearance, row by row, as in a file."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from .tabular.labels import first_of_each

Numbered = tuple[pd.Index, NDArray[np.int32]]

_MANY_ROWS = 1_000_000  # For fewer, pandas is quick, and loading a kernel would not pay.
_WIDEST_RANGE = 4  # Times the rows: a table of that many numbers is no larger than two columns.
_BLOCK_ROWS = 2**15
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # Times 2⁶⁴. Its multiples spread evenly.


def numbered_cells(columns: list[pd.Series]) -> Numbered:
    """Return the distinct labels, and rows × columns positions among them; -1 if missing."""
    ids = _as_ids(columns) if len(columns[0]) >= _MANY_ROWS else None
    if ids is None:
        return _by_pandas(columns)
    if not pa.types.is_integer(ids[0].type):
        return _by_hashing(ids)
    cells = [column.to_numpy() for column in ids]
    least, most = min(x.min() for x in cells), max(x.max() for x in cells)
    if least >= 0 and most < _WIDEST_RANGE * len(cells[0]):
        return _by_lookup(cells, int(most))
    slots, owners = _hashed(cells)
    distinct, numbers = _by_lookup(slots, len(owners) - 1)
    return pd.Index(owners[distinct]), numbers


def _hashed(columns: list[NDArray[np.integer]]) -> tuple[list[NDArray[np.integer]], np.ndarray]:
    """Give each integer a small one, its slot. Return the cells' slots, and each slot's integer.

    Of the integers with one hash, the last keeps that slot. pandas numbers the few others.
    """
    bits = len(columns[0]).bit_length() - 1
    owners, slots = np.zeros(2**bits, columns[0].dtype), list[NDArray[np.integer]]()
    for column in columns:
        hashes = np.multiply(column, _GOLDEN_RATIO, dtype=np.uint64, casting="unsafe")
        hashes >>= np.uint64(64 - bits)
        slots.append(hashes.view(np.int64))
        owners[slots[-1]] = column
    clashes = [np.flatnonzero(owners.take(own) != x) for own, x in zip(slots, columns, strict=True)]
    others = np.concatenate([x[rows] for x, rows in zip(columns, clashes, strict=True)])
    codes, others = pd.factorize(others)
    for own, rows in zip(slots, clashes, strict=True):
        own[rows], codes = len(owners) + codes[: len(rows)], codes[len(rows) :]
    return slots, np.append(owners, others)


def _by_lookup(columns: list[NDArray[np.integer]], most: int) -> Numbered:
    """Small integers are positions in a table of their numbers."""
    number_of = np.full(most + 1, -1, dtype=np.int32)
    numbers = np.empty((len(columns[0]), len(columns)), dtype=np.int32)
    distinct, count = [], 0
    for row in range(0, len(numbers), _BLOCK_ROWS):
        block = np.column_stack([column[row : row + _BLOCK_ROWS] for column in columns])
        found = number_of.take(block.astype(np.intp, copy=False))
        is_new = found < 0
        distinct.append(new := pd.unique(block[is_new]))
        number_of[new] = np.arange(count, count + len(new))
        count += len(new)
        found[is_new] = number_of[block[is_new]]
        numbers[row : row + _BLOCK_ROWS] = found
    return pd.Index(np.concatenate(distinct)), numbers


def _by_hashing(columns: list[pa.ChunkedArray]) -> Numbered:
    from .hashing import number_ids  # It loads numba.

    numbers, firsts = number_ids(columns)
    rows, sides = np.divmod(firsts, len(columns))
    own = [column.take(rows[sides == side]) for side, column in enumerate(columns)]
    listed = pa.chunked_array([chunk for x in own for chunk in x.chunks], columns[0].type)
    order = np.argsort(np.argsort(sides, kind="stable"), kind="stable")
    return pd.Index(listed.take(order).to_pandas()), numbers


def _by_pandas(columns: list[pd.Series]) -> Numbered:
    with ThreadPoolExecutor(len(columns)) as threads:
        parts = list(threads.map(_factorized, columns))
    places = [first_of_each(codes) * len(parts) + at for at, (codes, _) in enumerate(parts)]
    order = np.argsort(np.concatenate(places), kind="stable")
    is_mixed = len({distinct.dtype for _, distinct in parts}) > 1
    listed = pd.concat([x.astype(object) if is_mixed else x for _, x in parts], ignore_index=True)
    numbers = np.empty(len(order), dtype=np.int32)
    numbers[order], distinct = listed.take(order).factorize()
    own = np.split(numbers, np.cumsum(list(map(len, places)))[:-1])
    cells = [np.append(x, np.int32(-1))[codes] for x, (codes, _) in zip(own, parts, strict=True)]
    return distinct, np.column_stack(cells)


def _as_ids(columns: list[pd.Series]) -> list[pa.ChunkedArray] | None:
    """Return the columns if all are integers, or Arrow's text, of one type and without gaps."""
    kind = columns[0].dtype
    is_arrow_text = kind.kind in "OU" and getattr(kind, "storage", None) == "pyarrow"
    is_integer = kind.kind in "iu" and not isinstance(kind, pd.SparseDtype)
    if not (is_integer or is_arrow_text) or any(x.dtype != kind for x in columns):
        return None
    ids = [pa.table([pa.array(x)], ["id"])["id"] for x in columns]
    is_usual = is_integer or ids[0].type in (pa.string(), pa.large_string())
    return ids if is_usual and not any(x.null_count for x in ids) else None


def _factorized(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    """Return each cell's number by first appearance, or -1 if missing, and the distinct values."""
    if column.dtype == object or getattr(column.dtype, "storage", None) == "python":
        # Equal labels are often one object, and addresses are far quicker to compare than text.
        cells = np.asarray(column)
        addresses = np.frombuffer(cells.tobytes(), dtype=np.intp)
        sample = slice(None, None, 100)
        if len(pd.unique(addresses[sample])) <= 1.01 * len(pd.unique(cells[sample])):
            objects = pd.factorize(addresses)[0]
            codes, distinct = pd.factorize(cells[first_of_each(objects)])
            return codes[objects], pd.Series(distinct, dtype=object)
    if isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_dictionary(
        column.dtype.pyarrow_dtype
    ):
        # Arrow would number the cells in the order of the dictionary.
        column = column.astype(pd.ArrowDtype(column.dtype.pyarrow_dtype.value_type))
    codes, found = column.factorize()
    return codes, pd.Series(
        found.astype(found.categories.dtype) if found.dtype == "category" else found
    )
