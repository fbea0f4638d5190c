"""Gives each node of a series one row, which it has in every window."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Level

from ..core.arrays import Flags, Ints


class AlignedSeries:
    """Converts windows and their communities to arrays over all nodes, and arrays to graphs."""

    def __init__(self, windows: Sequence[Graph]) -> None:
        self._windows = windows
        self._nodes = list(dict.fromkeys(node for window in windows for node in window.nodes))
        self._index = {node: row for row, node in enumerate(self._nodes)}
        self._rows = [self._rows_of(window.nodes) for window in windows]
        self._sides = np.zeros(len(self._nodes), dtype=bool)
        self.last_steps = np.zeros(len(self._nodes), dtype=int)
        """The last window that has each node."""
        for step, rows in enumerate(self._rows):
            self.last_steps[rows] = step

    def present(self, step: int) -> Flags:
        return np.bincount(self._rows[step], minlength=len(self._nodes)) > 0

    def arcs(self, step: int) -> csr_array:
        """Return the window's arcs; each edge in both directions if it has none."""
        window, rows = self._windows[step], self._rows[step]
        own = (window.adjacency if window.arcs is None else window.arcs).tocoo()
        return csr_array((own.data, (rows[own.row], rows[own.col])), shape=(len(self._nodes),) * 2)

    def labels(self, level: Level | None) -> Ints:
        """Return each node's community; one of its own if the level lacks the node."""
        if level is None:
            return np.zeros(len(self._nodes), dtype=np.int32)
        labels = level.n_communities + np.arange(len(self._nodes), dtype=np.int32)
        rows = self._rows_of(level.nodes)
        labels[rows[rows >= 0]] = level.primary[rows >= 0]
        return labels

    def graph(self, step: int, arcs: csr_array) -> Graph:
        """Return a graph of the window's kind, with its nodes and all others that have an arc."""
        window = self._windows[step]
        if window.sides is not None:
            self._sides[self._rows[step]] = window.sides
        graph = Graph(
            self._nodes,
            arcs + arcs.T,
            np.zeros(len(self._nodes)),
            arcs=None if window.arcs is None else arcs,
            sides=None if window.sides is None else self._sides.copy(),
        )
        return graph.subset(~graph.isolated | self.present(step))

    def _rows_of(self, nodes: list[Hashable]) -> Ints:
        """Return -1 for a node that no window has, such as one of another layer."""
        if nodes == self._nodes:
            return np.arange(len(nodes), dtype=np.int32)
        return np.array([self._index.get(node, -1) for node in nodes], dtype=np.int32)
