"""The levels below and above the recommended one."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from scipy.special import entr

from ..core.arrays import Flags, Floats, Ints, sums
from ..core.leiden import LOWEST_RESOLUTION, STEP, Search
from ..core.quotient import QuotientGraph
from .cuts import Cuts
from .scale import Scales

# More levels on either side of the recommended one would be a dendrogram that nobody reads.
_MOST_LEVELS = 5
# A coarser level must take in this share of the weight between communities, beyond chance.
_LEAST_ABSORBED = 0.1
# A level is worth having if it differs from its neighbour on this share of the graph.
_NOTABLE_SHARE = 0.1

Item = TypeVar("Item")


def finer_levels(scales: Scales, labels: Ints) -> list[Ints]:
    """Cut the communities as the survey's finer resolutions do, wherever that beats noise."""
    graph, levels = scales.graph, [labels]
    for rung in reversed(scales.rungs[: scales.best]):
        if rung.fit.evidence.mean() <= 0:
            break
        if not _is_notably_finer(graph, rung.labels[0], levels[-1]):
            continue
        cuts = Cuts.of(scales, labels, rung)
        labels = cuts.made(cuts.beat_noise)
        if _is_notably_finer(graph, labels, levels[-1]):
            levels.append(labels)
    return _spread(levels[1:])[::-1]


def coarser_levels(
    graph: QuotientGraph, labels: Ints, resolution: float, rng: Generator
) -> list[Ints]:
    """Return unions of communities that take in far more of the edges between them than chance."""
    groups = graph.contracted(labels)
    ladder = [_Unions(groups.singletons(), groups.mass, groups.inside)]
    while (resolution := resolution / STEP) >= LOWEST_RESOLUTION and groups.entries:
        merged = Search(resolution, rng).moved(groups)
        if merged.max() + 1 < groups.size:
            groups = groups.contracted(merged)
            ladder.append(_Unions(merged[ladder[-1].labels], groups.mass, groups.inside))
    return [unions.labels.take(labels) for unions in _spread(_beyond_chance(ladder))]


def _spread(levels: list[Item]) -> list[Item]:
    """Return the first level, the last, and a few others at growing steps."""
    if len(levels) <= _MOST_LEVELS:
        return levels
    skipped = (len(levels) - _MOST_LEVELS) * np.linspace(0, 1, _MOST_LEVELS) ** 2
    return [levels[turn + int(extra)] for turn, extra in enumerate(skipped)]


def _is_notably_finer(graph: QuotientGraph, fine: Ints, coarse: Ints) -> bool:
    """Say whether a level's entropy has grown as it would by halving a notable share of it."""
    finer, coarser = (entr(sums(own, graph.mass) / graph.total).sum() for own in (fine, coarse))
    return bool(finer > coarser + _NOTABLE_SHARE * np.log(2))


def _beyond_chance(ladder: list[_Unions]) -> list[_Unions]:
    kept = ladder[:1]
    while len(ladder) > 1:
        absorbed = [_absorbed(ladder[0], rung) for rung in ladder]
        top = int(np.argmax(absorbed))
        if absorbed[top] < _LEAST_ABSORBED:
            break
        # On the way there, keep a rung if the next would swallow the unions that it has formed.
        for rung, following in pairwise(ladder[1 : top + 1]):
            fleeting = _merges(kept[-1], rung, rung) & _merges(rung, following, rung)
            if rung.mass[fleeting].sum() > _NOTABLE_SHARE * rung.mass.sum():
                kept.append(rung)
        ladder = ladder[top:]
        kept.append(ladder[0])
    return kept[1:]


class _Unions(NamedTuple):
    """A grouping of the recommended communities."""

    labels: Ints
    mass: Floats
    inside: Floats

    def parents_in(self, coarse: _Unions) -> Ints:
        parent = np.empty(len(self.mass), dtype=np.int32)
        parent[self.labels] = coarse.labels
        return parent


def _merges(fine: _Unions, coarse: _Unions, of: _Unions) -> Flags:
    """Mark the groups of ``of`` that lie in a union that ``coarse`` forms from ``fine``."""
    return (np.bincount(fine.parents_in(coarse)) > 1)[of.parents_in(coarse)]


def _absorbed(fine: _Unions, coarse: _Unions) -> float:
    """Return the share of the weight between communities that their unions take in, less chance."""
    between = fine.mass - fine.inside
    total, own = between.sum(), between @ between
    if total**2 <= own:
        return 0.0
    expected = np.square(np.bincount(fine.parents_in(coarse), between)).sum() - own
    return float((coarse.inside.sum() - fine.inside.sum()) / total - expected / (total**2 - own))
