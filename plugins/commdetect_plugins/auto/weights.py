"""What the default does with weights, so that no few heavy edges decide everything."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Weighting

from ..core.arrays import Floats
from ..core.leiden import ROUGH, Search
from ..core.quotient import QuotientGraph
from ..core.tempering import tempered

NOTES: dict[Weighting, str] = {
    "capped": "The heaviest hundredth of the weights were capped.",
    "tempered": "Weights were tempered to log(1 + weight / median weight).",
    "unsigned": (
        "Weights were tempered to log(1 + |weight| / median), as an item's sign is its wording's."
    ),
    "ignored": "The sizes of the weights were ignored: the communities are clearer without them.",
}

# An edge is heavy at this many times the mean weight.
_HEAVY = 10
# Edges are heavier inside communities if they are so by this many standard errors.
_STANDARD_ERRORS = 3


def usual_weighting(graph: Graph) -> Weighting:
    """Temper the weights only if some are far heavier than the rest."""
    if graph.is_questionnaire:
        return "unsigned"
    if not graph.is_weighted:
        return "raw"
    sizes = np.abs(graph.adjacency.data)
    return "tempered" if sizes.max() > _HEAVY * sizes.mean() else "raw"


def has_sizes(graph: Graph) -> bool:
    """Say whether the weights differ in more than their sign."""
    return graph.is_weighted and bool(np.ptp(np.abs(graph.adjacency.data)) > 0)


def reweighted(graph: Graph, weighting: Weighting) -> Graph:
    """Return the graph with those weights, at a mean magnitude of 1."""
    if weighting == "raw" or not (graph.is_weighted or graph.is_signed):
        return graph
    old = graph.adjacency
    weights = new_weights(old.data, old.data, weighting)
    return replace(graph, adjacency=csr_array((weights, old.indices, old.indptr), old.shape))


def new_weights(weights: Floats, fitted: Floats, weighting: Weighting) -> Floats:
    """Return ``weights`` changed as would give the ``fitted`` ones a mean magnitude of 1."""
    sizes = np.abs(fitted)
    if weighting == "ignored":
        return np.sign(weights)
    if weighting == "raw":
        return weights / sizes.max() / (sizes / sizes.max()).mean()
    median, heavy = np.quantile(sizes, [0.5, 0.99], method="lower")
    if weighting == "capped":
        return weights.clip(-heavy, heavy) / (sizes.clip(max=heavy) / heavy).mean() / heavy
    new = tempered(np.abs(weights), median)
    new /= (new if weights is fitted else tempered(sizes, median)).mean()
    return new if weighting == "unsigned" else np.copysign(new, weights)


def follow_the_edges(weighted: QuotientGraph, plain: QuotientGraph) -> bool:
    """Say whether edges are heavier inside the communities that are found without the weights."""
    labels = Search(1.0, np.random.default_rng(0), 4 * ROUGH).louvain(plain)[-1]
    count, weights = plain.total / 2, weighted.edges[2][weighted.edges[2] > 0]
    inside = plain.weight_inside(labels, 0.0).sum() / 2
    excess = weighted.weight_inside(labels, 0.0).sum() / 2 - inside * weighted.total / plain.total
    error = weights.std(dtype=np.float64) * np.sqrt(inside * (count - inside) / count)
    return bool(0 < inside < count and excess > _STANDARD_ERRORS * error)
