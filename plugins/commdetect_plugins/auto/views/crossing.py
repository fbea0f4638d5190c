"""Finds a given number of communities where views split the nodes in different ways."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from commdetect import Context, Graph, indicator, shares, strongest

from ...core.arrays import Floats, Ints
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ..poisson.hierarchy import main_labels
from .relations import relations_of
from .scale import scales_of
from .weighing import NEGLIGIBLE, Weighed

# Beyond this many edges, the evidence is too strong for rivals to be close.
_MANY_EDGES = 300_000
_TRIES, _MOST_CROSSED = 4, 3


def likeliest(found: Ints, weighed: Weighed, context: Context) -> Ints:
    """Return the partition of this rank that explains the views best, one view at a time.

    Where views split the nodes in different ways, their sum fits one of those ways best.
    """
    if weighed.graph.n_edges > _MANY_EDGES or len(weighed.layers) == 1:
        return found
    rank = int(found.max()) + 1
    rivals = [found, best_leiden(weighed.graph, 1.0, context), _crossed(weighed, rank, context)]
    rivals = [rival for rival in rivals if rival.max() + 1 == rank]
    return max(rivals, key=lambda rival: block_gain(weighed.layers, weighed.weights, rival))


def _crossed(weighed: Weighed, rank: int, context: Context) -> Ints:
    """Cross the views' own partitions. The largest cells stay, and take in the other nodes."""
    heaviest = np.argsort(-weighed.weights, kind="stable")[:_MOST_CROSSED]
    own = [_alone(weighed, at, context) for at in heaviest if weighed.weights[at] > NEGLIGIBLE]
    if not own:
        return np.zeros(weighed.graph.n_nodes, dtype=np.int32)
    _, cells, sizes = np.unique(own, axis=1, return_inverse=True, return_counts=True)
    places = np.argsort(np.argsort(-sizes, kind="stable"))[cells.ravel()]
    kept = np.where(places < rank, places, -1)
    votes = strongest(shares(weighed.graph.attraction @ indicator(kept)))
    return np.where(kept < 0, np.maximum(votes, 0), kept).astype(np.int32)


def _alone(weighed: Weighed, at: int, context: Context) -> Ints:
    if weighed.views[at].is_graph:
        return best_leiden(weighed.layers[at], 0.7, context)
    only = replace(weighed, weights=np.eye(len(weighed.views))[at])
    start = scales_of(only, replace(context, ranks=None))
    return main_labels(start.layers[start.best or 0])


def best_leiden(graph: Graph, resolution: float, context: Context) -> Ints:
    """Return the best of a few runs of Leiden."""
    network = QuotientGraph.of(graph)

    def run(rng: Generator) -> tuple[float, Ints]:
        context.progress("Comparing scales", 0, None)
        search = Search(resolution, rng)
        labels = search.leiden(network, search.leiden(network))
        return network.modularity(labels, resolution), labels

    tries = int(np.clip(_MANY_EDGES / (4 * graph.n_edges + 1), 1, _TRIES))
    return max(context.map(run, context.rng.spawn(tries)), key=lambda r: r[0])[1]


def block_gain(layers: Sequence[Graph], weights: Floats, labels: Ints) -> float:
    """Return the log-likelihood gained by a rate for every view and pair of communities."""
    members, gain = indicator(labels), 0.0
    for relation in relations_of(layers):
        between = members.T @ relation.counts @ members
        volumes, total = between.sum(axis=1), between.sum()
        fit = (xlogy(between.data, between.data).sum() + xlogy(total, total)) / 2
        gain += weights[relation.view] * (fit - xlogy(volumes, volumes).sum())
    return gain
