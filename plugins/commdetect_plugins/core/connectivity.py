"""Makes communities connected."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from commdetect import strongest

from .arrays import Ints, entries_of, sums
from .grouping import connected_pieces
from .quotient import QuotientGraph

# Combines a label and a parent into one 32-bit key. Overflow is intended.
_HASH_MULTIPLIER = np.int32(1_000_000_007)


def mended(
    graph: QuotientGraph, labels: Ints, resolution: float, homes: Ints | None = None
) -> Ints:
    """Return labels whose communities are connected, with no node alone that has a neighbour.

    The heaviest connected piece of a community keeps its label. Any other joins a neighbouring
    piece if that raises modularity, and otherwise gets a new label. ``homes`` has the labels of a
    coarser level, whose boundaries no community may cross.
    """
    homes = np.zeros(graph.size, dtype=np.int32) if homes is None else homes
    labels = np.where(labels < 0, labels.max() + 1, labels)
    pieces = connected_pieces(graph.edges, labels + homes * _HASH_MULTIPLIER)
    count, mass, sizes = pieces.max() + 1, sums(pieces, graph.mass), np.bincount(pieces)
    label_of, home_of = np.empty((2, count), dtype=np.int32)
    label_of[pieces], home_of[pieces] = labels, homes
    lightest_first = np.argsort(mass, kind="stable")
    heaviest = np.empty(labels.max() + 1, dtype=np.intp)
    heaviest[label_of[lightest_first]] = lightest_first
    is_stray = (heaviest[label_of] != np.arange(count)) | (sizes == 1)
    if not is_stray.any():
        return labels

    movers, targets, ties = _weights_between(graph, pieces, np.flatnonzero(is_stray[pieces]))
    gains = ties - graph.price(resolution) * mass[movers] * mass[targets]
    allowed = (home_of[movers] == home_of[targets]) & (movers != targets) & (ties > 0)
    allowed &= (gains > 0) | (sizes[movers] == 1)
    best = strongest(
        csr_array((gains[allowed], (movers[allowed], targets[allowed])), (count, count))
    )
    moving = np.flatnonzero(best >= 0)
    joined = coo_array((np.ones(len(moving)), (moving, best[moving])), (count, count))
    n_groups, group_of = connected_components(joined, directed=False)

    number = np.full(n_groups, -1, dtype=np.int32)
    keeps = (heaviest[label_of] == np.arange(count)) & (best < 0)
    number[group_of[keeps]] = label_of[keeps]
    number[number < 0] = labels.max() + 1 + np.arange(np.count_nonzero(number < 0))
    return number[group_of][pieces]


def _weights_between(
    graph: QuotientGraph, pieces: Ints, nodes: np.ndarray
) -> tuple[Ints, Ints, np.ndarray]:
    """Sum the edges of these ``nodes`` by pair of pieces. Return sources, targets and weights."""
    starts, neighbours, weights = graph.edges
    places, entries = entries_of(starts, nodes)
    pairs = pieces[nodes[places]], pieces[neighbours[entries]]
    values = weights[entries * (len(weights) > 1)].astype(np.float64)
    summed = csr_array((values, pairs), (pieces.max() + 1,) * 2).tocoo()
    return summed.row, summed.col, summed.data
