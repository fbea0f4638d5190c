"""One node's posterior over sets of communities, given its neighbours' memberships.

A node in the set S spreads its edges evenly over S, but for a share μ that goes anywhere. With
``s[j, c]`` the share of neighbour j in community c, K_c that community's mass and T the total,

    log P(S) = log π[|S|] + log |S|! + Σ_{c∈S} log f_c + Σ_j w_j log(1 + Σ_{c∈S} a_c s[j, c] / |S|)

up to a constant, where ``a_c = (1 − μ) T / (μ K_c)``, f_c is the community's share of the nodes at
the start, and π the share of nodes with each number of memberships. Only the neighbours'
communities are candidates. The sets that count are, for each size, the best set one smaller plus
any candidate.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ...core.kernels import Csr, Floats, Ints
from ...core.memory import lean_njit, prefetch

WIDTH = 8
"""The most communities that one node can be in."""

# Memberships less likely than this are forgotten, which keeps the factor sparse.
_LEAST_CHANCE = 0.05
# Larger sets are not tried once the best of a size is this many nats worse than the one before.
_GIVE_UP = 1.5
# A set that is this many nats behind the best adds nothing to the posterior.
_NEGLIGIBLE = 12
# A node keeps its main community in a near tie, so that small communities do not wear away.
_LOYALTY = 1.5
_NEVER = -1e300

MEMBERSHIP = np.dtype([("community", np.int32), ("share", np.float32)])
"""A community and the expected share of the node's edges in it. Eight fill a cache line."""

_step = lean_njit(fastmath=True, error_model="numpy", forceinline=True)


class Rows(NamedTuple):
    """Up to WIDTH memberships for each node, the main one first. Community -1 ends a row."""

    held: NDArray[Any]
    """Of type MEMBERSHIP."""
    member: NDArray[np.bool_]
    """Whether it is more likely a member than not, and its edges fit better with that many.

    A leaf of an overlapping hub is probably in each of the hub's communities, but shows only one.
    """
    score: NDArray[np.float32]
    """The probability of membership times the log-likelihood that the community alone would add."""


class Prior(NamedTuple):
    """What all nodes share during a sweep."""

    volume: Floats
    """K, the mass of each community."""
    log_popularity: Floats
    """log f."""
    log_sizes: Floats
    """log π, from sets of one up."""
    odds: float
    """(1 − μ) T / μ."""
    unit: float
    """The weight that counts as one edge."""
    parent: Ints
    """Each community's community in the level above."""


class Scratch(NamedTuple):
    """Room for one node's work. An entry is one membership of one neighbour."""

    slot_of: Ints  # By community: its slot among the node's candidates, or -1.
    candidate: Any  # By slot, like the next five.
    affinity: Floats
    pull: Floats
    chance: Floats
    share: Floats
    log_p: Floats  # By size, then slot.
    weight: Floats  # By edge, like the next.
    explained: Floats
    entry_edge: Any
    entry_slot: Any
    entry_rate: Floats
    chosen: Any  # By size, like the next three.
    helps: NDArray[np.bool_]
    by_size: Floats
    sizes: Floats
    """The expected number of the swept nodes with each number of memberships."""

    @classmethod
    def of(cls, rank: int, degree: int) -> "Scratch":
        entries = degree * WIDTH
        return cls(
            slot_of=np.full(rank, -1, dtype=np.int32),
            candidate=np.empty(rank, dtype=np.uint32),
            affinity=np.empty(rank),
            pull=np.empty(rank),
            chance=np.empty(rank),
            share=np.empty(rank),
            log_p=np.empty((WIDTH, rank)),
            weight=np.empty(degree),
            explained=np.empty(degree),
            entry_edge=np.empty(entries, dtype=np.uint32),
            entry_slot=np.empty(entries, dtype=np.uint32),
            entry_rate=np.empty(entries),
            chosen=np.empty(WIDTH, dtype=np.uint32),
            helps=np.empty(WIDTH, dtype=bool),
            by_size=np.empty(WIDTH),
            sizes=np.zeros(WIDTH),
        )


