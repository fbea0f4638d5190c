"""Tells a table whose rows form clusters from one that is a single cloud.

Nearest rows form patches in any cloud, so their graph beats any rewired copy. The rival here is
the graph of a table that has the same correlations and the same shape in each column, but one peak.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import dijkstra

from commdetect import Context, Matrix, Neighbours, View

from ...core.arrays import Floats, Ints, edges_of
from ...core.quotient import QuotientGraph
from ..graph.survey import survey
from .rows import (
    MAX_DIMENSIONS,
    MIN_ROWS,
    has_piles,
    inverse_dimensions,
    kernel_graph,
    linear_dimensions,
)

# Most tables show their clusters in so many rows. Many small or faint ones show only in all.
_SAMPLE = 1500
# The table must lose less modularity than its copies: by this share, and three deviations more.
_MARGIN = 0.04
# A sheet is unrolled by the lengths of the paths from so many rows.
_LANDMARKS = 50


def is_clustered(table: View, context: Context, part: Ints | None = None) -> bool:
    """Say whether the distinct rows, or a ``part`` of them, divide more cleanly than clouds do."""
    rng, rows = np.random.default_rng(0), table.neighbours
    part = np.arange(len(rows.points), dtype=np.int32) if part is None else part
    if len(part) < MIN_ROWS or has_piles(rows):
        return len(part) > 1
    samples = [rng.permutation(part)[:_SAMPLE]] if len(part) > 2 * _SAMPLE else []
    return any(_beats_clouds(table, each, rng, context) for each in [*samples, part])


def single_clouds(table: View, part: Ints, rng: Generator) -> Iterator[Neighbours]:
    """Yield tables like these distinct rows, but with one peak: more of them if they are short."""
    rows, height = table.neighbours, len(part)
    count = int(np.clip(4 * _SAMPLE // height, 4, 8))
    if table.space.is_sparse:
        for _ in range(count):
            shuffled = _shuffled(table.matrix[rows.firsts[part]], rng)
            yield replace(table, matrix=shuffled, present=np.ones(height, dtype=bool)).neighbours
    else:
        for points in _clouds(_unrolled(rows, part, rng), count, rng):
            yield replace(rows, points=points, kinds=np.arange(height))


def _beats_clouds(table: View, part: Ints, rng: Generator, context: Context) -> bool:
    rows = table.neighbours
    own = rows if len(part) == len(rows.points) else replace(rows, points=rows.points[part])
    chance = [_log_losses(cloud, rng, context) for cloud in single_clouds(table, part, rng)]
    gain = np.mean(chance, axis=0) - _log_losses(own, rng, context)
    least = max(_MARGIN, len(part) ** -0.5)
    return bool((gain > least + 3 * np.std(chance, axis=0)).any())


def _log_losses(rows: Neighbours, rng: Generator, context: Context) -> Floats:
    """Return log(1 − modularity) at the resolutions 8, 4, 2 and so on, in the rows' graph."""
    context.progress("Comparing with single clouds", 0, None)
    rows.search(context)
    graph = QuotientGraph.from_edges(edges_of(kernel_graph(rows)), False, context)
    ladder = (2.0 ** np.arange(3, -8, -1)).tolist()
    fits = survey([graph], graph.size, ladder, rng)
    found = (fits[min(at, len(fits) - 1)].fit.modularity(x)[0] for at, x in enumerate(ladder))
    # One search's luck is halved by averaging each resolution with its neighbours.
    return np.convolve(np.log([1 - modularity for modularity in found]), [1 / 3] * 3, "valid")


def _shuffled(table: Matrix, rng: Generator) -> csr_array:
    """Deal each column's entries out to random rows. Its one peak is at zero already."""
    columns = csc_array(table, copy=True)
    rows = [rng.choice(table.shape[0], count, replace=False) for count in np.diff(columns.indptr)]
    return csc_array((columns.data, np.concatenate(rows), columns.indptr), table.shape).tocsr()


def _unrolled(rows: Neighbours, part: Ints, rng: Generator) -> Floats:
    """Return these points, laid flat by Isomap if they lie on a curved line, sheet or solid.

    Clouds would fill the space around it, and more dimensions make a cloud harder to divide.
    """
    points, (distances, found) = rows.points[part], rows.nearest
    dimensions = max(round(1 / max(inverse_dimensions(rows)[part].mean(), 1e-9)), 1)
    if dimensions > MAX_DIMENSIONS or dimensions >= linear_dimensions(points):
        return points
    starts = np.arange(len(found) + 1) * found.shape[1]
    steps = csr_array((distances.ravel(), found.ravel(), starts), shape=(len(found),) * 2)
    landmarks = rng.permutation(part)[:_LANDMARKS]
    squares = dijkstra(steps, directed=False, indices=landmarks)[:, part].T ** 2
    if np.isinf(squares).any():
        return points
    squares -= squares.mean(axis=0)
    axes, variances, _ = np.linalg.svd(squares - squares.mean(axis=1, keepdims=True), False)
    # Close pairs of rows also give a low dimension, but then it does not explain the paths.
    is_flat = np.square(variances[:dimensions]).sum() > 0.95 * np.square(variances).sum()
    return axes[:, :dimensions] * np.sqrt(variances[:dimensions]) if is_flat else points


def _clouds(points: Floats, count: int, rng: Generator) -> Iterator[Floats]:
    """Draw Gaussian rows with the same covariance, then give each column its own single peak."""
    _, spreads, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    shares = np.linspace(0, 1, min(50, 1 + len(points) // 10) + 1)
    quantiles = [_single_peaked(column) for column in np.quantile(points, shares, axis=0).T]
    is_on_sphere = np.allclose(np.linalg.norm(points, axis=1), 1)
    for _ in range(count):
        rows = np.linalg.qr(rng.standard_normal((len(points), len(spreads))))[0] * spreads @ axes
        for column, own in zip(rows.T, quantiles, strict=True):
            column[column.argsort()] = np.interp(np.sort(rng.random(len(points))), shares, own)
        # Rows that are compared by angle lie on a sphere, and so must their copies.
        yield rows / np.linalg.norm(rows, axis=1, keepdims=True) if is_on_sphere else rows


def _single_peaked(quantiles: Floats) -> Floats:
    """Move the quantiles so that the gaps between them fall and then rise."""
    gaps = np.diff(quantiles)
    peak = gaps.argmin()
    falling = isotonic_regression(gaps[: peak + 1], increasing=False).x[:-1]
    return quantiles[0] + np.cumsum([0, *falling, *isotonic_regression(gaps[peak:]).x])
