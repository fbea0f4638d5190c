"""Tells communities from those that a search finds in any random graph."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from commdetect import Verdict

from ...core.arrays import Flags, Floats
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.shuffling import Shuffler
from .survey import ResolutionFit, batch_sizes, neutral_index, survey

# Modularity must exceed that of the shuffled copies by this share of theirs: a search's own luck.
MARGIN = 0.03
# And then by this many of their standard deviations, since every resolution is a try.
_SURE = 4.5
# A graph of this many edges gets the benefit of every doubt. Each doubling asks a deviation more.
_FEW_EDGES = 32
# Chance lets an edge stay inside about once in √degree. This many times that needs no test.
_BEYOND_DOUBT = 1.5
# With so many entries, copies differ by only a few percent.
_STEADY_ENTRIES = 2000
# Beating one such copy's modularity Q by this share of Q (1 − Q) needs no further copies.
_BEYOND_ONE_COPY = 0.35
# So many edges are enough to estimate chance by.
_SAMPLED_EDGES = 10_000


def is_clear(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> bool:
    """Say whether the survey's communities are so far beyond chance that they need no test."""
    neutral = fits[neutral_index(graph, fits)]
    found = neutral.modularity.mean()
    beats_one = found > 1 - neutral.resolution + 1e-9
    return bool(beats_one and is_beyond_doubt(graph, found, neutral.resolution))


def tested(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> tuple[Verdict, Flags | bool]:
    """Return the verdict, and which resolutions remain in the running."""
    ladder, neutral = [each.resolution for each in fits], neutral_index(graph, fits)
    found = np.array([each.modularity.mean() for each in fits])
    if found[neutral] <= 1 - ladder[neutral] + 1e-9:
        return "no structure", True  # Nothing beats a single community.

    by_chance = _shuffled_modularities(graph, ladder)
    excess = found - by_chance.mean(axis=1) - MARGIN * abs(by_chance[neutral].mean()) - 1e-9
    deviations = np.max(excess / (by_chance.std(axis=1, ddof=1) + 1e-12))
    if deviations > _SURE:
        return "structure", excess > 0
    asked = np.log2(graph.entries / 2 / _FEW_EDGES)
    return "undecided" if asked <= 0 or deviations > asked else "no structure", True


def is_beyond_doubt(graph: QuotientGraph, modularity: float, resolution: float) -> bool:
    """Say whether a formula, or one quick search of one copy, makes the full test needless."""
    estimate = _chance_modularity(graph)
    if modularity > _BEYOND_DOUBT * estimate:
        return True
    if modularity <= estimate or graph.entries < _STEADY_ENTRIES:
        return False
    rng = np.random.default_rng(1)
    copy = Shuffler(graph).copies(1, rng)
    by_chance = copy.modularity(Search(resolution, rng).fresh(copy), resolution)
    return modularity > beyond_one_copy(by_chance)


def beyond_one_copy(by_chance: float) -> float:
    """Return the modularity that is surely more than chance, given that of one shuffled copy."""
    return by_chance * (1 + MARGIN + _BEYOND_ONE_COPY * (1 - by_chance))


def _shuffled_modularities(graph: QuotientGraph, ladder: list[float]) -> Floats:
    """Survey shuffled copies, and return resolutions × copies."""
    rng, shuffler, sizes = np.random.default_rng(1), Shuffler(graph), batch_sizes(graph)
    # Copies of a small graph differ more, and their spread takes more of them to measure.
    count = 2 * sizes[0] if sizes[0] > 1 else 1
    copies = graph.context.map(partial(shuffler.copies, count), rng.spawn(len(sizes)))
    fits = survey(copies, graph.size, ladder, rng)
    ended = [fits[-1].fit.modularity(lower) for lower in ladder[len(fits) :]]
    return np.array([each.modularity for each in fits] + ended)


def _chance_modularity(graph: QuotientGraph) -> float:
    """Estimate what a search reaches by chance, from the end of each edge that has fewer edges."""
    starts, neighbours, weights = graph.edges
    degrees = np.diff(starts).astype(np.float64)
    if len(weights) > 1:
        squares = np.add.reduceat(np.append(weights, 0) ** 2, starts[:-1])
        degrees = np.maximum(graph.mass**2 / np.maximum(squares, 1e-300), 1)
    sample = np.arange(0, graph.entries, 1 + graph.entries // _SAMPLED_EDGES)
    ends = np.searchsorted(starts, sample, side="right") - 1, neighbours[sample]
    luck = np.minimum(degrees[ends[0]], degrees[ends[1]]) ** -0.5
    return float(np.average(luck, weights=np.abs(weights[sample]) if len(weights) > 1 else None))