@_step
def sweep(
    edges: Csr, mass: Floats, nodes: Ints, home: Ints, prior: Prior, rows: Rows, work: Scratch
) -> tuple[float, float, float]:
    """Replace the row of each of ``nodes`` by its posterior, one after another.

    A node's main community must be a child of its ``home``. Returns the weight that the background
    explains, the summed log-evidence, and the summed share of memberships that changed.
    """
    starts, neighbours, _ = edges
    background = evidence = changed = 0.0
    for turn in range(len(nodes)):
        node, following = nodes[turn], nodes[min(turn + 1, len(nodes) - 1)]
        for at in range(starts[following], starts[following + 1]):
            prefetch(rows.held, neighbours[at])
        entries, slots = _gather(edges, node, mass[node], rows.held, prior, work)
        degree = starts[node + 1] - starts[node]
        tried, top, unexplained = _grow_sets(degree, entries, slots, home[node], prior, work)
        if tried:
            evidence += top + np.log(_average(tried, slots, top, prior, work))
            background += unexplained * prior.unit
            changed += _write(node, slots, home[node], prior, work, rows)
    return background, evidence, changed


@_step
def _gather(
    edges: Csr, node: int, mass: float, held: Any, prior: Prior, work: Scratch
) -> tuple[int, int]:
    """List the entries and the candidates, and return how many there are of each."""
    starts, neighbours, weights = edges
    first, entries, slots = starts[node], 0, 0
    for edge in range(starts[node + 1] - first):
        other = np.uint32(neighbours[first + edge])
        work.explained[edge], work.weight[edge] = 0, weights[first + edge] / prior.unit
        for place in range(WIDTH):
            if held[other, place].community < 0:
                break
            community = np.uint32(held[other, place].community)
            is_new = work.slot_of[community] < 0
            work.slot_of[community] = slot = slots if is_new else work.slot_of[community]
            work.candidate[slot] = community
            slots += is_new
            work.entry_edge[entries], work.entry_slot[entries] = edge, slot
            work.entry_rate[entries] = held[other, place].share
            entries += 1

    # Each candidate's mass is taken as if the node were wholly in it.
    for x in range(slots):
        work.affinity[x] = prior.volume[work.candidate[x]] + mass
    for place in range(WIDTH):
        own = held[node, place]
        if own.community >= 0 and work.slot_of[own.community] >= 0:
            work.affinity[work.slot_of[own.community]] -= own.share * mass
    for x in range(slots):
        work.affinity[x] = prior.odds / max(work.affinity[x], 1e-9)
        work.slot_of[work.candidate[x]], work.pull[x] = -1, 0
    for e in range(entries):
        work.entry_rate[e] *= work.affinity[work.entry_slot[e]]
        gain = work.weight[work.entry_edge[e]] * _log(1 + work.entry_rate[e])
        work.pull[work.entry_slot[e]] += gain
    return entries, slots


@_step
def _grow_sets(
    degree: int, entries: int, slots: int, home: int, prior: Prior, work: Scratch
) -> tuple[int, float, float]:
    """Fill ``log_p``, without π. Return the sizes tried, and the top set's log P and background."""
    top, previous, chosen_prior, unexplained = _NEVER, _NEVER, 0.0, 0.0
    best_fit = 0.0
    for x in range(slots):
        best_fit = max(best_fit, work.pull[x])
    for size in range(WIDTH):
        work.helps[size] = False
    for size in range(1, WIDTH + 1):
        row, base = work.log_p[size - 1], chosen_prior
        if size > 1:
            for edge in range(degree):
                base += work.weight[edge] * _log(1 + work.explained[edge] / size)
        hopeful = 0
        for x in range(slots):
            row[x] = base + prior.log_popularity[work.candidate[x]]
            # No candidate adds more to a set than it would alone.
            allowed = work.pull[x] > 0 and row[x] + work.pull[x] > previous - _NEGLIGIBLE
            if size == 1:
                allowed &= prior.parent[work.candidate[x]] == home
                row[x] += work.pull[x]
            for earlier in range(size - 1):
                allowed &= work.chosen[earlier] != x
            row[x] = row[x] if allowed else _NEVER
            hopeful += allowed
        if not hopeful:
            return size - 1, top, unexplained
        if size > 1:
            for e in range(entries):
                edge, x = work.entry_edge[e], work.entry_slot[e]
                added = work.entry_rate[e] / (size + work.explained[edge])
                row[x] += work.weight[edge] * _log(1 + added)

        best = 0
        for x in range(slots):
            best = x if row[x] > row[best] else best
        work.chosen[size - 1] = best
        fit = row[best] - chosen_prior - prior.log_popularity[work.candidate[best]]
        work.helps[size - 1], best_fit = fit > best_fit + 1e-6, max(fit, best_fit)
        chosen_prior += _log(size + 1.0) + prior.log_popularity[work.candidate[best]]
        for e in range(entries):
            work.explained[work.entry_edge[e]] += work.entry_rate[e] * (work.entry_slot[e] == best)
        if row[best] + prior.log_sizes[size - 1] > top:
            top, unexplained = row[best] + prior.log_sizes[size - 1], 0.0
            for edge in range(degree):
                unexplained += max(work.weight[edge], 0) * size / (size + work.explained[edge])
        if row[best] < previous - _GIVE_UP:
            return size, top, unexplained
        previous = max(previous, row[best])
    return WIDTH, top, unexplained


