"""Scores each resolution by how well its communities explain the edges, and how well they recur.

A *spatial* graph joins near neighbours in some space, as a road network does. It can be cut into
well-fitting regions at any scale, so evidence counts for less there.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import entr

from ...core.arrays import Floats, Ints, sums
from ...core.evidence import EARNED_BY_NOISE, Fit, weight_unit
from ...core.leiden import STEP
from ...core.quotient import QuotientGraph
from .survey import ResolutionFit, neutral_index

# Weak communities can be recovered even where their log-likelihood gain is below their description
# length. So up to this share of the gain always counts, scaled by (gain / cost)⁴.
_MIN_GAIN_SHARE = 0.1
# In a spatial graph every finer cut adds evidence, so the evidence is damped by this exponent.
_SPATIAL_EXPONENT = 0.2
# In the agreement, the weight of searches at neighbouring resolutions against those at the same.
_NEIGHBOUR_WEIGHT = 0.8
# Communities persist to the next resolution if they agree with its communities by more than this.
_MIN_PERSISTENCE = 0.8
# A resolution is too high if single-node communities have more than this share of the volume.
_MAX_SINGLETON_SHARE = 0.1
# A cut is clean if it severs less than this share of the weight that a random one would.
_MAX_CLEAN_CUT = 1 / 6
# In a spatial graph only border nodes have edges to other communities. The variance of a node's
# external weight is then at least this many times that in a block model.
_BORDER_DISPERSION = 2.5
# The standard deviation of log degree is below this in spatial graphs, and above it in networks
# that grew, such as social ones.
_MAX_SPATIAL_DEGREE_SPREAD = 0.45
# A graph counts as fully spatial only if nodes / mean degree reaches this. In a smaller one, true
# clusters are no larger than arbitrary regions, which span a few neighbourhoods.
_MIN_NEIGHBOURHOODS = 100


def scores(
    graph: QuotientGraph,
    fits: Sequence[ResolutionFit],
    spatial: float = 0,
    agreement_power: int = 2,
) -> Floats:
    """Return evidence × agreement ** ``agreement_power`` × a prior, for each resolution.

    The less the searches agree, the more the prior favours the scale of standard modularity. As
    ``spatial`` goes from 0 to 1, the prior vanishes and the evidence is damped.
    """
    agreement = _agreement(graph, fits)
    entropies = np.array([entropy(graph, each.labels[0]) for each in fits])
    distance = entropies - entropies[neutral_index(graph, fits)]
    prior = np.exp(-(1 - spatial) * (1 - agreement) * distance**2 / 2)
    return _evidence(graph, fits) ** _SPATIAL_EXPONENT**spatial * agreement**agreement_power * prior


def scores_of_network(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> Floats:
    """Return :func:`scores`, with a penalty on unsupported coarse resolutions.

    A resolution below that of standard modularity must have at least as much evidence, or a clean
    cut. Searches easily agree on halving a graph or on splitting off outliers, which proves little
    unless the graph is spatial.
    """
    spatial, neutral = spatiality(graph, fits), neutral_index(graph, fits)
    evidence, fit = _evidence(graph, fits), Fit(*np.mean([x.fit for x in fits], axis=2).T)
    is_clean = 1 - fit.coverage < _MAX_CLEAN_CUT * (1 - fit.concentration)
    is_too_coarse = (np.arange(len(fits)) > neutral) & (evidence < evidence[neutral]) & ~is_clean
    return scores(graph, fits, spatial) * np.where(is_too_coarse, spatial, 1)


def scores_of_items(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> Floats:
    """Score a questionnaire's resolutions by how far their gain exceeds that of noise.

    Items do not form a continuum, so the agreement between searches is not needed.
    """
    return _evidence(graph, fits, EARNED_BY_NOISE)


def entropy(graph: QuotientGraph, labels: Ints) -> float:
    """Return the entropy of the communities' shares of the weight, in nats."""
    return float(entr(sums(labels, graph.mass) / (graph.total or 1.0)).sum())


def spatiality(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> float:
    """Return how much the graph resembles a large spatial graph, from 0 to 1."""
    degrees = np.diff(graph.edges[0])
    if np.log(degrees[degrees > 0]).std() > _MAX_SPATIAL_DEGREE_SPREAD:
        return 0.0
    patches = max(fits, key=lambda each: each.fit.evidence.mean()).labels[0]
    leaving = graph.mass - graph.at_home(patches, 0.0)
    share = (sums(patches, leaving) / np.maximum(sums(patches, graph.mass), 1e-300))[patches]
    binomial = (graph.mass * share) @ (1 - share) * weight_unit(graph.edges[2])
    dispersion = np.square(leaving - graph.mass * share).sum() / (binomial + 1e-300)
    room = min(graph.size / degrees.mean() / _MIN_NEIGHBOURHOODS, 1)
    return float(room * np.interp(dispersion, [_BORDER_DISPERSION / 2, _BORDER_DISPERSION], [0, 1]))


def _evidence(graph: QuotientGraph, fits: Sequence[ResolutionFit], price: float = 1.0) -> Floats:
    """Return the gain in log-likelihood, less ``price`` times the description length."""
    gain, cost = np.array([(each.fit.gain, price * each.fit.cost) for each in fits]).mean(axis=2).T
    for depth, each in enumerate(fits):
        is_alone = np.bincount(each.labels[0]) == 1
        if sums(each.labels[0], graph.mass) @ is_alone <= _MAX_SINGLETON_SHARE * graph.total:
            break
        gain[depth] = 0
    return np.maximum(gain - cost, _MIN_GAIN_SHARE * gain * np.minimum(gain / cost, 1) ** 4)


def _agreement(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> Floats:
    """Return each resolution's adjusted Rand index with other searches, at it and next to it.

    A spatial graph can always be cut into regions with evidence, but the cuts differ between
    searches.
    """
    if len(fits) == 1:
        return np.ones(1)
    alike = np.array(graph.context.map(lambda each: each.agreement_with(each), fits))
    apart = np.array(graph.context.map(lambda two: two[0].agreement_with(two[1]), pairwise(fits)))
    # At the lowest resolution everything merges. Do not count that against persistent communities
    # at the resolution before it.
    if (
        len(apart) > 1
        and fits[-1].fit.concentration.min() > 1 - 1e-9
        and apart[-2] > _MIN_PERSISTENCE
    ):
        apart[-1] = apart[-2]
    # The last resolution gives the components, as does every lower one.
    nearby = (np.append(apart[0], apart) + np.append(apart, 1)) / 2
    steps = np.log(fits[0].resolution / fits[1].resolution) / np.log(STEP)
    return alike + (nearby - alike) * _NEIGHBOUR_WEIGHT / steps
