"""The recommended communities: those of the best resolution, mended where one resolution errs.

One resolution for a whole graph cuts its largest communities, and joins its smallest.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from commdetect import indicator, strongest

from ..core.arrays import Ints
from ..core.grouping import compact, connected_pieces
from ..core.leiden import ROUGH, STEP, Search
from ..core.quotient import QuotientGraph
from .cuts import Cuts
from .scale import Scales
from .survey import Rung

# Sure cuts are looked for at up to this many times the best resolution.
_REACH = 2.9
# Two communities are mixed up if other searches put nodes of both together this often, relative to
# nodes of one. Neighbours in a continuum stay well below it, and the parts of noise above.
_MIXED = 0.6


def recommended(scales: Scales, rng: Generator) -> Ints:
    graph, rung = scales.graph, scales.rungs[scales.best]
    leader = int(rung.modularity.argmax())
    labels = _consensus(graph, rung, leader, rng)
    if scales.is_final:
        return labels
    labels = _without_arbitrary_cuts(labels, np.delete(rung.labels, leader, axis=0))
    for finer in reversed(scales.rungs[: scales.best]):
        if finer.labels[0].max() > labels.max() or finer.pairs < rung.pairs:
            cuts = Cuts.of(scales, labels, finer)
            labels = cuts.made(cuts.are_sure)
        if STEP * finer.resolution > _REACH * rung.resolution:
            break
    return labels


def _consensus(graph: QuotientGraph, rung: Rung, leader: int, rng: Generator) -> Ints:
    """Improve the leading search, keeping together the nodes that no search parted."""
    keys = rng.integers(2**31, size=len(rung.labels), dtype=np.int32) | 1
    cores = connected_pieces(graph.edges, keys @ rung.labels)
    groups = graph.contracted(cores)
    start = np.empty(groups.size, dtype=np.int32)
    start[cores] = rung.labels[leader]
    compact(start)
    merged = Search(rung.resolution, rng, ROUGH / 10).leiden(groups, start)
    return Search(rung.resolution, rng, ROUGH / 10).moved(graph, merged.take(cores))


def _without_arbitrary_cuts(labels: Ints, others: Ints) -> Ints:
    """Join the communities whose nodes the ``others``, a row for each search, mix up freely."""
    found = others.ravel().copy()
    compact(found)
    shared = csr_array((np.ones(len(found)), (np.tile(labels, len(others)), found)))
    while True:
        together = (shared @ shared.T).tocoo()
        lengths = np.sqrt(together.diagonal())
        mixing = together.data / (lengths[together.row] * lengths[together.col])
        place = np.argsort(np.argsort(lengths))
        is_mixed = (mixing > _MIXED) & (place[together.row] < place[together.col])
        if not is_mixed.any():
            return labels
        # One larger partner each, or a stray group would join all those that share it out.
        pairs = together.row[is_mixed], together.col[is_mixed]
        partners = indicator(
            strongest(csr_array((mixing[is_mixed], pairs), together.shape)), len(lengths)
        )
        joined = connected_components(partners, directed=False)[1]
        labels, shared = joined.take(labels), csr_array(indicator(joined).T @ shared)
