"""Follows communities from one level to a later one, by the members that they share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.errors import GraphError
from ..base.matching import greedy_matching
from ..base.rows import gather
from ..data.alignment import positions
from ..data.graph import Graph
from ..data.ids import NodeIndex, labelled_alike
from ..data.tabular.labels import as_text
from ..data.views import Views
from .level import Level

if TYPE_CHECKING:
    from pandas import DataFrame

# Two communities match if most members of either are in the other, or at this Jaccard index.
_MIN_JACCARD = 0.3


class Event(NamedTuple):
    event: str
    before: tuple[int, ...]
    after: tuple[int, ...]


def rows_among(earlier: list[Hashable], nodes: list[Hashable]) -> NDArray[np.int32]:
    """Return each node's position among the earlier ones, or -1."""
    if nodes == earlier:
        return np.arange(len(nodes), dtype=np.int32)
    return positions(nodes, earlier)


def rows_before(earlier: Graph | Views, later: Graph | Views) -> NDArray[np.int32]:
    """Return each node's position in the earlier data, or -1.

    Labels are matched across side prefixes: node 7 of a two-mode graph may be "target 7" in one.
    """
    indexes = [NodeIndex.of(earlier), NodeIndex.of(later)]
    labels = labelled_alike(indexes)
    if any(index.mark for index in indexes):  # Prefixed labels are text, so compare all as text.
        labels = [list(map(as_text, own)) for own in labels]
    rows = rows_among(*labels)
    require_same_sides(earlier, later, rows)
    return rows


def require_same_sides(
    earlier: Graph | Views, later: Graph | Views, rows: NDArray[np.int32]
) -> None:
    """Refuse two-mode data whose labels have shifted, as numbers do when a matrix gains rows."""
    before, after = (getattr(data, "sides", None) for data in (earlier, later))
    if before is None or after is None:
        return
    shared = np.flatnonzero(rows >= 0)
    has_crossed = before[rows[shared]] != after[shared]
    if has_crossed.any() and not has_crossed.all():  # Which side comes first may differ.
        raise GraphError(
            f"Node {later.nodes[shared[has_crossed.argmax()]]!r} was on the other side before, so "
            "the labels do not mean the same nodes. Give the rows and columns labels of their "
            "own, such as 'user 7' and 'item 7', in a DataFrame."
        )


class Flows:
    """The pairs of an earlier and a later community that share members, largest overlap first."""

    def __init__(self, earlier: Level, later: Level, rows: NDArray[np.int32]) -> None:
        """``rows`` has each later node's position in the earlier level, or -1."""
        self.earlier, self.later = earlier, later
        old, new = earlier.main_members(), later.main_members()
        self.old_sizes, self.new_sizes = old.sum(axis=0), new.sum(axis=0)
        shared = csr_array(gather(old, rows).T @ new).tocoo()
        order = np.argsort(-shared.data, kind="stable")
        self.sources, self.targets = shared.row[order], shared.col[order]
        self.counts = shared.data[order]
        old_size, new_size = self.old_sizes[self.sources], self.new_sizes[self.targets]
        self._most_of_source, self._most_of_target = (
            2 * self.counts > old_size,
            2 * self.counts > new_size,
        )
        self._jaccard = self.counts / (old_size + new_size - self.counts)
        alike = self._most_of_source | self._most_of_target | (self._jaccard >= _MIN_JACCARD)
        self.predecessors = greedy_matching(
            self.targets[alike], self.sources[alike], later.n_communities
        )
        """For each later community the earlier one that it continues, or -1."""

    def with_ids(self) -> Level:
        """Return the later level with the ids and names of the communities that it continues."""
        new, first = self.predecessors < 0, self.earlier.unused_id
        ids = first + np.cumsum(new) - 1
        ids[~new] = np.array(self.earlier.ids, dtype=np.int64)[self.predecessors[~new]]
        own = self.later.given_names
        names = {int(ids[at]): own[old] for at, old in enumerate(self.later.ids) if old in own}
        names = {**self.earlier.given_names, **names}
        names = {lasting: names[lasting] for lasting in names.keys() & ids.tolist()}
        return replace(
            self.later, lasting_ids=ids, ids_used=first + int(new.sum()), given_names=names
        )

    def events(self) -> Iterator[Event]:
        """Yield the merges, splits, births, deaths and changes. Single nodes are ignored."""
        real = (self.old_sizes[self.sources] > 1) & (self.new_sizes[self.targets] > 1)
        kept = real & (self.predecessors[self.targets] == self.sources)
        merging, splitting = (
            kept | (real & self._most_of_source),
            kept | (real & self._most_of_target),
        )
        merges = _shared_keys(self.targets[merging], self.sources[merging])
        splits = _shared_keys(self.sources[splitting], self.targets[splitting])
        for target, sources in merges.items():
            yield self._event("merged", sources, [target])
        for source, targets in splits.items():
            yield self._event("split", [source], targets)

        old = {*splits, *(source for sources in merges.values() for source in sources)}
        new = {*merges, *(target for targets in splits.values() for target in targets)}
        for target in np.setdiff1d(np.flatnonzero(self.new_sizes > 1), [*new, *self.targets[kept]]):
            yield self._event("born", [], [target])
        for source in np.setdiff1d(np.flatnonzero(self.old_sizes > 1), [*old, *self.sources[kept]]):
            yield self._event("died", [source], [])
        moved = kept & (self._jaccard < 1)
        for source, target in sorted(zip(self.sources[moved], self.targets[moved], strict=True)):
            if source not in old and target not in new:
                yield self._event("changed", [source], [target])

    def _event(self, kind: str, sources: Iterable[int], targets: Iterable[int]) -> Event:
        before, after = (self.earlier.ids[x] for x in sources), (self.later.ids[x] for x in targets)
        return Event(kind, tuple(sorted(before)), tuple(sorted(after)))


def event_table(events: Iterable[Event]) -> DataFrame:
    import pandas as pd

    return pd.DataFrame(list(events), columns=list(Event._fields))


def _shared_keys(keys: NDArray[np.int32], values: NDArray[np.int32]) -> dict[int, list[int]]:
    """Return the values of each key that has several."""
    found = defaultdict(list)
    several = np.bincount(keys)[keys] > 1
    for key, value in sorted(zip(keys[several].tolist(), values[several].tolist(), strict=True)):
        found[key].append(value)
    return found
