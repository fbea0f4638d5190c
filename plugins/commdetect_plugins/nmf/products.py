"""The products that every sweep repeats. Sparse ones take one pass, where scipy takes two."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from ..core.arrays import Csr, Floats, arrays
from ..core.compiling import kernel, step


def times(left: Any, right: Any) -> Any:
    """Return ``left @ right``."""
    if not (issparse(left) and issparse(right)):
        return left @ right
    operands, width = (arrays(left.tocsr()), arrays(right)), right.shape[1]
    # Only the pages in use cost memory.
    room = _most_entries(*operands, width) + 1
    starts, columns, values = (
        np.zeros(left.shape[0] + 1, np.int32),
        np.empty(room, np.int32),
        np.empty(room),
    )
    _multiply(*operands, width, (starts, columns, values))
    return csr_array((values[: starts[-1]], columns[: starts[-1]], starts), (left.shape[0], width))


def plus_product(base: Any, left: Any, right: Any) -> Any:
    """Return ``base + left @ right.T``; if ``base`` is sparse, only at its stored positions."""
    if not issparse(base):
        return base + left @ right.T
    product = _sampled_product(arrays(base), arrays(left), arrays(right), left.shape[1])
    return csr_array((base.data + product, base.indices, base.indptr), shape=base.shape)


def overlap(left: Any, right: Any) -> float:
    """Return the sum of the entrywise product, of sparse matrices in any order too."""
    if issparse(left):
        left, right = left.data, at_entries(arrays(left), arrays(right), left.shape[1])
    return float(np.vdot(left, right))


@step
def spread(matrix: Csr, row: int, vector: Floats, scale: float) -> None:
    """Write a row times ``scale`` into a dense vector; 0 clears it again."""
    starts, columns, values = matrix
    for at in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
        vector[np.uint32(columns[at])] = scale * values[at]


@step
def row_times(matrix: Csr, row: int, vector: Floats) -> float:
    starts, columns, values = matrix
    total = 0.0
    for at in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
        total += values[at] * vector[np.uint32(columns[at])]
    return total


@kernel
def at_entries(pattern: Csr, matrix: Csr, width: int) -> Floats:
    """Return ``matrix`` at the stored positions of ``pattern``; both have this width."""
    starts, columns, _ = pattern
    found, row = np.empty(len(columns)), np.zeros(width)
    for i in range(len(starts) - 1):
        spread(matrix, i, row, 1.0)
        for at in range(starts[i], starts[i + 1]):
            found[at] = row[columns[at]]
        spread(matrix, i, row, 0.0)
    return found


@kernel
def _sampled_product(pattern: Csr, left: Csr, right: Csr, width: int) -> Floats:
    starts, columns, _ = pattern
    product, row = np.empty(len(columns)), np.zeros(width)
    for i in range(len(starts) - 1):
        spread(left, i, row, 1.0)
        for at in range(starts[i], starts[i + 1]):
            product[at] = row_times(right, columns[at], row)
        spread(left, i, row, 0.0)
    return product


@kernel
def _most_entries(left: Csr, right: Csr, width: int) -> int:
    starts, columns, _ = left
    most = 0
    for i in range(len(starts) - 1):
        terms = 0
        for at in range(starts[i], starts[i + 1]):
            terms += right[0][columns[at] + 1] - right[0][columns[at]]
        most += min(terms, width)
    return most


@kernel
def _multiply(left: Csr, right: Csr, width: int, room: Csr) -> None:
    starts, columns, values = left
    right_starts, right_columns, right_values = right
    new_starts, new_columns, new_values = room
    sums, last_row, filled = np.zeros(width), np.zeros(width, np.int32), np.uint32(0)
    for i in range(1, len(starts)):
        for at in range(np.uint32(starts[i - 1]), np.uint32(starts[i])):
            middle, value = np.uint32(columns[at]), values[at]
            for other in range(
                np.uint32(right_starts[middle]), np.uint32(right_starts[middle + 1])
            ):
                j = np.uint32(right_columns[other])
                new_columns[filled] = j
                filled = np.uint32(filled + (last_row[j] != i))
                last_row[j] = i
                sums[j] += value * right_values[other]
        for at in range(np.uint32(new_starts[i - 1]), filled):
            j = np.uint32(new_columns[at])
            new_values[at], sums[j] = sums[j], 0.0
        new_starts[i] = filled
