"""Finds the communities where views split the nodes in different ways."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import entr, xlogy

from commdetect import Context, Graph, indicator, shares, strongest

from ...core.arrays import Floats, Ints
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.relations import relations_of
from .trust import SURE_Z
from .weighing import NEGLIGIBLE, Weighed

MIN_KEPT = 0.9
"""Labels miss a view's communities if they explain less than this share of what others do."""

# Crossing more views than this leaves cells of a few nodes.
_MAX_CROSSED = 3
# Unrelated partitions have less mutual information than this share of the coarser one's entropy.
# Related views are left to the search of their sum, which finds nested communities as levels.
_MAX_SHARED = 0.25


def likeliest(found: Ints, weighed: Weighed, context: Context) -> Ints:
    """Return ``found``, or as many cells of the views' own partitions if they fit better.

    Where views split the nodes in different ways, their sum fits one of those ways best.
    """
    own = _own_partitions(weighed, weighed.weights, context)
    if len(own) < 2:
        return found
    cells = _cells(own)
    crossed = _with_others_joined(np.where(cells <= found.max(), cells, -1), weighed)
    rivals = [found, crossed] if crossed.max() == found.max() else [found]
    return max(rivals, key=lambda rival: block_gain(weighed.layers, weighed.weights, rival))


def crossed_graphs(found: Ints, weighed: Weighed, context: Context) -> Ints | None:
    """Return the cells of the graph views' own partitions, if ``found`` misses what they explain.

    Tables take no part, since the patches of a neighbour graph would pass for communities.
    """
    weights = weighed.weights * (weighed.is_graph & (weighed.evidence.z > SURE_Z))
    own = _own_partitions(weighed, weights, context)
    if not any(all(_are_unrelated(one, x) for x in own if x is not one) for one in own):
        return None
    cells, n = _cells(own), len(found)
    sizes = np.bincount(cells)[cells]
    if_independent = n * np.prod([np.bincount(labels)[labels] / n for labels in own], axis=0)
    # Where views agree, their few disputed nodes make cells far smaller than independent views do.
    is_kept = sizes > np.maximum(if_independent / 2, np.log(n))
    if not is_kept.any():
        return None
    kept = np.full(n, -1)
    kept[is_kept] = np.unique(cells[is_kept], return_inverse=True)[1]
    crossed = _with_others_joined(kept, weighed)
    before, after = (_evidence(weighed.layers, weights, x) for x in (found, crossed))
    return crossed if max(before, 0) < MIN_KEPT * after else None


def _own_partitions(weighed: Weighed, weights: Floats, context: Context) -> list[Ints]:
    """Return the communities of each of the heaviest views, or none if only one view counts."""
    heaviest = np.argsort(-weights, kind="stable")[:_MAX_CROSSED]
    heaviest = heaviest[weights[heaviest] > NEGLIGIBLE]
    return [_alone(weighed, at, context) for at in heaviest] if len(heaviest) > 1 else []


def _are_unrelated(one: Ints, other: Ints) -> bool:
    first, second, joint = (_entropy(x) for x in (one, other, _cells([one, other])))
    return first + second - joint < _MAX_SHARED * min(first, second)


def _entropy(labels: Ints) -> float:
    return float(entr(np.bincount(labels + 1) / len(labels)).sum())


def _cells(partitions: list[Ints]) -> Ints:
    """Label the nodes by their combination of communities, with 0 for the commonest."""
    _, cells, sizes = np.unique(partitions, axis=1, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[cells.ravel()].astype(np.int32)


def _with_others_joined(kept: Ints, weighed: Weighed) -> Ints:
    """Put each node with the label -1 in the cell that has most of its weight."""
    votes = strongest(shares(weighed.graph.attraction @ indicator(kept)))
    return np.where(kept < 0, np.maximum(votes, 0), kept).astype(np.int32)


def _evidence(layers: Sequence[Graph], weights: Floats, labels: Ints) -> float:
    """Return the block gain, less the description length of the labels and the rates."""
    used, count = weights > NEGLIGIBLE, labels.max() + 1
    n_rates = count * (count + 1.0) / 2
    rates = n_rates / 2 * used @ np.log1p([layer.n_edges / n_rates for layer in layers])
    return (
        block_gain(layers, used.astype(np.float64), labels) - len(labels) * _entropy(labels) - rates
    )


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
