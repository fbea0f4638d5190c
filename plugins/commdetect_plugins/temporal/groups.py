"""Compares two partitions of the nodes that two graphs share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..core.algebra import log_choose
from ..core.arrays import Flags, Floats, Ints, sums
from .edges import between, carried, has_edges, with_weights


class Snapshot(NamedTuple):
    """A graph on the nodes of a ``Roster``, and its communities."""

    arcs: csr_array
    labels: Ints

    def carried(self, rows: Ints) -> Snapshot:
        """Reindex it to another roster. The nodes that are new there form one extra community."""
        labels = np.append(self.labels, self.labels.max(initial=0) + 1)
        return Snapshot(carried(self.arcs, rows), labels[rows])

    def attraction(self, nodes: Flags) -> csr_array:
        """Return the positive weights between these nodes, without their directions."""
        halves = between(with_weights(self.arcs, self.arcs.data.clip(min=0) / 2), nodes)
        return halves + halves.T


class Groups:
    """The nodes with edges in both snapshots, grouped by their old and their new community."""

    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self.shared = has_edges(old.arcs) & has_edges(new.arcs)
        pairs = old.labels.astype(np.int64) * (new.labels.max(initial=0) + 1) + new.labels
        _, firsts, labels = np.unique(pairs, return_index=True, return_inverse=True)
        self.labels = labels.astype(np.int32)
        """Each node's group."""
        self.sizes = np.bincount(labels[self.shared], minlength=len(firsts))
        self._old, self._new = old.labels[firsts], new.labels[firsts]
        self.stays = self._is_largest(self._old) & self._is_largest(self._new)
        """Marks the groups that are the largest in both their old and new community. Others
        move."""
        self._old_sizes = sums(self._old, self.sizes)[self._old]
        self.shares = self.sizes / np.maximum(self._old_sizes, 1)
        """Each group's share of its old community."""

    def costs(self) -> Floats:
        """Return each move's description length in nats: its two communities, and its members."""
        n_old, n_new = (len(np.unique(x[self.sizes > 0])) for x in (self._old, self._new))
        return log_choose(self._old_sizes, self.sizes) + np.log(n_old * (n_new + 1))

    def _is_largest(self, communities: Ints) -> Flags:
        by_size = np.argsort(-self.sizes, kind="stable")
        largest = by_size[np.unique(communities[by_size], return_index=True)[1]]
        return np.bincount(largest, minlength=len(by_size)) > 0
