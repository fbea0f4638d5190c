"""Fuzzy memberships from distances."""

from __future__ import annotations

from commdetect import kernel

from ..core.arrays import Floats


@kernel
def reweigh(distances: Floats, fuzzifier: float, memberships: Floats, weights: Floats) -> float:
    """Write the best memberships w for these squared distances, and w^m; return the loss."""
    loss, power = 0.0, 1 / (fuzzifier - 1)
    # Smaller ratios would give subnormal numbers, on which arithmetic is very slow.
    least = 1e-100 ** (fuzzifier - 1)
    n, rank = distances.shape
    for i in range(n):
        nearest, total = max(distances[i].min(), 0.0), 0.0
        for j in range(rank):
            ratio = nearest / distances[i, j] if distances[i, j] > nearest else 1.0
            memberships[i, j] = ratio**power if ratio > least else 0.0
            weights[i, j] = ratio
            total += memberships[i, j]
        excess = total ** (1 - fuzzifier)
        for j in range(rank):
            memberships[i, j] /= total
            weights[i, j] *= memberships[i, j] * excess
        loss += nearest * excess
    return loss
