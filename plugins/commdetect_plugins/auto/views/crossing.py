"""Finds a given number of communities where views split the nodes in different ways."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from commdetect import Context, Graph, indicator, shares, strongest

from ...core.arrays import Floats, Ints
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.relations import relations_of
from .weighing import NEGLIGIBLE, Weighed

# Crossing more views than this leaves cells of a few nodes.
_MAX_CROSSED = 3


def likeliest(found: Ints, weighed: Weighed, context: Context) -> Ints:
    """Return ``found``, or the crossed partitions of the views if they explain them better.

    Where views split the nodes in different ways, their sum fits one of those ways best.
    """
    heaviest = np.argsort(-weighed.weights, kind="stable")[:_MAX_CROSSED]
    own = [_alone(weighed, at, context) for at in heaviest if weighed.weights[at] > NEGLIGIBLE]
    if len(own) < 2:
        return found
    # The largest cells stay, and take in the other nodes.
    _, cells, sizes = np.unique(own, axis=1, return_inverse=True, return_counts=True)
    places = np.argsort(np.argsort(-sizes, kind="stable"))[cells.ravel()]
    kept = np.where(places <= found.max(), places, -1)
    votes = strongest(shares(weighed.graph.attraction @ indicator(kept)))
    crossed = np.where(kept < 0, np.maximum(votes, 0), kept).astype(np.int32)
    rivals = [found, crossed] if crossed.max() == found.max() else [found]
    return max(rivals, key=lambda rival: block_gain(weighed.layers, weighed.weights, rival))


def _alone(weighed: Weighed, at: int, context: Context) -> Ints:
    """Search one view coarsely, and a table more so, since its graph falls into patches."""
    graph = QuotientGraph.of(weighed.layers[at])
    search = Search(0.7 if weighed.views[at].is_graph else 0.2, context.rng)
    return search.leiden(graph, search.leiden(graph))


def block_gain(layers: Sequence[Graph], weights: Floats, labels: Ints) -> float:
    """Return the log-likelihood gained by a rate for every view and pair of communities."""
    members, gain = indicator(labels), 0.0
    for relation in relations_of(layers):
        between = members.T @ relation.counts @ members
        volumes, total = between.sum(axis=1), between.sum()
        fit = (xlogy(between.data, between.data).sum() + xlogy(total, total)) / 2
        gain += weights[relation.view] * (fit - xlogy(volumes, volumes).sum())
    return gain
