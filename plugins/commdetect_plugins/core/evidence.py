"""Scores a partition by its block-model log-likelihood, minus its description length."""

from __future__ import annotations

from math import lgamma, log, log1p
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from .arrays import Flags, Floats, Ints, sums
from .compiling import kernel, step
from .grouping import weight_at_home
from .quotient import QuotientGraph

EARNED_BY_NOISE = 0.5
"""A random graph's best partition gains about this share of its description length."""

# Keeps a perfect fit from counting as infinite evidence.
_MIN_DISPERSION = 0.02
_TINY = 1e-12
# The fields that ``_add_block`` accumulates for each scope.
_SUMS = "nodes count volume leaving pairs leaving_pairs loops inner outer cost explained spread"
_TOTALS = np.dtype([(name, np.float64) for name in (*_SUMS.split(), "own_spread")])


class Fit(NamedTuple):
    """A partition's scores, with one value for each scope of :class:`BlockModelEvidence`."""

    gain: Floats
    """The log-likelihood above that of the degrees alone, in nats."""
    cost: Floats
    """The description length of the sizes, the labels and the inner rates."""
    coverage: Floats
    """The share of the weight that is positive inside communities, or negative between them."""
    net_coverage: Floats
    """The signed weight inside communities, over all the positive weight."""
    concentration: Floats
    """The share of the weight that would lie inside communities by chance."""

    @property
    def evidence(self) -> Floats:
        """The gain minus the cost, in nats. If positive, the communities compress the graph."""
        return self.gain - self.cost

    @property
    def beats_noise(self) -> Flags:
        """Whether the gain clearly exceeds that of a random graph's best partition."""
        return self.gain > 1.6 * EARNED_BY_NOISE * self.cost

    def modularity(self, resolution: float) -> Floats:
        return self.net_coverage - resolution * self.concentration


def weight_unit(weights: Any) -> float:
    """Return the weight that counts as one edge: Σ w² / Σ |w|.

    In this unit, sums of weights have a variance equal to their mean, as Poisson counts do. So
    uneven weights carry less evidence than their sum suggests.
    """
    sizes = np.abs(weights, dtype=np.float64)
    largest = sizes.max(initial=0)
    return (
        float(largest * np.square(sizes / largest).sum() / (sizes / largest).sum())
        if largest
        else 1.0
    )


