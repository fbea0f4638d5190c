"""Corrects the agreement between communities and their resampled replicates for chance."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .rows import ratio

Shares: TypeAlias = NDArray[np.float64]


def jaccard_by_chance(first: Shares, second: Shares) -> Shares:
    """Return the Jaccard index of unrelated sets that hold these shares of the nodes."""
    return ratio(first * second, first + second - first * second)


def beyond_chance(observed: Shares, chance: Shares, chance_if_repeated: Shares) -> Shares:
    """Return ``(observed − chance) / (1 − chance)``, from 0 to 1.

    A replicate with all nodes in one community has ``chance`` 1, which makes the ratio 0/0 although
    it should count as a failure. So the denominator uses ``chance_if_repeated``, the chance
    agreement of the communities with an exact copy of themselves, if that is lower.
    """
    return np.clip(ratio(observed - chance, 1 - np.minimum(chance, chance_if_repeated)), 0, 1)
