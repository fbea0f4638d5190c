"""Row-wise operations on sparse non-negative matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from .factors import Matrix, indicator


def canonical(matrix: Any) -> csr_array:
    """Return a float64 CSR copy with sorted 32-bit indices and no stored zeros."""
    copy = csr_array(matrix, dtype=np.float64, copy=True)
    copy.sum_duplicates()
    if not copy.data.all():
        copy.eliminate_zeros()
    copy.indices = copy.indices.astype(np.int32, copy=False)
    copy.indptr = copy.indptr.astype(np.int32, copy=False)
    return copy


def shares(matrix: Any) -> csr_array:
    """Return a sparse copy of ``matrix`` whose rows sum to 1, or are empty."""
    scaled = canonical(matrix)
    counts = np.diff(scaled.indptr)
    if counts.max(initial=0) <= 1:
        scaled.data[:] = 1
    else:
        scaled.data /= np.repeat(scaled @ np.ones(scaled.shape[1]), counts)
    return scaled


def ratio(parts: NDArray[Any], wholes: Any, fill: float = 0.0) -> NDArray[np.float64]:
    """Return ``parts`` divided by ``wholes``, with ``fill`` where the divisor is not positive."""
    return np.divide(parts, wholes, out=np.full(parts.shape, fill), where=wholes > 0)


def strongest(matrix: csr_array) -> NDArray[np.int32]:
    """Return the column of the first largest entry in each row of ``matrix``, or -1 if empty."""
    counts = np.diff(matrix.indptr)
    columns = np.full(len(counts), -1, dtype=np.int32)
    columns[counts > 0] = matrix.indices.take(matrix.indptr[:-1][counts > 0])
    # Most rows have one entry, and only the others need a search.
    several = np.flatnonzero(counts > 1)
    if len(several):
        counts = counts[several]
        firsts = counts.cumsum() - counts
        entries = np.repeat(matrix.indptr[several] - firsts, counts) + np.arange(counts.sum())
        values = matrix.data[entries]
        at_peak = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, firsts), counts))
        columns[several] = matrix.indices[entries[at_peak[np.searchsorted(at_peak, firsts)]]]
    return columns


def gather(matrix: Matrix, rows: NDArray[np.integer]) -> Matrix:
    """Return the given rows, with zeros for each -1. Dense stays dense, and sparse sparse."""
    if len(rows) == matrix.shape[0] and np.array_equal(rows, np.arange(len(rows))):
        return matrix
    if not issparse(matrix):
        return indicator(rows, matrix.shape[0]) @ matrix
    picked = canonical(csr_array(matrix)[rows[rows >= 0]])
    starts = picked.indptr.take(np.append(0, np.cumsum(rows >= 0)))
    return csr_array((picked.data, picked.indices, starts), shape=(len(rows), matrix.shape[1]))
