"""Places discs in the plane, so that none overlap and linked ones lie close."""

from __future__ import annotations

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .order import Floats, Indices, largest_first, strongest_in_rows

# Paths run along each node's strongest edges only, which bounds the cost on a dense graph.
_PATH_EDGES = 12
_MAX_STEPS = 200
_TOLERANCE = 2e-4
_STEPS_BESIDE = 20


def path_lengths(links: csr_array, targets: Indices | None = None) -> Floats:
    """Return each node's distances to the ``targets``, by default all, with a mean of 1.

    Paths run along non-negative links, and strong links are short.
    """
    targets = np.arange(links.shape[0]) if targets is None else targets
    if not links[targets].nnz:
        return np.ones((links.shape[0], len(targets)))
    lengths = strongest_in_rows(links, _PATH_EDGES).copy()
    lengths.data = np.clip(lengths.data / np.median(lengths.data), 0.1, 10) ** -0.5
    paths = dijkstra(lengths, directed=False, indices=targets).T
    joined = np.isfinite(paths) & (paths > 0)
    paths[~np.isfinite(paths)] = np.quantile(paths[joined], 0.9)
    # The root keeps long chains from squeezing the rest of the picture.
    paths = np.sqrt(paths)
    return paths / paths[joined].mean()


def embed(distances: Floats, rng: np.random.Generator) -> Floats:
    """Return points whose distances fit the given ones, with the long axis horizontal.

    Minimises ``Σ (‖xᵢ − xⱼ‖ − dᵢⱼ)² / dᵢⱼ²`` by stress majorization, starting from classical
    scaling. Takes O(n³) time once and O(n²) a step.
    """
    n = len(distances)
    if n < 2:
        return np.zeros((n, 2))
    pull = 1 / np.where(np.eye(n, dtype=bool), np.inf, distances)
    weights = pull**2
    # The constant makes the Laplacian invertible, and only fixes the centre.
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + weights.mean())

    squares = np.where(pull > 0, distances**2, 0)
    means = squares.mean(axis=0)
    gram = (means + means[:, None] - squares - means.mean()) / 2
    values, vectors = eigh(gram, subset_by_index=(n - 2, n - 1), driver="evx")
    points = rng.normal(scale=0.02 * distances.mean(), size=(n, 2))
    points[:, : len(values)] += vectors * np.sqrt(np.abs(values))

    ratios = np.empty((n, n))
    for _ in range(_MAX_STEPS):
        cdist(points, points, out=ratios)
        ratios += 1e-12
        np.divide(pull, ratios, out=ratios)
        before, points = points, solver @ (ratios.sum(axis=1)[:, None] * points - ratios @ points)
        if np.linalg.norm(points - before) < _TOLERANCE * np.linalg.norm(points):
            break
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]


def beside(landmarks: Floats, distances: Floats, rng: np.random.Generator) -> Floats:
    """Return a point for each row of ``distances`` to the fixed ``landmarks``.

    Each point starts near its nearest landmark, and minimizes the stress of :func:`embed`.
    """
    scatter = rng.normal(size=(len(distances), 2)) * distances.min(axis=1)[:, None]
    points = landmarks[distances.argmin(axis=1)] + scatter / 2
    pull = 1 / distances
    weights = pull**2
    centres, totals = weights @ landmarks, weights.sum(axis=1)[:, None]
    for _ in range(_STEPS_BESIDE):
        ratios = pull / (cdist(points, landmarks) + 1e-12)
        points = (centres + ratios.sum(axis=1)[:, None] * points - ratios @ landmarks) / totals
    return points + scatter / 10  # Or nodes with equal distances would coincide.


def spread(points: Floats, radii: Floats, *, fill: float, gap: float) -> Floats:
    """Scale points until their discs cover about ``fill`` of the picture, then remove overlaps.

    Two centres end at least ``gap`` times the sum of their radii apart.
    """
    if len(points) < 2:
        return points
    reach = np.sqrt(2 * np.average(np.sum(points**2, axis=1), weights=radii**2))
    # A few far outliers would shrink everything else to fit them in.
    excess = np.maximum(np.hypot(*points.T) / (1.2 * reach), 1)
    points = points * (np.sqrt(np.sum(radii**2) / fill) / reach * excess**-0.8)[:, None]
    while True:
        first, second = _near_pairs(points, gap * radii)
        offsets = points[first] - points[second]
        lengths, needed = np.hypot(*offsets.T), gap * (radii[first] + radii[second])
        if (lengths >= needed).all():
            return points
        push = offsets * (np.maximum(1.05 * needed - lengths, 0) / lengths)[:, None]
        yielding = (radii[second] ** 2 / (radii[first] ** 2 + radii[second] ** 2))[:, None]
        np.add.at(points, first, push * yielding)
        np.add.at(points, second, push * (yielding - 1))
        points *= 1.004  # Expanding slowly clears any jam that pushing cannot.


def _near_pairs(points: Floats, radii: Floats) -> tuple[Indices, Indices]:
    """Return once each pair that may overlap: the larger disc finds the smaller."""
    near = KDTree(points).query_ball_point(points, 2 * radii)
    first, second = np.repeat(np.arange(len(near)), [*map(len, near)]), np.concatenate(near)
    rank = np.argsort(largest_first(radii))
    once = rank[first] < rank[second]
    return first[once], second[once]


def with_rest_in_rows(points: Floats, placed: Indices, radii: Floats) -> Floats:
    """Return a point for every disc: the placed ones as given, and the others in rows below."""
    everyone = np.zeros((len(radii), 2))
    everyone[placed] = points
    rest = np.setdiff1d(np.arange(len(radii)), placed)
    rest = rest[largest_first(radii[rest])]
    sides = 2.6 * radii[rest]
    low = (points - radii[placed, None]).min(axis=0, initial=0)
    high = (points + radii[placed, None]).max(axis=0, initial=0)
    width = max(high[0] - low[0], 1.3 * np.sqrt(np.sum(sides**2) + np.prod(high - low)))

    top, start = low[1] - sides.max(initial=0) / 2, 0
    while start < len(rest):
        side = sides[start]
        row = rest[start : start + max(int(width / side), 1)]
        everyone[row, 0] = (low[0] + high[0] + (2 * np.arange(len(row)) - len(row) + 1) * side) / 2
        everyone[row, 1] = top - side / 2
        top, start = top - side, start + len(row)
    return everyone
