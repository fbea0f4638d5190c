"""An exponentially weighted mean of the windows, without the past of nodes that have moved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Level

from ..core.arrays import Flags, Floats, Ints
from .change import moves
from .dispersion import Fluctuation
from .edges import at_ends, between, carried, has_edges, with_weights
from .groups import Snapshot
from .series import AlignedSeries, neighbour_of
from .weights import damped

# An edge that decays below this share of the mean weight is dropped, to keep the past sparse.
_MIN_WEIGHT = 0.05
# A node without edges is forgotten once the total weight of its windows is below this.
_MIN_SPAN = 1e-3


@dataclass(frozen=True)
class Past:
    """A weighted sum of windows."""

    total: csr_array
    spans: Floats
    """For each node, the weighted count of the windows in which it had an edge."""

    @classmethod
    def of(cls, window: csr_array) -> Past:
        return cls(window, has_edges(window).astype(np.float64))

    def plus(self, window: csr_array, weight: float = 1.0) -> Past:
        """Return the window plus ``weight`` times the past."""
        return Past(weight * self.total + window, weight * self.spans + has_edges(window))

    def only(self, nodes: Flags) -> Past:
        return Past(between(self.total, nodes), self.spans * nodes)

    @property
    def remembered(self) -> Flags:
        return has_edges(self.total) | (self.spans > _MIN_SPAN)

    def carried(self, rows: Ints) -> Past:
        return Past(carried(self.total, rows), np.append(self.spans, 0)[rows])

    def faded(self, memory: float) -> Past:
        total = memory * self.total
        total.data[np.abs(total.data) < _MIN_WEIGHT] = 0
        total.eliminate_zeros()
        return Past(total, memory * self.spans)

    def mean(self) -> csr_array:
        """Return the mean weights.

        In the plain sum, new communities would be weaker than old ones.
        """
        spans = np.minimum(*at_ends(self.total, self.spans))
        return with_weights(self.total, self.total.data / spans)


def fading_means(
    windows: Sequence[Graph],
    memory: float,
    alone: Callable[[int], Level | None],
    previous: Callable[[], Level],
) -> Iterator[Graph]:
    """Yield the smoothed graph of each window. See ``Smoother.smooth``."""
    series, fluctuation = AlignedSeries(windows), Fluctuation()
    roster = series.around(0)

    def snapshot(step: int) -> Snapshot:
        arcs, labels = roster.arcs(step), roster.labels(alone(step))
        return Snapshot(damped(arcs, roster.arcs(neighbour_of(step)), labels), labels)

    # The first window has no past, so the second serves as one, for the nodes that they share.
    before = snapshot(1)
    past = Past.of(between(before.arcs, roster.present(0))).faded(memory)
    for step in range(len(windows)):
        level = previous() if step else alone(1)
        placed = series.numbers_of([] if level is None else level.nodes)
        earlier, roster = roster, series.around(step, placed, roster.numbers[past.remembered])
        rows = earlier.rows_of(roster.numbers)
        past, before = past.carried(rows), before.carried(rows)
        now, held = snapshot(step), roster.labels(level)
        if step != 1:  # The first two windows have been compared already.
            fluctuation.observe(before, now)
        proposed = moved = np.zeros(len(held), dtype=bool)
        if level is not None and alone(step) is not None:
            proposed, moved = moves(Snapshot(past.mean(), held), now, fluctuation.dispersion)
        # Forget moved nodes, and communities that never return: they would use up ranks and distort
        # the resolution.
        past = past.only(~moved & np.isin(held, held[series.last_steps[roster.numbers] >= step]))
        # If most proposed moves are accepted, the window is reliable, so its past gets less weight.
        rejected_share = 1 - moved.sum() / (proposed.sum() + 1)
        yield roster.graph(step, past.plus(now.arcs, rejected_share).mean())
        past = (past.plus(now.arcs) if step else Past.of(now.arcs)).faded(memory)
        before = now
