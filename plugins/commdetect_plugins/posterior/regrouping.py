"""Takes communities apart and puts the parts together again, with noise on the ties between them.

A real community comes back. One that is a piece of a larger whole, or a chance union of smaller
ones, does not, and moves of single nodes would never show that.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, triu

from commdetect import strongest

from ..core.arrays import Ints, edges_of, majority, sums
from ..core.grouping import compact
from ..core.nesting import mergers, own_parts
from ..core.quotient import QuotientGraph


def regrouped(graph: QuotientGraph, labels: Ints, unit: float, rng: Generator) -> Ints:
    """Replace each community by the union of parts that is most like it, at any resolution.

    ``unit`` is the variance of a weight over its mean.
    """
    parts = own_parts(graph.within(labels), labels, rng)
    groups, homes = _resampled(graph.contracted(parts), unit, rng), majority(parts, labels)
    # A row for each step of the merging. No label occurs in two rows.
    unions = np.array([groups.singletons(), *(own for _, own in mergers(groups, rng))])
    unions += groups.size * np.arange(len(unions), dtype=np.int32)[:, None]
    best_match = _best_matches(homes, unions, groups.sizes)

    # A part that no community's union holds stays as it was when its own community's formed.
    found = unions[best_match[homes] // groups.size, groups.singletons()]
    is_taken = np.bincount(best_match, minlength=unions.size) > 0
    for row in unions[::-1]:
        found = np.where(is_taken[row], row, found)
    compact(found := found.take(parts))
    return found


def _resampled(groups: QuotientGraph, unit: float, rng: Generator) -> QuotientGraph:
    """Draw each weight from the posterior of a Poisson rate, as a Bayesian bootstrap would."""
    upper = triu(groups.matrix, format="csr")
    upper.data = np.copysign(rng.gamma(np.abs(upper.data) / unit) * unit + 1e-30, upper.data)
    return replace(groups, edges=edges_of(upper + upper.T))


def _best_matches(homes: Ints, unions: Ints, sizes: Ints) -> Ints:
    """Return for each community the union with the highest Jaccard index, the finest in a tie."""
    repeated = np.tile(sizes.astype(np.float64), len(unions))
    shared = csr_array((repeated, (np.tile(homes, len(unions)), unions.ravel())))
    own = sums(homes, sizes).repeat(np.diff(shared.indptr))
    shared.data /= own + sums(unions.ravel(), repeated)[shared.indices] - shared.data
    return strongest(shared)
