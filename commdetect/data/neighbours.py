"""Joins the similar rows of a table, so that the table can stand in for a graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.factors import Matrix
from ..base.rows import by_blocks, canonical
from .context import Context
from .graph import Graph
from .nearest import TIE_LENGTH, Found, nearest, nearest_among
from .space import Points

if TYPE_CHECKING:
    from .views import View

_USUAL_NEIGHBOURS = 15


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A table's distinct rows and the nearest of each.

    They come in an order that shuffling, repeating or rotating the table's rows does not change.
    """

    points: Points
    kinds: NDArray[np.intp]
    """For each node, which of the points is its row. -1 if it has none, or one without an angle."""
    count: int
    """How many neighbours to find. ``replace(neighbours, count=…)`` finds more or fewer."""
    metric: str = "euclidean"

    @classmethod
    def of(cls, view: View) -> Neighbours:
        """Take the distinct rows of a table.

        Parameters
        ----------
        view
            The table.

        Returns
        -------
        Neighbours
        """
        kinds = np.full(len(view.present), -1)
        if not view.present.any():
            return cls(np.zeros((0, 1)), kinds, 0)
        firsts, kind_of = view.distinct_rows
        rows, points = _comparable(view, view.space.place(view.distinct), np.arange(len(firsts)))
        centre = points.sum(axis=0) / max(len(points), 1)
        squares = by_blocks(lambda block: np.square(block - centre).sum(axis=1), points)
        order = np.argsort(squares, kind="stable")
        place = np.full(len(firsts), -1)
        place[rows[order]] = np.arange(len(rows))
        kinds[view.present] = place[kind_of]
        return cls(points[order], kinds, _count(view, len(firsts)), _metric(view))

    @cached_property
    def repeats(self) -> NDArray[np.intp]:
        """The number of nodes at each point."""
        return np.bincount(self.kinds + 1)[1:]

    @cached_property
    def firsts(self) -> NDArray[np.intp]:
        """The first node at each point."""
        kinds, nodes = np.unique(self.kinds, return_index=True)
        return nodes[kinds >= 0]

    @cached_property
    def nearest(self) -> Found:
        """The distances to each point's nearest others, rising, and which points those are."""
        return self.search(Context())

    def search(self, context: Context) -> Found:
        """Return ``nearest``. If it is not known yet, find it on the threads of ``context``."""
        if "nearest" not in vars(self):
            count = min(self.count, len(self.points) - 1)
            vars(self)["nearest"] = nearest(self.points, count, self.metric, context)
        return self.nearest

    @cached_property
    def graph(self) -> Graph:
        """Joins each point to its nearest. A pair that choose each other get twice the weight."""
        n = len(self.points)
        chosen = _marked(np.arange(n), self.nearest[1], (n, n))
        return Graph(list(range(n)), canonical(chosen + chosen.T), np.zeros(n)).unit_scaled()


def joined_rows(view: View) -> csr_array:
    """Join each present row to its nearest; a pair that choose each other get twice the weight."""
    n, rows = len(view.present), view.neighbours
    if len(rows.points) < 2:
        return csr_array((n, n))
    nodes = np.argsort(rows.kinds, kind="stable")[np.count_nonzero(rows.kinds < 0) :]
    # A row's copies come first, then those of the nearest point, and so on until there are enough.
    candidates = np.column_stack([np.arange(len(rows.points)), rows.nearest[1]])
    offered = rows.repeats[candidates] - (np.arange(candidates.shape[1]) == 0)
    count = min(_count(view, len(nodes)), offered.sum(axis=1).min())
    taken = np.diff(offered.cumsum(axis=1).clip(max=count), prepend=0)
    kinds = candidates.repeat(taken.ravel()).reshape(-1, count).repeat(rows.repeats, axis=0)
    # Copies are drawn by chance: going by position would turn the first of them into hubs.
    is_own = kinds == rows.kinds[nodes, None]
    places = np.random.default_rng(0).integers(rows.repeats[kinds] - is_own)
    places += (rows.repeats.cumsum() - rows.repeats)[kinds]
    places += is_own & (places >= np.arange(len(nodes))[:, None])  # A row skips itself.
    chosen = _marked(nodes, nodes[places], (n, n))
    return canonical(chosen + chosen.T)


def ties_to(view: View, new: Matrix) -> csr_array:
    """Return a matrix with a row for each of ``new``, and 1 at its nearest rows of the view."""
    shape = new.shape[0], len(view.present)
    if not (view.present.any() and shape[0]):
        return csr_array(shape)
    rows, known = _comparable(view, view.points, np.flatnonzero(view.present))
    askers, asked = _comparable(view, view.space.place(new), np.arange(shape[0]))
    if not (len(rows) and len(askers)):
        return csr_array(shape)
    count = min(_count(view, len(view.points)), len(rows))
    return _marked(askers, rows[nearest_among(known, asked, count, _metric(view))[1]], shape)


def spacing_of(view: View, new: Matrix | None = None) -> tuple[Points, NDArray[np.intp]]:
    """Return each row's mean distance to the nearest other points, and which point it is, or -1.

    The rows are ``new``, or else the view's own points. One without an angle gets NaN.
    """
    rows = view.neighbours
    count = min(rows.count, len(rows.points) - 1)
    if view.metric == "precomputed":
        # The points have only the main axes of the distances, and an outlier lies off those.
        fitted = view.matrix[rows.firsts]
        cells = (fitted if new is None else new)[:, fitted.argmin(axis=1)]
        closest = cells.argmin(axis=1)
        is_twin = cells.min(axis=1) <= TIE_LENGTH * fitted.max()
        distances = np.sort(np.partition(cells, count, axis=1)[:, : count + 1], axis=1)
        distances = np.where(is_twin[:, None], distances[:, 1:], distances[:, :-1])
        distances = (distances / fitted.max()).clip(min=TIE_LENGTH) ** (view.space.power / 2)
        return distances.mean(axis=1), np.where(is_twin, closest, -1)
    if new is None:
        return rows.nearest[0].mean(axis=1), np.arange(len(rows.points))
    spacing, twins = np.full(new.shape[0], np.nan), np.full(new.shape[0], -1)
    askers, asked = _comparable(view, view.space.place(new), np.arange(new.shape[0]))
    if len(askers):
        distances, found = nearest_among(rows.points, asked, count, rows.metric)
        is_twin = np.abs(asked - rows.points[found[:, 0]]).max(axis=1) <= TIE_LENGTH
        spacing[askers], twins[askers] = distances.mean(axis=1), np.where(is_twin, found[:, 0], -1)
    return spacing, twins


def _comparable(view: View, points: Points, rows: NDArray[np.intp]) -> tuple[NDArray, Points]:
    """Leave out rows of zeros where angles are compared, as they have no direction."""
    if not view.space.is_angular or (kept := points.any(axis=1)).all():
        return rows, points
    return rows[kept], points[kept]


def _marked(rows: NDArray[np.intp], found: NDArray[np.intp], shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(found.size), (rows.repeat(found.shape[1]), found.ravel())), shape)


def _count(view: View, height: int) -> int:
    return view.n_neighbors or min(_USUAL_NEIGHBOURS, int(np.sqrt(height)))


def _metric(view: View) -> str:
    return "manhattan" if view.metric == "manhattan" else "euclidean"
