"""Chooses the scale of a graph of nearest rows, by its edges and by the distances themselves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from commdetect import indicator, shares

from ...core.arrays import Floats, Ints
from ...core.quotient import QuotientGraph
from ..graph.scale import scores
from ..graph.survey import ResolutionFit

Table = tuple[Floats, np.ndarray, float]
"""Points, the node of each, and the table's share of the graph's weight."""


def scores_with(
    tables: Sequence[Table], graph: QuotientGraph, fits: Sequence[ResolutionFit]
) -> Floats:
    """Return evidence × agreement × the prior × each table's variance ratio, by its share.

    Nearest rows form patches in any cloud, so the evidence alone favours too fine a scale.
    """
    found = scores(graph, fits, agreement_power=1)
    for points, nodes, share in tables:
        sample = slice(None, None, 1 + len(points) // 5000)
        centred, nodes = points[sample] - points[sample].mean(axis=0), nodes[sample]
        found *= np.array([_variance_ratio(centred, x.labels[0, nodes]) for x in fits]) ** share
    return found


def _variance_ratio(centred: Floats, labels: Ints) -> float:
    """Return Caliński and Harabasz's variance between communities over that within, at least 1."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    between = sizes @ np.square(shares(indicator(groups).T) @ centred).sum(axis=1)
    within = max(np.vdot(centred, centred) - between, 1e-6 * between, 1e-300)
    return max(between / max(len(sizes) - 1, 1) / within * (len(labels) - len(sizes)), 1)
