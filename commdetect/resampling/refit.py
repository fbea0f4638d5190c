"""One run: draw data, detect communities again, and compare them with the reference."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import ConvergenceWarning
from ..data.graph import Graph
from ..data.views import Views
from ..detection.job import Job
from ..detection.plan import Plan
from ..results.level import Level
from ..results.result import Result
from .draws import Edges, People
from .matching import Agreement, agreement


class Run(NamedTuple):
    """What one resample gave, for each level of the reference."""

    agreements: list[Agreement]
    counts: list[int]
    remarks: list[str]
    weights: NDArray[np.float64]
    """As in :class:`Draw`."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """What all runs have in common."""

    draws: People | Edges
    plan: Plan
    """The stages that were chosen for the full data. Every resample uses the same ones."""
    ranks: tuple[int, ...] | None
    seed: int
    levels: list[Level]
    best_index: int
    active: NDArray[np.bool_]
    """Marks the nodes that have edges in the full data."""


def refit(experiment: Experiment, number: int) -> Run:
    """Do one run. It is seeded by its number, so the result does not depend on the worker."""
    rng = np.random.default_rng([experiment.seed, number])
    data, of_draw, weights = experiment.draws.draw(rng)
    result, of_fit = fitted(data, experiment.plan, experiment.ranks, int(rng.integers(2**31)))

    # Nodes that lost all their edges in the resample do not count as communities.
    thinned = isinstance(experiment.draws, Edges)
    stranded = int(np.count_nonzero(data.isolated & experiment.active)) if thinned else 0
    levels = [
        _counterpart(experiment, at, result, stranded) for at in range(len(experiment.levels))
    ]
    pairs = zip(experiment.levels, levels, strict=True)
    return Run(
        [agreement(reference, level, experiment.active, number) for reference, level in pairs],
        [level.n_communities - stranded for level in levels],
        [*of_draw, *of_fit],
        weights,
    )


def fitted(
    data: Graph | Views, plan: Plan, ranks: tuple[int, ...] | None, seed: int
) -> tuple[Result, list[str]]:
    """Return the communities of drawn data, and remarks in place of errors and warnings."""
    connected, remarks = int(np.count_nonzero(~data.isolated)), []
    if ranks and ranks[0] > connected > 0:
        remarks.append("fewer nodes had edges than ranks asks for, so the ranks were lowered")
        ranks = tuple(dict.fromkeys(min(rank, connected) for rank in ranks))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        result = Job(data, plan, ranks, seed, n_jobs=1, progress=False).run()
    if not result.converged:
        remarks.append("the method stopped before it converged")
    return result, remarks


def _counterpart(experiment: Experiment, depth: int, result: Result, stranded: int) -> Level:
    """Return the refit's level that corresponds to the reference's level at ``depth``."""
    if depth == experiment.best_index:
        return result.best
    if experiment.ranks and len(result.levels) == len(experiment.levels):
        return result.levels[depth]
    wanted = experiment.levels[depth].n_communities
    found = np.array([max(level.n_communities - stranded, 1) for level in result.levels])
    return result.levels[np.abs(np.log(found / wanted)).argmin()]
