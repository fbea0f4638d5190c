"""Measures how far a view's edges keep to communities that were found without them.

A search finds communities in any random graph, so a view's fit to them says little. Pairs of nodes
that were held out fall inside those communities more often than chance only if they are real.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from commdetect import Context, Graph, ratio

from ...core.arrays import Floats, Ints
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.relations import graph_with, relations_of, weighted_sum

Finder = Callable[[Graph, Generator], Ints]

_FOLDS = 10
# Further folds are tested only until about this many edges have been searched.
_ENOUGH_EDGES = 300_000
_POWER_STEPS = 40


@dataclass(frozen=True)
class Evidence:
    """For each view, how much its edges keep to some communities."""

    contrast: Floats
    """The log of the rate inside over the rate outside; the reverse, for negative edges."""
    z: Floats
    """The excess over chance, in standard errors."""

    @classmethod
    def of(cls, tallies: Floats) -> Evidence:
        """Summarize views × signs × (weight inside, weight expected inside, all weight)."""
        inside, expected, total = np.moveaxis(tallies, 2, 0)
        signs = np.array([1, -1])
        log_odds = np.log((inside + 1) / (expected + 1))
        log_odds -= np.log((total - inside + 1) / (total - expected + 1))
        variance = ratio(expected * (total - expected), total).sum(axis=1)
        return cls(
            np.maximum(ratio((log_odds * total) @ signs, total.sum(axis=1)), 0),
            ratio((inside - expected) @ signs, np.sqrt(np.maximum(variance, 0))),
        )

    def where(self, kept: np.ndarray, other: Evidence) -> Evidence:
        return Evidence(
            np.where(kept, self.contrast, other.contrast), np.where(kept, self.z, other.z)
        )


def held_out(layers: Sequence[Graph], weights: Floats, search: Finder, context: Context) -> Floats:
    """Tally each fold's pairs of nodes against the communities that all other pairs give."""
    # The product of two nodes' keys hashes the pair, alike in both directions and in every view.
    keys = context.rng.integers(2**64, size=layers[0].n_nodes, dtype=np.uint64) | np.uint64(1)
    whole = weighted_sum(layers, weights)

    def part(graph: Graph, fold: int, held: bool) -> Graph:
        edges = graph.adjacency
        hashes = np.repeat(keys, np.diff(edges.indptr)) * keys[edges.indices] >> np.uint64(40)
        kept = csr_array(edges, copy=True)
        kept.data *= (hashes % _FOLDS == fold) == held
        kept.eliminate_zeros()
        return graph_with(graph, kept)

    def tested(task: tuple[int, Generator]) -> Floats:
        context.progress("Weighing the views", 0, None)
        labels = search(part(whole, task[0], held=False), task[1])
        return tally([part(layer, task[0], held=True) for layer in layers], labels, layers)

    folds = int(np.clip(_ENOUGH_EDGES / (whole.n_edges + 1), 1, _FOLDS))
    return np.sum(context.map(tested, enumerate(context.rng.spawn(folds))), axis=0)


def tally(layers: Sequence[Graph], labels: Ints, wholes: Sequence[Graph] = ()) -> Floats:
    """Count edges for :meth:`Evidence.of`. Chance goes by the degrees in ``wholes``, if given."""
    tallies = np.zeros((len(layers), 2, 3))
    sources = {
        (relation.view, relation.sign): relation.counts
        for relation in relations_of(wholes or layers)
    }
    for relation in relations_of(layers):
        degrees, edges = sources[relation.view, relation.sign].sum(axis=1), relation.counts.tocoo()
        volumes, own = np.bincount(labels, degrees), degrees @ degrees
        chance = (volumes @ volumes - own) / (degrees.sum() ** 2 - own)
        inside, total = edges.data @ (labels[edges.row] == labels[edges.col]), edges.data.sum()
        tallies[relation.view, int(relation.sign < 0)] = inside / 2, chance * total / 2, total / 2
    return tallies


def communities(graph: Graph, rng: Generator) -> Ints:
    return Search(1.0, rng).leiden(QuotientGraph.of(graph))


def halves(graph: Graph, rng: Generator) -> Ints:
    """Split by the leading eigenvector of modularity, which sees fainter structure than Leiden."""
    mass = graph.attraction.sum(axis=1)
    # Adding the mean degree keeps the vector from settling on a few nodes of low degree.
    damping = ratio(np.ones(len(mass)), mass + mass.mean(), fill=1.0)
    vector = rng.standard_normal(len(mass))
    for _ in range(_POWER_STEPS):
        pull = graph.adjacency @ vector - ratio(mass * (mass @ vector), mass.sum())
        # The shift favours the largest eigenvalue over the most negative one.
        vector = damping * pull + vector / 4
        vector = ratio(vector, np.abs(vector).max())
    return (vector > 0).astype(np.int32)
