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
from ..core.kernels import Floats, Ints, weight_inside
from ..core.leiden import Network, leiden
from .scale import STEP

USUAL = tuple(STEP**power for power in (1, 0, -1, -2))
# Two searches on random graphs differ by up to about this in modularity, however large they are.
SEARCH_NOISE = 0.01


def excess_over_chance(
    graph: Graph, network: Network, trials: list[Candidate], context: Context
) -> list[float]:
    """Return by how much each trial's modularity exceeds that of a rewired graph."""
    rewired = Network.of(_rewired(graph, context.rng))
    by_chance = optima(rewired, USUAL, context)
    excesses = []
    for trial in trials:
        resolution = trial.resolution
        # The search may have merged everything there, yet stopped at two or three groups here.
        alike = _settled(rewired, trial.labels, resolution, context.rng, keep_count=True)
        chance = max(
            _modularity(rewired, own, resolution) for own in (by_chance[resolution], alike)
        )
        excesses.append(_modularity(network, trial.labels, resolution) - chance)
    return excesses


def concentration(network: Network, labels: Ints) -> float:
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


def _modularity(network: Network, labels: Ints, resolution: float) -> float:
    inside = weight_inside(network.edges, labels, int(labels.max()) + 1).sum()
    return inside / (network.mass.sum() or 1.0) - resolution * concentration(network, labels)


def optima(network: Network, resolutions: tuple[float, ...], context: Context) -> dict[float, Ints]:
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
    network: Network, labels: Ints, resolution: float, rng: Generator, keep_count: bool = False
) -> Ints:
    before, quality = -np.inf, _modularity(network, labels, resolution)
    while quality - before > SEARCH_NOISE / 10:
        labels = leiden(network, resolution, rng, labels, keep_count)
        before, quality = quality, _modularity(network, labels, resolution)
    return labels
