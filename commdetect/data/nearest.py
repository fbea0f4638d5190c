"""Finds each point's nearest others: in a k-d tree, among all points, or in cells of k-means."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..base.factors import indicator
from ..base.rows import shares
from ..base.threads import serial_blas
from .context import Context

Points = NDArray[Any]
"""In double precision, or within the search in cells also in single."""
Found = tuple[Points, NDArray[np.intp]]
"""A row for each asking point: the distances to its nearest, rising, and which those are."""

TIE_LENGTH = 1e-6
"""Points are moved this far at random, so that chance and not position decides equal distances."""
_TIE_COLUMNS = 8
# In more columns, a k-d tree visits so many points that comparing them all is faster.
_MAX_TREE_COLUMNS = 6
_MAX_EXACT_ROWS = 15_000
# So many distances are held at once.
_BLOCK = 2**21

# The search in cells is tuned on so many points, to find this share of their true nearest.
_TRIAL_POINTS = 100
_RECALL = 0.98
# Whatever the recall, a point is a candidate in at most so many cells, or in a narrow table in as
# many as cost the same as these do in a table of this many columns.
_MAX_CELLS = 16
_WIDE_COLUMNS = 300
# Keeping a distance or dropping it costs as much as this many columns do.
_OVERHEAD_COLUMNS = 32
# The cells need only be compact, so k-means is short and runs on a sample.
_LLOYD_STEPS = 3
_LLOYD_POINTS_A_CELL = 32


def nearest(
    points: Points, count: int, metric: str = "euclidean", context: Context | None = None
) -> Found:
    """Return the distances to each row's ``count`` nearest other rows, and those rows.

    It is exact up to 6 columns or 15,000 rows. Beyond both it is approximate, in O(n√n) time.
    """
    rng, (height, width) = np.random.default_rng(0), points.shape
    context = context or Context()
    ties = rng.standard_normal((height, _TIE_COLUMNS))
    ties /= np.linalg.norm(ties, axis=1, keepdims=True)
    if width > _MAX_TREE_COLUMNS and height > _MAX_EXACT_ROWS:
        distances, found = _in_cells(points, ties, count + 1, metric, rng, context)
    else:
        points = np.hstack([points, TIE_LENGTH * ties])
        search = _in_tree if width <= _MAX_TREE_COLUMNS else nearest_among
        distances, found = search(points, points, count + 1, metric, context)
    is_self = found == np.arange(height)[:, None]
    is_self[:, -1] |= ~is_self.any(axis=1)
    distances = distances[~is_self].reshape(height, count).clip(min=TIE_LENGTH)
    return distances, found[~is_self].reshape(height, count)


@serial_blas()
def nearest_among(
    known: Points,
    asked: Points,
    count: int,
    metric: str = "euclidean",
    context: Context | None = None,
) -> Found:
    """Return the distances from each ``asked`` point to its nearest ``known`` ones, and those."""
    offsets, step = _offsets(known, metric), max(_BLOCK // len(known), 128)
    blocks = (context or Context()).map(
        lambda first: _compared(known, offsets, asked[first : first + step], count, metric),
        range(0, len(asked), step),
    )
    distances, found = map(np.vstack, zip(*blocks, strict=True))
    return distances, found


def _in_tree(known: Points, asked: Points, count: int, metric: str, context: Context) -> Found:
    from scipy.spatial import KDTree

    power, ranks = 1 if metric == "manhattan" else 2, np.arange(1, count + 1)
    return KDTree(known).query(asked, ranks, p=power, workers=context.n_jobs)


@serial_blas()
def _in_cells(
    points: Points, ties: Points, count: int, metric: str, rng: Generator, context: Context
) -> Found:
    """Compare the points of each cell with all those that have it among their nearest cells."""
    height = len(points)
    trial = rng.choice(height, _TRIAL_POINTS, replace=False)
    trial_found = nearest_among(points, points[trial], count, metric)[1]
    points = _prepared(points, ties, trial, trial_found[:, -1])
    centres = _centres(points, rng, context)
    probes = _cells_needed(centres, points[trial], points[trial_found.ravel()], metric)
    near = _nearest_cells(centres, points, probes, context)
    owners = indicator(near[:, 0], len(centres)).T.tocsr()
    candidates = indicator(near.ravel(), len(centres)).T.tocsr()
    distances, found = np.empty((height, count)), np.empty((height, count), dtype=np.intp)
    offsets = _offsets(points, metric)

    def search(cell: int) -> None:
        own = owners.indices[owners.indptr[cell] : owners.indptr[cell + 1]]
        others = candidates.indices[candidates.indptr[cell] : candidates.indptr[cell + 1]]
        others = others // near.shape[1] if len(others) > count else np.arange(height)
        known, known_offsets = points[others], offsets[others]
        for block in np.array_split(own, 1 + len(own) * len(others) // _BLOCK):
            distances[block], places = _compared(known, known_offsets, points[block], count, metric)
            found[block] = others[places]

    context.map(search, np.unique(near[:, 0]))
    return distances, found


def _prepared(
    points: Points, ties: Points, trial: NDArray[np.intp], last_neighbours: NDArray[np.intp]
) -> Points:
    """Centre the points and add the ties, in single precision if that tells neighbours apart."""
    centre = np.median(points[trial], axis=0)
    radius = np.quantile(np.linalg.norm(points[trial] - points[last_neighbours], axis=1), 0.05)
    extent = np.quantile(np.linalg.norm(points[trial] - centre, axis=1), 0.95)
    is_coarse = radius > extent / 10
    shape = len(points), points.shape[1] + _TIE_COLUMNS
    prepared = np.empty(shape, np.float32 if is_coarse else np.float64)
    np.subtract(points, centre, out=prepared[:, :-_TIE_COLUMNS])
    # Ties must be broken by more than the rounding errors, which favour the same points each time.
    prepared[:, -_TIE_COLUMNS:] = ties * (radius / 100 if is_coarse else TIE_LENGTH)
    return prepared


def _centres(points: Points, rng: Generator, context: Context) -> Points:
    """Return about 2√n centres, by a few steps of k-means on a sample."""
    count = 2 * int(np.sqrt(len(points)))
    sample = points[rng.permutation(len(points))[: _LLOYD_POINTS_A_CELL * count]]
    centres = sample[:count]
    for _ in range(_LLOYD_STEPS):
        homes = np.unique_inverse(_nearest_cells(centres, sample, 1, context).ravel())[1]
        centres = shares(indicator(homes).T).astype(points.dtype) @ sample
    return centres


def _cells_needed(centres: Points, trial: Points, neighbours: Points, metric: str) -> int:
    """Return in how many cells a point must be a candidate, for the trial to find its nearest."""
    if metric == "manhattan":  # It has no matrix product, so that no table counts as narrow.
        affordable = _MAX_CELLS
    else:
        saving = (_WIDE_COLUMNS + _OVERHEAD_COLUMNS) / (trial.shape[1] + _OVERHEAD_COLUMNS)
        affordable = int(_MAX_CELLS * max(saving, 1))
    homes = _nearest_cells(centres, trial, 1, Context()).repeat(len(neighbours) // len(trial), 0)
    scores = _offsets(centres) - neighbours @ centres.T
    ranks = (scores <= np.take_along_axis(scores, homes, axis=1)).sum(axis=1)
    return min(int(np.ceil(np.quantile(ranks, _RECALL))), affordable)


def _nearest_cells(
    centres: Points, points: Points, count: int, context: Context
) -> NDArray[np.intp]:
    """Return each point's ``count`` nearest centres, with the very nearest first."""
    offsets, step = _offsets(centres), _BLOCK // len(centres)

    def of_block(first: int) -> NDArray[np.intp]:
        scores = offsets - points[first : first + step] @ centres.T
        if count == 1:
            return scores.argmin(axis=1, keepdims=True)
        near = scores.argpartition(count - 1, axis=1)[:, :count]
        return np.take_along_axis(near, np.take_along_axis(scores, near, 1).argsort(axis=1), 1)

    return np.vstack(context.map(of_block, range(0, len(points), step)))


def _offsets(points: Points, metric: str = "euclidean") -> Points:
    """Half a squared distance is the two points' offsets less their product."""
    return np.vecdot(points, points) / 2 if metric == "euclidean" else np.zeros(len(points))


def _compared(known: Points, offsets: Points, asked: Points, count: int, metric: str) -> Found:
    from .selection import least_scores

    if metric == "manhattan":
        from scipy.spatial.distance import cdist

        return least_scores(offsets, -cdist(asked, known, "cityblock"), count)
    scores, found = least_scores(offsets, asked @ known.T, count)
    return np.sqrt(2 * (scores + _offsets(asked)[:, None]).clip(min=0)), found
