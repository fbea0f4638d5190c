"""Searches the resolutions for the partition with the most evidence."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

import numpy as np
from numpy.random import Generator

from commdetect import Context

from ..core.evidence import BlockModelEvidence, Candidate, log_mean
from ..core.kernels import Ints
from ..core.leiden import LOWEST_RESOLUTION, STEP, QuotientGraph, leiden

# A search stops once a round adds less than this share to the likelihood.
_TOLERANCE = 0.01
by_evidence = attrgetter("evidence")


def highest_resolution(block_model: BlockModelEvidence) -> float:
    """Return the resolution that would suit cliques: nothing denser can exist."""
    mass = block_model.network.mass[block_model.network.mass > 0]
    if not len(mass):
        return 1.0
    typical_mass = np.exp(np.average(np.log(mass), weights=mass))
    return max(float(log_mean(block_model.unit * mass.sum() / typical_mass**2, 1.0)), 1.0)


def descend(
    groups: QuotientGraph, resolution: float, rng: Generator
) -> Iterator[tuple[Ints, QuotientGraph, float]]:
    """Merge groups as the resolution falls; yield labels, their network and that resolution."""
    labels = groups.singletons()
    while resolution >= LOWEST_RESOLUTION and len(groups.edges[1]):
        merged = groups.moved(groups.singletons(), resolution, rng, rough=True)
        if merged.max() + 1 < groups.size:
            groups = groups.contracted(merged)
            labels = merged[labels]
            yield labels, groups, resolution
        resolution /= STEP


def survey(block_model: BlockModelEvidence, context: Context) -> Candidate:
    """Return the best of a quick series of nested partitions, from fine to coarse."""
    network, start = block_model.network, highest_resolution(block_model)
    best = None
    for labels, groups, resolution in descend(network, start, context.rng):
        context.progress("Surveying the scales", np.log(start / resolution), np.log(start) + 1)
        found = block_model(labels, resolution, groups.inside)
        if best is None or found.evidence > best.evidence:
            best = found
        elif found.gain < best.evidence:
            break  # Coarser partitions gain less still, so none can win even at no cost.
    if best is None:
        return block_model(network.singletons(), start)
    return block_model(network.moved(best.labels, best.resolution, context.rng), best.resolution)


def climb(block_model: BlockModelEvidence, best: Candidate, context: Context) -> Candidate:
    """Improve a partition by Leiden at the neighbouring resolutions, while that pays."""

    def attempt(task: tuple[float, Generator]) -> Candidate:
        resolution = best.resolution * task[0]
        return block_model(
            leiden(block_model.network, resolution, task[1], best.labels), resolution
        )

    while True:
        context.progress("Choosing the scale", 0, None)
        tasks = zip((1 / STEP, STEP), context.rng.spawn(2), strict=True)
        before, best = best, max(best, *context.map(attempt, tasks), key=by_evidence)
        if best.evidence - before.evidence <= _TOLERANCE * abs(best.gain) + 1e-9:
            return best
