"""How fine communities make up coarse ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from operator import matmul
from typing import Any

import numpy as np
from scipy.sparse import csr_array, triu

from commdetect import Context, Graph, Layer, indicator, shares

from ..core.algebra import column_norms, cross, hardened, inverse, like, scaled
from ..core.arrays import edges_of
from ..core.modularity import modularity
from ..core.quotient import QuotientGraph
from ..core.ranked import with_ranks


def groupings(
    graph: Graph, scores: Any, coarser: Sequence[Layer], context: Context
) -> list[csr_array]:
    """Return for each coarser layer the 0/1 matrix that gives each finer community a parent.

    The loss sees how communities overlap, but not the edges between them, so it cannot mend a
    poor grouping. One made for given ranks must therefore beat a fresh one, made from the edges.
    """
    if not coarser:
        return []
    members, found = shares(scores), []
    for layer in coarser:
        grouping = hardened(cross(members, shares(layer.strengths)))
        if context.ranks and not context.warm:
            main = hardened(members)
            between = cross(main, graph.adjacency @ main)
            fresh = _regrouped(between, layer.rank, context)
            grouping = max(grouping, fresh, key=partial(_merit, between))
        found.append(grouping)
        members = members @ grouping
    return found


def _regrouped(between: csr_array, rank: int, context: Context) -> csr_array:
    edges = triu(between, 1, format="csr")
    mass, inside = between.maximum(0).sum(axis=1), between.diagonal().clip(0)
    sizes = np.ones(len(mass), dtype=np.int32)
    network = QuotientGraph(edges_of(edges + edges.T), mass, inside, sizes, mass.sum())
    return indicator(with_ranks(network, (rank,), context.rng)[0], rank)


def _merit(between: csr_array, grouping: csr_array) -> tuple[int, float]:
    """Return the number of parents in use, and the grouping's modularity."""
    mass = between.maximum(0).sum(axis=1) @ grouping
    inside = cross(grouping, between @ grouping).trace()
    return int(np.count_nonzero(mass)), modularity(inside, mass, mass.sum())


def first_mixing(factor: Any, grouping: csr_array) -> Any:
    """Return the grouping with columns of length 1, so that ``factor @ M @ M.T ≈ factor``."""
    return like(factor, scaled(grouping, columns=inverse(column_norms(grouping))))


def parent_shares(mixing: Any, grouping: csr_array) -> csr_array:
    """Return each fine community's share in each coarse one.

    A weak community that the mixing leaves out keeps the parent that it started with.
    """
    parts = shares(mixing)
    return parts + scaled(grouping, rows=1.0 * (np.diff(parts.indptr) == 0))


def nested_scores(graph: Graph, scores: Any, parts: Sequence[csr_array]) -> list[Any]:
    """Return the first layer's scores, and each node's edge weight into each coarser community.

    Going by the edges frees a node whose fine community straddles two coarse ones.
    """
    _, *members = accumulate(parts, matmul, initial=scores)
    return [scores, *((graph.adjacency @ hardened(level)).maximum(0) for level in members)]
