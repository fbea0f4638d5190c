"""The change test, which decides which nodes have moved to another community.

The window's own communities propose moves, each of a group of nodes from one community to another.
A move is accepted if the window's edges favour the new community, and the past's edges favour the
old one. Both log-likelihood ratios must exceed the description length of the move.
"""

from __future__ import annotations

import numpy as np

from ..core.arrays import Flags, Floats, sums
from .blocks import BlockWeights
from .groups import Groups, Snapshot

# The evidence must exceed the cost by this factor: each partition was fitted to the edges that test
# it, so noise alone can reach the bare cost.
_MARGIN = 1.25
# Keeps a perfect fit from turning rounding errors into evidence.
_MIN_DISPERSION = 1e-6


def moves(past: Snapshot, now: Snapshot, fluctuation: float) -> tuple[Flags, Flags]:
    """Mark the nodes whose move the window proposes, and those whose move is accepted.

    ``fluctuation`` is the dispersion of a whole community from window to window.
    """
    groups = Groups(past, now)
    proposed = groups.shared & ~groups.stays[groups.labels]
    if not proposed.any():
        return proposed, proposed
    earlier, later = past.attraction(groups.shared), now.attraction(groups.shared)
    if not (earlier.nnz and later.nnz):
        return proposed, np.zeros_like(proposed)
    # Two nodes that both move share the evidence of their pair.
    credit = np.where(proposed, 0.5, 1.0)
    old, new = BlockWeights(earlier, past.labels, credit), BlockWeights(later, now.labels, credit)
    for_new, for_old = (sums(groups.labels, x) for x in (_gains(new, old), _gains(old, new)))
    # Divide the evidence by the overdispersion: the group's share of its community's fluctuation,
    # or the dispersion of the window's own edges if that is larger.
    dispersions = np.maximum(groups.shares * fluctuation, max(new.dispersion(), _MIN_DISPERSION))
    evidence = np.minimum(for_new, for_old) / dispersions
    return proposed, proposed & (evidence > _MARGIN * groups.costs())[groups.labels]


def _gains(own: BlockWeights, rival: BlockWeights) -> Floats:
    """Return how much better a graph's own model explains each node's edges than the rival's."""
    under_rival = BlockWeights(own.graph, rival.labels, own.credit)
    return own.log_likelihoods(own.rates) - under_rival.log_likelihoods(rival.rates)
