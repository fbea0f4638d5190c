"""Tells a graph of near neighbours in some space from a network that grew, and from blocks.

Any part of a space can be cut into patches that hold most of their edges. So in such a graph
neither the evidence for a cut nor its lightness says as much as elsewhere.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Ints, sums
from ..core.evidence import weight_unit
from ..core.grouping import weight_at_home
from ..core.quotient import QuotientGraph
from .survey import Rung

# Log degrees deviate by 0.2 to 0.3 among nearest neighbours, and by 0.7 or more in grown networks.
_EVEN, _UNEVEN = 0.25, 0.65
# The weight that leaves a community varies over its nodes as chance has it, if it is a block.
# It varies 2.5 to 4 times as much in a patch, which edges leave at the border alone.
_BLOCK, _PATCH = 1.25, 2.5
# A patch is a few neighbourhoods large. Among few neighbourhoods, so is a true cluster.
_CRAMPED, _ROOMY = 20, 100


def spatiality(graph: QuotientGraph, rungs: Sequence[Rung]) -> float:
    """Return from 0 to 1 how far the graph is large and even, and its communities have borders."""
    degrees = np.diff(graph.edges[0])
    evenness = np.interp(np.log(degrees[degrees > 0]).std(), [_EVEN, _UNEVEN], [1, 0])
    room = np.interp(np.log(graph.size / degrees.mean()), np.log([_CRAMPED, _ROOMY]), [0, 1])
    if not evenness * room:
        return 0.0
    patches = max(rungs, key=lambda rung: rung.fit.evidence.mean()).labels[0]
    borders = np.interp(_dispersion(graph, patches), [_BLOCK, _PATCH], [0, 1])
    return float(evenness * room * borders)


def _dispersion(graph: QuotientGraph, labels: Ints) -> float:
    """Return the variance of the weight that leaves each node, over the binomial one."""
    leaving = graph.mass - weight_at_home(graph.edges, labels, 0.0)
    share = (sums(labels, leaving) / np.maximum(sums(labels, graph.mass), 1e-300))[labels]
    expected = graph.mass * share
    by_chance = expected @ (1 - share) * weight_unit(graph.edges[2])
    return float(np.square(leaving - expected).sum() / (by_chance + 1e-300))
