"""The numerical side of the assigners."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc

from commdetect import Graph, indicator, strongest

from ..core.evidence import weight_unit


def chain(scores: csr_array, ratio: float) -> csr_array:
    """Keep each row's largest entries while each is at least ``ratio`` times the one before."""
    if not scores.nnz:
        return scores
    # Without the slack, an exact ratio such as 0.3 / 0.5 could fail by rounding.
    ratio *= 1 - 1e-12
    counts = np.diff(scores.indptr)
    rows = np.repeat(np.arange(len(counts)), counts)
    # Most rows keep only their largest entry, and those need no sorting.
    close = scores.data >= ratio * np.repeat(scores.max(axis=1).toarray(), counts)
    entries = np.flatnonzero(close | (np.bincount(rows, close)[rows] > 1))
    order = entries[np.lexsort((-scores.data[entries], rows[entries]))]
    values, rows = scores.data[order], rows[order]
    breaks = np.cumsum(values < ratio * np.roll(values, 1))
    kept = breaks == breaks[np.searchsorted(rows, rows)]
    members = rows[kept], scores.indices[order[kept]]
    return csr_array((np.ones(kept.sum()), members), shape=scores.shape)


def significant(scores: csr_array, graph: Graph, alpha: float) -> csr_array:
    """Keep each node's strongest community, and any other that it has significantly many edges to.

    Under the null model, each edge leaves its node's community at the graph's overall rate, and
    reaches another in proportion to that one's weight to outsiders. The binomial test has a
    Bonferroni correction for the number of communities.
    """
    primary, rank = strongest(scores), scores.shape[1]
    main = indicator(primary, rank)
    links = graph.attraction @ main / weight_unit(graph.adjacency.data)
    outside = (links - links.multiply(main)).tocoo()
    trials, exposure = outside.sum(axis=1), outside.sum(axis=0)
    tested = csr_array(outside.multiply(scores.astype(bool))).tocoo()
    hits, nodes = tested.data, tested.row
    # Add a pseudocount, so that no community has probability 0.
    exposure = exposure + 1
    rate = exposure[tested.col] / (exposure.sum() - exposure[primary[nodes]])
    strength = links.sum(axis=1)
    stray = (trials.sum() + 1) / (strength.sum() + 2)
    tail = betainc(hits, np.maximum(strength[nodes] - hits, 0) + 1, np.minimum(stray * rate, 1))
    kept = (hits > 0) & (tail < alpha / max(rank - 1, 1))
    further = np.ones(kept.sum()), (nodes[kept], tested.col[kept])
    return main + csr_array(further, shape=scores.shape)
