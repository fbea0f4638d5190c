"""Partitions with a given number of communities."""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy

from commdetect import Context

from .evidence import block_gain, community_terms, fitted_resolution
from .kernels import Ints
from .leiden import LOWEST_RESOLUTION, STEP, QuotientGraph, leiden, louvain

# Polishing stops once a round adds less than this share to the likelihood.
_TOLERANCE = 0.005


def with_ranks(network: QuotientGraph, ranks: tuple[int, ...], rng: Generator) -> list[Ints]:
    """Return nested labels with exactly these numbers of communities, finest first."""
    start = next(_starts(network, ranks[0], rng, several=False))
    return with_coarser(*_reduced(network, start, ranks[0], rng, thorough=False), ranks[1:], rng)


def best_with_ranks(network: QuotientGraph, ranks: tuple[int, ...], context: Context) -> list[Ints]:
    """Like :func:`with_ranks`, but the best of two series of starts at many resolutions."""
    context.progress(f"Searching for {ranks[0]:,} communities", 0, None)
    series = context.map(lambda rng: list(_starts(network, ranks[0], rng)), context.rng.spawn(2))
    starts = [start for one in series for start in one]

    def attempt(task: tuple[Ints, Generator]) -> tuple[float, Ints]:
        labels, groups = _reduced(network, task[0], ranks[0], task[1])
        return _walk_saving(groups), labels

    attempts = context.map(attempt, zip(starts, context.rng.spawn(len(starts)), strict=True))
    _, labels = max(attempts, key=itemgetter(0))
    return with_coarser(labels, network.contracted(labels), ranks[1:], context.rng)


def with_coarser(
    labels: Ints, groups: QuotientGraph, ranks: tuple[int, ...], rng: Generator
) -> list[Ints]:
    """Return ``labels``, whose network is ``groups``, and their unions at each rank."""
    levels = [labels]
    for rank in ranks:
        attempts = [_reduced(groups, start, rank, rng) for start in _starts(groups, rank, rng)]
        merged, groups = max(attempts, key=lambda attempt: _walk_saving(attempt[1]))
        levels.append(merged[levels[-1]])
    return levels


def _starts(
    network: QuotientGraph, rank: int, rng: Generator, several: bool = True
) -> Iterator[Ints]:
    """Yield partitions with at least ``rank`` communities."""
    if rank in (1, network.size):
        yield np.minimum(network.singletons(), rank - 1)
        return
    # This many even communities, with most of their edges inside, have about this resolution.
    resolution = rank / np.log1p(rank) * (2 if several else 1)
    while (labels := louvain(network, resolution, rng)[-1]).max() + 1 < rank:
        resolution *= 2
        if resolution > rank * 2**20:
            labels = network.singletons()
            break
    yield labels
    while several and resolution >= LOWEST_RESOLUTION:
        resolution /= STEP
        before, labels = labels, leiden(network, resolution, rng, labels)
        if labels.max() + 1 < rank:
            return
        if labels.max() != before.max():
            yield labels


def _reduced(
    network: QuotientGraph, labels: Ints, rank: int, rng: Generator, thorough: bool = True
) -> tuple[Ints, QuotientGraph]:
    """Merge down to ``rank`` communities, then move nodes and parts between them while it pays."""
    groups = network.contracted(labels)
    leftovers = None
    while groups.size > rank:
        merged, leftovers = _cheapest_merges(groups, max(1, (groups.size - rank) // 4), leftovers)
        labels, groups = merged[labels], groups.contracted(merged)
    while True:
        moved = leiden(network, fitted_resolution(groups), rng, labels, keep_count=True)
        moved_groups = network.contracted(moved)
        improvement = _likelihood(moved_groups) - _likelihood(groups)
        if improvement > 0:
            labels, groups = moved, moved_groups
        if not thorough or improvement <= _TOLERANCE * abs(_likelihood(groups)) + 1e-9:
            return labels, groups


def _cheapest_merges(
    groups: QuotientGraph, count: int, leftovers: int | None
) -> tuple[Ints, int | None]:
    """Return labels after up to ``count`` merges that cost the least likelihood.

    Whole components that must merge all go to one group, ``leftovers``, and so spoil no other.
    Its new label is returned too.
    """
    inside, mass = groups.inside, groups.mass
    by_mass = np.argsort(mass, kind="stable")
    place = np.argsort(by_mass)
    links = groups.matrix.tocoo()
    # Each group may join a heavier neighbour, and the lightest may always join the next.
    upwards = place[links.row] < place[links.col]
    movers = np.append(links.row[upwards], by_mass[0])
    targets = np.append(links.col[upwards], by_mass[1])
    joined = 2 * np.append(links.data[upwards], groups.matrix[by_mass[0], by_mass[1]])

    own, outside = community_terms(inside, mass), max((mass - inside).sum(), 0)
    rest = np.maximum(outside - joined, 0)
    change = community_terms(
        inside[movers] + inside[targets] + joined, mass[movers] + mass[targets]
    )
    change += (xlogy(outside, outside) - xlogy(rest, rest)) / 2 - own[movers] - own[targets]

    whole = by_mass[np.diff(groups.edges[0])[by_mass] == 0]
    if len(whole):
        leftovers = int(whole[0]) if leftovers is None else leftovers
        whole = whole[whole != leftovers]
        usual = ~np.isin(movers, whole)
        movers = np.append(movers[usual], whole)
        targets = np.append(targets[usual], np.full(len(whole), leftovers))
        # Priced as a merge with a component of the same size.
        change = np.append(change[usual], -np.log(2) * mass[whole])

    cheapest = np.argsort(-change, kind="stable")
    chosen = cheapest[np.sort(np.unique(movers[cheapest], return_index=True)[1])[:count]]
    pairs = np.ones(len(chosen)), (movers[chosen], targets[chosen])
    labels = connected_components(coo_array(pairs, shape=links.shape), directed=False)[1]
    return labels, None if leftovers is None else int(labels[leftovers])


def _likelihood(groups: QuotientGraph) -> float:
    """Return the block model's log-likelihood above that of one community."""
    return float(block_gain(groups.inside, groups.mass, np.zeros(groups.size, dtype=np.int32))[0])


def _walk_saving(groups: QuotientGraph) -> float:
    """Return minus the map equation's code length, without the part that no partition changes."""
    exits = np.maximum(groups.mass - groups.inside, 0)
    visits = groups.mass + exits
    return float(
        (2 * xlogy(exits, exits) - xlogy(visits, visits)).sum() - xlogy(exits.sum(), exits.sum())
    )
