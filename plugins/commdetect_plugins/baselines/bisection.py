"""Newman's leading eigenvector method, on scipy's eigensolvers.

igraph's version gives the same answers, but its solver gives up on some graphs, with default
settings even on ordinary ones of 8,000 nodes.
"""

from __future__ import annotations

from heapq import heappop, heappush

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, eigsh

from commdetect import Context, Factors, Graph, Layer, indicator

from ..core.arrays import Flags, Floats, Ints
from ..core.counting import at_each_rank, component_labels

_MAX_DENSE_NODES = 200
_MIN_GAIN = 1e-12


def leading_eigenvector(graph: Graph, context: Context) -> Factors:
    if not context.ranks:
        return Factors.from_labels(_bisected(graph, None, context))
    return at_each_rank(
        graph, context, lambda part, rank: Layer(indicator(_bisected(part, rank, context), rank))
    )


def _bisected(graph: Graph, rank: int | None, context: Context) -> Ints:
    """Make the best bisection first, until there are ``rank`` groups or modularity would fall."""
    labels, matrix = component_labels(graph), graph.adjacency / graph.adjacency.sum()
    degrees, count = matrix.sum(axis=1), int(labels.max()) + 1
    offers: list[tuple[float, int, np.ndarray, np.ndarray]] = []

    def offer(nodes: np.ndarray) -> None:
        gain, side = _bisection(matrix[nodes][:, nodes], degrees[nodes], context)
        if 0 < side.sum() < len(nodes) and (rank or gain > _MIN_GAIN):
            heappush(offers, (-gain, int(nodes[0]), nodes[side], nodes[~side]))

    for nodes in np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1]):
        offer(nodes)
    while offers and count != rank:
        context.progress("Bisecting", count, rank)
        _, _, leaving, staying = heappop(offers)
        labels[leaving], count = count, count + 1
        offer(leaving)
        offer(staying)
    return labels


def _bisection(inner: csr_array, degrees: Floats, context: Context) -> tuple[float, Flags]:
    """Return the gain in modularity, and the signs of the group's leading eigenvector."""
    n = len(degrees)
    # With this diagonal the rows of the modularity matrix sum to 0, so not splitting gains 0.
    shifted = inner - diags_array(inner.sum(axis=1) - degrees * degrees.sum())

    def times(vector: Floats) -> Floats:
        return shifted @ vector - np.multiply.outer(degrees, degrees @ vector)

    if n <= _MAX_DENSE_NODES:
        leading = np.linalg.eigh(times(np.eye(n)))[1][:, -1]
    else:
        # ARPACK's tolerance is relative, so it cannot find an eigenvalue of 0 without an offset.
        offset = degrees.mean()
        operator = LinearOperator((n, n), lambda x: times(x) + offset * x, dtype=np.float64)
        leading = eigsh(operator, 1, which="LA", v0=context.rng.normal(size=n), tol=1e-7)[1][:, 0]
    # Nodes that symmetry puts at 0 stay together, whatever rounding does to them.
    side = leading > 1e-9 * abs(leading).max()
    signs = np.where(side, 1.0, -1.0)
    return float(signs @ times(signs) / 2), side