class BlockModelEvidence:
    """Scores partitions of one graph under a degree-corrected Poisson block model.

    Each community has its own internal rate. The rate between two communities is the product of one
    factor for each.

    ``scopes`` labels parts of the graph that no edge joins, such as side-by-side copies. Each scope
    is scored as a graph of its own. By default there is one.
    """

    def __init__(self, graph: QuotientGraph, scopes: Ints | None = None) -> None:
        self.graph, self.unit = graph, weight_unit(graph.edges[2])
        self._scopes = np.zeros(graph.size, dtype=np.int32) if scopes is None else scopes
        self._count = int(self._scopes.max()) + 1
        self._null_dispersion = self._blocks(self._scopes, sums(self._scopes, graph.mass))[2]
        if graph.is_signed:
            self._negative_mass = graph.mass - weight_at_home(graph.edges, self._scopes, -np.inf)

    @property
    def noise(self) -> float:
        """The variance of a weight over its mean, given the degrees: low in a dense graph."""
        return self.unit * float(self._null_dispersion[0])

    def __call__(self, labels: Ints, inside: Floats | None = None) -> Fit:
        """Score a partition. Pass a contracted graph's ``inside`` to save a pass over the edges."""
        net = self.graph.weight_inside(labels) if inside is None else inside
        positive = self.graph.weight_inside(labels, 0.0) if self.graph.is_signed else net
        gain, cost, dispersion, coverage, concentration = self._blocks(labels, positive)
        # Dense groups vary less than Poisson counts, so divide the gain by the dispersion: the
        # logarithmic mean of that without communities and that with these.
        gain /= log_mean(self._null_dispersion, dispersion)
        if not self.graph.is_signed:
            return Fit(gain, cost, coverage, coverage, concentration)
        scope = np.zeros(len(net), dtype=np.int32)
        scope[labels] = self._scopes
        negative_inside = np.maximum(sums(scope, positive - net, self._count), 0)
        gain += self._repulsion(sums(labels, self._negative_mass), scope, negative_inside)
        attraction, repulsion = (
            sums(self._scopes, own) + _TINY for own in (self.graph.mass, self._negative_mass)
        )
        net_coverage = coverage - negative_inside / attraction
        coverage = (net_coverage * attraction + repulsion) / (attraction + repulsion)
        return Fit(gain, cost, coverage, net_coverage, concentration)

    def _blocks(self, labels: Ints, inside: Floats) -> Floats:
        """Return the gain, cost, dispersion, coverage and concentration, as 5 × scopes."""
        graph = self.graph
        fit, totals = np.empty((5, self._count)), np.zeros(self._count, _TOTALS)
        room = np.zeros((len(inside), 6)), np.zeros(len(inside), np.int32), totals
        _fit(labels, inside, graph.mass, graph.skew, self._scopes, self.unit, room, fit)
        return fit

    def _repulsion(self, negative: Floats, scope: Ints, found: Floats) -> Floats:
        """Return the gain from negative edges that avoid the communities; a loss if they do not."""
        total = np.maximum(sums(scope, negative, self._count), _TINY)
        expected = np.maximum(sums(scope, negative**2, self._count) / total, _TINY)
        outside, expected_outside = (
            np.maximum(total - found, 0),
            np.maximum(total - expected, _TINY),
        )
        gain = xlogy(found, found / expected) + xlogy(outside, outside / expected_outside)
        return np.copysign(gain / 2 / self.unit, expected - found)


def fit_within(inner: QuotientGraph, scopes: Ints, labels: Ints) -> Fit:
    """Score the labels in each scope of ``inner`` separately, with its own :func:`weight_unit`."""
    starts, neighbours, weights = inner.edges
    if len(weights) > 1:
        owners, sizes = scopes.repeat(np.diff(starts)), np.abs(weights, dtype=np.float64)
        units = sums(owners, sizes**2) / np.maximum(sums(owners, sizes), 1e-300)
        edges = starts, neighbours, (weights / units[owners]).astype(np.float32)
        inner = inner.from_edges(edges, inner.is_signed, inner.context).leaning(inner.lean)
    return BlockModelEvidence(inner, scopes)(labels)


@kernel(_nrt=False)
def _fit(
    labels: Ints,
    inside: Floats,
    mass: Floats,
    skew: Floats,
    scopes: Ints,
    unit: float,
    room: tuple[Floats, Ints, Any],
    fit: Floats,
) -> None:
    """Write the gain, cost, dispersion, coverage and concentration to ``fit``, as 5 × scopes.

    The dispersion is the residual variance over the mean: 1 − density, without weights.

    ``room`` has three zeroed arrays: six sums for each community, each community's scope, and each
    scope's totals. For nodes of strength s and skew d, the sums are of 1, s, d, s² − d², s² and s⁴.
    """
    blocks, scope_of, totals = room
    for node in range(len(labels)):
        label, strength = np.uint32(labels[node]), mass[node] / unit
        lean = skew[node] / unit if len(skew) else 0.0
        scope_of[label] = scopes[node]
        blocks[label, 0] += 1
        blocks[label, 1] += strength
        blocks[label, 2] += lean
        blocks[label, 3] += strength * strength - lean * lean
        blocks[label, 4] += strength * strength
        blocks[label, 5] += strength * strength * strength * strength
    for block in range(len(inside)):
        if blocks[block, 0]:
            _add_block(totals[scope_of[block]], blocks, block, inside[block] / unit)

    for scope in range(len(totals)):
        total = totals[scope]
        n, k, volume = max(total.nodes, 1.0), max(total.count, 1.0), max(total.volume, _TINY)
        leaving = max(total.leaving, _TINY)
        # Between communities, take the better of two models: rates proportional to each community's
        # external weight, or to its whole volume.
        by_leaving = total.outer + _log_rate(leaving, leaving**2 - total.leaving_pairs)
        by_degrees = _log_rate(leaving, volume**2 - total.pairs)
        outer = max(by_leaving, by_degrees) if k > 1 else 0.0
        fit[0, scope] = total.inner + outer - _log_rate(volume, volume**2 - total.loops)
        fit[1, scope] = total.cost + lgamma(n) - lgamma(k) - lgamma(n - k + 1) + lgamma(n + 1)
        between = max(leaving - total.leaving_pairs / leaving, _TINY)
        explained = total.explained + (total.spread**2 - total.own_spread) / between**2 * (k > 1)
        fit[2, scope] = max(1 - explained / volume, _MIN_DISPERSION)
        fit[3, scope], fit[4, scope] = 1 - total.leaving / volume, total.pairs / volume**2


