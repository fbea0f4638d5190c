"""Partitions with a given number of communities."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from .arrays import Ints
from .evidence import community_terms, fitted_resolution, inner_shares
from .grouping import compact
from .leiden import LOWEST_RESOLUTION, ROUGH, STEP, Search
from .quotient import QuotientGraph

# Polishing stops once a round adds less than this share to the likelihood.
_TOLERANCE = 0.005
# A graph gets as many attempts as fit in this budget of matrix entries, up to a maximum.
_ENTRY_BUDGET = 2_000_000
_MAX_ATTEMPTS = 8
# In some attempts, a merge gets this bonus for each end of an edge that it brings inside.
# Likelihood alone would keep two halves of a large community apart, and merge small ones that
# hardly touch.
_INNER_EDGE_BONUS = 0.35

Item = TypeVar("Item")
Partition = tuple[Ints, QuotientGraph]
"""Labels, and the graph of their communities."""


def with_ranks(graph: QuotientGraph, ranks: tuple[int, ...], rng: Generator) -> list[Ints]:
    """Return nested labels with exactly these numbers of communities, finest first."""
    start = next(_starts(graph, ranks[0], rng, several=False))
    return with_coarser(*_polished(graph, _merged(graph, start, ranks[0]), rng, 1), ranks[1:], rng)


def best_with_ranks(
    graph: QuotientGraph, found: Sequence[Ints], ranks: tuple[int, ...], rng: Generator
) -> list[Ints]:
    """Like :func:`with_ranks`, but start from partitions found earlier, and keep the best.

    Each of ``found`` has a row for each of several partitions at one scale, from fine to coarse.
    """
    rank, attempts = ranks[0], min(max(_ENTRY_BUDGET // graph.entries, 1), _MAX_ATTEMPTS)
    graph.context.progress(f"Searching for {rank:,} communities", 0, None)
    enough = [kept for rows in found if (kept := _with_at_least(rank, rows))]
    # Tiny components inflate the count at every scale, so compare effective counts.
    enough.sort(key=lambda rows: abs(np.log(_effective_count(graph, rows[0]) / rank / STEP)))
    starts = [rows[turn] for turn in range(2) for rows in enough[:4] if turn < len(rows)]
    starts = _distinct(starts[: max(attempts, 2)], lambda start: start) or [
        next(_starts(graph, rank, rng))
    ]
    ways = [(start, rank, bonus) for bonus in (_INNER_EDGE_BONUS, 0.0) for start in starts]
    merged = graph.shared_out(lambda way: _merged(graph, *way), ways[: 2 * attempts])
    merged = _distinct(merged, lambda partition: partition[0])
    merged.sort(key=lambda partition: -_score(partition[1]))
    tasks = zip(merged[:attempts], rng.spawn(attempts), strict=False)
    polished = graph.shared_out(lambda task: _polished(graph, *task, attempts), tasks)
    return with_coarser(*max(polished, key=lambda own: _score(own[1])), ranks[1:], rng)


def with_coarser(
    labels: Ints, groups: QuotientGraph, ranks: tuple[int, ...], rng: Generator
) -> list[Ints]:
    """Return ``labels``, whose communities make up ``groups``, and their unions at each rank."""
    levels = [labels]
    for rank in ranks:
        attempts = [
            _polished(groups, _merged(groups, start, rank), rng, _MAX_ATTEMPTS)
            for start in _starts(groups, rank, rng)
        ]
        merged, groups = max(attempts, key=lambda attempt: _score(attempt[1]))
        levels.append(merged[levels[-1]])
    return levels


def _distinct(items: list[Item], labels_of: Callable[[Item], Ints]) -> list[Item]:
    """Drop repeats, which are many on a small graph. The labels must be compact."""
    return list({labels_of(item).tobytes(): item for item in items}.values())


def _with_at_least(rank: int, rows: Ints) -> list[Ints]:
    return [labels for labels in rows[:2].copy() if compact(labels) >= rank]


def _effective_count(graph: QuotientGraph, labels: Ints) -> float:
    shares = np.bincount(labels, graph.mass) / graph.total
    return float(np.exp(-xlogy(shares, shares).sum()))


def _starts(
    graph: QuotientGraph, rank: int, rng: Generator, several: bool = True
) -> Iterator[Ints]:
    """Yield partitions with at least ``rank`` communities."""
    if rank in (1, graph.size):
        yield np.minimum(graph.singletons(), rank - 1)
        return
    # Roughly the resolution that yields ``rank`` equal communities with most edges inside.
    resolution = rank / np.log1p(rank) * (2 if several else 1)
    while (labels := Search(resolution, rng).louvain(graph)[-1]).max() + 1 < rank:
        resolution *= 2
        if resolution > rank * 2**20:
            labels = graph.singletons()
            break
    yield labels
    while several and resolution >= LOWEST_RESOLUTION:
        resolution /= STEP
        before, labels = labels, Search(resolution, rng).leiden(graph, labels)
        if labels.max() + 1 < rank:
            return
        if labels.max() != before.max():
            yield labels


def _merged(
    graph: QuotientGraph, labels: Ints, rank: int, inner_edge_bonus: float = 0.0
) -> Partition:
    """Merge communities, the cheapest first, until there are ``rank``."""
    groups, leftovers = graph.contracted(labels), None
    parents = groups.singletons()
    while groups.size > rank:
        count = max(1, (groups.size - rank) // 3)
        merged, leftovers = _cheapest_merges(groups, count, leftovers, inner_edge_bonus)
        parents, groups = merged[parents], groups.contracted(merged)
    return parents.take(labels), groups


def _polished(graph: QuotientGraph, start: Partition, rng: Generator, rounds: int) -> Partition:
    """Move nodes and groups between the communities, while the likelihood improves."""
    labels, groups = start
    for _ in range(rounds):
        search = Search(fitted_resolution(groups), rng, ROUGH / 10, keep_count=True)
        moved = search.leiden(graph, labels)
        moved_groups = graph.contracted(moved)
        improvement = _likelihood(moved_groups) - _likelihood(groups)
        if improvement > 0:
            labels, groups = moved, moved_groups
        if improvement <= _TOLERANCE * abs(_likelihood(groups)) + 1e-9:
            break
    return labels, groups


def _cheapest_merges(
    groups: QuotientGraph, count: int, leftovers: int | None, inner_edge_bonus: float
) -> tuple[Ints, int | None]:
    """Return labels after up to ``count`` merges that cost the least likelihood.

    Whole components that must merge all join one group, ``leftovers``, so that the other groups
    stay connected. Its new label is returned too.
    """
    inside, mass = groups.inside, groups.mass
    by_mass = np.argsort(mass, kind="stable")
    place = np.argsort(by_mass)
    starts, neighbours, weights = groups.edges
    rows = np.repeat(groups.singletons(), np.diff(starts))
    # Each group may join a heavier neighbour, and the lightest may always join the next.
    upwards = place[rows] < place[neighbours]
    movers, targets = (
        np.append(rows[upwards], by_mass[0]),
        np.append(neighbours[upwards], by_mass[1]),
    )
    lightest_tie = weights[(rows == by_mass[0]) & (neighbours == by_mass[1])].sum()
    joined = 2.0 * np.append(weights[upwards], lightest_tie).astype(np.float64)

    own, outside = community_terms(inside, mass), max((mass - inside).sum(), 0)
    rest = np.maximum(outside - joined, 0)
    change = community_terms(
        inside[movers] + inside[targets] + joined, mass[movers] + mass[targets]
    )
    change += (xlogy(outside, outside) - xlogy(rest, rest)) / 2 - own[movers] - own[targets]
    change += inner_edge_bonus * joined

    whole = by_mass[np.diff(starts)[by_mass] == 0]
    if len(whole):
        leftovers = int(whole[0]) if leftovers is None else leftovers
        whole = whole[whole != leftovers]
        usual = ~np.isin(movers, whole) & ~((movers == leftovers) & np.isin(targets, whole))
        movers = np.append(movers[usual], whole)
        targets = np.append(targets[usual], np.full(len(whole), leftovers))
        # Priced as a merge with a component of the same size.
        change = np.append(change[usual], -np.log(2) * mass[whole])

    cheapest = np.argsort(-change, kind="stable")
    chosen = cheapest[np.sort(np.unique(movers[cheapest], return_index=True)[1])[:count]]
    labels = groups.singletons()
    labels[movers[chosen]] = targets[chosen]
    while ((further := labels[labels]) != labels).any():
        labels = further
    compact(labels)
    return labels, None if leftovers is None else int(labels[leftovers])


def _likelihood(groups: QuotientGraph) -> float:
    """Return the log-likelihood above that of one community, with a rate for each pair of groups.

    With a single rate between all groups, it would score higher to merge two close groups and make
    a stray node a community.
    """
    inside = groups.inside.clip(0)
    ties = np.concatenate([groups.edges[2].clip(0), inside, [groups.total]])
    # No node is paired with itself, which matters where communities are small.
    own = groups.mass**2 / groups.sizes
    unpaired = groups.total * np.log1p(-own.sum() / (groups.total**2 + 1e-12))
    unpaired -= inside @ np.log1p(-1 / np.maximum(groups.sizes, 2))
    return float((xlogy(ties, ties).sum() + unpaired) / 2 - xlogy(groups.mass, groups.mass).sum())


def _score(groups: QuotientGraph) -> float:
    """Return the likelihood times the root of the share of weight inside communities.

    Likelihood alone would separate a community's core from its periphery.
    """
    return max(_likelihood(groups), 1e-9) * max(inner_shares(groups)[0], 1e-9) ** 0.5
