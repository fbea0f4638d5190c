"""Selects the edges of a square sparse matrix by their ends."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from commdetect import indicator

from ..core.arrays import Flags, Ints


def at_ends(matrix: csr_array, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the value of each edge's row, and that of its column."""
    return values.repeat(np.diff(matrix.indptr)), values.take(matrix.indices)


def between(matrix: csr_array, nodes: Flags) -> csr_array:
    """Return a copy of the matrix with only the edges between these nodes."""
    kept = matrix.copy()
    kept.data *= np.logical_and(*at_ends(kept, nodes))
    kept.eliminate_zeros()
    return kept


def has_edges(matrix: csr_array) -> Flags:
    """Mark the nodes at either end of an arc."""
    found = np.diff(matrix.indptr) > 0
    found[matrix.indices] = True
    return found


def with_weights(matrix: csr_array, weights: NDArray[Any]) -> csr_array:
    """Return the same edges with other weights."""
    return csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def carried(matrix: csr_array, rows: Ints) -> csr_array:
    """Reindex the matrix: new node i was at ``rows[i]``, or has no edges if that is -1."""
    if np.array_equal(rows, np.arange(matrix.shape[0])):
        return matrix
    chosen = indicator(rows, matrix.shape[0])
    return csr_array(chosen @ matrix @ chosen.T).sorted_indices()
