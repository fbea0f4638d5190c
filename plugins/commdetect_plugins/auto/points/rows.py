"""A graph, a density and a dimension, from the distances to each row's nearest."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from commdetect import Neighbours

from ...core.arrays import Floats

MIN_ROWS = 30
"""With fewer distinct rows, nothing can be told from chance."""
SPACING_RANK = 5
"""The neighbour whose distance sets the width of a row's kernel."""
MANY_VALUES = 5
"""A column with fewer values holds categories."""
MAX_DIMENSIONS = 4
"""In more, a ball that holds enough rows to measure density is as wide as a cluster."""


def spacing(rows: Neighbours, width: float = 1.0) -> Floats:
    """Return how far each row is from its fifth neighbour, or for another ``width`` a multiple."""
    distances = rows.nearest[0]
    return distances[:, min(round(SPACING_RANK * width), distances.shape[1]) - 1]


def kernel_graph(rows: Neighbours, width: float = 1.0) -> csr_array:
    """Join each row to its nearest, by a Gaussian kernel as wide as the spacing at its two ends."""
    (distances, found), widths = rows.nearest, spacing(rows, width)
    # However far a neighbour is, its edge must not vanish.
    exponents = distances**2 / (2 * widths[:, None] * widths[found])
    weights, height = np.exp(-exponents.clip(max=30)).ravel(), len(found)
    ends = np.arange(height).repeat(found.shape[1]), found.ravel()
    chosen = csr_array((weights, ends), shape=(height, height))
    return csr_array(chosen + chosen.T)


def inverse_dimensions(rows: Neighbours, count: int = 10) -> Floats:
    """Estimate 1 / dimension at each row from ``count`` neighbours (Levina and Bickel 2004)."""
    logs = np.log(rows.nearest[0][:, :count])
    return (logs[:, -1:] - logs).sum(axis=1) / max(logs.shape[1] - 1, 1)


def linear_dimensions(points: Floats) -> int:
    """Count the principal components that hold 95% of the variance, without the outermost rows."""
    # The points come in the order of their distance from the centre.
    central = points[: len(points) - len(points) // 10 : 1 + len(points) // 1000]
    variances = np.linalg.svd(central - central.mean(axis=0), compute_uv=False) ** 2
    return int(np.searchsorted(variances.cumsum(), 0.95 * variances.sum())) + 1


def has_continuous_column(rows: Neighbours) -> bool:
    height = len(rows.points)
    return height >= MIN_ROWS and any(2 * len(np.unique(x)) > height for x in rows.points.T)


def multiplicities(rows: Neighbours) -> Floats:
    """Return how many observations each row stands for.

    Rows that agree in a continuous column are copies of one record, and count once.
    """
    if has_continuous_column(rows):
        return np.ones(len(rows.points))
    return rows.repeats / np.gcd.reduce(rows.repeats)


def has_piles(rows: Neighbours) -> bool:
    """Say whether all columns are categories, and a group of equal rows may be a cluster."""
    if rows.repeats.sum() < MIN_ROWS:
        # At least half of the rows have a copy.
        are_few = 2 * np.sum(rows.repeats == 1) <= rows.repeats.sum()
    else:
        are_few = len(rows.points) < MIN_ROWS or multiplicities(rows).mean() >= 2
    return bool(are_few) and all(len(np.unique(column)) < MANY_VALUES for column in rows.points.T)
