"""A degree-corrected Poisson block model, with an inner and an outer rate for each community."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from commdetect import ratio

from ..core.arrays import Floats, Ints, sums
from .edges import at_ends, with_weights


class BlockWeights:
    """Each node's weight inside and outside its community, in arrays of shape (2, nodes).

    A node's weight to another is multiplied by the other's ``credit``, which is at most 1.
    """

    def __init__(self, graph: csr_array, labels: Ints, credit: Floats) -> None:
        self.graph, self.labels, self.credit = graph, labels, credit
        self._is_inside = np.equal(*at_ends(graph, labels))
        self._strengths = graph @ np.ones(len(labels))
        self._shares = ratio(self._strengths, self._strengths.sum() - self._strengths)
        inside = with_weights(graph, graph.data * self._is_inside) @ credit
        self.observed = np.array([inside, graph @ credit - inside])
        masses = self._strengths * credit
        volumes = sums(labels, masses)[labels]
        self.expected = self._shares * np.array([volumes - masses, masses.sum() - volumes])
        """The weights expected from the nodes' strengths alone."""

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
        """Return each node's log-likelihood ratio of these rates to rates of 1, in nats."""
        return np.sum(self.observed * np.log(rates) - self.expected * (rates - 1), axis=0)

    def dispersion(self) -> float:
        """Return the residual variance of a pair's weight over its mean: 1 for Poisson counts."""
        weights, counts = self.graph.data, np.diff(self.graph.indptr)
        inner, outer = (self.rates * self._shares).repeat(counts, axis=1)
        fitted = np.where(self._is_inside, inner, outer) * self._strengths.take(self.graph.indices)
        return float(weights @ (weights - fitted) / weights.sum())
