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
    copy.eliminate_zeros()
    copy.indices = copy.indices.astype(np.int32, copy=False)
    copy.indptr = copy.indptr.astype(np.int32, copy=False)
    return copy


def shares(matrix: Any) -> csr_array:
    """Return a sparse copy of ``matrix`` whose rows sum to 1, or are empty."""
    scaled = canonical(matrix)
    scaled.data /= np.repeat(scaled.sum(axis=1), np.diff(scaled.indptr))
    return scaled


def strongest(matrix: csr_array) -> NDArray[np.int32]:
    """Return the column of the first largest entry in each row of ``matrix``, or -1 if empty."""
    counts = np.diff(matrix.indptr)
    columns = np.full(len(counts), -1, dtype=np.int32)
    filled = np.flatnonzero(counts)
    if len(filled):
        peaks = np.maximum.reduceat(matrix.data, matrix.indptr[filled])
        at_peak = np.flatnonzero(matrix.data == np.repeat(peaks, counts[filled]))
        columns[filled] = matrix.indices[at_peak[np.searchsorted(at_peak, matrix.indptr[filled])]]
    return columns


def gather(matrix: Matrix, rows: NDArray[np.integer]) -> Matrix:
    """Return the given rows, with zeros for each -1. Dense stays dense, and sparse sparse."""
    if len(rows) == matrix.shape[0] and np.array_equal(rows, np.arange(len(rows))):
        return matrix
    picked = indicator(rows, matrix.shape[0]) @ matrix
    return canonical(picked) if issparse(picked) else picked
