"""Makes the other levels' labels nest strictly with those of the recommended one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from commdetect import indicator

from ...core.arrays import Ints, majority
from ...core.connectivity import mended
from ...core.evidence import fitted_resolution
from ...core.grouping import connected_pieces
from ...core.quotient import QuotientGraph


@dataclass(frozen=True)
class Tree:
    """Nests other levels with the recommended one.

    Unless the user gave ranks, a level that would repeat its neighbour is dropped.
    """

    network: QuotientGraph
    primary: Ints
    """Each node's main community at the recommended level, or -1."""
    rank: int
    is_connected: bool
    """Whether every community must be connected."""

    def finer(self, levels: Sequence[Ints]) -> list[tuple[int, Ints]]:
        """Return the depth and the nested labels of each level that stays, finest first."""
        nested, homes = [], self.primary
        for depth, labels in reversed(list(enumerate(levels))):
            labels = self._nested_in(labels, homes)
            if self.network.context.ranks or _count(labels) > _count(homes):
                nested.append((depth, homes := labels))
        return nested[::-1]

    def coarser(self, levels: Sequence[Ints]) -> list[csr_array]:
        """Return a recommended × coarser communities indicator for each level that stays."""
        if not levels:
            return []
        ranks, groupings = self.network.context.ranks, []
        is_used = np.bincount(self.primary + 1, minlength=self.rank + 1)[1:] > 0
        unions = np.where(is_used, np.arange(self.rank, dtype=np.int32), -1)
        groups = self.network.contracted(self.primary) if self.is_connected else None
        for depth, labels in enumerate(levels, -len(levels)):
            fine = np.append(unions, -1).take(self.primary)
            parents = majority(fine, labels, max(self.rank, unions.max() + 1))
            merged = np.where(is_used, parents[unions], -1)
            if ranks:
                groupings.append(indicator(unions := merged, ranks[depth]))
                continue
            merged = np.where(is_used & (merged < 0), labels.max() + 1 + unions, merged)
            if groups is not None:
                merged[: groups.size] = connected_pieces(groups.edges, merged[: groups.size])
            merged[is_used] = np.unique(merged[is_used], return_inverse=True)[1]
            merged[~is_used] = -1
            if _count(merged) < _count(unions):
                groupings.append(indicator(unions := merged))
        return groupings

    def _nested_in(self, labels: Ints, homes: Ints) -> Ints:
        """Adjust ``labels`` so that each community lies within one of the parents, ``homes``."""
        rank = int(labels.max()) + 1
        if self.is_connected:
            known = np.where(labels < 0, rank, labels).astype(np.int32)
            resolution = fitted_resolution(self.network.contracted(known))
            return mended(self.network, labels, resolution, homes)
        parent = np.append(majority(labels, homes), -1)
        child = majority(homes, np.where(parent[labels] == homes, labels, -1))
        childless = np.flatnonzero(child < 0)
        child[childless] = rank + np.arange(len(childless))
        strayed = parent[labels] != homes
        return np.where(homes < 0, -1, np.where(strayed, child[homes], labels)).astype(np.int32)


def _count(labels: Ints) -> int:
    return int(np.count_nonzero(np.bincount(labels + 1)[1:]))
