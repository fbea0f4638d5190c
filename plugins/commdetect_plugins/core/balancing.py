"""Grows small communities to a minimum size, without taking any above the maximum."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from commdetect import indicator, strongest

from .arrays import Flags, Ints, entries_of, sums
from .grouping import compact
from .quotient import QuotientGraph

# A floor on edge weights: a negative edge still makes two communities neighbours, tried last.
_MIN_WEIGHT = 1e-12
# The gains of moves are recomputed after this share of the nodes at a border have moved.
_BATCH = 0.25


def at_least(
    graph: QuotientGraph, labels: Ints, is_known: Flags, least: int, most: int, rng: Generator
) -> Ints:
    """Return communities of ``least`` to ``most`` nodes, in every component that allows them.

    No community may be above ``most`` already. Nodes that ``is_known`` marks stay apart, and all
    others have size 1. Small communities merge with a neighbour, or else exchange single nodes.
    """
    labels = _merged(graph, labels, is_known, least, most)
    if sums(labels, graph.sizes).min() >= least:
        return labels
    exchange = _Exchange(graph, labels, is_known)
    lower = np.maximum(sums(labels, graph.sizes * is_known), least).astype(np.int64)
    is_dissolved = _to_dissolve(exchange, lower, sums(labels, is_known) > 0, least, most, rng)
    exchange.drain_to(np.where(is_dissolved, 0, most).tolist())
    exchange.fill_to(np.where(is_dissolved, 0, lower).tolist())
    compact(exchange.labels)
    return exchange.labels


def _merged(graph: QuotientGraph, labels: Ints, is_known: Flags, least: int, most: int) -> Ints:
    """Repeatedly merge each small community with the neighbour that gains most modularity."""
    groups, has_known = graph.contracted(labels), sums(labels, is_known) > 0
    parents = groups.singletons()
    while True:
        links, sizes = coo_array(groups.matrix), groups.sizes
        small, other = links.row, links.col
        allowed = (sizes[small] < least) & (sizes[small] + sizes[other] <= most)
        allowed &= (links.data > 0) & ~(has_known[small] & has_known[other])
        if not allowed.any():
            return parents.take(labels)
        small, other = small[allowed], other[allowed]
        gains = links.data[allowed] - groups.price(1.0) * groups.mass[small] * groups.mass[other]
        best = strongest(csr_array((gains, (small, other)), links.shape))
        merged = _matched(best, sizes, has_known, most)
        compact(merged)
        parents, groups = merged[parents], groups.contracted(merged)
        has_known = sums(merged, has_known) > 0


def _matched(best: Ints, sizes: Ints, has_known: Flags, most: int) -> Ints:
    """Apply the proposed merges, smallest community first, skipping those no longer allowed."""
    home, size, known = list(range(len(best))), sizes.tolist(), has_known.tolist()
    has_taken = [False] * len(best)
    movers = np.flatnonzero(best >= 0)
    for small in movers[np.argsort(sizes[movers], kind="stable")].tolist():
        other = home[best[small]]
        fits = size[small] + size[other] <= most and not (known[small] and known[other])
        if fits and not has_taken[small]:
            home[small], has_taken[other] = other, True
            size[other], known[other] = size[other] + size[small], known[small] or known[other]
    return np.array(home, dtype=np.int32)


def _to_dissolve(
    exchange: _Exchange, lower: np.ndarray, has_known: Flags, least: int, most: int, rng: Generator
) -> Flags:
    """Mark the smallest communities of each component, to be dissolved.

    Enough are dissolved for the rest to reach ``least`` nodes, or all those under half of ``least``
    if they are more. The remaining ones must still have room for all the nodes.
    """
    sizes, component = np.array(exchange.sizes), exchange.components
    nodes = sums(component, sizes)
    unfillable = np.ceil((sums(component, lower) - nodes) / least)
    tiny = sums(component, (2 * sizes < least) & ~has_known)
    count = np.minimum(np.maximum(unfillable, tiny), np.bincount(component) - np.ceil(nodes / most))
    # Break ties at random: dissolving adjacent communities would need long chains of moves.
    order = np.lexsort((rng.random(len(sizes)), sizes, has_known, component))
    place = np.argsort(order) - np.searchsorted(component[order], component)
    return (place < count[component]) & ~has_known


class _Exchange:
    """Moves nodes between communities, along the shortest chain of neighbouring communities.

    Each community inside a chain passes on as many nodes as it gets, so only the ends change size.
    """

    def __init__(self, graph: QuotientGraph, labels: Ints, is_known: Flags) -> None:
        self.labels, self.sizes = labels.copy(), sums(labels, graph.sizes).astype(int).tolist()
        self._edges, members = graph.matrix, indicator(labels)
        movable = indicator(np.where(is_known, -1, labels), len(self.sizes)).tocsc()
        self._movable = np.split(movable.indices, movable.indptr[1:-1])
        ties = self._edges.copy()
        ties.data = ties.data.clip(_MIN_WEIGHT)
        ties = csr_array(members.T @ ties @ members)
        self.components = connected_components(ties, directed=False)[1]
        rows = np.repeat(np.arange(len(self.sizes)), np.diff(ties.indptr))
        closest_first = ties.indices[np.lexsort((-ties.data, rows))].tolist()
        self._neighbours = [closest_first[a:b] for a, b in pairwise(ties.indptr.tolist())]

    def drain_to(self, upper: list[int]) -> None:
        """Move nodes out of the communities above these sizes, into those below them."""
        self._balance(lambda at: self.sizes[at] - upper[at], outwards=True)

    def fill_to(self, lower: list[int]) -> None:
        """Move nodes into the communities below these sizes, out of those above them."""
        self._balance(lambda at: lower[at] - self.sizes[at], outwards=False)

    def _balance(self, need: Callable[[int], int], outwards: bool) -> None:
        """Move nodes until no community's ``need`` is positive.

        A need is the number of nodes that must enter, or with ``outwards`` leave. It is met by the
        nearest community whose need is negative.
        """
        exhausted = set()
        # Smallest needs first: if not all can be met, the fewest communities then miss their limit.
        for needy in sorted(range(len(self.sizes)), key=need):
            while need(needy) > 0 and self.components[needy] not in exhausted:
                if chain := self._chain(needy, need):
                    count = min(need(needy), -need(chain[0]))
                    for source, target in pairwise(chain[::-1] if outwards else chain):
                        self._move(source, target, count)
                else:
                    exhausted.add(self.components[needy])

    def _chain(self, start: int, need: Callable[[int], int]) -> list[int]:
        """Search breadth first for a negative need. Return the way back from there, if any."""
        before, queue = {start: start}, deque([start])
        while queue:
            community = queue.popleft()
            for other in self._neighbours[community]:
                if other not in before:
                    before[other] = community
                    queue.append(other)
                    if need(other) < 0:
                        chain = [other]
                        while chain[-1] != start:
                            chain.append(before[chain[-1]])
                        return [at for at in chain if self.sizes[at] or at == other]
        return []

    def _move(self, source: int, target: int, count: int) -> None:
        """Move the nodes whose weight to the target most exceeds that to their own community."""
        self.sizes[source] -= count
        self.sizes[target] += count
        while count:
            nodes = self._movable[source]
            rows, entries = entries_of(self._edges.indptr, nodes)
            ends, weights = self.labels[self._edges.indices[entries]], self._edges.data[entries]
            there, here = (sums(rows, weights * (ends == x), len(nodes)) for x in (target, source))
            batch = min(count, int(np.ceil(_BATCH * np.count_nonzero(there))) or count)
            nodes = nodes[np.argsort(here - there, kind="stable")]
            self.labels[nodes[:batch]] = target
            self._movable[source] = nodes[batch:]
            self._movable[target] = np.append(self._movable[target], nodes[:batch])
            count -= batch
