"""Decides whether the weights' magnitudes help, and tells the user how they were transformed."""

from __future__ import annotations

import numpy as np

from commdetect import Graph, Weighting

from ..core.leiden import ROUGH, Search
from ..core.quotient import QuotientGraph

NOTES: dict[Weighting, str] = {
    "capped": "The heaviest hundredth of the weights were capped.",
    "tempered": "Weights were tempered to log(1 + weight / median weight).",
    "unsigned": (
        "Weights were tempered to log(1 + |weight| / median). Their signs were ignored, since "
        "they depend on how the items are worded."
    ),
    "ignored": "The sizes of the weights were ignored: the communities are clearer without them.",
}

# The weight inside communities must exceed its expected value by this many standard errors.
_STANDARD_ERRORS = 3


def has_sizes(graph: Graph) -> bool:
    """Say whether the weights differ in magnitude, and not only in sign."""
    return graph.is_weighted and bool(np.ptp(np.abs(graph.adjacency.data)) > 0)


def follow_the_edges(weighted: QuotientGraph, plain: QuotientGraph) -> bool:
    """Say whether edges are heavier inside the communities that are found without the weights.

    ``plain`` is the ``weighted`` graph with unit weights.
    """
    labels = Search(1.0, np.random.default_rng(0), 4 * ROUGH).louvain(plain)[-1]
    count, weights = plain.total / 2, weighted.edges[2][weighted.edges[2] > 0]
    inside = plain.weight_inside(labels, 0.0).sum() / 2
    excess = weighted.weight_inside(labels, 0.0).sum() / 2 - inside * weighted.total / plain.total
    error = weights.std(dtype=np.float64) * np.sqrt(inside * (count - inside) / count)
    return bool(0 < inside < count and excess > _STANDARD_ERRORS * error)
