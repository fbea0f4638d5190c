"""Modularity, from the sums over each community."""

from __future__ import annotations

from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Sums = NDArray[Any]


def modularity(
    inside: Sums, mass: Sums, total: float, resolution: float = 1.0, skew: Sums | float = 0.0
) -> float:
    """Return ``Σ_c inside_c / total − resolution (mass_c² − skew_c²) / total²``.

    ``inside`` and ``total`` count each edge from both of its ends. ``skew`` is the weight of the
    arcs out of a community minus that of the arcs in.
    """
    total = total or 1.0
    by_chance = np.square(mass / total).sum() - np.square(skew / total).sum()
    return float(inside.sum() / total - resolution * by_chance)


def signed_modularity(
    weights: csr_array, belonging: csr_array, resolution: float = 1.0, sides: Sums | None = None
) -> float:
    """Return the modularity of fractional memberships, or NaN without edges.

    Negative edges have a null model of their own, and their modularity is subtracted, each sign
    in proportion to its weight (Gómez, Jensen and Arenas). With ``sides``, the null model joins
    only nodes of different sides (Barber).
    """
    magnitude = np.abs(weights.data).sum()
    if not magnitude:
        return nan
    quality = 0.0
    for sign in (1, -1):
        part = (weights * (sign / magnitude)).maximum(0)
        if share := part.sum():
            skew = 0.0 if sides is None else (part.sum(axis=1) * (1 - 2 * sides)) @ belonging
            inside, mass = block_sums(part, belonging)
            quality += sign * share * modularity(inside, mass, share, resolution, skew)
    return quality


def block_sums(weights: csr_array, belonging: csr_array) -> tuple[Sums, Sums]:
    """Return twice the weight inside each community, and all the weight at its nodes."""
    inside = belonging.multiply(weights @ belonging).sum(axis=0)
    return inside, weights.sum(axis=1) @ belonging
