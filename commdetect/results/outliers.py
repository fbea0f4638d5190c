"""Scores from 0 to 1 how likely a node is to belong to no community. Above 0.5 is an outlier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..base.chance import Shares
from ..base.rows import ratio
from ..data.graph import Graph
from ..data.neighbours import spacing_of
from ..data.views import View, Views, graph_of
from .level import Level

# The prior odds that a node is an outlier.
_PRIOR_ODDS = 1 / 20
# A row of a table is an outlier if the log of its spacing (the mean distance to its nearest
# neighbours) exceeds the median by this many times the spread (upper quartile minus median).
_FENCE = 3.5
# A floor on that spread. Without it, the border points of a regular grid would be outliers.
_MIN_SPREAD = 0.03
# A cluster below this conductance is well separated, so its rows are also compared with its own
# spacing. A sparse cluster is then not taken for outliers.
_SEPARATED_CONDUCTANCE = 0.05
_QUANTILES = (0.5, 0.75)


def outlier_scores(data: Graph | Views, level: Level) -> Shares:
    """Score by the edges if there are any graphs, and otherwise by the distances between rows."""
    if not level.nodes:
        return np.zeros(0)
    if isinstance(data, Graph) or any(view.is_graph for view in data.views):
        return _by_edges(graph_of(data), level)
    scores = [_by_distances(view, data, level) for view in data.views]
    return np.nan_to_num(np.fmax.reduce(scores), nan=1.0)


def _by_edges(graph: Graph, level: Level) -> Shares:
    """Return the posterior probability that a node's edges ignore the communities.

    A member's edges stay inside at its community's usual rate. An outlier's edges do so only by
    chance, in proportion to the community's volume.
    """
    weights, primary = graph.attraction, level.primary
    strength, degree = weights.sum(axis=1), np.diff(weights.indptr)
    inside = ratio((weights @ level.cover * level.cover).sum(axis=1), strength).clip(max=1)
    volumes = (strength @ level.cover + 1e-300) / (strength.sum() or 1.0)
    usual = ((np.bincount(primary, inside * degree) + 1) / (np.bincount(primary, degree) + 2))[
        primary
    ]
    by_chance = np.minimum(level.cover @ volumes, usual)
    for_member = inside * (np.log(usual) - np.log(by_chance))
    for_member += (1 - inside) * np.log((1 - usual) / (1 - by_chance))
    # Any node fits some community by chance, so each membership costs -log(its prior probability).
    log_odds = np.log(_PRIOR_ODDS) - level.cover @ np.log(volumes) - degree * for_member
    return np.where(degree, expit(log_odds), 1.0)


def _by_distances(table: View, data: Views, level: Level) -> Shares:
    """Score each row by its mean distance to its nearest neighbours; NaN if it is missing."""
    rows = table.neighbours
    if len(rows.points) < 2:
        return np.where(rows.kinds < 0, np.nan, 0.0)
    scores = Fences.of(table, data, level).scores(spacing_of(table)[0], level.primary[rows.firsts])
    # A row with more duplicates than the number of neighbours is not an outlier.
    scores[rows.repeats // np.gcd.reduce(rows.repeats) > rows.count] = 0
    return np.append(scores, np.nan)[rows.kinds]


@dataclass(frozen=True, eq=False)
class Fences:
    """Quantiles of the rows' log spacing, which is the mean distance to the nearest neighbours."""

    overall: NDArray[np.float64]
    """The median and the upper quartile."""
    by_cluster: NDArray[np.float64]
    """The same two, with a column for each cluster."""
    is_apart: NDArray[np.bool_]

    @classmethod
    def of(cls, table: View, data: Views, level: Level) -> Fences:
        """Measure one of the tables in ``data``, which must have two or more distinct rows."""
        import pandas as pd

        spacing = pd.Series(np.log(spacing_of(table)[0]))
        clusters = spacing.groupby(level.primary[table.neighbours.firsts])
        own = [clusters.quantile(x).reindex(range(level.n_communities)) for x in _QUANTILES]
        is_apart = ~(data.graph.conductance(level.main_members()) > _SEPARATED_CONDUCTANCE)
        return cls(np.quantile(spacing, _QUANTILES), np.array(own), is_apart)

    def scores(self, spacing: NDArray[np.float64], clusters: NDArray[np.integer]) -> Shares:
        """Return the outlier scores of rows, fitted or new, given their spacing and cluster."""
        among_own = np.maximum(_beyond_fence(spacing, *self.by_cluster[:, clusters]), 0.5)
        among_all = _beyond_fence(spacing, *self.overall)
        return np.fmin(among_all, np.where(self.is_apart[clusters], among_own, 1))


def _beyond_fence(spacing: NDArray[np.float64], median: Any, upper: Any) -> Shares:
    steps = np.maximum((np.log(spacing) - median) / np.maximum(upper - median, _MIN_SPREAD), 0)
    return steps**4 / (steps**4 + _FENCE**4)
