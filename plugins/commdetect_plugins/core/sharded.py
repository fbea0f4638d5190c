"""A quotient graph whose edges are on a cluster. It comes to the client once it is small enough."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from commdetect import Context, Shard, ShardedGraph

from .arrays import Edges, Floats, Ints, sums
from .grouping import compact, contract, members_of
from .moving import totals_of
from .quotient import QuotientGraph

# The client knows the weights' distribution from a sample of this size.
_SAMPLED_WEIGHTS = 100_000
# This many entries take less memory than it takes to read one row of a table.
_ENTRIES_PER_ROW = 8


@dataclass(frozen=True, kw_only=True)
class ShardedQuotient(QuotientGraph):
    """``edges`` has the row starts, None for the neighbours, and a sample of the weights.

    Code that reads only degrees or typical weights thus works unchanged, and any other fails.
    """

    shards: ShardedGraph

    @classmethod
    def on(cls, shards: ShardedGraph, context: Context) -> ShardedQuotient:
        """Return the graph with each node as a group of its own, without self-loops."""
        mass, n = shards.per_node(Shard.strengths), shards.n_nodes
        edges, sizes = _outline(shards), np.ones(n, dtype=np.int32)
        return cls(edges, mass, np.zeros(n), sizes, mass.sum(), context=context, shards=shards)

    @property
    def entries(self) -> int:
        return int(self.edges[0][-1])

    @cached_property
    def shared_masses(self) -> Any:
        return self.shards.share(self.masses)

    def at_home(self, labels: Ints, floor: float) -> Floats:
        return self.shards.per_node(_at_home, self.shards.share(labels))

    def highest_density(self) -> float:
        return max(self.shards.map(_highest_density, self.shared_masses))

    def pieces(self, labels: Ints) -> Ints:
        """Merge each piece into its lowest-numbered neighbour, until none has a lower one."""
        inner = self.shards.transformed(Shard.within, self.shards.share(labels))
        pieces = self.singletons()
        while ((lowest := inner.per_node(_lowest_near, inner.share(pieces))) < pieces).any():
            parents = self.singletons()
            np.minimum.at(parents, pieces, lowest)
            while ((above := parents[parents]) < parents).any():
                parents = above
            pieces = parents[pieces]
        compact(pieces)
        return pieces

    def contracted(self, labels: Ints) -> QuotientGraph:
        self.context.progress("Contracting the graph", 0, None)
        count = int(labels.max()) + 1
        most_entries = sums(labels, np.diff(self.edges[0]), count).clip(max=count)
        shards = self.shards.regrouped(most_entries, _split, _merge, self.shards.share(labels))
        inside = 2 * shards.per_node(Shard.self_loops) + sums(labels, self.inside, count)
        edges, (mass, _, sizes) = _outline(shards), totals_of(self.masses, labels, count)
        groups = mass, inside, sizes, self.total
        if not fits_one_machine(edges[0][-1], shards):
            return ShardedQuotient(edges, *groups, context=self.context, shards=shards)
        neighbours, weights = map(np.concatenate, zip(*shards.map(_entries), strict=True))
        edges = edges[0].astype(np.int32), neighbours, weights
        return QuotientGraph(edges, *groups, context=self.context)


def fits_one_machine(entries: Any, shards: ShardedGraph) -> Any:
    return entries <= _ENTRIES_PER_ROW * shards.local_edges


def _outline(shards: ShardedGraph) -> Any:
    starts = np.append(0, shards.per_node(Shard.degrees).cumsum(dtype=np.int64))
    step = 1 + int(starts[-1]) // _SAMPLED_WEIGHTS
    return starts, None, np.concatenate(shards.map(_sampled_weights, step))


# What follows runs on the workers.


def _sampled_weights(shard: Shard, step: int) -> np.ndarray:
    return shard.weights[::step].copy()


def _entries(shard: Shard) -> tuple[Ints, np.ndarray]:
    return shard.neighbours, shard.weights


def _at_home(shard: Shard, labels: Ints) -> Floats:
    return shard.within(labels).strengths()


def _highest_density(shard: Shard, masses: Any) -> float:
    ends = masses[0][shard.nodes].repeat(shard.degrees()) * masses[0][shard.neighbours]
    return float((shard.weights / (ends + 1e-300)).max(initial=0))


def _lowest_near(shard: Shard, pieces: Ints) -> Ints:
    lowest, is_filled = pieces[shard.nodes].copy(), shard.degrees() > 0
    lowest[is_filled] = np.minimum.reduceat(pieces[shard.neighbours], shard.starts[:-1][is_filled])
    return lowest


class _PartialRows(NamedTuple):
    """What the nodes of one shard add to the rows of their communities."""

    owners: Ints
    degrees: Ints
    inside: Floats
    neighbours: Ints
    weights: np.ndarray


def _split(shard: Shard, bounds: Ints, labels: Ints) -> list[_PartialRows]:
    edges, count = (shard.starts, shard.neighbours, shard.weights), int(bounds[-1])
    (starts, neighbours, weights), inside = _summed(edges, labels[shard.nodes], labels, (0, count))
    degrees, pieces = np.diff(starts), []
    for first, stop in pairwise(bounds):
        owners = first + np.flatnonzero((degrees[first:stop] > 0) | (inside[first:stop] > 0))
        own = slice(starts[first], starts[stop])
        rows = owners.astype(np.int32), degrees[owners], inside[owners]
        pieces.append(_PartialRows(*rows, neighbours[own].copy(), weights[own].copy()))
    return pieces


def _merge(pieces: list[_PartialRows], bounds: Ints, index: int) -> Shard:
    first, stop = bounds[index : index + 2].tolist()
    rows = _PartialRows(*map(np.concatenate, zip(*pieces, strict=True)))
    edges = np.append(0, rows.degrees.cumsum()).astype(np.int32), rows.neighbours, rows.weights
    unchanged = np.arange(bounds[-1], dtype=np.int32)
    starts, neighbours, weights = _summed(edges, rows.owners, unchanged, (first, stop))[0]
    loops = sums(rows.owners - first, rows.inside, stop - first) / 2
    return Shard(first, starts, neighbours.copy(), weights.copy(), loops)


def _summed(
    edges: Edges, owners: Ints, labels: Ints, chosen: tuple[int, int]
) -> tuple[Edges, Floats]:
    """Add up the rows of each of the ``chosen`` range of owners, and the columns of each label."""
    members, firsts = members_of(owners, int(labels.max()) + 1)
    starts, room = np.zeros(chosen[1] - chosen[0] + 1, dtype=np.int32), len(edges[1]) + 1
    neighbours, weights = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.float32)
    used, inside = contract(
        edges, labels, members, firsts, chosen, (starts[1:], neighbours, weights)
    )
    return (starts, neighbours[:used], weights[:used]), inside
