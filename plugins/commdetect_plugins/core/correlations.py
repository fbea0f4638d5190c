"""A null model for complete graphs of correlations.

Sample correlations are transitive even in noise, so a plain shuffle of the weights would make noise
look like structure.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from .arrays import Floats, Ints

# The fewest observations simulated. Noise from fewer is as transitive as real groups are.
_MIN_OBSERVATIONS = 20
# The null graphs are this much more transitive than the data, or half of them would be less so.
_TRANSITIVITY_MARGIN = 1.1


def like_correlations(ends: Ints, weights: Floats, rng: Generator) -> Floats:
    """Permute each row of ``weights`` to have the transitivity of correlations in noise.

    Every row holds the same weights, those of a complete graph with these ``ends``.
    """
    n, ordered = int(ends.max()) + 1, np.sort(weights[0])
    # Non-normal weights, such as bare signs, show less of the underlying transitivity.
    normal = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    attenuation = max(np.mean(normal * _standardized(ordered)), 0.1) ** 3
    # Correlations of T observations of noise have a transitivity of 1 / √T.
    transitivity = max(
        _TRANSITIVITY_MARGIN * _transitivity(ends, weights[0], n) / attenuation, 1e-9
    )
    observations = max(round(min(transitivity**-2, n)), _MIN_OBSERVATIONS)
    # To simulate more than n observations, mix n of them with independent noise.
    share = min(transitivity * np.sqrt(observations), 1) ** (1 / 3)
    permuted = np.empty_like(weights)
    for row in permuted:
        noise = rng.standard_normal((n, observations), dtype=np.float32)
        noise /= np.linalg.norm(noise, axis=1, keepdims=True)
        keys = share * np.sqrt(observations) * (noise @ noise.T)[ends[0], ends[1]]
        row[np.argsort(keys + np.sqrt(1 - share**2) * rng.standard_normal(len(row)))] = ordered
    return permuted


def _standardized(weights: Floats) -> Floats:
    return (weights - weights.mean()) / (weights.std() or 1.0)


def _transitivity(ends: Ints, weights: Floats, n: int) -> float:
    """Return the mean product of the standardized weights around a triangle."""
    matrix = np.zeros((n, n), dtype=np.float32)
    matrix[ends[0], ends[1]] = _standardized(weights)
    matrix += matrix.T
    return float(((matrix @ matrix) * matrix).sum(dtype=np.float64)) / max(n * (n - 1) * (n - 2), 1)
