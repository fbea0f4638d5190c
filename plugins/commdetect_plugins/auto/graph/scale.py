"""Chooses the scale: the one whose communities explain the edges, and that searches agree on."""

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

# Weak communities can be recovered before they pay for their labels, so this share of the gain
# always counts. It falls steeply with the part of the cost that is left unpaid.
_LEAST_CREDIT = 0.1
# In a graph of near neighbours every finer cut adds evidence, so that enters with this power.
_POWER_IN_SPACE = 0.2
# The share of agreement that is measured against the neighbouring resolutions, and not the same.
_PERSISTENCE = 0.8
# A resolution that leaves more of the weight than this at lone nodes has broken communities up.
_MOST_ALONE = 0.1
# A cut is clean if it severs less than this share of the weight that a random one would.
_CLEAN = 1 / 6
# In a graph of near neighbours, the weight that leaves a node varies this many times more than in
# a block, since edges leave a patch at its border alone.
_BORDER_DISPERSION = 2.5
# Log degrees deviate by less than this among near neighbours, and by more in networks that grew.
_EVEN_DEGREES = 0.45
# A patch is a few neighbourhoods large. In a graph of fewer than this, so is a true cluster.
_FEWEST_NEIGHBOURHOODS = 100


def scores(
    graph: QuotientGraph,
    fits: Sequence[ResolutionFit],
    spatial: float = 0,
    agreement_power: int = 2,
) -> Floats:
    """Return evidence × agreement² × a prior at each resolution.

    The less the searches agree, the more the prior favours the scale of plain modularity.
    """
    agreement = _agreement(graph, fits)
    entropies = np.array([entropy(graph, each.labels[0]) for each in fits])
    distance = entropies - entropies[neutral_index(graph, fits)]
    prior = np.exp(-(1 - spatial) * (1 - agreement) * distance**2 / 2)
    return _evidence(graph, fits) ** _POWER_IN_SPACE**spatial * agreement**agreement_power * prior


def scores_of_network(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> Floats:
    """Rule out the scales coarser than modularity's that neither explain more nor cut cleanly.

    Searches agree easily on halves and on outliers, which proves little outside a space.
    """
    spatial, neutral = spatiality(graph, fits), neutral_index(graph, fits)
    evidence, fit = _evidence(graph, fits), Fit(*np.mean([x.fit for x in fits], axis=2).T)
    is_clean = 1 - fit.coverage < _CLEAN * (1 - fit.concentration)
    is_too_coarse = (np.arange(len(fits)) > neutral) & (evidence < evidence[neutral]) & ~is_clean
    return scores(graph, fits, spatial) * np.where(is_too_coarse, spatial, 1)


def scores_of_items(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> Floats:
    """Items form no continuum, so a questionnaire's scales are the finest that beat noise."""
    return _evidence(graph, fits, EARNED_BY_NOISE)


def entropy(graph: QuotientGraph, labels: Ints) -> float:
    """Return the entropy of the communities' shares of the weight, in nats."""
    return float(entr(sums(labels, graph.mass) / (graph.total or 1.0)).sum())


def spatiality(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> float:
    """Return from 0 to 1 how far this is a large graph of near neighbours in some space."""
    degrees = np.diff(graph.edges[0])
    if np.log(degrees[degrees > 0]).std() > _EVEN_DEGREES:
        return 0.0
    patches = max(fits, key=lambda each: each.fit.evidence.mean()).labels[0]
    leaving = graph.mass - graph.at_home(patches, 0.0)
    share = (sums(patches, leaving) / np.maximum(sums(patches, graph.mass), 1e-300))[patches]
    binomial = (graph.mass * share) @ (1 - share) * weight_unit(graph.edges[2])
    dispersion = np.square(leaving - graph.mass * share).sum() / (binomial + 1e-300)
    room = min(graph.size / degrees.mean() / _FEWEST_NEIGHBOURHOODS, 1)
    return float(room * np.interp(dispersion, [_BORDER_DISPERSION / 2, _BORDER_DISPERSION], [0, 1]))


def _evidence(graph: QuotientGraph, fits: Sequence[ResolutionFit], price: float = 1.0) -> Floats:
    """Return the gain in log-likelihood, less ``price`` times the description length."""
    gain, cost = np.array([(each.fit.gain, price * each.fit.cost) for each in fits]).mean(axis=2).T
    for depth, each in enumerate(fits):
        is_alone = np.bincount(each.labels[0]) == 1
        if sums(each.labels[0], graph.mass) @ is_alone <= _MOST_ALONE * graph.total:
            break
        gain[depth] = 0
    return np.maximum(gain - cost, _LEAST_CREDIT * gain * np.minimum(gain / cost, 1) ** 4)


def _agreement(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> Floats:
    """Return how far each resolution's communities come back in other searches a step away.

    Any continuum can be cut into pieces with evidence, but those cuts land elsewhere each time.
    """
    if len(fits) == 1:
        return np.ones(1)
    alike = np.array(graph.context.map(lambda each: each.agreement_with(each), fits))
    apart = np.array(graph.context.map(lambda two: two[0].agreement_with(two[1]), pairwise(fits)))
    # Every descent ends in one community, which says nothing against communities that had lasted.
    if len(apart) > 1 and fits[-1].fit.concentration.min() > 1 - 1e-9 and apart[-2] > _PERSISTENCE:
        apart[-1] = apart[-2]
    # The last resolution gives the components, as does every lower one.
    nearby = (np.append(apart[0], apart) + np.append(apart, 1)) / 2
    steps = np.log(fits[0].resolution / fits[1].resolution) / np.log(STEP)
    return alike + (nearby - alike) * _PERSISTENCE / steps
