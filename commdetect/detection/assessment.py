"""How far to trust one level, from the other partitions that an assessor draws."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.chance import Shares, beyond_chance, jaccard_by_chance
from ..base.errors import OptionError
from ..base.factors import indicator
from ..base.progress import progress_bar
from ..base.rows import gather, ratio, strongest
from ..data.context import Context, count_jobs
from ..data.graph import Graph, label_order
from ..data.views import Views
from ..plugin.contracts import Assessor
from ..plugin.guard import blaming, checked_draws, checked_p_values, checked_score
from ..plugin.registry import configure, fault, resolve
from ..results.level import Level
from .fitting import without


class Tally(NamedTuple):
    """Sums or means over draws. A community's match is the one that has most of its nodes."""

    together: Shares
    """For each node: whether it is in its community's match."""
    jaccard: Shares
    """For each community: the nodes shared with its match, over those of either."""
    by_chance: Shares


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """The figures of trust for one level. They speak of the edges, not of any outside labels."""

    data: Graph | Views
    primary: NDArray[np.int32]
    cover: csr_array
    assessor: Assessor

    @classmethod
    def of(cls, level: Level, assessor: Any) -> Assessment:
        """Return the assessment of a level, with nothing computed yet.

        Parameters
        ----------
        level
            A level of a result.
        assessor
            A name from ``commdetect plugins``, or an :class:`Assessor`.
        """
        if level.data is None:
            raise OptionError("This level has no graph to go by. Take it from a Result.")
        return cls(
            level.data, level.primary, level.cover, configure(*resolve("assessor", assessor))
        )

    @cached_property
    def confidence(self) -> Shares:
        """For each node, the chance that it belongs with most of its main community."""
        found = np.ones(len(self.primary))
        found[self._active] = self._tally.together
        found.flags.writeable = False
        return found

    @cached_property
    def stability(self) -> Shares:
        """For each community, its Jaccard index with its match in a draw, beyond chance.

        It is NaN for one that is the main community of no node with an edge.
        """
        used, labels = self._used
        shares = np.bincount(labels) / max(len(labels), 1)
        found, (_, jaccard, by_chance) = np.full(self.cover.shape[1], np.nan), self._tally
        found[used] = beyond_chance(jaccard, by_chance, jaccard_by_chance(shares, shares))
        return found

    @property
    def score(self) -> float:
        """The stability of the level: that of a node's main community, on average."""
        return float(self.stability[self.primary[self._active]].sum() / max(len(self._active), 1))

    @cached_property
    def p_values(self) -> Shares:
        """For each community, the chance that any search finds its like in random data."""
        if not len(self._active):
            return np.ones(self.cover.shape[1])
        cover = gather(self.cover, self._active)
        with blaming(self.assessor):
            found = self.assessor.p_values(self._core, self._used[1], cover)
        return checked_p_values(self.assessor, found, cover.shape[1])

    @cached_property
    def resolution(self) -> float:
        """The resolution of modularity that suits these communities."""
        if not len(self._active):
            return np.nan
        with blaming(self.assessor):
            return checked_score(self.assessor, self.assessor.resolution(self._core, self._used[1]))

    @cached_property
    def _active(self) -> NDArray[np.intp]:
        """The nodes that have edges, by their labels, so that the input's order does not matter."""
        order = label_order(self.data.nodes)
        return order[~self.data.isolated[order]]

    @cached_property
    def _used(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The communities of the active nodes, and each such node's place among those."""
        import pandas as pd

        labels, used = pd.factorize(self.primary[self._active])
        return used, labels.astype(np.int32)

    @property
    def _core(self) -> Views:
        core = without(self.data, ["arcs"]).subset(self._active)
        return core if isinstance(core, Views) else Views.of(core)

    @cached_property
    def _tally(self) -> Tally:
        labels, count = self._used[1], 0
        sums = [np.zeros(len(x)) for x in (labels, self._used[0], self._used[0])]
        if not len(labels):
            return Tally(*sums)
        with progress_bar(None) as report, blaming(self.assessor):
            context = Context(n_jobs=count_jobs(None), progress=report)
            for batch in self.assessor.draw(self._core, labels.copy(), context):
                draws = checked_draws(self.assessor, batch, len(labels))
                sums = [a + b for a, b in zip(sums, _summed(labels, draws), strict=True)]
                count += len(draws)
        if not count:
            raise fault(self.assessor, "drew no partition.")
        return Tally(*(each / count for each in sums))


def _summed(labels: NDArray[np.int32], draws: NDArray[np.integer]) -> Tally:
    """Match every community in all the draws at once: draw d has the rows from d × communities."""
    (height, n), sizes = draws.shape, np.bincount(labels)
    rows = labels + len(sizes) * np.arange(height)[:, None]
    columns = draws + (int(draws.max()) + 1) * np.arange(height)[:, None]
    # A product sums the pairs in one pass, where building from them would first sort them all.
    shared = indicator(rows.ravel()).T.tocsr() @ indicator(columns.ravel())
    shared.sort_indices()
    matches = strongest(shared)
    both = np.maximum.reduceat(shared.data, shared.indptr[:-1]).reshape(height, -1)
    others = shared.sum(axis=0)[matches].reshape(height, -1)
    # A match that all other communities have too says nothing of where a node belongs.
    sharing = np.bincount(matches, np.tile(sizes, height))[matches].reshape(height, -1)
    credit = ratio(n - sharing, n - sizes, fill=1.0)
    return Tally(
        ((matches[rows] == columns) * credit[:, labels]).sum(axis=0),
        (both / (sizes + others - both)).sum(axis=0),
        jaccard_by_chance(sizes / n, others / n).sum(axis=0),
    )
