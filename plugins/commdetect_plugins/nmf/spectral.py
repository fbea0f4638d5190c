"""A start from the leading eigenvectors."""

from __future__ import annotations

import numpy as np

from commdetect import Context, Graph, Layer, require_memory

from ..core.algebra import column_norms, serial_blas
from .problem import Problem

_SPARE_VECTORS = 10
_ROUNDS = 6
_DEGREE = 6


@serial_blas()
def nndsvd(graph: Graph, context: Context) -> list[Layer]:
    """Return the larger sign's part of each leading eigenvector (Boutsidis & Gallopoulos 2008)."""
    assert context.ranks
    values, vectors = _leading_eigenpairs(graph, context.ranks[0], context)
    above, below = np.maximum(vectors, 0), np.maximum(-vectors, 0)
    parts = np.where(column_norms(above) >= column_norms(below), above, below)
    factor = parts * np.sqrt(np.abs(values))
    return [Layer(factor[:, :rank]) for rank in context.ranks]


def _leading_eigenpairs(graph: Graph, rank: int, context: Context) -> tuple[np.ndarray, np.ndarray]:
    """Iterate on a whole subspace, which unlike Lanczos finds repeated eigenvalues."""
    n = graph.n_nodes
    width = min(n, rank + _SPARE_VECTORS)
    require_memory(
        8 * 6 * n * width,
        f"A start from {rank:,} eigenvectors of {n:,} nodes",
        "Use initializer='louvain', which is sparse.",
    )
    problem = Problem.of(graph, normalize=True)
    matrix = problem.matrix
    basis = context.rng.standard_normal((n, width))
    for done in range(_ROUNDS):
        for _ in range(_DEGREE):
            context.progress("Finding eigenvectors", done, _ROUNDS)
            # The shift favours positive eigenvalues: negative ones stand for bipartite parts.
            basis = matrix @ basis + problem.scale * basis
        basis = np.linalg.qr(basis)[0]
    values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
    return values[::-1][:rank], basis @ rotation[:, ::-1][:, :rank]
