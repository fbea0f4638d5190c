"""Numbers the nodes of a series consistently across its windows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Level

from ..core.arrays import Flags, Ints


class AlignedSeries:
    """Numbers all nodes of the series."""

    def __init__(self, windows: Sequence[Graph]) -> None:
        self.windows = windows
        self.nodes = list(dict.fromkeys(node for window in windows for node in window.nodes))
        self._index = {node: number for number, node in enumerate(self.nodes)}
        self.numbers = [self.numbers_of(window.nodes) for window in windows]
        """The numbers of each window's nodes."""
        self.sides = np.zeros(len(self.nodes), dtype=bool)
        self.last_steps = np.zeros(len(self.nodes), dtype=int)
        """The last window that has each node."""
        for step, numbers in enumerate(self.numbers):
            self.last_steps[numbers] = step

    def numbers_of(self, nodes: list[Hashable]) -> Ints:
        """Return the nodes' numbers; -1 for a node in no window, such as one of another layer."""
        if nodes == self.nodes:
            return np.arange(len(nodes), dtype=np.int32)
        return np.array([self._index.get(node, -1) for node in nodes], dtype=np.int32)

    def around(self, step: int, *others: Ints) -> Roster:
        """Return the nodes of this window and of its neighbour, and those numbered ``others``."""
        numbers = np.concatenate([self.numbers[step], self.numbers[neighbour_of(step)], *others])
        return Roster(self, np.unique(numbers[numbers >= 0]))


def neighbour_of(step: int) -> int:
    """Return the window before this one. The first has none, and takes the second."""
    return step - 1 if step else 1


@dataclass(frozen=True)
class Roster:
    """The nodes needed at one step, so that its cost does not grow with the series' length.

    It converts windows and their communities to arrays over these nodes, and arrays to graphs.
    """

    series: AlignedSeries
    numbers: Ints
    """Each row's node number, in ascending order."""

    def rows_of(self, numbers: Ints) -> Ints:
        """Return the row of each node number, or -1 if it is not in the roster."""
        rows = np.searchsorted(self.numbers, numbers).astype(np.int32)
        return np.where(np.append(self.numbers, -2)[rows] == numbers, rows, -1)

    def present(self, step: int) -> Flags:
        return np.isin(self.numbers, self.series.numbers[step])

    def arcs(self, step: int) -> csr_array:
        """Return the window's arcs; each edge in both directions if it has none."""
        window, rows = self.series.windows[step], self.rows_of(self.series.numbers[step])
        own = (window.adjacency if window.arcs is None else window.arcs).tocoo()
        return csr_array((own.data, (rows[own.row], rows[own.col])), (len(self.numbers),) * 2)

    def labels(self, level: Level | None) -> Ints:
        """Return each node's community; one of its own if the level lacks the node."""
        if level is None:
            return np.zeros(len(self.numbers), dtype=np.int32)
        labels = level.n_communities + np.arange(len(self.numbers), dtype=np.int32)
        rows = self.rows_of(self.series.numbers_of(level.nodes))
        labels[rows[rows >= 0]] = level.primary[rows >= 0]
        return labels

    def graph(self, step: int, arcs: csr_array) -> Graph:
        """Return a graph of the window's kind, with its nodes and all others that have an arc."""
        series, window = self.series, self.series.windows[step]
        if window.sides is not None:
            series.sides[series.numbers[step]] = window.sides
        graph = Graph(
            [series.nodes[number] for number in self.numbers.tolist()],
            arcs + arcs.T,
            np.zeros(len(self.numbers)),
            arcs=None if window.arcs is None else arcs,
            sides=None if window.sides is None else series.sides[self.numbers],
        )
        return graph.subset(~graph.isolated | self.present(step))
