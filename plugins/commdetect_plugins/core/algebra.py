"""Matrix operations that work alike on dense and sparse factors."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, issparse
from scipy.special import gammaln

from commdetect import Graph, indicator, shares, strongest
from commdetect import serial_blas as serial_blas

from .arrays import Floats

_CHUNK_ROWS = 4096


def row_chunks(n: int) -> list[slice]:
    """Split rows among threads, in a way that does not depend on how many there are."""
    return [slice(first, first + _CHUNK_ROWS) for first in range(0, n, _CHUNK_ROWS)]


def dense(matrix: Any) -> Floats:
    return np.ascontiguousarray(matrix.toarray() if issparse(matrix) else matrix)


def like(model: Any, matrix: Any) -> Any:
    """Return ``matrix`` sparse if ``model`` is, and dense if not."""
    return csr_array(matrix) if issparse(model) else dense(matrix)


def hardened(scores: Any) -> csr_array:
    """Return a 1 at each row's largest entry."""
    return indicator(strongest(shares(scores)), scores.shape[1])


def near_largest(scores: Any, ratio: float) -> csr_array:
    """Return the entries that reach this share of their row's largest."""
    kept = csr_array(scores, copy=True)
    if kept.nnz:
        kept.data *= kept.data >= ratio * kept.max(axis=1).toarray().repeat(np.diff(kept.indptr))
        kept.eliminate_zeros()
    return kept


def entries(matrix: Any) -> Floats:
    return matrix.data if issparse(matrix) else matrix


def inner(left: Any, right: Any) -> float:
    """Return the sum of the entrywise product."""
    return float(left.multiply(right).data.sum() if issparse(left) else np.vdot(left, right))


def square(matrix: Any) -> float:
    """Return the squared Frobenius norm."""
    return float(np.vdot(entries(matrix), entries(matrix)))


def cross(left: Any, right: Any) -> Any:
    """Return ``left.T @ right``."""
    return (left.T.tocsr() if issparse(left) else left.T) @ right


def shifted(matrix: Any, amount: float) -> Any:
    """Return ``matrix + amount I``."""
    size = matrix.shape[0]
    return matrix + amount * (eye_array(size, format="csr") if issparse(matrix) else np.eye(size))


def scaled(matrix: Any, rows: Floats | None = None, columns: Floats | None = None) -> Any:
    """Return a copy with each row and each column multiplied by its own number."""
    if not issparse(matrix):
        matrix = matrix if rows is None else matrix * rows[:, None]
        return matrix if columns is None else matrix * columns
    matrix = csr_array(matrix, copy=True)
    if rows is not None:
        matrix.data *= np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        matrix.data *= columns[matrix.indices]
    return matrix


def inverse(values: Floats) -> Floats:
    """Return 1 / values, with 0 where a value is negligible."""
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values > 1e-200)


def column_norms(matrix: Any) -> Floats:
    return np.sqrt((matrix * matrix).sum(axis=0))


def gain_bound(matrix: Any) -> float:
    """Return an upper bound on the squared spectral norm of a non-negative matrix."""
    return float((matrix.T @ matrix.sum(axis=1)).max())


def with_loops(graph: Graph) -> csr_array:
    """Return the adjacency matrix with the self-loops on its diagonal.

    A loop is capped at its node's strongest edge, or it could use up a community by itself.
    """
    if not graph.loops.any():
        return graph.adjacency
    loops = graph.loops.clip(0, abs(graph.adjacency).max(axis=1).toarray())
    return csr_array(graph.adjacency + diags_array(loops))


def log_choose(n: Any, k: Any) -> Any:
    """Return the natural log of the binomial coefficient, for numbers or arrays."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
