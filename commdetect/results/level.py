"""One level of a result."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from ..base.deferred import Deferring
from ..base.errors import OptionError
from ..base.factors import Matrix, indicator
from ..base.memory import without_collection
from ..base.wording import counted
from ..data.outline import Outline
from ..data.views import graph_of

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..data.graph import Graph
    from ..data.views import Views
    from ..detection.assessment import Assessment

DEFAULT_ASSESSOR = "posterior"

# Summed over the levels. Assessing this many edges takes a few seconds.
_MAX_ASSESSED_EDGES = 300_000


@dataclass(frozen=True, eq=False, repr=False)
class Level(Deferring):
    """Communities at one scale. A community has the same number in every attribute."""

    nodes: list[Hashable]
    memberships: csr_array
    """Nodes × communities; rows sum to 1. Includes ties too weak to make a node a member."""
    cover: csr_array
    """Nodes × communities; 1 where the node is a member."""
    primary: NDArray[np.int32]
    """Each node's main community."""
    factor: Matrix
    """The model's own factor, with rows in the order of ``nodes``."""
    columns: NDArray[np.int32]
    """Each community's column of ``factor``; -1 outside the model, as for an isolated node."""
    parents: list[int] | None = field(default_factory=lambda: None)
    """Each community's community in the next level; None at the top."""
    loadings: Mapping[str, DataFrame] = field(default_factory=dict)
    """The model's other tables by name, each with the columns of ``factor``."""
    relative_error: float | None = None
    """‖data − model‖ / ‖data‖, where the method reports it."""
    fitted_mixing: Matrix | None = None
    """The layer's mixing in the model's own order of columns. Read ``result.mixings``."""
    fitted_columns: NDArray[np.intp] | None = None
    """With a mixing: the place of each column of ``factor`` in that order."""
    lasting_ids: NDArray[np.int64] | None = None
    """What ``ids`` returns. None where each community's id is its number."""
    ids_used: int = 0
    """Ids below this have been given out before, so that no new community gets one."""
    ids_used_at_any_level: int = 0
    """The same for a level that appears later. The recommended level keeps it, as others can go."""
    given_names: Mapping[int, str] = field(default_factory=dict)
    """The names that the user gave, by id."""
    data: Graph | Views | None = None
    """The result's input, which ``confidence`` is worked out from."""
    left_out: NDArray[np.bool_] | None = None
    """Marks the nodes that the answer put in no community. Each stands alone."""
    edited: bool = False
    """Whether ``split`` or ``merge`` changed it. The factor's columns were then divided or summed
    along with the communities, and are no longer a fitted model."""

    @property
    def n_communities(self) -> int:
        return int(self.cover.shape[1])

    @cached_property
    def ids(self) -> list[int]:
        """Each community's lasting id, which ``start=`` and ``track`` never give to another."""
        if self.lasting_ids is None:
            return list(range(self.n_communities))
        return self.lasting_ids.tolist()

    @property
    def unused_id(self) -> int:
        """The id that the next new community gets."""
        return max(self.ids_used, max(self.ids, default=-1) + 1)

    @cached_property
    def found_cover(self) -> csr_array:
        """``cover`` without the communities that only stand for nodes that were left out."""
        if self.left_out is None:
            return self.cover
        return self.cover[:, np.unique(self.cover[~self.left_out].indices)]

    @property
    def found_communities(self) -> list[set[Hashable]]:
        """The members of each column of ``found_cover``."""
        return self._node_sets(self.found_cover)

    def number_of(self, community: Any) -> int:
        """Return the number that the user gave as ``community``, if there is one such."""
        last = self.n_communities - 1
        if not isinstance(community, Integral) or not 0 <= int(community) <= last:
            raise OptionError(f"There is no community {community!r}. Choose from 0 to {last}.")
        return int(community)

    def main_members(self) -> csr_array:
        """Return nodes × communities for ``partition``, then all members of those it leaves out."""
        n_main = int(self.primary.max(initial=-1)) + 1
        if n_main == self.n_communities:
            return indicator(self.primary)
        return hstack([indicator(self.primary), self.cover[:, n_main:]], format="csr")

    @cached_property
    def communities(self) -> list[set[Hashable]]:
        """The members of each community. A node can be in several."""
        return self._node_sets(self.cover)

    @cached_property
    def partition(self) -> list[set[Hashable]]:
        """Every node once, in its main community.

        Communities that are no node's main one are numbered last, and are left out here.
        """
        return self._node_sets(indicator(self.primary))

    @cached_property
    def labels(self) -> dict[Hashable, int]:
        """Each node's index into ``partition``."""
        return dict(zip(self.nodes, self.primary.tolist(), strict=True))

    @property
    def overlapping(self) -> list[Hashable]:
        """The nodes that are in more than one community."""
        return [self.nodes[at] for at in np.flatnonzero(np.diff(self.cover.indptr) > 1).tolist()]

    @property
    def confidence(self) -> NDArray[np.float64]:
        """For each node, the chance that it belongs with most of its main community."""
        return self.assessment().confidence

    @property
    def can_be_assessed(self) -> bool:
        """False if the edges stayed on a cluster. Frames and exports then have no confidence."""
        return not isinstance(self.data, Outline)

    def assessment(self, assessor: Any = None) -> Assessment:
        """Return how far to trust this level. Each figure is computed when it is first read.

        Parameters
        ----------
        assessor
            A name from ``commdetect plugins``, or an :class:`Assessor`. By default "posterior".
        """
        from ..detection.assessment import Assessment

        if assessor is not None:
            return Assessment.of(self, assessor)
        return self._assessment

    @cached_property
    def _assessment(self) -> Assessment:
        return self.assessment(DEFAULT_ASSESSOR)

    def to_frame(self, *, confidence: bool | None = None) -> DataFrame:
        """Return a row for each non-zero membership.

        The columns are node, community, membership, member (is it in ``communities``?), primary
        and the community's lasting id.

        Parameters
        ----------
        confidence
            Whether to add each node's confidence in its main community, which takes as long as one
            or two detections. By default it is added for graphs of up to 300,000 edges.
        """
        import pandas as pd

        entries = self.memberships.tocoo()
        rows, communities = entries.row.astype(np.int64), entries.col.astype(np.int64)
        nodes = pd.Series(_objects(self.nodes), dtype=object)
        nodes = nodes.infer_objects() if len(set(map(type, self.nodes))) == 1 else nodes
        frame = pd.DataFrame(
            {
                "node": nodes.take(rows).reset_index(drop=True),
                "community": communities,
                "membership": entries.data,
                "member": self.cover[rows, communities] > 0 if len(rows) else np.zeros(0, bool),
                "primary": self.primary[rows] == communities,
                "id": np.array(self.ids, dtype=np.int64)[communities],
            }
        )
        if not includes_confidence([self], confidence):
            return frame
        return frame.assign(confidence=self.confidence[rows])

    @without_collection()
    def _node_sets(self, table: csr_array) -> list[set[Hashable]]:
        by_community = table.tocsc()
        members = _objects(self.nodes)[by_community.indices].tolist()
        return [set(members[start:stop]) for start, stop in pairwise(by_community.indptr.tolist())]

    def __repr__(self) -> str:
        return f"<Level: {self.describe()}>"

    def describe(self) -> str:
        """Return the number and sizes of the communities, and how many nodes overlap."""
        sizes = np.bincount(self.cover.indices)
        if not len(sizes):
            return "no communities"
        low, high = int(sizes.min()), int(sizes.max())
        span = counted(high, "node") if low == high else f"{low:,} to {high:,} nodes"
        shared = int(np.count_nonzero(np.diff(self.cover.indptr) > 1))
        overlap = f", {counted(shared, 'node')} in several" if shared else ""
        return f"{counted(len(sizes), 'community', 'communities')} of {span}{overlap}"


def _objects(nodes: list[Hashable]) -> NDArray[np.object_]:
    # fromiter keeps a tuple label whole, where np.array would unpack it.
    return np.fromiter(nodes, dtype=object, count=len(nodes))


def includes_confidence(levels: Sequence[Level], requested: bool | None) -> bool:
    """Say whether to write the figures of trust: as requested, or else wherever that is quick."""
    first = levels[0]
    if first.data is None or not first.can_be_assessed:
        return False
    if requested is not None:
        return requested
    most = _MAX_ASSESSED_EDGES / len(levels)
    # The nodes are counted first, because a large table's graph of neighbours is slow to build.
    return len(first.nodes) <= most and graph_of(first.data).n_edges <= most
