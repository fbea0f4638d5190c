"""The array types for which the kernels are compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from commdetect import indicator, strongest

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Csr = tuple[Ints, Ints, Floats]
Edges = tuple[Ints, Ints, NDArray[np.float32]]
"""A graph's CSR row starts, neighbours and weights. A single weight applies to every edge."""

# Smaller magnitudes are raised to this, so that they do not become 0 in float32.
_MIN_WEIGHT = 1e-30


def arrays(matrix: Any) -> Csr:
    """Return a CSR matrix's row starts, columns and values."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float64, copy=False),
    )


def edges_of(matrix: Any, is_weighted: bool = True) -> Edges:
    """Return a CSR matrix as ``Edges``: float32 weights, or just one if not ``is_weighted``."""
    starts, neighbours, weights = arrays(matrix)
    narrow = (weights if is_weighted else weights[:1]).astype(np.float32)
    # An edge that is negligible beside the others is still an edge.
    faint = np.flatnonzero(np.abs(narrow) < _MIN_WEIGHT)
    narrow[faint] = np.copysign(_MIN_WEIGHT, weights[faint])
    return starts, neighbours, narrow


def sums(labels: Ints, values: Any, count: int = 0) -> Floats:
    """Return the sum of the values under each label."""
    return np.bincount(labels, values, count).astype(np.float64, copy=False)


def majority(groups: Ints, labels: Ints, count: int | None = None) -> Ints:
    """Return the commonest label in each group, or -1 if it has only negative ones."""
    return strongest(csr_array(indicator(groups, count).T @ indicator(labels)))


def entries_of(starts: Ints, rows: NDArray[np.integer]) -> tuple[Ints, NDArray[np.intp]]:
    """List the stored entries of some ``rows`` of a CSR matrix with these row ``starts``.

    Returns for each entry the position of its row in ``rows``, and its index in the matrix's data.
    """
    counts = starts[rows + 1] - starts[rows]
    places = np.repeat(np.arange(len(rows), dtype=np.int32), counts)
    return places, (starts[rows] - counts.cumsum() + counts)[places] + np.arange(len(places))
