"""Combines several searches into one partition, and undoes the splits that only fit noise."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from commdetect import indicator, strongest

from ...core.arrays import Ints, majority
from ...core.evidence import fit_within
from ...core.grouping import compact
from ...core.leiden import ROUGH, Search
from ...core.quotient import QuotientGraph

# Two communities are merged above this cosine similarity between their nodes' label counts in other
# searches. Neighbouring regions of a spatial graph stay well below it; random splits exceed it.
_MAX_MIXING = 0.6


def consensus(graph: QuotientGraph, searches: Ints, resolution: float, rng: Generator) -> Ints:
    """Improve the first of the ``searches``, an array of searches × nodes.

    Connected groups of nodes that share a community in every search are contracted, and Leiden runs
    on those groups. Single nodes then move.
    """
    keys = rng.integers(2**31, size=len(searches), dtype=np.int32) | 1
    cores = graph.pieces(keys @ searches)
    groups = graph.contracted(cores)
    start = np.empty(groups.size, dtype=np.int32)
    start[cores] = searches[0]
    compact(start)
    search = Search(resolution, rng, ROUGH / 10)
    return search.moved(graph, search.leiden(groups, start).take(cores))


def without_arbitrary_cuts(labels: Ints, others: Ints) -> Ints:
    """Merge the communities whose boundary other searches do not reproduce.

    ``others`` has the labels of those searches, as searches × nodes.
    """
    found = others.ravel().copy()
    compact(found)
    shared = csr_array((np.ones(len(found)), (np.tile(labels, len(others)), found)))
    while True:
        together = (shared @ shared.T).tocoo()
        lengths = np.sqrt(together.diagonal())
        mixing = together.data / (lengths[together.row] * lengths[together.col])
        place = np.argsort(np.argsort(lengths))
        is_mixed = (mixing > _MAX_MIXING) & (place[together.row] < place[together.col])
        if not is_mixed.any():
            return labels
        # Each merges with one larger community only. Otherwise a small one that the searches divide
        # among several would chain them all together.
        pairs = together.row[is_mixed], together.col[is_mixed]
        partners = strongest(csr_array((mixing[is_mixed], pairs), together.shape))
        joined = connected_components(indicator(partners, len(lengths)), directed=False)[1]
        labels, shared = joined.take(labels), csr_array(indicator(joined).T @ shared)


def without_idle_cuts(graph: QuotientGraph, labels: Ints, coarser: Ints) -> Ints:
    """Merge the communities within one ``coarser`` community if that split fits only noise.

    A split into just two communities is always kept.
    """
    parents = majority(labels, coarser)
    compact(scopes := parents[labels])
    fit = fit_within(graph.within(scopes), scopes, labels)
    is_idle = ~fit.beats_noise[scopes] & (np.bincount(parents + 1)[parents[labels] + 1] > 2)
    compact(labels := np.where(is_idle, scopes + graph.size, labels))
    return labels
