"""Merges small groups of rows, the most tightly joined first, and measures every union."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...core.arrays import Floats, Ints, entries_of, sums
from ...core.quotient import QuotientGraph
from ..conductance import spectral_gap

# A union's best bisection is sought among this many parts: those of its last merges.
_PARTS = 12


class Union(NamedTuple):
    """A node of the dendrogram."""

    groups: Ints
    merge_steps: Floats
    """For each group but the last, the number of the merge that joined it to the next."""
    children: list[int]
    volume: float
    leaving: float
    gap: float
    """How hard it is to bisect, as a normalized cut."""


def dendrogram(graph: QuotientGraph) -> list[Union]:
    """Return the graph's nodes, then their unions in the order of merging, up to the components."""
    weights = graph.matrix
    rows = weights.tolil()
    ties = [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]
    unions = [
        Union(group, np.zeros(0), [], volume, sum(own.values()), 1.0)
        for group, volume, own in zip(graph.singletons()[:, None], graph.mass, ties, strict=True)
    ]

    def priority(first: int, second: int) -> tuple[float, int, int]:
        # Mostly the smaller volume counts, so that a fringe joins before two cores do.
        small, large = sorted((unions[first].volume, unions[second].volume))
        return -ties[first][second] / (small**0.75 * large**0.25), first, second

    queue = sorted(
        priority(at, other) for at, own in enumerate(ties) for other in own if at < other
    )
    while queue:
        _, first, second = heapq.heappop(queue)
        if second not in ties[first]:
            continue  # One of the two has merged since.
        new, joined = len(unions), dict[int, float]()
        for child in first, second:
            for other, weight in ties[child].items():
                del ties[other][child]
                joined[other] = joined.get(other, 0) + weight
            ties[child] = {}
        del joined[second]
        groups = np.append(unions[first].groups, unions[second].groups)
        merge_steps = np.concatenate([unions[first].merge_steps, [new], unions[second].merge_steps])
        volume, gap = graph.mass[groups].sum(), _gap(weights, graph.mass, groups, merge_steps)
        unions.append(
            Union(groups, merge_steps, [first, second], volume, sum(joined.values()), gap)
        )
        ties.append(joined)
        for other, weight in joined.items():
            ties[other][new] = weight
            heapq.heappush(queue, priority(other, new))
    return unions


def _gap(weights: csr_array, mass: Floats, groups: Ints, merge_steps: Floats) -> float:
    cuts = np.sort(np.argsort(merge_steps)[1 - _PARTS :])
    count, part = len(cuts) + 1, np.full(len(mass), len(cuts) + 1)
    part[groups] = own = np.searchsorted(cuts, np.arange(len(groups))).astype(np.int32)
    places, entries = entries_of(weights.indptr, groups)
    # The last column gathers the edges that leave the union.
    cells = own[places] * (count + 1) + part[weights.indices[entries]]
    between = sums(cells, weights.data[entries], count * (count + 1)).reshape(count, -1)[:, :-1]
    return float(spectral_gap(between, sums(own, mass[groups])))
