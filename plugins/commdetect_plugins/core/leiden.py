"""The Louvain and Leiden searches, in parallel. The result does not depend on the thread count."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.random import Generator

from .arrays import Flags, Ints
from .grouping import compact, nodes_in
from .moving import (
    NO_LIMIT,
    WIDEST,
    Rules,
    State,
    new_moves,
    new_scratch,
    refine,
    sweep,
    sweep_in_rounds,
    totals_of,
    wake,
)
from .quotient import ENTRIES_A_THREAD, QuotientGraph
from .rounds import ShardedSweeps
from .sharded import ShardedQuotient

STEP = 2**0.5
"""The ratio between neighbouring resolutions."""
LOWEST_RESOLUTION = 1 / 16
"""Below this, only communities that almost no edge joins remain apart."""
ROUGH = 0.05
"""A tolerance for searches that a later one improves on."""
HASTY = 0.15
"""A tolerance for large graphs, whose last few moves would cost the most."""
MANY_ENTRIES = 100_000
"""A graph with more adjacency entries than this counts as large."""

# A parallel sweep has one round for every so many adjacency entries.
_ENTRIES_PER_ROUND = 20_000
# Nodes do not see other moves of the same round, so a round must be a small part of the sweep.
_MIN_ROUNDS = 16
# Threads wait for one another after each round, which limits the useful number of rounds.
_MAX_ROUNDS = 256
# A round has so many blocks for each thread, so that none waits long for the last one.
_BLOCKS_PER_THREAD = 8
# Bounds slow convergence: along a path whose weights rise, a change travels only one node a sweep.
_MAX_SWEEPS = 40
# Multilevel refinement revisits a contracted graph only if it has under this share of the entries.
_MAX_REFINED_SHARE = 0.2


@dataclass(frozen=True)
class Search:
    """Maximises modularity at one resolution."""

    resolution: float
    rng: Generator
    tolerance: float = 0.0
    """Nodes stop moving once a sweep moves no more than this share of them."""
    keep_count: bool = False
    """Never create or empty a community. Communities may then be disconnected."""
    largest: int = NO_LIMIT
    """No move makes a community larger than this."""
    theta: float = 0.0
    """The randomness of Leiden's refinement, in units of weight. With 0 it is greedy."""

    def moved(
        self, graph: QuotientGraph, start: Ints | None = None, waiting: Flags | None = None
    ) -> Ints:
        """Return the labels after local moving, from ``start`` or else from singletons.

        The first sweep visits the nodes that ``waiting`` marks: by default, all.
        """
        labels = graph.singletons() if start is None else start.copy()
        waiting = np.ones(graph.size, dtype=bool) if waiting is None else waiting.copy()
        state = labels, totals_of(graph.masses, labels, graph.size), waiting
        rules = graph.price(self.resolution), self.largest, self.keep_count, graph.is_signed
        stretches, width = self._stretches(graph)
        sweeps = (
            ShardedSweeps(graph, rules, width, state, self.rng)
            if isinstance(graph, ShardedQuotient)
            else _Sweeps(graph, rules, stretches, width, state)
        )
        for _ in range(_MAX_SWEEPS):
            moved = sweeps.run()
            if len(moved) <= self.tolerance * graph.size:
                break
            sweeps.wake(moved)
        compact(labels)
        return labels

    def louvain(self, graph: QuotientGraph) -> list[Ints]:
        """Return the nested labels after each pass of Louvain, finest first."""
        passes: list[Ints] = []
        while True:
            merged = self.moved(graph)
            if merged.max() + 1 == graph.size:
                return passes or [merged]
            passes.append(merged[passes[-1]] if passes else merged)
            graph = graph.contracted(merged)

    def leiden(self, graph: QuotientGraph, start: Ints | None = None) -> Ints:
        """Return connected communities, after one iteration of Leiden."""
        steps = [parts for _, parts in self._passes(graph, start)]
        return reduce(lambda found, step: found.take(step), steps[::-1])

    def fresh(self, graph: QuotientGraph) -> Ints:
        """Return connected communities, found from scratch in the way that suits the graph's size.

        On a large graph, Leiden's passes get one sweep each, after a first pass that only merges.
        The nodes then move again at each level on the way back down, where they can see the final
        communities (the multilevel refinement of Rotta and Noack 2011).
        """
        if graph.entries <= MANY_ENTRIES:
            return self.leiden(graph)
        # A cluster's sweeps have fewer rounds and gain less, so it needs more of them.
        tolerance = HASTY / 8 if isinstance(graph, ShardedQuotient) else HASTY
        hasty, downwards = replace(self, tolerance=1.0), replace(self, tolerance=tolerance)
        groups = hasty.moved(graph)
        levels: list[tuple[QuotientGraph | None, Ints]] = [(graph, groups)]
        for level, parts in hasty._passes(graph.contracted(groups)):
            is_cheap = level.entries < _MAX_REFINED_SHARE * graph.entries
            levels.append((level if is_cheap else None, parts))
        labels = levels.pop()[1]
        for revisited, parts in reversed(levels):
            labels = labels.take(parts)
            labels = labels if revisited is None else downwards.moved(revisited, labels)
        pieces = graph.pieces(labels)
        return labels if pieces.max() == labels.max() else self.merged(graph, pieces)

    def merged(self, graph: QuotientGraph, groups: Ints) -> Ints:
        """Run Leiden with each of the ``groups`` as one node, and return the nodes' labels.

        The communities are connected if the groups are.
        """
        return self.leiden(graph.contracted(groups)).take(groups)

    def parts_of(self, graph: QuotientGraph, labels: Ints) -> list[Ints]:
        """Return ever larger connected parts of the communities, as Leiden's passes form them."""
        found, coarsest = list[Ints](), labels.max() + 1
        while coarsest < (count := compact(parts := self._refined(graph, labels))) < graph.size:
            found.append(parts.take(found[-1]) if found else parts)
            graph, labels = graph.contracted(parts), _of_parts(labels, parts, count)
        return found

    def _passes(
        self, graph: QuotientGraph, labels: Ints | None = None
    ) -> Iterator[tuple[QuotientGraph, Ints]]:
        """Yield each pass's graph, with labels that map its nodes to those of the next pass.

        The last pass's labels are the communities.
        """
        while True:
            labels = self.moved(graph, labels)
            count = compact(parts := self._refined(graph, labels))
            if count == graph.size:
                yield graph, labels if self.keep_count else parts
                return
            yield graph, parts
            graph, labels = graph.contracted(parts), _of_parts(labels, parts, count)

    def _refined(self, graph: QuotientGraph, labels: Ints) -> Ints:
        """Split each community into connected parts: Leiden's refinement phase."""
        parts, (stretches, width) = graph.singletons(), self._stretches(graph)
        totals = graph.mass.copy(), graph.skew.copy(), graph.sizes.copy()
        noise = float(self.theta), int(self.rng.integers(2**63)) if self.theta else 0
        price = graph.price(self.resolution)
        if isinstance(graph, ShardedQuotient):
            state = parts, totals, np.ones(graph.size, dtype=bool)
            return ShardedSweeps(graph, (price, NO_LIMIT, False, False), 1, state, self.rng).refine(
                labels
            )
        inputs = graph.edges, graph.masses, price, noise

        def split(share: tuple[int, int, int]) -> None:
            nodes = nodes_in(labels, share[:2], stretches, width)
            refine(*inputs, nodes, labels, parts, totals, new_scratch(graph.size))

        graph.context.map(split, graph.shares_of(labels, int(labels.max()) + 1))
        return parts

    def _stretches(self, graph: QuotientGraph) -> tuple[Ints, int]:
        """Return the first node of each stretch (run of consecutive nodes), and their length.

        The stretches are in random order. Shuffling single nodes would cause cache misses on a
        large graph.
        """
        width = min(1 + graph.size // 4096, WIDEST)
        stretches = np.arange(0, graph.size, width, dtype=np.int32)
        self.rng.shuffle(stretches)
        return stretches, width


@dataclass
class _Sweeps:
    """The state of local moving."""

    graph: QuotientGraph
    rules: Rules
    stretches: Ints
    width: int
    state: State

    def __post_init__(self) -> None:
        self.scratch = [new_scratch(self.graph.size) for _ in range(self.graph.threads)]
        self.moves = new_moves(self.graph.size)

    def run(self) -> Ints:
        """Visit each waiting node once, and return those that moved."""
        graph, moved = self.graph, self.moves[0]
        inputs = graph.edges, graph.masses, self.rules, self.stretches, self.width, self.state
        entries = graph.entries * int(np.count_nonzero(self.state[2])) // graph.size
        if entries < 2 * ENTRIES_A_THREAD or graph.entries <= 2 * MANY_ENTRIES:
            return moved[: sweep(*inputs, self.scratch[0], self.moves, True)]
        graph.context.progress("Moving nodes", 0, None)
        rounds = min(max(entries // _ENTRIES_PER_ROUND, _MIN_ROUNDS), _MAX_ROUNDS)
        count = _BLOCKS_PER_THREAD * graph.threads if graph.threads > 1 else 1
        blocks = new_moves(count, (len(self.stretches) // (rounds * count) + 1) * self.width)
        tallies = np.zeros(rounds, np.int32), np.zeros(count, np.int32), np.zeros(3, np.int32)
        graph.context.map(
            lambda own: sweep_in_rounds(*inputs, own, blocks, tallies, moved), self.scratch
        )
        return moved[: tallies[2][2]]

    def wake(self, moved: Ints) -> None:
        """Queue the moved nodes' neighbours for the next sweep, or all nodes if many moved."""
        graph, (labels, _, waiting) = self.graph, self.state
        if 3 * len(moved) > graph.size:
            waiting[:] = True
        elif graph.threads == 1 or 50 * len(moved) < graph.size:
            wake(graph.edges, moved, labels, waiting)
        else:
            shares = _split(moved, graph.threads)
            graph.context.map(lambda nodes: wake(graph.edges, nodes, labels, waiting), shares)


def _of_parts(labels: Ints, parts: Ints, count: int) -> Ints:
    """Return the label of each part, which all of its nodes share."""
    carried = np.empty(count, dtype=np.int32)
    carried[parts] = labels
    return carried


def _split(items: Ints, count: int) -> list[Ints]:
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]
