"""Keeps a few very heavy edges from outweighing all the others."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Weighting

from .arrays import Floats

# An edge is heavy at this many times the mean weight.
_HEAVY = 10


def tempered(sizes: Floats, median: float) -> Floats:
    """Return log(1 + size / median): nearly linear below the median, and logarithmic above."""
    return np.log1p(sizes / median)


def usual_weighting(graph: Graph) -> Weighting:
    """Temper the weights only if some are far heavier than the rest."""
    if graph.is_questionnaire:
        return "unsigned"
    if not graph.is_weighted:
        return "raw"
    sizes = np.abs(graph.adjacency.data)
    return "tempered" if has_heavy_edges(sizes.max(), sizes.mean()) else "raw"


def has_heavy_edges(heaviest: float, mean: float) -> bool:
    return heaviest > _HEAVY * mean


def reweighted(graph: Graph, weighting: Weighting) -> Graph:
    """Return the graph with those weights, at a mean magnitude of 1."""
    if weighting == "raw" or not (graph.is_weighted or graph.is_signed):
        return graph
    old = graph.adjacency
    weights = new_weights(old.data, old.data, weighting)
    return replace(graph, adjacency=csr_array((weights, old.indices, old.indptr), old.shape))


def new_weights(weights: Floats, fitted: Floats, weighting: Weighting) -> Floats:
    """Transform ``weights``, scaled so that the ``fitted`` ones get a mean magnitude of 1."""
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
