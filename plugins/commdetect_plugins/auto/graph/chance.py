"""Tests whether communities are more modular than those found in degree-preserving shuffles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from commdetect import Verdict

from ...core.arrays import Flags, Floats
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.shuffling import Shuffler
from .survey import BATCHES, ResolutionFit, batch_size, neutral_index, survey

# Modularity must exceed that of the shuffled copies by this share, to allow for a lucky search.
MARGIN = 0.03
# Beyond the margin, it must lead by this many standard deviations. The threshold is high because
# every resolution is tested.
_MIN_Z = 4.5
# Below that threshold, a graph with up to this many edges is "undecided". Each doubling of the
# edges requires one more standard deviation, or else the verdict is "no structure".
_FEW_EDGES = 32
# A random graph reaches a modularity of about 1 / √degree. This multiple of it needs no test.
_BEYOND_DOUBT = 1.5
# From this many adjacency entries, the modularities of shuffled copies differ by a few percent.
_MIN_ENTRIES_FOR_ONE_COPY = 2000
# If one copy has modularity Q, a lead of this share of Q (1 − Q) needs no further copies.
_BEYOND_ONE_COPY = 0.35
# A sample of this many edges is enough to estimate a random graph's modularity.
_SAMPLED_EDGES = 10_000


def is_clear(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> bool:
    """Say whether the survey's communities are so far beyond chance that they need no test."""
    neutral = fits[neutral_index(graph, fits)]
    return _beats_one_community(neutral) and is_beyond_doubt(
        graph, neutral.modularity.mean(), neutral.resolution
    )


def _beats_one_community(fit: ResolutionFit) -> bool:
    return bool(fit.modularity.mean() > 1 - fit.resolution + 1e-9)


def tested(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> tuple[Verdict, Flags | bool]:
    """Test the surveyed modularities against those of shuffled copies of the graph.

    Returns the verdict and a mask of the resolutions that may still be chosen, or True for all.
    """
    ladder, neutral = [each.resolution for each in fits], neutral_index(graph, fits)
    found = np.array([each.modularity.mean() for each in fits])
    if not _beats_one_community(fits[neutral]):
        return "no structure", True

    by_chance = _shuffled_modularities(graph, ladder)
    excess = found - by_chance.mean(axis=1) - MARGIN * abs(by_chance[neutral].mean()) - 1e-9
    deviations = np.max(excess / (by_chance.std(axis=1, ddof=1) + 1e-12))
    if deviations > _MIN_Z:
        return "structure", excess > 0
    required_z = np.log2(graph.entries / 2 / _FEW_EDGES)
    return "undecided" if required_z <= 0 or deviations > required_z else "no structure", True


def is_beyond_doubt(graph: QuotientGraph, modularity: float, resolution: float) -> bool:
    """Say whether ``modularity`` is so far above chance that the full test can be skipped.

    It is compared with an estimate from the degrees, and if that is not decisive, with one quick
    search of one shuffled copy.
    """
    estimate = _chance_modularity(graph)
    if modularity > _BEYOND_DOUBT * estimate:
        return True
    if modularity <= estimate or graph.entries < _MIN_ENTRIES_FOR_ONE_COPY:
        return False
    rng = np.random.default_rng(1)
    copy = Shuffler(graph).copies(1, rng)
    by_chance = copy.modularity(Search(resolution, rng).fresh(copy), resolution)
    return modularity > beyond_one_copy(by_chance)


def beyond_one_copy(by_chance: float) -> float:
    """Return the modularity that is surely more than chance, given that of one shuffled copy."""
    return by_chance * (1 + MARGIN + _BEYOND_ONE_COPY * (1 - by_chance))


def _shuffled_modularities(graph: QuotientGraph, ladder: list[float]) -> Floats:
    """Return the modularities found in shuffled copies, as resolutions × copies."""
    rng, shuffler, size = np.random.default_rng(1), Shuffler(graph), batch_size(graph)
    # Copies of a small graph differ more, and their spread takes more of them to measure.
    count = 2 * size if size > 1 else 1
    copies = graph.context.map(partial(shuffler.copies, count), rng.spawn(BATCHES))
    fits = survey(copies, graph.size, ladder, rng)
    ended = [fits[-1].fit.modularity(lower) for lower in ladder[len(fits) :]]
    return np.array([each.modularity for each in fits] + ended)


def _chance_modularity(graph: QuotientGraph) -> float:
    """Estimate the modularity that a search would find in a random graph with these degrees.

    It is the mean over the edges of 1 / √d, where d is the lower degree of the two ends. With
    weights, d is the effective degree (Σ w)² / Σ w².
    """
    starts, neighbours, weights = graph.edges
    degrees = np.diff(starts).astype(np.float64)
    if len(weights) > 1:
        squares = np.add.reduceat(np.append(weights, 0) ** 2, starts[:-1])
        degrees = np.maximum(graph.mass**2 / np.maximum(squares, 1e-300), 1)
    sample = np.arange(0, graph.entries, 1 + graph.entries // _SAMPLED_EDGES)
    ends = np.searchsorted(starts, sample, side="right") - 1, neighbours[sample]
    luck = np.minimum(degrees[ends[0]], degrees[ends[1]]) ** -0.5
    return float(np.average(luck, weights=np.abs(weights[sample]) if len(weights) > 1 else None))
