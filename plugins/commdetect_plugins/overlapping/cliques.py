"""Lists the cliques of one size from those of the size below, and joins what they connect."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import connected_components

from commdetect import Context, Graph

from ..core.arrays import Floats, Ints

Indices = NDArray[np.int64]
_CANDIDATES_PER_BATCH = 2**20
_SECONDS_PER_FACE = 5e-8


@dataclass(frozen=True)
class Cliques:
    """Cliques of one size, in lexicographic order. Each lists its nodes by ascending degree.

    A face of a clique is the smaller clique that remains when one of its nodes is removed.
    """

    nodes: Ints
    """A row for each clique."""
    faces: Indices
    """At [c, i], the index among the smaller cliques of clique c without its i-th node."""
    weights: Floats
    """The geometric mean of each clique's edge weights."""
    position: Indices
    """Each node's rank by degree. In that order, no node has many later neighbours."""

    @classmethod
    def edges_of(cls, graph: Graph) -> Cliques:
        order = np.argsort(np.diff(graph.adjacency.indptr), kind="stable")
        upper = triu(graph.adjacency[order][:, order], format="csr").sorted_indices().tocoo()
        ends = np.column_stack([upper.row, upper.col]).astype(np.int64)
        return cls(order[ends].astype(np.int32), ends[:, ::-1], upper.data, np.argsort(order))

    @property
    def size(self) -> int:
        return self.nodes.shape[1]

    @cached_property
    def _later_siblings(self) -> Indices:
        """How many later cliques differ from each one in their last node only."""
        parents = self.faces[:, -1]
        return np.searchsorted(parents, parents, side="right") - np.arange(len(parents)) - 1

    @property
    def candidates(self) -> int:
        """An upper bound on the number of cliques of the next size."""
        return int(self._later_siblings.sum())

    @property
    def seconds_to_extend(self) -> float:
        return _SECONDS_PER_FACE * self.size * self.candidates

    def extensions(self, context: Context) -> Iterator[Indices]:
        """Yield in batches the ``faces`` of the cliques that have one node more.

        Such a clique is the union of two siblings, if its other faces are cliques too.
        """
        last, n = self.position[self.nodes[:, -1]], len(self.position)
        keys = self.faces[:, -1] * n + last
        before = np.append(0, self._later_siblings.cumsum())
        cuts = np.searchsorted(before, np.arange(0, before[-1], _CANDIDATES_PER_BATCH)).tolist()
        for done, (start, stop) in enumerate(pairwise([*cuts, len(keys)])):
            context.progress(f"Listing cliques of {self.size + 1}", done, len(cuts))
            first = np.repeat(np.arange(start, stop), self._later_siblings[start:stop])
            second = first + 1 + np.arange(before[start], before[stop]) - before[first]
            places = np.searchsorted(keys, wanted := self.faces[first, 0] * n + last[second])
            is_clique = keys.take(places, mode="clip") == wanted
            first, second = first[is_clique], second[is_clique]
            others = np.searchsorted(keys, self.faces[first, 1:-1] * n + last[second, None])
            yield np.column_stack([places[is_clique], others, second, first])

    def mean_weights(self, faces: Indices) -> Floats:
        """Return the ``weights`` of larger cliques: every edge is in equally many faces."""
        return np.exp(np.log(self.weights[faces]).mean(axis=1))

    def extended(self, context: Context) -> Cliques:
        faces = np.vstack([np.empty((0, self.size + 1), np.int64), *self.extensions(context)])
        nodes = np.column_stack([self.nodes[faces[:, -1]], self.nodes[faces[:, 0], -1]])
        return Cliques(nodes, faces, self.mean_weights(faces), self.position)


def connected(count: int, batches: Iterable[Indices]) -> Ints:
    """Label ``count`` items, so that those in any one row of any batch have the same label."""
    labels = np.arange(count, dtype=np.int32)
    for batch in batches:
        rows = labels[batch]
        rows = rows[(rows != rows[:, :1]).any(axis=1)]
        links = rows[:, 0].repeat(rows.shape[1] - 1), rows[:, 1:].ravel()
        joins = coo_array((np.ones(len(links[0]), dtype=bool), links), (count, count))
        labels = connected_components(joins, directed=False)[1][labels]
    return labels
