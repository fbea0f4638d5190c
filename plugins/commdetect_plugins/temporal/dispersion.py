"""Measures how much noisier a series is than Poisson counts of edges would be."""

from __future__ import annotations

import numpy as np

from commdetect import ratio

from ..core.arrays import Floats, sums
from .blocks import BlockWeights
from .groups import Groups, Snapshot

# The median of a χ² variable with one degree of freedom.
_MEDIAN_CHI_SQUARED = 0.455
# Only this many recent values are kept: enough for a median, and fast in a long series.
_MAX_VALUES = 5000


class Fluctuation:
    """How much communities that have not changed vary from window to window.

    Real edges come in bursts, such as meetings, so they vary far more than independent ones.
    """

    def __init__(self) -> None:
        self._values: Floats = np.zeros(0)

    def observe(self, before: Snapshot, now: Snapshot) -> None:
        """Record a χ² for each community that two neighbouring windows have in common.

        It compares the shares of weight that stay inside, among the nodes that have not moved.
        """
        groups = Groups(before, now)
        staying = groups.shared & groups.stays[groups.labels]
        credit = np.ones(len(staying))
        blocks = (
            BlockWeights(each.attraction(staying), groups.labels, credit) for each in (before, now)
        )
        # An edge inside a community was counted at both of its ends.
        (a, b), (c, d) = (
            (sums(groups.labels, inside) / 2, sums(groups.labels, outside))
            for inside, outside in (each.observed for each in blocks)
        )
        margins = (a + b) * (c + d) * (a + c) * (b + d)
        chi_squared = ratio((a + b + c + d) * (a * d - b * c) ** 2, margins)[margins > 0]
        # Drop one value: the edges leaving one community are all counted at the others too.
        self._values = np.append(self._values, chi_squared[1:])[-_MAX_VALUES:]

    @property
    def dispersion(self) -> float:
        """A cautious estimate, from one standard error below the median; 1 for Poisson counts."""
        quantile = 0.5 - 0.5 / np.sqrt(max(len(self._values), 1))
        if quantile <= 0:
            return 0.0
        return float(np.quantile(self._values, quantile)) / _MEDIAN_CHI_SQUARED