@step
def _add_block(total: Any, blocks: Floats, label: int, inside: float) -> None:
    """Add one community to the totals of its scope. Pairs are weighted by their strengths."""
    size, volume, lean = blocks[label, 0], max(blocks[label, 1], _TINY), blocks[label, 2]
    inside = min(max(inside, 0.0), volume)
    leaving, pairs = volume - inside, volume**2 - lean**2
    total.nodes += size
    total.count += 1
    total.volume += volume
    total.leaving += leaving
    total.pairs += pairs
    total.leaving_pairs += leaving**2 - lean**2
    total.loops += blocks[label, 3]
    total.inner += _log_rate(inside, pairs - blocks[label, 3])
    total.outer += _log_rate(leaving + lean, volume + lean) + _log_rate(
        leaving - lean, volume - lean
    )
    total.cost += log1p(inside) / 2 - lgamma(size + 1)

    second, fourth = blocks[label, 4] / volume**2, blocks[label, 5] / volume**4
    density = inside * (second**2 - fourth) / max(1 - second, 1e-6) ** 2
    # Discount one pair: the community's rate is a free parameter, which fits that much noise.
    total.explained += inside * min(density, 1.0) * (1 - 1 / max(size * (size - 1) / 2, 1.0))
    total.spread += leaving**2 * second
    total.own_spread += (leaving**2 * second) ** 2


@step
def _log_rate(ends: float, pairs: float) -> float:
    """Return the Poisson log-likelihood of ``ends / 2`` edges at the rate ``ends / pairs``.

    Terms that are the same for every partition are left out.
    """
    return ends * log(ends / pairs) / 2 if ends > 1e-9 and pairs > _TINY else 0.0


def community_terms(inside: Floats, mass: Floats) -> Floats:
    """Return the part of the block model's log-likelihood that depends on one community alone."""
    inside = np.maximum(inside, 0)
    outside = np.maximum(mass - inside, 0)
    return xlogy(inside, inside) / 2 + xlogy(outside, outside) - xlogy(mass, mass)


def log_mean(a: Any, b: Any) -> Any:
    """Return (a − b) / (ln a − ln b), for positive numbers."""
    gap = np.log(a / b) + 1e-30
    return b * np.expm1(gap) / gap


def inner_shares(groups: QuotientGraph) -> tuple[float, float]:
    """Return the share of the weight inside the groups, and the share expected by chance."""
    pairs = groups.mass**2 - (groups.skew**2 if len(groups.skew) else 0)
    loops = (pairs / groups.sizes).sum()
    total = groups.total + _TINY
    return groups.inside.sum() / total, (pairs.sum() - loops) / max(total**2 - loops, _TINY)


def fitted_resolution(groups: QuotientGraph) -> float:
    """Return the resolution at which modularity matches the planted partition likelihood.

    That is the logarithmic mean of the rates inside and between these groups (Newman 2016).
    """
    inside, expected = inner_shares(groups)
    inner, outer = inside / (expected + _TINY), (1 - inside) / (1 - expected + _TINY)
    return float(log_mean(max(inner, 1.0), np.clip(outer, 1 / (groups.total + 1), 1.0)))
