"""Finds the reverse-keyed items: those that correlate negatively with the rest of their scale."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from .lasso import Square

# Two groups whose sum scores correlate this strongly (Cohen's "large") are keyed as one scale.
_SAME_SCALE = 0.5
# An item must oppose its scale by this many standard errors, or noise would be listed.
_STANDARD_ERRORS = 3.0
_ROTATIONS = 200
_DAMPING = 0.25


def find_reverse_keyed(correlations: Square, n: float) -> NDArray[np.bool_]:
    """Mark the items that correlate negatively with most of their own scale.

    Keying is judged within a scale because scales can rightly oppose one another, as neuroticism
    does the other four of the Big Five. Where a scale splits evenly, its first item is forward.
    """
    marked = np.zeros(len(correlations), dtype=bool)
    for scale in _scales(correlations, n):
        within = correlations[np.ix_(scale, scale)]
        signs = _directions(within)
        if signs.sum() < 0:
            signs = -signs
        # Each item's covariance with the sum of the others, and the variance of that sum.
        covariance = within @ signs - signs
        variance = signs @ within @ signs - 2 * signs * covariance - 1
        marked[scale] = (signs < 0) & (covariance < -_STANDARD_ERRORS * np.sqrt(abs(variance) / n))
    return marked


def _scales(correlations: Square, n: float) -> list[NDArray[np.intp]]:
    """Group the items by their main rotated component, then join groups that nearly coincide."""
    values, vectors = np.linalg.eigh(correlations)
    # Independent items give no eigenvalue above this (the Marchenko–Pastur edge).
    real = values > (1 + np.sqrt(len(values) / n)) ** 2
    if not real.any():
        return []
    loadings = _varimax(vectors[:, real] * np.sqrt(values[real]))
    main = np.abs(loadings).argmax(axis=1)
    keys = np.where(loadings < 0, -1.0, 1.0) * (main[:, None] == np.arange(real.sum()))
    keys = keys[:, keys.any(axis=0)]
    covariance = keys.T @ correlations @ keys
    spread = np.sqrt(np.diag(covariance))
    count, scale_of = connected_components(abs(covariance) > _SAME_SCALE * np.outer(spread, spread))
    return [np.flatnonzero(keys[:, scale_of == scale].any(axis=1)) for scale in range(count)]


def _varimax(loadings: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rotate towards the largest variance of each column's squared loadings (Kaiser 1958)."""
    rotated = loadings
    for _ in range(_ROTATIONS):
        gradient = rotated**3 - rotated * (rotated**2).mean(axis=0)
        # The last term damps the step, which can otherwise swing between two mirror images.
        left, _, right = np.linalg.svd(loadings.T @ (gradient + _DAMPING * rotated))
        rotated = loadings @ left @ right
    return rotated


def _directions(correlations: Square) -> NDArray[np.float64]:
    """Return each item's sign on the first principal component, with the first item positive."""
    signs = np.where(np.linalg.eigh(correlations)[1][:, -1] < 0, -1.0, 1.0)
    return signs * signs[0]
