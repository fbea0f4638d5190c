"""The graphical lasso, with its penalty chosen by the extended BIC (Foygel and Drton 2010)."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..base.compiling import kernel

Square: TypeAlias = NDArray[np.float64]

# The grid of qgraph's EBICglasso, so that published networks can be repeated.
_PENALTIES = 100
_SMALLEST_SHARE = 0.01

_TOLERANCE = 1e-7
_MAX_SWEEPS = 1000
_MAX_PASSES = 200
# The fraction of the edges that is assumed to remain as the penalty falls. Few ever leave.
_EDGES_THAT_STAY = 0.9


def ebic_lasso(correlations: Square, n: float, gamma: float) -> tuple[Square, float]:
    """Return the precision matrix K with the least EBIC, and its penalty.

    With S the correlations of p items and E the number of edges in K,
    ``EBIC = n (tr(S K) − log det K) + E (log n + 4 γ log p)``.
    """
    p = len(correlations)
    largest = float(np.abs(correlations - np.eye(p)).max())
    edge_cost = np.log(n) + 4 * gamma * np.log(p)
    unpenalized_deviance = n * (p + np.linalg.slogdet(correlations)[1])
    best_score, best = n * p, (np.eye(p), largest)
    path = LassoPath(correlations)
    for penalty in largest * np.geomspace(1, _SMALLEST_SHARE, _PENALTIES)[1:]:
        precision = path.descend(penalty)
        cost = edge_cost * np.count_nonzero(np.triu(precision, 1))
        score = n * (np.vdot(correlations, precision) - np.linalg.slogdet(precision)[1]) + cost
        if score < best_score:
            best_score, best = score, (precision, float(penalty))
        if unpenalized_deviance + _EDGES_THAT_STAY * cost > best_score:
            break  # With this many edges, not even a perfect fit would have a lower EBIC.
    return best


def partial_correlations(precision: Square) -> Square:
    """Return ``−K_ij / √(K_ii K_jj)``, with zeros on the diagonal."""
    scale = np.sqrt(np.diag(precision))
    partial = -precision / np.outer(scale, scale)
    np.fill_diagonal(partial, 0)
    return (partial + partial.T) / 2


class LassoPath:
    """Minimizes ``tr(S K) − log det K + λ Σ_{i≠j} |K_ij|`` for ever smaller λ.

    This is the block coordinate descent of Friedman, Hastie and Tibshirani (2008) on W = K⁻¹.
    Each solution starts from the one before.
    """

    def __init__(self, correlations: Square) -> None:
        self._correlations = np.ascontiguousarray(correlations)
        self._covariance = np.eye(len(correlations))
        self._coefficients = np.zeros(correlations.shape)

    def descend(self, penalty: float) -> Square:
        """Return K at this penalty."""
        # W stays positive definite only if it starts within λ of S, so shrink it towards S.
        gap = self._covariance - self._correlations
        if (widest := np.abs(gap).max()) > penalty:
            self._covariance = self._correlations + gap * (penalty / widest)
        change = penalty
        for _ in range(_MAX_SWEEPS):
            # Exact regressions are wasted while W itself is still moving.
            tolerance = max(change / 100, _TOLERANCE / 10)
            change = _sweep(
                self._correlations, self._covariance, self._coefficients, penalty, tolerance
            )
            if change < _TOLERANCE:
                break
        diagonal = 1 / (1 - (self._covariance * self._coefficients).sum(axis=1))
        precision = np.diag(diagonal) - diagonal[:, None] * self._coefficients
        return (precision + precision.T) / 2


@kernel
def _sweep(
    correlations: Square, covariance: Square, coefficients: Square, penalty: float, tolerance: float
) -> float:
    """Regress each item on the others by the lasso, in place; return the largest change in W."""
    p = len(correlations)
    fitted = np.empty(p)
    largest_change = 0.0
    for item in range(p):
        for k in range(p):
            fitted[k] = 0.0
        for other in range(p):
            weight = coefficients[item, other]
            if weight != 0.0:
                for k in range(p):
                    fitted[k] += weight * covariance[other, k]

        for _ in range(_MAX_PASSES):
            largest_step = 0.0
            for other in range(p):
                if other == item:
                    continue
                old = coefficients[item, other]
                free = correlations[item, other] - fitted[other] + old  # W has a unit diagonal.
                new = max(free - penalty, 0.0) + min(free + penalty, 0.0)
                if new != old:
                    coefficients[item, other] = new
                    largest_step = max(largest_step, abs(new - old))
                    for k in range(p):
                        fitted[k] += (new - old) * covariance[other, k]
            if largest_step < tolerance:
                break

        for k in range(p):
            if k != item:
                largest_change = max(largest_change, abs(fitted[k] - covariance[item, k]))
                covariance[item, k] = covariance[k, item] = fitted[k]
    return largest_change
