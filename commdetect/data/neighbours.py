"""Joins the similar rows of a table, so that the table can stand in for a graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..base.factors import Matrix
from .graph import Graph

_MOST_NEIGHBOURS = 15
# Taller tables are searched within random cells of this many rows, in several rounds.
_EXACT_ROWS, _CELL_ROWS, _ROUNDS = 4000, 1000, 8


def neighbour_graph(nodes: list[Hashable], table: Matrix, present: NDArray[np.bool_]) -> Graph:
    """Join each present row to its nearest; a pair that choose each other get twice the weight."""
    rows = np.flatnonzero(present)
    if len(rows) < 2 or not _squared_norms(points := points_of(table[rows], table[rows])).any():
        return Graph.edgeless(nodes)
    found, distances = nearest(points, _count(len(rows)))
    kept = _are_alike(points, points, found, distances)
    graph = Graph.from_edges(nodes, rows[np.nonzero(kept)[0]], rows[found[kept]])
    return Graph(nodes, graph.adjacency, graph.loops)


def ties_to(table: Matrix, present: NDArray[np.bool_], new: Matrix) -> csr_array:
    """Return a matrix with a row for each of ``new``, and 1 at its nearest rows of the table."""
    from sklearn.neighbors import NearestNeighbors

    rows, shape = np.flatnonzero(present), (new.shape[0], len(present))
    if not (len(rows) and shape[0]):
        return csr_array(shape)
    known, asked = (points_of(part, table[rows]) for part in (table[rows], new))
    distances, found = NearestNeighbors(n_neighbors=_count(len(rows))).fit(known).kneighbors(asked)
    kept = _are_alike(asked, known, found, distances**2)
    return csr_array((np.ones(kept.sum()), (np.nonzero(kept)[0], rows[found[kept]])), shape=shape)


def _count(height: int) -> int:
    return min(_MOST_NEIGHBOURS, int(np.sqrt(height)))


def points_of(rows: Any, table: Any) -> Matrix:
    """Return the rows on the table's scale, ready to be compared by Euclidean distance.

    Each column is scaled to a range of 1. A table of mostly zeros, such as word counts, is also
    weighted by idf and gives sparse unit rows; in any other, a missing value takes the mean.
    """
    height, width = table.shape
    uses = (table != 0).sum(axis=0)
    if 4 * uses.sum() < height * width:
        points = csr_array(rows, copy=True)
        points.data = np.nan_to_num(points.data)
        points.eliminate_zeros()
        peaks = np.nan_to_num(abs(csr_array(table)).nanmax(axis=0).toarray())
        rarity = 1 + np.log(height / np.maximum(uses, 1))
        points.data *= (rarity / np.where(peaks > 0, peaks, 1))[points.indices]
        points.data /= np.repeat(np.sqrt(_squared_norms(points)), np.diff(points.indptr))
        return points
    cells, known = (np.ma.masked_invalid(t.toarray() if issparse(t) else t) for t in (rows, table))
    return ((cells - known.mean(axis=0)) / np.ma.ptp(known, axis=0)).filled(0)


def _are_alike(
    asked: Matrix, known: Matrix, found: NDArray[np.intp], distances: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Rule out sparse rows that share no column: they are nearest only for want of others."""
    if not issparse(known):
        return np.ones(found.shape, dtype=bool)
    return distances < _squared_norms(asked)[:, None] + _squared_norms(known)[found] - 1e-6


def nearest(points: Matrix, count: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return each row's ``count`` nearest other rows, and the squared distances to them.

    The search is exact for a few thousand rows, and approximate, in O(n log n) time, beyond.
    """
    rng, height = np.random.default_rng(0), points.shape[0]
    everyone = np.arange(height)
    if height <= _EXACT_ROWS:
        return _nearest_within(points, everyone, count, rng)
    found: Any = np.empty((height, _ROUNDS, count), dtype=np.intp)
    distances: Any = np.empty(found.shape)
    for turn in range(_ROUNDS):
        for cell in _cells(points, everyone, rng):
            found[cell, turn], distances[cell, turn] = _nearest_within(points, cell, count, rng)
    found, distances = found.reshape(height, -1), distances.reshape(height, -1)
    order = np.argsort(found, axis=1)
    found, distances = (np.take_along_axis(part, order, axis=1) for part in (found, distances))
    distances[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf
    best = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return np.take_along_axis(found, best, axis=1), np.take_along_axis(distances, best, axis=1)


def _cells(
    points: Matrix, rows: NDArray[np.intp], rng: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Halve the rows, again and again, along a random direction in which they spread widely."""
    if len(rows) <= _CELL_ROWS:
        yield rows
        return
    block, place = points[rows], rng.standard_normal(len(rows))
    for _ in range(2):
        place = block @ (block.T @ (place - place.mean()))
    for half in np.array_split(rows[np.lexsort([rng.random(len(rows)), place])], 2):
        yield from _cells(points, half, rng)


def _nearest_within(
    points: Matrix, rows: NDArray[np.intp], count: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    from sklearn.metrics.pairwise import euclidean_distances
    from sklearn.neighbors import NearestNeighbors

    distances = euclidean_distances(points[rows], squared=True)
    # Ties go by chance: going by position would turn the first of many equal rows into hubs.
    distances += 1e-10 * rng.random(distances.shape, dtype=np.float32)
    np.fill_diagonal(distances, 0)
    search = NearestNeighbors(n_neighbors=count, metric="precomputed").fit(distances)
    distances, found = search.kneighbors()
    return rows[found], distances


def _squared_norms(points: Matrix) -> NDArray[np.float64]:
    return (points * points).sum(axis=1)
