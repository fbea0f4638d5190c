"""Relates a result's levels to the resolutions that its method tried."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ..data.graph import Graph
from ..data.views import Views
from .level import Level

# A runner-up scale must reach this fraction of the best score.
_RUNNER_UP_SCORE = 0.85
# Its effective number of communities must also differ from the best one's by this factor.
_RUNNER_UP_FACTOR = 1.3


def effective_count(labels: NDArray[np.integer]) -> float:
    """Return the effective number of communities: the exponential of the entropy of their sizes.

    It equals the number of communities if all have the same size, and tiny ones add little to it.

    Parameters
    ----------
    labels
        Each node's community, from 0 up.

    Examples
    --------
    >>> round(effective_count(np.array([0, 0, 1, 1, 2, 2])), 9)
    3.0
    """
    return float(np.exp(entr(np.bincount(labels) / max(len(labels), 1)).sum()))


def effective_counts(data: Graph | Views, levels: list[Level]) -> NDArray[np.float64]:
    """Return each level's effective number of communities, ignoring isolated nodes."""
    has_edges = ~data.isolated
    return np.array([effective_count(level.primary[has_edges]) for level in levels])


def nearest(counts: NDArray[np.float64], wanted: float) -> int:
    return int(np.abs(np.log(counts / wanted)).argmin())


@dataclass(frozen=True)
class Survey:
    """The resolutions that a method tried: the columns of ``Result.scales``, coarse to fine."""

    resolutions: NDArray[np.float64]
    counts: NDArray[np.float64]
    scores: NDArray[np.float64]
    """The score of each resolution, as a fraction of the best score."""

    @classmethod
    def of(cls, scales: NDArray[Any]) -> Survey:
        resolutions, counts, scores = scales[np.argsort(scales[:, 0])].T
        return cls(resolutions, np.maximum.accumulate(counts), scores / (scores.max() or 1.0))

    def runner_up(self, level_counts: NDArray[np.float64], best: int) -> int | None:
        """Return the level nearest to the second-best scale, if that scored close to the best."""
        apart = np.abs(np.log(self.counts / self.counts[self.scores.argmax()]))
        rivals = np.flatnonzero(
            (self.scores >= _RUNNER_UP_SCORE) & (apart > np.log(_RUNNER_UP_FACTOR))
        )
        ranked = rivals[np.argsort(-self.scores[rivals])]
        levels = (nearest(level_counts, count) for count in self.counts[ranked])
        return next((level for level in levels if level != best), None)

    def resolutions_at(
        self, level_counts: NDArray[np.float64], best: int, resolution: float
    ) -> NDArray[np.float64]:
        """Interpolate the levels' resolutions, given that of the ``best``."""
        # The best level was refined after the search, so it lies off the curve of count against
        # resolution. Insert it, and drop the points that would make the curve decrease.
        agrees = (self.counts - level_counts[best]) * (self.resolutions - resolution) > 0
        counts = np.log(np.sort(np.append(self.counts[agrees], level_counts[best])))
        resolutions = np.log(np.sort(np.append(self.resolutions[agrees], resolution)))
        # Outside the range tried, take the count to be proportional to the resolution.
        wanted = np.log(level_counts)
        beyond = wanted - wanted.clip(counts[0], counts[-1])
        found = np.exp(np.interp(wanted, counts, resolutions) + beyond)
        found[best] = resolution
        return found
