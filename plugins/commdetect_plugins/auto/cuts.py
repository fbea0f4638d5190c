"""How a finer resolution of the survey would cut each community, and how sure those cuts are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Flags, Floats, Ints, sums
from ..core.connectivity import mended
from ..core.evidence import EARNED_BY_NOISE, BlockModelEvidence, Fit
from ..core.grouping import compact, shared_pairs
from ..core.quotient import QuotientGraph
from .scale import Scales
from .survey import Rung, adjusted_rand, pairs_in

# A cut stands out from noise if the other searches agree on it this far.
_LEAST_AGREEMENT = 0.5
# A sure cut earns this many times its cost, and its doubt (1 − agreement) times its weight is less
# than this share of the weight that leaves the community. No cut is wholly beyond doubt.
_SURE_GAIN, _MOST_DOUBTED, _LEAST_DOUBT = 2, 0.1, 0.01
# It is also lighter than this share of a random cut, which one that shaves off a fringe is not.
_CLEAN = 0.6
_SEARCHES_ASKED = 4
# At least this share counts as leaving, or no cut of a separate component could ever be light.
# In a space all cuts are light, so hardly any does.
_LEAST_LEAVING, _LEAST_LEAVING_IN_SPACE = 0.15, 0.002


@dataclass(frozen=True)
class Cuts:
    """Parts of communities. The other fields have an entry for each community."""

    labels: Ints
    parts: Ints
    fit: Fit
    """Of the parts, with the community as a graph of its own."""
    agreement: Floats
    weight: Floats
    """The weight between the parts, over that which leaves the community."""
    degree: Floats
    """The mean number of a node's edges inside the community."""

    @classmethod
    def of(cls, scales: Scales, labels: Ints, rung: Rung) -> Cuts:
        graph = scales.graph
        parts, inner = mended(graph, rung.labels[0], rung.resolution, labels), graph.within(labels)
        fit = BlockModelEvidence(inner, labels)(parts)
        others = rung.labels[1 : 1 + _SEARCHES_ASKED]
        agreement = np.mean([_agreement(labels, parts, other) for other in others], axis=0)
        degree = sums(labels, np.diff(inner.edges[0])) / np.bincount(labels)
        least = _LEAST_LEAVING ** (1 - scales.spatial) * _LEAST_LEAVING_IN_SPACE**scales.spatial
        weight = cut_weight(graph, inner, labels, fit, least)
        return cls(labels, parts, fit, agreement, weight, degree)

    @property
    def beat_noise(self) -> Flags:
        # The sparser the noise, the more a cut earns: in a tree, all of its cost.
        by_chance = EARNED_BY_NOISE + 1 / np.maximum(self.degree, 1)
        earns = self.fit.gain > by_chance * self.fit.cost + 1e-6
        return earns & (self.agreement > _LEAST_AGREEMENT)

    @property
    def are_sure(self) -> Flags:
        doubted = (1 + _LEAST_DOUBT - self.agreement) * self.weight
        is_clean = 1 - self.fit.coverage < _CLEAN * (1 - self.fit.concentration)
        earns = self.fit.gain > _SURE_GAIN * self.fit.cost + 1e-6
        return earns & is_clean & (doubted < _MOST_DOUBTED)

    def made(self, chosen: Flags) -> Ints:
        """Return the labels with the chosen communities cut."""
        labels = np.where(chosen[self.labels], self.parts + len(chosen), self.labels)
        compact(labels)
        return labels


def cut_weight(
    graph: QuotientGraph, inner: QuotientGraph, labels: Ints, fit: Fit, least: float
) -> Floats:
    """Return the weight between each community's parts, over that which leaves the community.

    That counts as no less than the share ``least`` of the weight which stays.
    """
    inside = sums(labels, inner.mass)
    net_inside = inner.weight_inside(labels) if graph.is_signed else inside
    leaving = np.maximum(sums(labels, graph.mass) - inside, least * inside + 1e-9)
    return (net_inside - fit.net_coverage * inside) / leaving


def _agreement(labels: Ints, parts: Ints, others: Ints) -> Floats:
    """Return, in each community, how far another search agrees on its parts."""
    parent = np.zeros(parts.max() + 1, dtype=np.int32)
    parent[parts] = labels
    in_both, in_parts = sums(parent, shared_pairs(parts, others)), sums(parent, pairs_in(parts))
    return adjusted_rand(in_both, in_parts, shared_pairs(labels, others), pairs_in(labels))
