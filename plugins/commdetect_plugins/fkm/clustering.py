"""Fuzzy c-means, which minimises ``Σ_ij w_ij^m ‖x_i − c_j‖²`` with rows of w that sum to 1."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, require_memory, shares

from ..core.algebra import dense, inner, inverse, row_chunks, serial_blas, square, with_loops
from ..core.arrays import Floats
from ..core.descent import Descent, Trace
from ..core.outcome import finished
from ..core.warm import checked_drift
from .memberships import reweigh
from .sparse import SparseClusters

if TYPE_CHECKING:
    from . import FuzzyKMeans

_FUZZIFIERS = 1 + 0.5 ** np.arange(11)
_MIN_CRISPNESS = 0.3
# Among many clusters, a row is only a little nearer to its own than to the others.
_SPARSE_FUZZIFIER = 1 + 0.5**8
_DENSE_COPIES = 8
_MAX_DENSE_RANK, _MAX_DENSE = 64, 1_000_000


@serial_blas()
def fit(options: FuzzyKMeans, graph: Graph, start: Factors, context: Context) -> Factors:
    """Cluster the rows once for each layer of the start."""
    drift = checked_drift(graph, start, context)
    n = graph.n_nodes
    low = [rank for rank in start.ranks if rank <= _MAX_DENSE_RANK or n * rank <= _MAX_DENSE]
    if low:
        require_memory(
            8 * n * (_DENSE_COPIES * low[0] + 2 * sum(low)),
            f"fkm, with {low[0]:,} dense centroids of {n:,} nodes,",
            "Pass smaller ranks, or use dssnmf, which is sparse.",
        )
    rows, descent = with_loops(graph), Descent(options.max_iter, options.tol, context)
    layers, traces, fuzzifiers = [], [], []
    for layer in start.layers:
        kind = Clusters if layer.rank in low else SparseClusters
        usual = _FUZZIFIERS if kind is Clusters else [_SPARSE_FUZZIFIER]
        for fuzzifier in [options.fuzzifier] if options.fuzzifier else usual:
            clusters = kind(rows, shares(layer.strengths), fuzzifier)
            step = partial(clusters.step, context)
            trace = descent.run(step, square(rows), f"Fitting {layer.rank:,} centroids")
            if isinstance(clusters, Clusters) and clusters.crispness() >= _MIN_CRISPNESS:
                break
        layers.append(clusters.layer())
        traces.append(trace)
        fuzzifiers.append(float(fuzzifier))
    found = finished(layers, Trace.total(traces), {"fuzzifiers": fuzzifiers}, graph, start, context)
    return replace(found, state={"drift": drift})


class Clusters:
    """Fuzzy memberships of the rows of a symmetric matrix."""

    def __init__(self, rows: csr_array, start: csr_array, fuzzifier: float) -> None:
        self.rows, self.fuzzifier = rows, fuzzifier
        self.memberships, self.weights = dense(start), dense(start.power(fuzzifier))
        self._lengths = rows.power(2).sum(axis=1)

    def centroids(self) -> Floats:
        """Return each cluster's weighted mean row, as a column."""
        sums = self.rows @ self.weights
        return np.multiply(sums, inverse(self.weights.sum(axis=0)), out=sums)

    def step(self, context: Context) -> float:
        """Move the centroids, then the memberships, and return the loss."""
        centroids = self.centroids()
        centroid_lengths = np.einsum("ij,ij->j", centroids, centroids)

        def update(part: slice) -> float:
            distances = self.rows[part] @ centroids
            distances *= -2
            distances += centroid_lengths
            distances += self._lengths[part, None]
            return reweigh(distances, self.fuzzifier, self.memberships[part], self.weights[part])

        return sum(context.map(update, row_chunks(len(centroids))))

    def crispness(self) -> float:
        """Return Dunn's partition coefficient, from 0 for uniform to 1 for hard memberships."""
        n, rank = self.memberships.shape
        return (rank * square(self.memberships) / n - 1) / (rank - 1) if rank > 1 else 1.0

    def layer(self) -> Layer:
        centroids, members, total = self.centroids(), self.memberships, square(self.rows)
        model = inner(members.T @ members, centroids.T @ centroids)
        error = max(total - 2 * inner(members, self.rows @ centroids) + model, 0.0)
        return Layer(centroids, members, relative_error=float(np.sqrt(error / total)))
