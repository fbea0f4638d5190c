"""What the earlier windows of a series have shown, for as long as it holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import rel_entr

from ...base.factors import indicator
from ...base.rows import canonical, ratio
from ...data.graph import Graph
from ...results.changes import rows_among
from ...results.level import Level

Floats: TypeAlias = NDArray[np.float64]

# A group has changed if the share of its edges that stay inside moves by this much,
_LEAST_SHIFT = 0.2
# and by this many standard errors.
_LEAST_ERRORS = 3
_MEDIAN_OF_G = 0.455
_LEAST_SAMPLE = 10
_RECENT_TESTS = 5000
# An edge that has faded to this share of a typical one is dropped.
_FAINTEST = 0.05


class Memory:
    """A fading mean of windows, from which the past of a group is removed once it has changed."""

    def __init__(self, fading: float) -> None:
        self._fading = fading
        self._index: dict[Hashable, int] = {}
        # The last window stays apart from the older ones, to be tested against them.
        self._older, self._last = csr_array((0, 0)), csr_array((0, 0))
        self._last_weights = csr_array((0, 0))
        self._older_spans = np.zeros(0)
        """For each node, the fading count of the older windows in which it had an edge."""
        self._doubtful = np.zeros(0, dtype=bool)
        """The nodes that the last window, but not yet a second one, says have moved."""
        self._sides = np.zeros(0, dtype=bool)
        self._statistics: dict[str, Floats] = defaultdict(lambda: np.zeros(0))
        self._dispersions: dict[str, float] = {}

    def add(self, window: Graph, held: Level | None, proposed: Level | None) -> Graph:
        """Take in a window, and return the graph of all that is remembered.

        ``held`` has the communities of the last such graph, and ``proposed`` those of the last
        window alone. The new window is an unbiased test of both.
        """
        index = self._index
        rows = np.array([index.setdefault(node, len(index)) for node in window.nodes], dtype=int)
        self._grow()
        spread = indicator(rows, len(index))
        arcs = window.adjacency if window.arcs is None else window.arcs
        new = canonical(spread.T @ _tempered(arcs) @ spread)
        self._shrink(new)
        if held is not None and proposed is not None:
            self._revise(new, self._labels(held), self._labels(proposed))

        older = self._fading * (self._older + self._last)
        older.data[np.abs(older.data) < _FAINTEST] = 0
        self._older_spans = self._fading * (self._older_spans + _has_edges(self._last))
        self._older, self._last = canonical(older), new
        if window.sides is not None:
            self._sides[rows] = window.sides
        return self._graph(window, rows)

    def _shrink(self, new: csr_array) -> None:
        """Raise weights to the power of their correlation with those of the last window.

        Weights that repeat, as correlations do, stay. Those that are mostly chance, as the lengths
        of meetings are, tend to 1, and then it counts in how many windows a pair has an edge.
        """
        now, before = canonical(abs(new)), self._last_weights
        before.resize(now.shape)
        self._last_weights = now
        pairs = [canonical(x.multiply(y != 0)).data for x, y in ((now, before), (before, now))]
        if len(pairs[0]) >= _LEAST_SAMPLE and np.ptp(pairs, axis=1).all():
            reliability = max(np.corrcoef(np.log(pairs))[0, 1], 0)
            new.data = np.copysign(np.abs(new.data) ** reliability, new.data)

    def _grow(self) -> None:
        n, added = len(self._index), len(self._index) - len(self._sides)
        self._older.resize((n, n))
        self._last.resize((n, n))
        self._older_spans = np.pad(self._older_spans, (0, added))
        self._doubtful = np.pad(self._doubtful, (0, added))
        self._sides = np.pad(self._sides, (0, added))

    def _graph(self, window: Graph, rows: NDArray[np.intp]) -> Graph:
        # Means, since in sums a new or changed community would be faint beside the old ones.
        mean = (_without(self._older, self._doubtful) + self._last).tocoo()
        spans = self._older_spans * ~self._doubtful + _has_edges(self._last)
        mean.data /= np.minimum(spans[mean.row], spans[mean.col])
        graph = Graph(
            list(self._index),
            canonical(mean + mean.T),
            np.zeros(len(spans)),
            arcs=None if window.arcs is None else canonical(mean),
            sides=None if window.sides is None else self._sides.copy(),
        )
        return graph.subset(~graph.isolated | (np.bincount(rows, minlength=len(spans)) > 0))

    def _labels(self, level: Level) -> NDArray[np.intp]:
        """Return each node's community; one of its own if the level lacks the node."""
        rows = rows_among(level.nodes, list(self._index))
        return np.where(
            rows >= 0, np.append(level.primary, 0)[rows], level.n_communities + np.arange(len(rows))
        )

    def _revise(self, new: csr_array, held: NDArray[np.intp], proposed: NDArray[np.intp]) -> None:
        """Drop the past of whatever two windows running contradict.

        A held community loosens if it merges or dissolves, and a proposed one tightens if it splits
        off or is born. A node that loosens alone is in doubt until the next window.
        """
        changed, nodes = np.zeros(len(held), dtype=bool), np.arange(len(held))
        pending = changed.copy()
        # Real edges come in bursts, so the earlier windows say how large G usually is.
        self._dispersions = {
            test: max(np.median(seen) / _MEDIAN_OF_G, 1)
            for test, seen in self._statistics.items()
            if len(seen) >= _LEAST_SAMPLE
        }
        for test, labels in ("held", held), ("proposed", proposed):
            first, first_is_sure = self._shifted(test, self._last, labels, labels)
            second, second_is_sure = self._shifted(test, new, labels, labels)
            changed |= (first * second > 0) & first_is_sure & second_is_sure
            pending |= (second != 0) & second_is_sure
        first, _ = self._shifted("nodes", self._last, held, nodes)
        second, is_sure = self._shifted("nodes", new, held, nodes)
        changed |= (first * second > 0) & self._doubtful
        self._doubtful = (second < 0) & is_sure & ~changed & ~pending
        self._older = _without(self._older, changed)
        self._older_spans[changed] = 0

    def _shifted(
        self, test: str, window: csr_array, labels: NDArray[np.intp], groups: NDArray[np.intp]
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Return by node 1 if its group has tightened, -1 if loosened, or 0; and whether surely."""
        shifts, statistics = _shifts(self._older, window, labels, groups)
        seen = np.append(self._statistics[test], statistics[~np.isnan(statistics)])
        self._statistics[test], dispersion = seen[-_RECENT_TESTS:], self._dispersions.get(test, 1)
        signs = np.sign(shifts) * (abs(shifts) >= _LEAST_SHIFT)
        return signs[groups], (statistics > _LEAST_ERRORS**2 * dispersion)[groups]


def _without(matrix: csr_array, nodes: NDArray[np.bool_]) -> csr_array:
    others = indicator(np.where(nodes, -1, np.arange(len(nodes))), len(nodes))
    return others @ matrix @ others


def _shifts(
    past: csr_array, window: csr_array, labels: NDArray[np.intp], groups: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """Return for each group how the share of its weight within communities moved, and G for that.

    G is the likelihood-ratio statistic of the table (past, window) × (within, between), or NaN
    if a row or column of it is empty.
    """
    in_both, count = _has_edges(past) & _has_edges(window), int(groups.max()) + 1
    ends, edges = np.zeros((2, 2, 2, count))
    for at, matrix in enumerate((past, window)):
        both_ways = (matrix + matrix.T).tocoo()
        tails, heads = both_ways.row, both_ways.col
        weights = both_ways.data.clip(min=0) / 2 * (in_both[tails] & in_both[heads])
        cells = groups[tails] + count * (labels[tails] != labels[heads])
        once = np.where(groups[tails] == groups[heads], weights / 2, weights)
        ends[at] = np.bincount(cells, weights, 2 * count).reshape(2, count)
        edges[at] = np.bincount(cells, once, 2 * count).reshape(2, count)
    shares = ratio(ends[:, 0], ends.sum(axis=1))
    expected = ratio(edges.sum(axis=0) * edges.sum(axis=1)[:, None], edges.sum(axis=(0, 1)))
    statistics = 2 * rel_entr(edges, expected).sum(axis=(0, 1))
    return shares[1] - shares[0], np.where(expected.all(axis=(0, 1)), statistics, np.nan)


def _has_edges(matrix: csr_array) -> NDArray[np.bool_]:
    entering = np.bincount(matrix.indices, minlength=matrix.shape[0])
    return np.diff(matrix.indptr) + entering > 0


def _tempered(weights: csr_array) -> csr_array:
    """Make the median weight 1 and damp the larger, so that lasting ties beat one long meeting."""
    sizes = np.abs(weights.data)
    damped = np.log2(1 + sizes / np.median(sizes)) if len(sizes) else sizes
    parts = np.copysign(damped, weights.data), weights.indices, weights.indptr
    return csr_array(parts, shape=weights.shape)
