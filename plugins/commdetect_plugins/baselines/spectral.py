"""Spectral clustering, on scipy's eigensolvers and scikit-learn's k-means."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans

from commdetect import Context, Factors, Graph, Layer, indicator, require_memory

from ..core.algebra import column_norms, inverse, scaled
from ..core.arrays import Floats, Ints
from ..core.bethe import bethe_hessian
from ..core.counting import at_each_rank, estimated_rank
from .components import by_component

if TYPE_CHECKING:
    from . import Spectral

# Up to here LAPACK is quick, and unlike Lanczos it finds every copy of a repeated eigenvalue.
_MAX_DENSE_NODES = 500
_TOLERANCE = 1e-4


def spectral(options: Spectral, graph: Graph, context: Context) -> Factors:
    def leading(matrix: csr_array, count: int) -> tuple[Floats, Floats]:
        n, work = matrix.shape[0], f"{count:,} eigenvectors"
        options.require_time(1e-8 * n * count**2 + 1e-7 * matrix.nnz * count, graph)
        context.progress(f"Finding {work}", 0, None)
        if n <= max(_MAX_DENSE_NODES, 4 * count):
            values, vectors = np.linalg.eigh(matrix.toarray())
            return values[-count:], vectors[:, -count:]
        require_memory(8 * 4 * n * count, f"Finding {work} of {n:,} nodes", "Use auto.")
        return eigsh(matrix, count, which="LA", v0=context.rng.normal(size=n), tol=_TOLERANCE)

    def clustered(part: Graph, rank: int) -> Ints:
        if rank == 1:
            return np.zeros(part.n_nodes, dtype=np.int32)
        degrees = part.adjacency.sum(axis=1)
        units = (degrees + options.regularization * degrees.mean()) ** -0.5
        values, vectors = leading(matrix := scaled(part.adjacency, units, units), rank)
        # One step of power iteration restores the rows of nodes with very light edges, which are
        # otherwise lost to rounding.
        np.divide(matrix @ vectors, values, out=vectors, where=abs(values) > _TOLERANCE)
        points = scaled(vectors, rows=inverse(column_norms(vectors.T)))
        # With many clusters, k-means++ varies little from one start to the next.
        starts = max(1, min(10, 200 // rank))
        return KMeans(rank, n_init=starts, random_state=context.seed()).fit_predict(points)

    def counted(component: Graph) -> int:
        hessian, n = bethe_hessian(component.adjacency), component.n_nodes
        # A close guess saves solving again, and lets a hopeless run be refused at once.
        tried = n if n <= _MAX_DENSE_NODES else estimated_rank(component, context)[0] + 8
        while (count := int((leading(-hessian, tried)[0] > 0).sum())) == tried:
            tried *= 2
        return max(count, 1)

    if context.ranks:
        return at_each_rank(graph, context, lambda *job: Layer(indicator(clustered(*job), job[1])))
    return Factors.from_labels(by_component(graph, lambda part, _: clustered(part, counted(part))))
