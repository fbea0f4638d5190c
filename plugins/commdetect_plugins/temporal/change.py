"""The test of change: which nodes have moved to another community?

The window's own communities propose moves, each of a group of nodes from one community to another.
A group has moved if the window is better explained with it in its new community, and the past with
it in its old one, each by more than it costs to name the move.
"""

from __future__ import annotations

import numpy as np

from ..core.arrays import Flags, Floats, sums
from .blocks import Tally
from .groups import Groups, Snapshot

# Each partition was fitted to the edges that test it, so noise alone can earn a move's bare cost.
_MARGIN = 1.25
# Keeps a perfect fit from turning rounding errors into evidence.
_LEAST_DISPERSION = 1e-6


def moves(past: Snapshot, now: Snapshot, dispersion: float) -> tuple[Flags, Flags]:
    """Mark the nodes that the window puts in another community, and those of them that have moved.

    Log-likelihoods are divided by ``dispersion``, or by that of the window's edges if it is larger.
    """
    groups = Groups(past, now)
    proposed = groups.shared & ~groups.stays[groups.labels]
    if not proposed.any():
        return proposed, proposed
    earlier, later = past.attraction(groups.shared), now.attraction(groups.shared)
    if not (earlier.nnz and later.nnz):
        return proposed, np.zeros_like(proposed)
    old, new = Tally(earlier, past.labels), Tally(later, now.labels)
    evidence = np.minimum(_advantage(new, old, groups), _advantage(old, new, groups))
    evidence /= max(dispersion, new.dispersion(), _LEAST_DISPERSION)
    return proposed, proposed & (evidence > _MARGIN * groups.costs())[groups.labels]


def _advantage(own: Tally, rival: Tally, groups: Groups) -> Floats:
    """Return how much better a graph's own model explains each group's edges than a rival's does."""
    gains = own.log_likelihoods(own.rates)
    gains -= Tally(own.graph, rival.labels).log_likelihoods(rival.rates)
    # A pair within a group was counted at both of its ends.
    within = Tally(own.graph, groups.labels)
    twice = (within.log_likelihoods(own.rates) - within.log_likelihoods(rival.rates))[0]
    return sums(groups.labels, gains.sum(axis=0) - twice / 2)
