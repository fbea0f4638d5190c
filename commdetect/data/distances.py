"""Checks and recognises matrices of distances, and finds coordinates that have those distances."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..base.errors import GraphError
from ..base.rows import ratio

Cells = NDArray[np.float64]

LOOKS_LIKE_DISTANCES = (
    "The matrix looks like distances, but a large entry counts as a strong tie. To cluster by "
    'distance, pass Features(matrix, metric="precomputed"), or --points --distance precomputed.'
)
# Rounding can leave this share of the largest distance where there should be none.
_ROUNDING = 1e-3
# Two directions that differ by up to this share of the largest distance are averaged.
_ASYMMETRY = 0.05
# This many rows span the space, and the others are placed by their distances to those.
_LANDMARKS = 1000
# With fewer rows, ties cannot be told from distances. More than the most add nothing.
_MIN_PROBES, _MAX_PROBES = 10, 30
# Steps of stress majorization. With a third as many, the classes of real tables stay blurred.
_STRESS_STEPS = 60


def require_distances(cells: Any) -> None:
    """Check distances from any rows to the fitted ones."""
    if issparse(cells):
        raise GraphError(
            "A sparse matrix leaves most distances unknown. Pass a dense one, or if it marks "
            "nearest neighbours, pass it as a graph: detect(matrix, weight=None)."
        )
    if not (cells >= -_ROUNDING * np.nanmax(cells, initial=0)).all():
        raise GraphError(
            "A distance is missing or negative. Give one for every pair, in both directions. For "
            "correlations, pass 1 - matrix."
        )


def require_pairwise(cells: Any) -> None:
    """Check distances between all pairs of rows, whose columns may be in another order."""
    if cells.shape[0] != cells.shape[1]:
        raise GraphError(
            f"Precomputed distances must be square, but have the shape {cells.shape}. For the "
            "output of scipy's pdist, pass squareform(distances)."
        )
    require_distances(cells)
    square, largest = cells[:, cells.argmin(axis=1)], cells.max()
    is_symmetric = np.abs(square - square.T).max() <= _ASYMMETRY * largest
    if not is_symmetric or square.diagonal().max() > _ROUNDING * largest:
        raise GraphError(
            "Distances must be 0 from a row to itself, and the same in both directions. If these "
            "are similarities, pass the matrix as a graph; if the directions differ, pass their "
            "mean, (matrix + matrix.T) / 2."
        )


class Scaling(NamedTuple):
    """A row's coordinates are ``(its distances to the landmarks ** power - means) @ axes``."""

    landmarks: NDArray[np.intp]
    power: int
    means: Cells
    axes: Cells
    anchors: Cells | None = None
    """If the distances are not Euclidean: the landmarks' points, for ``with_least_stress``."""


def classical_scaling(cells: Cells, most_axes: int) -> Scaling:
    """Fit landmark MDS (de Silva and Tenenbaum 2004). A row's own column is that of its zero."""
    rows = np.flatnonzero(cells.min(axis=1) <= _ROUNDING * cells.max())
    rows = rows[:: 1 + (len(rows) - 1) // _LANDMARKS]
    columns, firsts = np.unique(cells[rows].argmin(axis=1), return_index=True)
    among = cells[np.ix_(rows[firsts], columns)]
    # Where a detour is shorter, the distances are taken to be squares already, as cosine's are.
    shortcut = max(
        (among - via - via[:, None]).max() for via in among[:: 1 + len(among) // _MAX_PROBES]
    )
    power = 1 if shortcut > _ASYMMETRY * among.max() else 2
    squares = among**power
    means = squares.mean(axis=0)
    products = (means + means[:, None] - means.mean() - (squares + squares.T) / 2) / 2
    variances, vectors = np.linalg.eigh(products)
    # Distances that are not Euclidean give negative variances, and false axes of about their size.
    floor = max(_ROUNDING**2 * variances[-1], -variances[0], 0)
    kept = np.flatnonzero(variances > floor)[::-1][:most_axes]
    if not len(kept):
        return Scaling(columns, power, means, np.zeros((len(columns), 1)))
    axes = vectors[:, kept] / (-2 * np.sqrt(variances[kept]))
    if floor <= _ROUNDING * variances[-1]:
        return Scaling(columns, power, means, axes)
    points, distances = (squares - means) @ axes, np.sqrt(squares.clip(min=0))
    count = _axes_needed(points, distances)
    anchors = with_least_stress(points[:, :count], distances)
    return Scaling(columns, power, means, axes[:, :count], anchors)


def _axes_needed(points: Cells, distances: Cells) -> int:
    """Return the fewest axes that lose no more than the stress which no number of axes removes.

    Further axes only bend the cloud of points, and a bent cloud passes for clusters.
    """
    squares, stresses = np.zeros_like(distances), []
    for axis in points.T:
        squares += np.square(axis - axis[:, None])
        # Pairs that lie close on these axes count most, so that no gap is lost.
        weights = _weights(lengths := np.sqrt(squares))
        # The stress at the best scale, as a share of the squared distances.
        fit = np.vdot(weights * distances, lengths) ** 2 / np.vdot(weights, squares)
        stresses.append(max(1 - fit / np.vdot(weights, distances**2), 0))
    return int(np.argmax(np.array(stresses) <= 2 * min(stresses))) + 1


def with_least_stress(points: Cells, distances: Cells, anchors: Cells | None = None) -> Cells:
    """Move the points to fit their distances to the anchors, or else to each other (SMACOF).

    Classical scaling fits the long distances, at the cost of the short ones that make clusters.
    """
    from scipy.spatial.distance import cdist

    weights = _weights(distances)
    for _ in range(_STRESS_STEPS):
        others = points if anchors is None else anchors
        pushes = ratio(weights * distances, cdist(points, others))
        points = pushes.sum(axis=1, keepdims=True) * points + (weights - pushes) @ others
    return points


def _weights(distances: Cells) -> Cells:
    """Weigh errors relative to the distance, but not without bound. Each row sums to 1."""
    least = (np.median(distances, axis=1, keepdims=True) / 10).clip(min=_ROUNDING**2)
    weights = 1 / (distances**2 + least**2)
    return weights / weights.sum(axis=1, keepdims=True)


def look_like_distances(matrix: csr_array) -> bool:
    """Say whether each row is more like the row at its least entry than that at its largest."""
    n = matrix.shape[0]
    if n < _MIN_PROBES or matrix.nnz < 0.7 * n * (n - 1) or matrix.data.min() < 0:
        return False
    votes = []
    for at in range(0, n, 1 + n // _MAX_PROBES):
        row = matrix[[at]].toarray()[0]
        others = np.flatnonzero(row)
        ends = [others[row[others].argmin()], others[row[others].argmax()]] if len(others) else [at]
        gaps = np.delete(np.abs(matrix[ends].toarray() - row), [at, *ends], axis=1).sum(axis=1)
        votes.append(gaps[0] < gaps[-1])
    return bool(np.mean(votes) >= 0.9)
