"""Splits communities at clear bottlenecks, since no single resolution suits every community.

A set of nodes is *separated* if its bottleneck ratio (see :mod:`..conductance`) is high.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...core.arrays import Flags, Floats, Ints, majority, sums
from ...core.grouping import compact
from ...core.nesting import own_parts
from ...core.quotient import QuotientGraph
from ..conductance import normalized_cut, spectral_gap

# A set is separated above this bottleneck ratio. Regions of a spatial graph stay below it.
_MIN_RATIO = 3.5
# This lower ratio is enough for a set that resembles a random block and not a spatial region: its
# best bisection cuts over half as much weight as a random one.
_MIN_BLOCK_RATIO = 2
# A block needs this mean internal degree. Sparser sets arise by chance.
_MIN_BLOCK_DEGREE = 6
# A community is split into its separated sets if they hold this share of its volume.
_MIN_SHARE = 0.75
# Otherwise a separated set is split off only if its normalized cut is below this. Most networks
# have some sets with a larger cut.
_MAX_LONE_CUT = 0.03


def cut_at_bottlenecks(
    graph: QuotientGraph, labels: Ints, rng: Generator, chosen: Flags | None = None
) -> Ints:
    """Return new labels, in which separated sets are split off from their communities.

    The sets that are split off are examined again. ``chosen`` marks the nodes of the communities to
    examine: by default, all.
    """
    if graph.is_signed:
        graph = replace(graph, edges=(*graph.edges[:2], graph.edges[2].clip(min=1e-30)))
    labels, pending = labels.copy(), np.ones(graph.size, dtype=bool) if chosen is None else chosen
    while pending.any():
        inner, homes = graph.inside_of(labels, pending), labels[pending]
        compact(homes)
        sets, cuts = _separated_sets(inner, homes, rng)
        is_divided = sums(homes, inner.mass * (sets >= 0)) >= _MIN_SHARE * sums(homes, inner.mass)
        is_cut = (sets >= 0) & (is_divided[homes] | (cuts < _MAX_LONE_CUT))
        nodes = np.flatnonzero(pending)[is_cut]
        labels[nodes] = labels.max() + 1 + sets[is_cut]
        pending = np.bincount(nodes, minlength=graph.size) > 0
    compact(labels)
    return labels


def _separated_sets(inner: QuotientGraph, homes: Ints, rng: Generator) -> tuple[Ints, Floats]:
    """Return the largest separated set that contains each node, or -1, and its normalized cut.

    Each community in ``homes`` is divided recursively. ``inner`` has only the edges inside them.
    """
    sets, cuts = np.full(inner.size, -1, dtype=np.int32), np.zeros(inner.size)
    mass, whole = inner.mass + 1e-300, sums(homes, inner.mass)[homes] + 1e-290
    nodes, parts = inner.singletons(), own_parts(inner, homes, rng)
    while True:
        outer = _outer_cuts(inner, parts, mass[nodes], whole[nodes])
        required = _required_ratios(inner, parts)
        # A spectral gap is at most about 1, so a set with a larger cut cannot reach its ratio.
        if not (kept := outer * required < 1).any():
            return sets, cuts
        inner, nodes, parents = inner.inside_of(parts, kept), nodes[kept], parts[kept]
        compact(parents)
        parts = own_parts(inner, parents, rng)
        gaps = _spectral_gaps(inner.contracted(parts), majority(parts, parents))[parents]
        is_separated = outer[kept] * np.where(gaps > 0.5, required[kept], _MIN_RATIO) < gaps
        sets[nodes[is_separated]] = sets.max() + 1 + parents[is_separated]
        cuts[nodes[is_separated]] = outer[kept][is_separated]
        if is_separated.all():
            return sets, cuts
        inner, nodes = inner.inside_of(parents, ~is_separated), nodes[~is_separated]
        compact(parts := parts[~is_separated])


def _outer_cuts(inner: QuotientGraph, parts: Ints, mass: Floats, whole: Floats) -> Floats:
    """Return for each node the normalized cut of its part, in a community of volume ``whole``."""
    volume, inside = sums(parts, mass), inner.weight_inside(parts)
    # Count at least one mean edge as cut, or any heavy edge would be a separated set.
    one_edge = sums(parts, inner.mass) / np.maximum(sums(parts, np.diff(inner.edges[0])), 1)
    leaving = np.maximum(volume - inside, np.where(inside > 0, one_edge, np.inf))
    return normalized_cut(leaving[parts], volume[parts], whole)


def _required_ratios(inner: QuotientGraph, parts: Ints) -> Floats:
    """Return for each node the bottleneck ratio that its part needs to count as separated."""
    sizes, degrees = np.bincount(parts), sums(parts, np.diff(inner.edges[0]))
    # Near-cliques are not blocks: they also occur in the nearest-neighbour graph of a line.
    is_block = (degrees >= _MIN_BLOCK_DEGREE * sizes) & (degrees < sizes**2.0 / 2)
    return np.where(is_block, _MIN_BLOCK_RATIO, _MIN_RATIO)[parts]


def _spectral_gaps(parts: QuotientGraph, parents: Ints) -> Floats:
    """Return each parent's spectral gap over its parts, and 1 if it has only one."""
    counts, by_parent, weights = np.bincount(parents), np.argsort(parents), parts.matrix
    gaps = np.ones(len(counts))
    for count in np.unique(counts[counts > 1]):
        own = by_parent[counts[parents[by_parent]] == count].reshape(-1, count)
        rows, columns = np.broadcast_arrays(own[:, :, None], own[:, None, :])
        between = weights[rows.ravel(), columns.ravel()].reshape(rows.shape)
        gaps[counts == count] = spectral_gap(between, parts.mass[own] + 1e-100)
    return gaps
