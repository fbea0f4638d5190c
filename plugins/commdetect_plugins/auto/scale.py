"""Chooses the scale: the one whose communities explain the edges, hold them, and come back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from commdetect import Verdict

from ..core.arrays import Flags, Floats, sums
from ..core.evidence import EARNED_BY_NOISE
from ..core.leiden import STEP
from ..core.quotient import QuotientGraph
from .space import spatiality
from .survey import Rung, batch_sizes, neutral_resolution, resolutions, survey

# Weak communities can be recovered before they pay for their labels, so a share of the gain
# always counts. It falls steeply with the part of the cost that is left unpaid.
_LEAST_CREDIT = 0.1
# In a space, every finer cut adds evidence, so it enters with this power.
_POWER_IN_SPACE = 1 / 3
# Agreement with the neighbouring resolutions counts this much, and that at the same one the rest.
_PERSISTENCE = 0.8
_LASTED = 0.9
# A clean cut keeps this share of the weight inside, where chance would keep less than that.
_NEARLY_ALL, _LOPSIDED = 0.9, 0.75
# A resolution that leaves more of the weight than this at lone nodes has broken communities up.
_MOST_ALONE = 0.1
# The survey estimates a property of the graph, which the user's seed should not decide.
_SURVEY_SEED = 0


@dataclass(frozen=True)
class Scales:
    """A graph's survey, and what each of its resolutions is worth."""

    graph: QuotientGraph
    rungs: Sequence[Rung]
    worth: Floats
    spatial: float = 0.0
    """How far the graph is one of near neighbours in a space, from 0 to 1."""
    is_final: bool = False
    """Whether the best resolution stands as it is, since the user or distances chose it."""
    verdict: Verdict | None = None

    @classmethod
    def of(
        cls, graph: QuotientGraph, is_items: bool = False, resolution: float | None = None
    ) -> Scales:
        """Survey all resolutions, or those down to the one that the user chose.

        ``is_items`` says that the nodes are a questionnaire's items.
        """
        ladder = resolutions(graph)
        if resolution is not None:
            ladder = [*(higher for higher in ladder if higher > resolution), resolution]
        rungs = rungs_of(graph, ladder)
        if resolution is not None:
            return cls(graph, rungs, np.arange(len(rungs), dtype=np.float64), is_final=True)
        spatial = 0.0 if is_items else spatiality(graph, rungs)
        worth = worth_of(graph, rungs, spatial, is_items)
        if not is_items:
            worth[_are_too_coarse(graph, rungs)] *= max(spatial, 1e-6)
        return cls(graph, rungs, worth, spatial)

    @property
    def best(self) -> int:
        return int(self.worth.argmax())

    @cached_property
    def clarity(self) -> float:
        """The best worth, in a unit that is the same however spatial a graph is."""
        return float(worth_of(self.graph, self.rungs)[self.best])

    @property
    def resolution(self) -> float:
        """A resolution that gives the best communities, with room for the graph to change."""
        # A survey ends where components first become whole, which they stay at any lower one.
        is_at_brink = self.best == len(self.rungs) - 1 and not self.is_final
        return self.rungs[self.best].resolution / (2 if is_at_brink else 1)


def rungs_of(graph: QuotientGraph, ladder: Sequence[float]) -> list[Rung]:
    """Survey the graph itself at these resolutions."""
    sizes = batch_sizes(graph)
    batches = [graph.repeated(sizes[0])] * len(sizes)
    return survey(batches, graph.size, ladder, np.random.default_rng(_SURVEY_SEED))


def worth_of(
    graph: QuotientGraph, rungs: Sequence[Rung], spatial: float = 0.0, is_items: bool = False
) -> Floats:
    """Return evidence × coverage^1.5 × agreement² at each resolution."""
    gain, cost, coverage = np.array([rung.fit[:3] for rung in rungs]).mean(axis=2).T
    for depth, rung in enumerate(rungs):
        if _lone_share(graph, rung) <= _MOST_ALONE:
            break
        gain[depth] = 0
    # Items form no continuum: a questionnaire's scales are the finest groups that beat noise.
    if is_items:
        return _evidence(gain, EARNED_BY_NOISE * cost)
    evidence = _evidence(gain, cost) ** _POWER_IN_SPACE**spatial
    return evidence * coverage.clip(0) ** 1.5 * agreement_of(graph, rungs) ** 2


def agreement_of(graph: QuotientGraph, rungs: Sequence[Rung]) -> Floats:
    """Return how far each resolution's communities come back in other searches a step away.

    Any continuum can be cut into pieces with evidence, but those cuts land elsewhere each time.
    """
    if len(rungs) == 1:
        return np.ones(1)
    alike = np.array(graph.shared_out(lambda rung: rung.agreement_with(rung), rungs))
    apart = np.array(graph.shared_out(lambda two: two[0].agreement_with(two[1]), pairwise(rungs)))
    # Every descent ends in one community, which says nothing against communities that had lasted.
    if len(apart) > 1 and rungs[-1].fit.concentration.min() > 1 - 1e-9 and apart[-2] > _LASTED:
        apart[-1] = apart[-2]
    nearby = (np.append(apart[0], apart) + np.append(apart, apart[-1])) / 2
    steps = np.log(rungs[0].resolution / rungs[1].resolution) / np.log(STEP)
    return alike + (nearby - alike) * _PERSISTENCE / steps


def neutral_rung(graph: QuotientGraph, rungs: Sequence[Rung]) -> int:
    ladder = np.array([rung.resolution for rung in rungs])
    return int(np.abs(ladder - neutral_resolution(graph)).argmin())


def _are_too_coarse(graph: QuotientGraph, rungs: Sequence[Rung]) -> Flags:
    """Mark the resolutions below the neutral one that neither explain more nor cut cleanly.

    Searches agree easily on halves and on outliers, which outside a space proves little.
    """
    gain, cost, coverage, _, concentration = np.array([rung.fit for rung in rungs]).mean(axis=2).T
    evidence, neutral = _evidence(gain, cost), neutral_rung(graph, rungs)
    is_clean = (coverage >= _NEARLY_ALL) & (concentration < _LOPSIDED)
    return (np.arange(len(rungs)) > neutral) & (evidence < evidence[neutral]) & ~is_clean


def _evidence(gain: Floats, cost: Floats) -> Floats:
    return np.maximum(gain - cost, _LEAST_CREDIT * gain * np.minimum(gain / cost, 1) ** 4)


def _lone_share(graph: QuotientGraph, rung: Rung) -> float:
    return float(
        sums(rung.labels[0], graph.mass) @ (np.bincount(rung.labels[0]) == 1) / graph.total
    )
