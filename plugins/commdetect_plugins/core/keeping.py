"""Decides what stays of an earlier partition, when steering continues from one."""

from __future__ import annotations

import numpy as np

from .arrays import Flags, Ints, sums
from .grouping import compact, connected_pieces
from .quotient import QuotientGraph


def kept_groups(
    graph: QuotientGraph, labels: Ints, earlier: Ints, changed: Flags, is_known: Flags, most: int
) -> tuple[Ints, Flags]:
    """Return groups of nodes that stay together, and mark the nodes whose group is free to move.

    An ``earlier`` community is one group, which stays. Only a piece of it that has a ``changed``
    node, and that the new ``labels`` and the edges hold together, comes away as a free group.
    A node is free and alone if it is new, or if its community now breaks a constraint.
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
