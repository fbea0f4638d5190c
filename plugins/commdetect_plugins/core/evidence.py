"""How well a partition explains a graph, for what it costs to write down."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from commdetect import Graph

from .kernels import Floats, Ints, arrays, weight_inside
from .leiden import QuotientGraph

# Keeps a perfect fit from counting as infinite evidence.
_LEAST_DISPERSION = 0.02
_TINY = 1e-12


@dataclass(frozen=True)
class Candidate:
    """A partition, the resolution that found it, and its worth in nats."""

    labels: Ints
    resolution: float
    gain: float
    """The log-likelihood above that of the degrees alone."""
    cost: float
    """The description length of the labels and the rates."""

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def evidence(self) -> float:
        return self.gain - self.cost


def weight_unit(graph: Graph) -> float:
    """Return the weight that counts as one edge: the unit in which variance equals mean.

    Weights have no unit of their own, and uneven ones carry less evidence than their sum suggests.
    """
    weights = graph.adjacency.data
    if not graph.is_weighted:
        return float(np.abs(weights[:1]).sum()) or 1.0
    return float(np.square(weights).sum() / np.abs(weights).sum())


class BlockModelEvidence:
    """Scores partitions of one graph under a degree-corrected Poisson block model.

    Each community has its own inner rate, and the edges between communities are rank one.
    With ``scopes``, labels of parts that no edge joins, each part is judged as a graph of its own.
    """

    def __init__(self, graph: Graph, scopes: Ints | None = None) -> None:
        self.network = QuotientGraph.of(graph)
        self.unit = weight_unit(graph)
        self._scopes = np.zeros(graph.n_nodes, dtype=np.int32) if scopes is None else scopes
        self._positive = arrays(graph.attraction)
        self._negative = graph.attraction - graph.adjacency if graph.is_signed else None
        strength = self.network.mass / self.unit
        self._moments = strength, strength**2, strength**4
        whole = self._blocks(self._scopes, np.bincount(self._scopes, self.network.mass))
        self._null_dispersion = whole.dispersion()

    @property
    def noise(self) -> float:
        """The variance of a weight over its mean, given the degrees: low in a dense graph."""
        return self.unit * float(self._null_dispersion[0])

    def __call__(self, labels: Ints, resolution: float, inside: Floats | None = None) -> Candidate:
        """Score a partition. ``inside`` saves a pass, where a contracted network has it already."""
        gain, cost = self.by_scope(labels, inside)
        return Candidate(labels, resolution, gain.sum() + self._repulsion(labels), cost.sum())

    def by_scope(self, labels: Ints, inside: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the gain from the positive edges, and the cost, in each scope."""
        if inside is None or self._negative is not None:
            inside = weight_inside(self._positive, labels, int(labels.max()) + 1)
        blocks = self._blocks(labels, inside)
        # Dense groups are less noisy than Poisson counts, so the gain is measured against the
        # residual variance, averaged on the way from no communities to these.
        return blocks.gain() / log_mean(self._null_dispersion, blocks.dispersion()), blocks.cost()

    def _blocks(self, labels: Ints, inside: Any) -> _Blocks:
        scope = np.empty(len(inside), dtype=np.int32)
        scope[labels] = self._scopes
        mass, squares, fourths = (np.bincount(labels, moment) for moment in self._moments)
        return _Blocks(scope, np.bincount(labels), inside / self.unit, mass, squares, fourths)

    def _repulsion(self, labels: Ints) -> float:
        """Return the gain from negative edges that avoid the communities; a loss if they do not."""
        if self._negative is None:
            return 0.0
        mass = np.bincount(labels, self._negative.sum(axis=1))
        total, expected = mass.sum(), mass @ mass / mass.sum()
        found = weight_inside(arrays(self._negative), labels, len(mass)).sum()
        outside, expected_outside = max(total - found, 0), max(total - expected, _TINY)
        gain = xlogy(found, found / expected) + xlogy(outside, outside / expected_outside)
        return float(np.copysign(gain / 2 / self.unit, expected - found))


@dataclass(frozen=True)
class _Blocks:
    """Sums over each community: nodes, inner weight, and three powers of the nodes' strengths."""

    scope: Ints
    sizes: Any
    inside: Any
    mass: Any
    squares: Any
    fourths: Any

    def summed(self, values: Any) -> Any:
        return np.bincount(self.scope, values)

    def gain(self) -> Floats:
        return block_gain(self.inside, self.mass, self.scope)

    def cost(self) -> Floats:
        """Return the nats that it takes to state the sizes, the labels and the inner rates."""
        n, count = self.summed(self.sizes), self.summed(None)
        sizes = gammaln(n) - gammaln(count) - gammaln(n - count + 1)
        labels = gammaln(n + 1) - self.summed(gammaln(self.sizes + 1))
        return sizes + labels + self.summed(np.log1p(self.inside)) / 2

    def dispersion(self) -> Floats:
        """Return the residual variance over the mean: 1 − density, for an unweighted graph."""
        mass = np.maximum(self.mass, _TINY)
        second, fourth = self.squares / mass**2, self.fourths / mass**4
        density = self.inside * (second**2 - fourth) / np.maximum(1 - second, 1e-6) ** 2
        # A community's own rate fits one of its pairs for free.
        earned = 1 - 1 / np.maximum(self.sizes * (self.sizes - 1) / 2, 1)
        explained = self.summed(self.inside * np.minimum(density, 1) * earned)
        outside = np.maximum(mass - self.inside, 0)
        spread = outside**2 * second
        pairs = self.summed(spread) ** 2 - self.summed(spread**2)
        explained += pairs / np.maximum(self.summed(outside), _TINY) ** 2
        return np.maximum(1 - explained / self.summed(mass), _LEAST_DISPERSION)


def block_gain(inside: Floats, mass: Floats, scope: Ints) -> Floats:
    """Return the block model's log-likelihood above that of one community, in each scope.

    The background is free to put edges inside communities, but is credited with none of them. This
    lower bound makes a leaky split cost more than a clean one, and noise seldom passes it.
    """
    total, outside = np.bincount(scope, mass), np.bincount(scope, np.maximum(mass - inside, 0))
    shared = (xlogy(total, total) - xlogy(outside, outside)) / 2
    return np.bincount(scope, community_terms(inside, mass)) + shared


def community_terms(inside: Floats, mass: Floats) -> Floats:
    """Return the part of the block model's log-likelihood that depends on one community alone."""
    inside = np.maximum(inside, 0)
    outside = np.maximum(mass - inside, 0)
    return xlogy(inside, inside) / 2 + xlogy(outside, outside) - xlogy(mass, mass)


def log_mean(a: Any, b: Any) -> Any:
    """Return (a − b) / (ln a − ln b), for positive numbers."""
    gap = np.log(a / b)
    return b * np.where(gap == 0, 1, np.expm1(gap) / np.where(gap == 0, 1, gap))


def fitted_resolution(groups: QuotientGraph) -> float:
    """Return the resolution at which modularity is the likelihood of these communities.

    That is the logarithmic mean of the inner and the outer rate (Newman 2016).
    """
    total = groups.mass.sum() + _TINY
    inside, expected = groups.inside.sum() / total, np.square(groups.mass / total).sum()
    inner, outer = inside / (expected + _TINY), (1 - inside) / (1 - expected + _TINY)
    return float(log_mean(max(inner, 1.0), np.clip(outer, 1 / (total + 1), 1.0)))
