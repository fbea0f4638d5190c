"""The levels below and above the recommended one."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import entr

from commdetect import Graph

from ..core.evidence import BlockModelEvidence, Candidate
from ..core.kernels import Floats, Ints, arrays, compact, inner_edges, room_for, weight_inside
from ..core.leiden import QuotientGraph, louvain
from .recommendation import DECISIVE
from .scale import STEP, descend

# More levels above the recommended one would be a dendrogram that nobody reads.
_MOST_COARSER = 5
# A coarser level must take in this share of the weight between communities, beyond chance.
_LEAST_ABSORBED = 0.15
# A level is worth having if it differs from its neighbour on this share of the graph.
_NOTABLE_SHARE = 0.1


def finer_levels(graph: Graph, network: QuotientGraph, labels: Ints, rng: Generator) -> list[Ints]:
    """Return the recommended labels, after levels that split them further. Finest first.

    One resolution for the whole graph joins small communities that share only a few edges. Where
    such parts pay for their labels, they are separated in the recommended level too.
    """
    levels: list[Ints] = []
    is_open = np.ones(graph.n_nodes, dtype=bool)
    while is_open.any():
        graph = _within(graph, labels, is_open)
        block_model = BlockModelEvidence(graph, labels)
        parts = _parts(block_model.network, labels, rng)
        gain, cost = block_model.by_scope(parts)
        if not levels:
            is_apart = _loosely_joined(network, block_model.network, labels, parts)
            levels.append(_split(labels, parts, (is_apart & (gain > cost + 1e-6))[labels]))
        # Splitting pure noise earns about half of what its labels cost, and all of it in a tree.
        ends = np.bincount(labels, np.diff(graph.adjacency.indptr))
        by_chance = 0.5 + np.bincount(labels) / np.maximum(ends, 1)
        is_open = (gain > by_chance * cost + 1e-6)[labels]
        labels = _split(labels, parts, is_open)
        if _entropy(network, labels) > _entropy(network, levels[0]) + _NOTABLE_SHARE * np.log(2):
            levels.insert(0, labels)
    return levels


def coarser_levels(network: QuotientGraph, best: Candidate, rng: Generator) -> list[Ints]:
    """Return unions of communities that take in far more of the edges between them than chance."""
    below = network.contracted(best.labels)
    ladder = [_Rung(below.singletons(), below.mass, below.inside)]
    for labels, groups, _ in descend(below, best.resolution / STEP, rng):
        ladder.append(_Rung(labels, groups.mass, groups.inside))
    if best.evidence <= DECISIVE:
        # The coarser scales were close rivals, so the user gets to see them.
        kept = [rung for rung in ladder[1:] if len(rung.mass) > 1]
    else:
        kept = _beyond_chance(ladder)
    spread = np.linspace(len(kept), 0, min(len(kept), _MOST_COARSER), endpoint=False)[::-1]
    return [kept[int(np.ceil(at)) - 1].labels[best.labels] for at in spread]


def _beyond_chance(ladder: list[_Rung]) -> list[_Rung]:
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


class _Rung(NamedTuple):
    """A grouping of the recommended communities."""

    labels: Ints
    mass: Floats
    inside: Floats

    def parents_in(self, coarse: _Rung) -> Ints:
        parent = np.empty(len(self.mass), dtype=np.int32)
        parent[self.labels] = coarse.labels
        return parent


def _merges(fine: _Rung, coarse: _Rung, of: _Rung) -> NDArray[np.bool_]:
    """Mark the groups of ``of`` that lie in a union that ``coarse`` forms from ``fine``."""
    return (np.bincount(fine.parents_in(coarse)) > 1)[of.parents_in(coarse)]


def _absorbed(fine: _Rung, coarse: _Rung) -> float:
    """Return the share of the weight between communities that their unions take in, less chance."""
    between = fine.mass - fine.inside
    total, own = between.sum(), between @ between
    if total**2 <= own:
        return 0.0
    expected = np.square(np.bincount(fine.parents_in(coarse), between)).sum() - own
    return float((coarse.inside.sum() - fine.inside.sum()) / total - expected / (total**2 - own))


def _parts(inner: QuotientGraph, labels: Ints, rng: Generator) -> Ints:
    """Split every community by its own modularity, all in one run."""
    own_total = np.maximum(np.bincount(labels, inner.mass), 1e-12)
    mass = inner.mass / np.sqrt(own_total)[labels]
    return louvain(QuotientGraph(inner.edges, mass, inner.inside), mass.sum(), rng, rough=True)[-1]


def _loosely_joined(
    whole: QuotientGraph, inner: QuotientGraph, labels: Ints, parts: Ints
) -> NDArray[np.bool_]:
    """Mark the communities whose parts are joined by under half of the weight that leaves them."""
    inside = np.bincount(labels, inner.mass)
    in_parts = weight_inside(inner.edges, parts, int(parts.max()) + 1)
    between = inside - np.bincount(labels, (in_parts / np.bincount(parts))[parts])
    return between < (np.bincount(labels, whole.mass) - inside) / 2


def _split(labels: Ints, parts: Ints, chosen: NDArray[np.bool_]) -> Ints:
    split = np.where(chosen, parts + labels.max() + 1, labels)
    compact(split)
    return split


def _entropy(network: QuotientGraph, labels: Ints) -> float:
    return float(entr(np.bincount(labels, network.mass) / network.mass.sum()).sum())


def _within(graph: Graph, labels: Ints, kept: NDArray[np.bool_]) -> Graph:
    """Return the graph of the edges inside the communities of the kept nodes."""
    edges = arrays(graph.adjacency)
    edges = inner_edges(edges, labels, kept, room_for(edges))
    return Graph(graph.nodes, csr_array(edges[::-1], shape=graph.adjacency.shape), graph.loops)
