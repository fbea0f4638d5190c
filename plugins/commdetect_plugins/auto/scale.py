"""Chooses the scale: the one whose communities explain the edges, hold them, and come back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from commdetect import Verdict

from ..core.arrays import Flags, Floats, Ints
from ..core.evidence import EARNED_BY_NOISE
from ..core.grouping import compact, connected_pieces
from ..core.leiden import ROUGH, STEP, Search
from ..core.quotient import QuotientGraph
from .survey import Rung, batch_sizes, resolutions, survey

# Weak communities can be recovered before they pay for their labels, so a share of the gain
# always counts. It falls steeply with the part of the cost that is left unpaid.
_LEAST_CREDIT = 0.1
# Agreement with the neighbouring resolutions counts this much, and that at the same one the rest.
_PERSISTENCE = 0.8
# A resolution that leaves more of the weight than this at lone nodes has broken communities up.
_MOST_ALONE = 0.1
# The survey estimates a property of the graph, which the user's seed should not decide.
_SURVEY_SEED = 0


@dataclass(frozen=True)
class Scales:
    """A graph's survey, and what each of its resolutions is worth."""

    graph: QuotientGraph
    rungs: Sequence[Rung]
    is_items: bool = False
    """Whether the nodes are a questionnaire's items."""
    verdict: Verdict | None = None
    is_open: Flags | bool = True
    """Marks the resolutions that may be recommended."""

    @classmethod
    def of(cls, graph: QuotientGraph, is_items: bool = False) -> Scales:
        sizes = batch_sizes(graph)
        batches, rng = [graph.repeated(sizes[0])] * len(sizes), np.random.default_rng(_SURVEY_SEED)
        return cls(graph, survey(batches, graph.size, resolutions(graph), rng), is_items)

    @cached_property
    def worth(self) -> Floats:
        """Evidence × coverage × agreement², at each resolution."""
        gain, cost, coverage = np.array([rung.fit[:3] for rung in self.rungs]).mean(axis=2).T
        gain[[_lone_share(self.graph, rung) > _MOST_ALONE for rung in self.rungs]] = 0
        # Items form no continuum: a questionnaire's scales are the finest groups that beat noise.
        if self.is_items:
            return _evidence(gain, EARNED_BY_NOISE * cost)
        return _evidence(gain, cost) * coverage * self.agreement**2

    @cached_property
    def best(self) -> int:
        return int(np.argmax(self.worth * self.is_open))

    @cached_property
    def agreement(self) -> Floats:
        """Return how far each resolution's communities come back in other searches a step away.

        Any continuum can be cut into pieces with evidence, but those cuts land elsewhere each time.
        """
        pairs = list(pairwise(self.rungs))
        if not pairs:
            return np.ones(1)
        apart = np.array(self.graph.shared_out(lambda two: two[0].agreement_with(two[1]), pairs))
        agreement = (np.append(apart[0], apart) + np.append(apart, apart[-1])) / 2
        alike = np.array(self.graph.shared_out(lambda rung: rung.agreement_with(rung), self.rungs))
        steps = np.log(self.rungs[0].resolution / self.rungs[1].resolution) / np.log(STEP)
        return alike + (agreement - alike) * _PERSISTENCE / steps

    @property
    def others(self) -> Ints:
        """The searches at the best resolution, but for the one that the consensus starts from."""
        rung = self.rungs[self.best]
        return np.delete(rung.labels, rung.modularity.argmax(), axis=0)

    def consensus(self, rng: Generator) -> Ints:
        """Improve the best search there, keeping together the nodes that no search parted."""
        rung = self.rungs[self.best]
        keys = rng.integers(2**31, size=len(rung.labels), dtype=np.int32) | 1
        cores = connected_pieces(self.graph.edges, keys @ rung.labels)
        groups, search = self.graph.contracted(cores), Search(rung.resolution, rng)
        start = np.empty(groups.size, dtype=np.int32)
        start[cores] = rung.labels[rung.modularity.argmax()]
        compact(start)
        merged = search.leiden(groups, start)
        return Search(rung.resolution, rng, ROUGH / 10).moved(self.graph, merged.take(cores))


def _evidence(gain: Floats, cost: Floats) -> Floats:
    return np.maximum(gain - cost, _LEAST_CREDIT * gain * np.minimum(gain / cost, 1) ** 4)


def _lone_share(graph: QuotientGraph, rung: Rung) -> float:
    return float(graph.mass @ (np.bincount(rung.labels[0]).take(rung.labels[0]) == 1) / graph.total)
