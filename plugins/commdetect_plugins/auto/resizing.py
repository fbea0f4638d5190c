"""Mends what one resolution does: it joins the smallest communities, and cuts the largest."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..core.arrays import Flags, Ints, sums
from ..core.evidence import BlockModelEvidence
from ..core.grouping import compact
from ..core.leiden import ROUGH, Search
from ..core.quotient import QuotientGraph

# A community's own modularity at this resolution parts only what is well apart.
_RESOLUTION = 0.5
# A cut through a continuum is heavier than this share of the weight that leaves its community.
_LOOSE = 0.5
# Two communities are mixed up if other searches put nodes of both together this often, relative to
# nodes of one. Neighbours in a continuum stay well below it, and the parts of noise above.
_MIXED = 0.6


def join_arbitrary(labels: Ints, others: Ints) -> Ints:
    """Join the communities whose nodes the ``others``, a row for each search, mix up freely."""
    found = others.ravel().copy()
    compact(found)
    shared = csr_array((np.ones(len(found)), (np.tile(labels, len(others)), found)))
    together = (shared @ shared.T).tocoo()
    lengths = np.sqrt(together.diagonal())
    is_mixed = together.data > _MIXED * lengths[together.row] * lengths[together.col]
    if is_mixed.sum() == len(lengths):
        return labels
    pairs = together.data[is_mixed], (together.row[is_mixed], together.col[is_mixed])
    return connected_components(csr_array(pairs, together.shape), directed=False)[1].take(labels)


def split_loose(
    graph: QuotientGraph, labels: Ints, rng: Generator, chosen: Flags | None = None
) -> Ints:
    """Split each community, or each chosen one, whose parts pay for their labels and barely touch.

    The parts get new labels, above the old ones.
    """
    inner = graph.within(labels if chosen is None else np.where(chosen[labels], labels, -1))
    inside = np.maximum(sums(labels, inner.mass), 1e-12)
    # With these masses, one search maximises each community's own modularity.
    scale = inside[labels] ** -0.5
    skew = inner.skew * scale if len(inner.skew) else inner.skew
    own = replace(inner, mass=inner.mass * scale, skew=skew, total=1.0)
    parts = Search(_RESOLUTION, rng, 4 * ROUGH * np.mean(inner.mass > 0)).leiden(own)
    fit = BlockModelEvidence(inner, labels)(parts)
    leaving = sums(labels, graph.mass) - inside
    net_inside = inner.weight_inside(labels) if graph.is_signed else inside
    cut = net_inside - fit.net_coverage * inside
    is_split = (fit.evidence > 1e-6) & (cut < _LOOSE * leaving)
    return np.where(is_split[labels], parts + len(inside), labels)
