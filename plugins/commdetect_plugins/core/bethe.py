"""The Bethe Hessian, whose eigenvalues count a graph's communities."""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array, diags_array

from .arrays import Floats

# The Bethe Hessian has a pole where a coupling reaches 1.
_MAX_COUPLING = 0.99
# A sample of this many weights is enough to solve for β.
_SAMPLED_WEIGHTS = 100_000


def bethe_hessian(adjacency: csr_array) -> csr_array:
    """Return the matrix that has a negative eigenvalue for each community that can be detected.

    Edge weights w become couplings t = tanh(βw), at the β where the mean of t² times the mean
    excess degree is 1. Without weights t is 1/r, and this is ((r² − 1) I − r A + D) / (r² − 1).
    """
    degrees = np.diff(adjacency.indptr).astype(np.float64)
    target = min(1 / max(degrees @ degrees / degrees.sum() - 1, 1), _MAX_COUPLING**2)
    weights = (adjacency.data / adjacency.data.max()).clip(1e-100)

    def couplings(log_beta: float, weights: Floats) -> Floats:
        return np.tanh(np.exp(log_beta) * weights)

    sample = slice(None, None, 1 + len(weights) // _SAMPLED_WEIGHTS)
    log_beta = brentq(lambda x: np.mean(couplings(x, weights[sample]) ** 2) - target, -20, 240)
    t = couplings(log_beta, weights).clip(max=_MAX_COUPLING)
    ties, squares = adjacency.copy(), adjacency.copy()
    ties.data, squares.data = t / (1 - t**2), t**2 / (1 - t**2)
    return csr_array(diags_array(1 + squares.sum(axis=1)) - ties)
