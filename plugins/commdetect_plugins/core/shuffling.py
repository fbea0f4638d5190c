"""Shuffles a graph's edges and weights: the null model that communities are tested against."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import coo_array, triu

from .arrays import Edges, Flags, Floats, Ints, edges_of, sums
from .compiling import kernel, prefetch, step
from .correlations import like_correlations
from .quotient import QuotientGraph

# Edges exchange weights with those whose ends' log strength factors differ by about this much.
# Differences due to chance alone are far smaller.
_LOG_STRENGTH_NOISE = 1.0
# A dense graph rejects most swaps, but is shuffled well enough after this many passes.
_MAX_PASSES = 12


class Shuffler:
    """Makes random simple graphs with a graph's degrees and its distribution of weights.

    A bipartite graph stays bipartite, and a directed one keeps each node's ratio of out- to
    in-strength in its null model.
    """

    def __init__(self, graph: QuotientGraph) -> None:
        self.graph, upper = graph, triu(graph.matrix, format="coo")
        self.ends, self.weights = np.array([upper.row, upper.col], dtype=np.int32), upper.data
        lean = graph.lean if len(graph.skew) else _sides(graph)
        self.may_reverse = lean is None
        if lean is not None:
            # Orient each edge at random, from an end that mostly sends to one that mostly receives.
            # The swaps then keep sources and targets apart.
            along, against = (1 + lean[self.ends]) * (1 - lean[self.ends[::-1]])
            draws = np.random.default_rng(1).random(len(along))
            self.ends = np.where(draws * (along + against) < along, self.ends, self.ends[::-1])
        self.is_weighted = len(graph.edges[2]) > 1
        self.strength = (
            _strength_factors(self.ends, self.weights, graph.size) if self.is_weighted else None
        )

    def copies(self, count: int, rng: Generator) -> QuotientGraph:
        """Return the disjoint union of ``count`` shuffled copies."""
        n, ends = self.graph.size, np.hstack([self._rewired(rng) for _ in range(count)])
        weights = np.tile(self.weights, (count, 1))
        if self.strength is not None:
            old, new = (self.strength[own].prod(axis=0) for own in (self.ends, ends))
            new = new.reshape(count, -1)
            weights = new * self._shuffled_weights(weights / old, old, new, rng)
            weights *= np.abs(self.weights).sum() / np.abs(weights).sum(axis=1, keepdims=True)
        ends += np.repeat(np.arange(count, dtype=np.int32) * n, len(self.weights))
        entries = np.tile(weights.ravel(), 2), (ends.ravel(), ends[::-1].ravel())
        edges = edges_of(coo_array(entries, (count * n, count * n)).tocsr(), self.is_weighted)
        copies = QuotientGraph.from_edges(edges, self.graph.is_signed, self.graph.context)
        return replace(copies, total=copies.total / count).leaning(np.tile(self.graph.lean, count))

    def _shuffled_weights(
        self, weights: Floats, old: Floats, new: Floats, rng: Generator
    ) -> Floats:
        """Shuffle each copy's ``weights`` among edges whose ends have similar strength factors.

        ``old`` and ``new`` have the product of those factors for the original and the rewired
        edges. Weights vary most between weak nodes, and would create false communities among strong
        ones.
        """
        n = self.graph.size
        if self.graph.is_signed and self.graph.entries == n * (n - 1):
            return like_correlations(self.ends, weights, rng)
        sources, targets = (
            np.argsort(np.log(strength) + rng.normal(0, _LOG_STRENGTH_NOISE, new.shape), axis=1)
            for strength in (old, new)
        )
        shuffled = np.empty_like(weights)
        np.put_along_axis(shuffled, targets, np.take_along_axis(weights, sources, 1), 1)
        return shuffled

    def _rewired(self, rng: Generator) -> Ints:
        """Return the edges' ends after double-edge swaps, with more passes if many are rejected."""
        ends, n, count = self.ends.copy(), self.graph.size, len(self.weights)
        if 2 * count == n * (n - 1):
            return ends
        taken, swaps = np.zeros(min(n * n, 16 * count + 1), dtype=np.uint8), 0
        for done in range(_MAX_PASSES):
            partners = rng.integers(2 * count, size=count, dtype=np.uint32)
            swaps += (made := _swap(ends, partners, n, taken, self.may_reverse, not done))
            if swaps >= count * (0.5 + 4 * (1 - made / count)):
                break
        return ends


def _sides(graph: QuotientGraph) -> Floats | None:
    """Return ±1 for each node's side if the graph is bipartite, and otherwise None."""
    sides = np.zeros(graph.size)
    return sides if _colour(graph.edges, sides) else None


@kernel
def _colour(edges: Edges, sides: Floats) -> bool:
    """Write a two-colouring of ±1 to the zeroed ``sides``, and say whether there is one."""
    starts, neighbours, _ = edges
    stack, height = np.empty(len(sides), np.int32), 0
    for root in range(len(sides)):
        if not sides[root]:
            sides[root], stack[0], height = 1.0, root, 1
        while height:
            height -= 1
            node = stack[height]
            for at in range(starts[node], starts[node + 1]):
                other = neighbours[at]
                if sides[other] == sides[node]:
                    return False
                if not sides[other]:
                    sides[other], stack[height] = -sides[node], other
                    height += 1
    return True


def _strength_factors(ends: Ints, weights: Floats, n: int) -> Floats:
    """Return each node's strength factor: its mean edge weight over the graph's.

    The factors are shrunk towards 1, by as much as chance explains of their variance.
    """
    sizes, degrees = np.abs(weights), np.maximum(np.bincount(ends.ravel(), minlength=n), 1)
    sizes /= sizes.mean()
    excess = sums(ends.ravel(), np.tile(sizes - 1, 2), n) / degrees
    noise = sizes.var() / degrees + 1e-12
    real = max(np.average(excess**2 - noise, weights=degrees), 0)
    return np.maximum(1 + excess * real / (real + noise), 1e-6)


@kernel
def _swap(
    ends: Ints,
    partners: NDArray[np.uint32],
    n: int,
    taken: Flags,
    may_reverse: bool,
    is_first: bool,
) -> int:
    """Try a double-edge swap of each edge with its partner, and return how many succeeded.

    A partner is 2 × an edge's index + the end to swap. Unless ``may_reverse``, only targets are
    swapped. ``taken`` counts the edges by a hash of their ends, to prevent parallel edges. A hash
    collision merely rejects a valid swap.
    """
    if is_first:
        for edge in range(len(partners)):
            taken[_slot(ends[0, edge], ends[1, edge], n, len(taken))] += 1
    swaps = 0
    for edge in range(len(partners)):
        prefetch(ends[0], partners[min(edge + 16, len(partners) - 1)] // 2)
        prefetch(ends[1], partners[min(edge + 16, len(partners) - 1)] // 2)
        other, end = partners[edge] // 2, partners[edge] % 2 if may_reverse else 1
        a, b, c, d = ends[0, edge], ends[1, edge], ends[1 - end, other], ends[end, other]
        first, second = _slot(a, d, n, len(taken)), _slot(c, b, n, len(taken))
        if a != d and c != b and not (taken[first] or taken[second]):
            taken[_slot(a, b, n, len(taken))] -= 1
            taken[_slot(c, d, n, len(taken))] -= 1
            taken[first] += 1
            taken[second] += 1
            ends[1, edge], ends[end, other] = d, b
            swaps += 1
    return swaps


@step
def _slot(one: int, other: int, n: int, size: int) -> int:
    return (min(one, other) * n + max(one, other)) % size
