"""Tells weak communities from those that any random graph has.

The cost of the labels is a strict test: communities can be recovered well before they pay for it.
So where none do, the graph's modularity is set against that of a rewired copy.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.sparse import triu

from commdetect import Context, Graph

from ..core.evidence import Candidate
from ..core.kernels import Floats, Ints
from ..core.leiden import QuotientGraph, leiden
from .scale import STEP

USUAL = tuple(STEP**power for power in (1, 0, -1, -2))
# Two searches on random graphs differ by up to about this in modularity, however large they are.
SEARCH_NOISE = 0.01


def excess_over_chance(
    graph: Graph, network: QuotientGraph, trials: list[Candidate], context: Context
) -> list[float]:
    """Return by how much each trial's modularity exceeds that of a rewired graph."""
    rewired = QuotientGraph.of(_rewired(graph, context.rng))
    by_chance = optima(rewired, USUAL, context)
    excesses = []
    for trial in trials:
        resolution = trial.resolution
        # The search may have merged everything there, yet stopped at two or three groups here.
        alike = _settled(rewired, trial.labels, resolution, context.rng, keep_count=True)
        chance = max(rewired.modularity(own, resolution) for own in (by_chance[resolution], alike))
        excesses.append(network.modularity(trial.labels, resolution) - chance)
    return excesses


def concentration(network: QuotientGraph, labels: Ints) -> float:
    """Return the chance that two random edge ends are in the same community."""
    mass = np.bincount(labels, network.mass)
    return float(mass @ mass / (mass.sum() ** 2 or 1.0))


def _rewired(graph: Graph, rng: Generator) -> Graph:
    """Return a graph with the same degrees and weights, whose edge ends are paired at random."""
    upper = triu(graph.adjacency, format="coo")
    sources, targets, weights = upper.row, upper.col, upper.data
    # Pairing ends of like weight keeps the strengths, too.
    by_weight = np.lexsort((rng.random(2 * len(weights)), np.tile(_bands(weights), 2)))
    ends = np.concatenate([sources, targets])[by_weight]
    return Graph.from_edges(graph.nodes, ends[::2], ends[1::2], np.tile(weights, 2)[by_weight][::2])


def _bands(weights: Floats) -> Floats:
    return np.sign(weights) * np.exp2(np.round(np.log2(np.abs(weights))))


def optima(
    network: QuotientGraph, resolutions: tuple[float, ...], context: Context
) -> dict[float, Ints]:
    """Return the labels that Leiden settles on at each of the falling resolutions.

    Each starts from the last. From scratch, luck decides whether a low one merges everything.
    """
    found: dict[float, Ints] = {}
    labels = network.singletons()
    for resolution in resolutions:
        context.progress("Searching for weak communities", len(found), len(resolutions))
        found[resolution] = labels = _settled(network, labels, resolution, context.rng)
    return found


def _settled(
    network: QuotientGraph,
    labels: Ints,
    resolution: float,
    rng: Generator,
    keep_count: bool = False,
) -> Ints:
    before, quality = -np.inf, network.modularity(labels, resolution)
    while quality - before > SEARCH_NOISE / 10:
        labels = leiden(network, resolution, rng, labels, keep_count)
        before, quality = quality, network.modularity(labels, resolution)
    return labels
