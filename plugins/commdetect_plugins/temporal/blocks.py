"""A degree-corrected Poisson block model, with an inner and an outer rate for each community."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..core.arrays import Floats, Ints, sums
from .edges import at_ends, with_weights


def ratio(parts: Floats, wholes: Floats) -> Floats:
    """Divide, with 0 where the whole is not positive."""
    return np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0)


class Tally:
    """Each node's weight inside and outside its community, in arrays of shape (2, nodes)."""

    def __init__(self, graph: csr_array, labels: Ints) -> None:
        self.graph, self.labels = graph, labels
        self._is_inside = np.equal(*at_ends(graph, labels))
        ones = np.ones(len(labels))
        self._strengths = strengths = graph @ ones
        inside = with_weights(graph, graph.data * self._is_inside) @ ones
        self._shares = ratio(strengths, strengths.sum() - strengths)
        by_chance = self._shares * (sums(labels, strengths)[labels] - strengths)
        self.observed = np.array([inside, strengths - inside])
        self.expected = np.array([by_chance, strengths - by_chance])
        """What the nodes' strengths alone would put there."""

    @cached_property
    def rates(self) -> Floats:
        """The observed over the expected weights of each node's community.

        One edge is added to both, so that no rate is 0.
        """
        observed, expected = (
            np.array([sums(self.labels, row) for row in x]) for x in (self.observed, self.expected)
        )
        return ((observed + 1) / (expected + 1))[:, self.labels]

    def log_likelihoods(self, rates: Floats) -> Floats:
        """Return the log-likelihood at these rates above that of the strengths alone, in nats."""
        return self.observed * np.log(rates) - self.expected * (rates - 1)

    def dispersion(self) -> float:
        """Return the residual variance of a pair's weight over its mean: 1 for Poisson counts."""
        weights, counts = self.graph.data, np.diff(self.graph.indptr)
        inner, outer = (self.rates * self._shares).repeat(counts, axis=1)
        fitted = np.where(self._is_inside, inner, outer) * self._strengths.take(self.graph.indices)
        return float(weights @ (weights - fitted) / weights.sum())
