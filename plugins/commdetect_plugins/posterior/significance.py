"""Bounds the chance that a random graph has any set of nodes as well knit as a community.

The chance for one given set is bounded by Chernoff's inequality, and multiplied by the number of
sets that a search could have tried. That holds for any method, however hard it searched. Kojaku
and Masuda (2018) ask the same question, and answer it by running the method on random graphs.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from commdetect import Graph, ratio

from ..core.algebra import log_choose
from ..core.arrays import Floats

# The bound holds at any tilt, and the best of these is within 1% of the tightest.
_TILTS = np.geomspace(1e-3, 30, 60)
# The law of the weights is represented by this many quantiles, the extremes among them.
_QUANTILES = 1001


def p_values(graph: Graph, cover: csr_array) -> Floats:
    """Return for each community a p-value that already allows for all the others.

    The null model keeps the degrees, the strengths and any sides, and shuffles the weights.
    """
    if not graph.n_edges:
        return np.ones(cover.shape[1])
    weights, ones = graph.adjacency / np.abs(graph.adjacency.data).mean(), np.ones(graph.n_nodes)
    pairs, edges, strength = (
        _by_chance(graph, cover, mass)
        for mass in (ones, np.diff(weights.indptr) * 1.0, abs(weights) @ ones)
    )
    edges, strength = (graph.n_edges * ratio(x, x.sum(axis=0)) for x in (edges, strength))
    inside, volume = (weights @ cover * cover).sum(axis=0) / 2, weights @ ones @ cover
    found = np.array([inside, volume - 2 * inside, weights.sum() / 2 - volume + inside])
    # Heavy nodes have heavy edges whatever their community.
    found *= ratio(edges, strength)

    law = np.quantile(weights.data, np.linspace(0, 1, _QUANTILES), method="nearest")
    # A community has too much weight inside and outside, and too little across.
    surprise = sum(
        _surprise(sign * found[block], pairs[block], edges[block], sign * law)
        for block, sign in enumerate((1, -1, 1))
    )
    return np.exp(np.minimum(_log_tries(graph.n_nodes, cover.sum(axis=0)) - surprise, 0))


def _by_chance(graph: Graph, cover: csr_array, mass: Floats) -> Floats:
    """Sum the products of masses over the pairs inside, across and outside each community."""
    first, second = (
        (mass, mass) if graph.sides is None else (mass * graph.sides, mass * ~graph.sides)
    )
    own, other, loops = first @ cover, second @ cover, (first * second) @ cover
    rest, other_rest = first.sum() - own, second.sum() - other
    inside, outside = own * other - loops, rest * other_rest - (first @ second - loops)
    ordered = np.array([inside, own * other_rest + other * rest, outside]).clip(min=0)
    return ordered / 2 if graph.sides is None else ordered


def _surprise(found: Floats, pairs: Floats, edges: Floats, law: Floats) -> Floats:
    """Return −log of a bound on the chance that so many pairs have this much weight or more."""
    density, best = ratio(edges, pairs).clip(1e-300, 1), np.zeros(len(found))
    with np.errstate(divide="ignore"):
        present, absent = np.log(density), np.log1p(-density)
    log_moments = logsumexp(_TILTS[:, None] * law, axis=1) - np.log(len(law))
    for tilt, log_moment in zip(_TILTS, log_moments, strict=True):
        best = np.maximum(best, tilt * found - pairs * np.logaddexp(absent, present + log_moment))
    return best


def _log_tries(n: int, sizes: Floats) -> Floats:
    """Return the log of the number of sets of each size, times a share-out among the sizes."""
    smaller = np.minimum(sizes, n - sizes).clip(min=1)
    return log_choose(n, sizes) + np.log(smaller * (smaller + 1))
