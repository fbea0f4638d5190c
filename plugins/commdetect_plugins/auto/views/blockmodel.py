"""Refines labels under a block model with a rate for each view and community.

In relation s, nodes i and j expect ``a_i a_j ω[s, k]`` edges if both are in community k, and
``a_i a_j ω_out[s]`` if not. All views share the activities a, so that having many edges in a view
is itself a sign of being in a community that the view carries.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from commdetect import Context, Views, indicator, ratio

from ...core.arrays import Floats, Ints, arrays
from ...core.relations import Relation
from .kernels import WIDTH, Beliefs, Rates, sweep

# A community's own rate is drawn towards the relation's mean as if by this many expected edges.
_PRIOR_EDGES = 4
# Sweeps stop once the beliefs of the mean node move by less than this.
_SETTLED = 1e-3


@dataclass(frozen=True)
class BlockModel:
    """The relations, and how far to believe each."""

    relations: Sequence[Relation]
    activity: Floats
    """Nodes × relations. A column sums to 1, and is 0 where the view lacks the node."""
    say: Floats
    """The share of each relation's likelihood that counts."""

    @classmethod
    def of(
        cls, data: Views, relations: Sequence[Relation], weights: Floats, say: Floats
    ) -> BlockModel:
        views = [relation.view for relation in relations]
        present = np.column_stack([data.views[view].present for view in views])
        degrees = np.column_stack([relation.counts.sum(axis=1) for relation in relations])
        usual = present * degrees.sum(axis=0) / present.sum(axis=0)
        activity = present * ratio(degrees @ weights[views], usual @ weights[views])[:, None]
        return cls(relations, activity / activity.sum(axis=0), say[views])

    @property
    def signs(self) -> Floats:
        return np.array([[float(relation.sign)] for relation in self.relations])

    def refined(self, labels: Ints, rank: int, context: Context, max_iter: int) -> Ints:
        """Return each node's likeliest community. A node with label -1 starts in none."""
        n, count = self.activity.shape
        by_node = np.arange(n * count).reshape(count, n).T.ravel()
        edges = arrays(
            vstack([relation.counts for relation in self.relations], format="csr")[by_node]
        )
        community = np.full((n, WIDTH), -1, dtype=np.int32)
        community[:, 0] = labels
        beliefs = Beliefs(community, (community >= 0).astype(np.float64))
        inside, volume = self.counts(labels, rank)
        order = context.rng.permutation(n).astype(np.int32)
        for step in range(max_iter):
            context.progress("Fitting the views' rates", step, None)
            sizes = np.bincount(community.ravel() + 1, beliefs.chance.ravel(), rank + 1)[1:]
            before, sureness = community[:, 0].copy(), beliefs.chance[:, 0].copy()
            rates = self.rates(inside, volume, sizes.astype(np.float64))
            inside = sweep(edges, self.activity, rates, volume, beliefs, order)
            moves = np.where(before == community[:, 0], abs(beliefs.chance[:, 0] - sureness), 1)
            if moves.mean() < _SETTLED:
                break
        return community[:, 0].copy()

    def counts(self, labels: Ints, rank: int) -> tuple[Floats, Floats]:
        """Return twice the weight inside each community, and its activity, in each relation."""
        members = indicator(labels, rank)
        inside = [
            (members * (relation.counts @ members)).sum(axis=0) for relation in self.relations
        ]
        return np.array(inside), np.ascontiguousarray(self.activity.T @ members)

    def rates(self, inside: Floats, volume: Floats, sizes: Floats) -> Rates:
        inner, outer = self._densities(inside, volume)
        say = self.say[:, None]
        return Rates(say * np.log(inner / outer), say * (inner - outer), np.log(sizes + 1e-9))

    def excess(self, labels: Ints, rank: int) -> Floats:
        """Return relations × communities: the edges inside beyond the outer rate, or repelled."""
        inside, volume = self.counts(labels, rank)
        surplus = inside - self._densities(inside, volume)[1] * volume**2
        # A community that stands out in no view, as a single one must, goes by its edges alone.
        return np.maximum(self.signs * surplus, 0) + 1e-9 * inside * (self.signs > 0)

    def _densities(self, inside: Floats, volume: Floats) -> tuple[Floats, Floats]:
        """Return ω and ω_out. Attraction is never rarer inside, nor repulsion commoner."""
        total = np.array([[relation.counts.sum()] for relation in self.relations])
        expected = total * volume**2
        found, chance = (part.sum(axis=1, keepdims=True) for part in (inside, expected))
        outer = (np.maximum(total - found, 0) + 1) / (np.maximum(total - chance, 0) + 1)
        inner = (inside + _PRIOR_EDGES * (found + 1) / (chance + 1)) / (expected + _PRIOR_EDGES)
        inner = self.signs * np.maximum(self.signs * inner, self.signs * outer)
        return total * inner, total * outer
