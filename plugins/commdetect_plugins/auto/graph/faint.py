"""Finds a few large, faint communities, which a search for modularity cannot tell from noise.

A search ends in one of many partitions that fit the noise as well as the communities do. The Bethe
Hessian has a negative eigenvalue for each community, and none for noise, right down to the limit of
what any method can detect (Saade, Krzakala and Zdeborová 2014).
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh

from ...core.algebra import scaled
from ...core.arrays import Flags, Floats, Ints
from ...core.bethe import bethe_hessian
from ...core.connectivity import mended
from ...core.evidence import fitted_resolution
from ...core.grouping import compact
from ...core.quotient import QuotientGraph
from ...core.shuffling import Shuffler

# In a smaller graph, the eigenvalues of weak communities are lost in the variation of the noise.
_MIN_NODES = 100
# If there are more communities than this, they are small enough for a modularity search to find.
_MAX_COMMUNITIES = 16
# The top eigenvalue of noise varies by about n^(−2/3). A signal must lead by this multiple of that.
_DEVIATIONS = 2


def faint_communities(graph: QuotientGraph, rank: int | None = None) -> Ints | None:
    """Return labels from spectral clustering, or None if the spectrum shows no communities.

    Only the largest component is divided: into ``rank`` communities, if that is given.
    """
    if graph.is_signed or not 2 <= (rank or 2) <= _MAX_COMMUNITIES:
        return None
    components, giant, is_giant = _largest_component(graph)
    if giant.size < _MIN_NODES:
        return None
    margin, matrix = _DEVIATIONS * giant.size ** (-2 / 3), _normalized(giant)
    second = _leading(matrix, 2)[0][0]
    if second <= 1 + margin or second <= (noise := _noise_eigenvalue(giant)) + margin:
        return None
    values, vectors = _leading(matrix, rank or _MAX_COMMUNITIES + 1)
    if not rank and values[0] > noise:
        return None
    labels = components.copy()
    labels[is_giant] = graph.size + _clustered(vectors if rank else vectors[:, values > noise])
    compact(labels)
    compact(labels := mended(graph, labels, fitted_resolution(graph.contracted(labels))))
    return labels


def _largest_component(graph: QuotientGraph) -> tuple[Ints, QuotientGraph, Flags]:
    """Return each node's component, the largest one as a graph, and which nodes it has."""
    components = graph.components()
    is_giant = components == np.bincount(components).argmax()
    return components, graph.inside_of(components, is_giant), is_giant


def _noise_eigenvalue(graph: QuotientGraph) -> float:
    """Return the top non-trivial eigenvalue of a shuffled copy, and at least 1.

    It is 1 in theory, but uneven weights raise it.
    """
    copy = _largest_component(Shuffler(graph).copies(1, np.random.default_rng(1)))[1]
    return max(_leading(_normalized(copy), 2)[0][0], 1) if copy.size >= _MIN_NODES else np.inf


def _normalized(graph: QuotientGraph) -> csr_array:
    """Return a matrix with an eigenvalue above 1 for each negative one of the Bethe Hessian.

    Scaled to a unit diagonal, hubs no longer slow down the eigensolver.
    """
    hessian = bethe_hessian(graph.matrix)
    units = (diagonal := hessian.diagonal()) ** -0.5
    return scaled(csr_array(diags_array(diagonal) - hessian), units, units)


def _leading(matrix: csr_array, count: int) -> tuple[Floats, Floats]:
    """Return the ``count`` highest eigenvalues, in rising order, and their eigenvectors.

    The loose tolerance can only underestimate an eigenvalue, so it creates no false community.
    """
    start = np.random.default_rng(0).normal(size=matrix.shape[0])
    return eigsh(matrix, count, which="LA", v0=start, tol=0.01)


def _clustered(vectors: Floats) -> Ints:
    """Cluster the rows by spherical k-means, with initial centres chosen by pivoted QR."""
    rows = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)
    centres = rows[qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]]
    for _ in range(10):
        labels = (rows @ centres.T).argmax(axis=1)
        centres = (labels == np.arange(len(centres))[:, None]) @ rows
        centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-300)
    return labels
