"""Revises an earlier partition only where the graph has changed."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from .arrays import Flags, Ints, majority, sums
from .grouping import compact, connected_pieces
from .packing import at_most
from .quotient import QuotientGraph


def continued(
    graph: QuotientGraph,
    labels: Ints,
    earlier: Ints,
    changed: Flags,
    is_known: Flags,
    most: int,
    rng: Generator,
) -> Ints:
    """Return the ``earlier`` communities, revised by ``labels`` around the ``changed`` nodes.

    No community has more than ``most`` nodes, or more than one node that ``is_known`` marks.
    """
    groups, is_free = _kept_groups(graph, labels, earlier, changed, is_known, most)
    homes = majority(groups, labels)
    homes[groups[is_known]] = labels[is_known]
    is_free = sums(groups, is_free) > 0
    return at_most(graph.contracted(groups), homes, most, rng, is_free=is_free).take(groups)


def _kept_groups(
    graph: QuotientGraph, labels: Ints, earlier: Ints, changed: Flags, is_known: Flags, most: int
) -> tuple[Ints, Flags]:
    """Return groups of nodes that stay together, and mark the nodes whose group is free to move.

    Each ``earlier`` community is cut by the new ``labels`` into connected pieces. A piece with a
    ``changed`` node is a free group, and the other pieces together are one fixed group. A node is
    free and alone if it is new, or if its community now breaks a constraint.
    """
    earlier = earlier + 1
    is_broken = (sums(earlier, graph.sizes) > most) | (sums(earlier, is_known) > 1)
    is_alone = (earlier == 0) | is_broken[earlier]
    pairs = np.where(is_alone, -1 - graph.singletons(), earlier * np.int64(graph.size) + labels)
    cells = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
    pieces = connected_pieces(graph.edges, cells)
    is_free = (sums(pieces, changed | is_alone) > 0)[pieces]
    groups = np.where(is_free, pieces, graph.size + earlier)
    compact(groups)
    return groups, is_free