@_step
def _average(tried: int, slots: int, top: float, prior: Prior, work: Scratch) -> float:
    """Fill ``chance`` and ``share`` from all the sets, and return Σ P(S) over the best set's."""
    total = 0.0
    for x in range(slots):
        work.chance[x] = work.share[x] = 0
    for size in range(1, tried + 1):
        all_sets = 0.0
        for x in range(slots):
            excess = work.log_p[size - 1, x] + prior.log_sizes[size - 1] - top
            if excess > -_NEGLIGIBLE:
                p = np.exp(excess)
                all_sets += p
                work.chance[x] += p
                work.share[x] += p / size
        for earlier in range(size - 1):
            work.chance[work.chosen[earlier]] += all_sets
            work.share[work.chosen[earlier]] += all_sets / size
        work.by_size[size - 1] = all_sets
        total += all_sets
    for size in range(tried):
        work.sizes[size] += work.by_size[size] / total
    for x in range(slots):
        work.chance[x] /= total
        work.share[x] /= total
    return total


@_step
def _write(node: int, slots: int, home: int, prior: Prior, work: Scratch, rows: Rows) -> float:
    """Store the likely memberships, strongest first, and return the share that changed."""
    changed, main = 1.0, rows.held[node, 0].community
    for place in range(WIDTH):
        old = rows.held[node, place]
        if old.community < 0:
            break
        for x in range(slots):
            changed -= min(old.share, work.share[x]) * (work.candidate[x] == old.community)
    for place in range(WIDTH):
        rows.held[node, place].community = -1
    for place in range(WIDTH):
        best, strongest = -1, 0.0
        for x in range(slots):
            strength, fits = work.chance[x] * work.pull[x], work.chance[x] >= _LEAST_CHANCE
            if place == 0:
                fits = prior.parent[work.candidate[x]] == home
                strength *= _LOYALTY if work.candidate[x] == main else 1.0
            if fits and strength > strongest:
                best, strongest = x, strength
        if best < 0:
            break
        rows.held[node, place].community = work.candidate[best]
        rows.held[node, place].share = work.share[best]
        rows.member[node, place] = place == 0 or (work.helps[place] and work.chance[best] > 0.5)
        rows.score[node, place] = work.chance[best] * work.pull[best]
        work.chance[best] = 0
    return changed


@_step
def _log(x: float) -> float:
    """Return ln x within 1e-7, for x ≥ 1. Unlike the library's, this is inlined and vectorized."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa between √½ and √2.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    return exponent * np.log(2.0) + 2 * z * (1 + z * z * (1 / 3 + z * z * (1 / 5 + z * z / 7)))


@njit(cache=True, nogil=True)
def volumes(held: Any, mass: Floats, rank: int) -> Floats:
    """Return the mass of each community."""
    volume = np.zeros(rank)
    for node in range(len(mass)):
        for place in range(WIDTH):
            if held[node, place].community < 0:
                break
            volume[held[node, place].community] += held[node, place].share * mass[node]
    return volume
