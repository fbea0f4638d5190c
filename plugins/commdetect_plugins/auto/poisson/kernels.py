"""One node's posterior over sets of communities, given its neighbours' memberships.

A node in the set S spreads its edges evenly over S, but for a share μ that goes anywhere. With
``s[j, c]`` the share of neighbour j in community c, K_c that community's mass and T the total,

    log P(S) = log π[|S|] + log |S|! + Σ_{c∈S} log f_c + Σ_j w_j log(1 + Σ_{c∈S} a_c s[j, c] / |S|)

up to a constant, where ``a_c = (1 − μ) T / (μ K_c)``, f_c is the community's share of the nodes at
the start, and π the share of nodes with each number of memberships. Only the neighbours'
communities are candidates. Sets are grown greedily: those of each size are the best set of the
previous size plus any one candidate.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Edges, Floats, Ints
from ...core.compiling import keep_small, kernel, prefetch, step

WIDTH = 8
"""The most communities that one node can be in."""

# Memberships less likely than this are forgotten, which keeps the factor sparse.
_MIN_PROBABILITY = 0.05
# Larger sets are not tried once the best of a size is this many nats below the best smaller set.
_MAX_LOG_DROP = 1.5
# A set that is this many nats behind the best adds nothing to the posterior.
_NEGLIGIBLE = 12
# The score of a node's current main community is multiplied by this, so that near ties do not
# gradually empty small communities.
_MAIN_BONUS = 1.5
# The log-probability of an excluded set. It is finite because fastmath assumes no infinities.
_LOG_ZERO = -1e300

MEMBERSHIP = np.dtype([("community", np.int32), ("share", np.float32)])
"""A community and the expected share of the node's edges in it. Eight fill a cache line."""

SEVERAL = -2
"""In ``Rows.sole``, marks a node with more than one membership."""
# In the ``sole`` of a draft, marks a node that keeps its memberships.
_UNCHANGED = -3

_step = step(fastmath=True)


class Rows(NamedTuple):
    """Up to WIDTH memberships for each node, the main one first. Community -1 ends a row."""

    held: NDArray[Any]
    """Nodes × WIDTH records of type MEMBERSHIP."""
    member: NDArray[np.bool_]
    """Whether the node counts as a member of each of those communities.

    It does of its main one. Any other must have a probability above 1/2, and that many memberships
    must fit its edges better than fewer. So a leaf of an overlapping hub is a member of only one of
    the hub's communities, although each is probable.
    """
    score: NDArray[np.float32]
    """The probability of membership times the log-likelihood that the community alone would add."""
    sole: Ints
    """The community of a node with one membership, as most are; -1 with none; else SEVERAL."""

    @classmethod
    def empty(cls, count: int) -> "Rows":
        held, score = np.empty((count, WIDTH), MEMBERSHIP), np.empty((count, WIDTH), np.float32)
        return cls(held, np.empty(held.shape, bool), score, np.empty(count, np.int32))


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
    """A label for each community. A node's main one must have the label that is its ``home``."""


class Scratch(NamedTuple):
    """One thread's working arrays for updating a node.

    A *slot* is the index of a candidate community. An *entry* is one membership of one neighbour.
    The edges to neighbours whose only community is the same are summed into a single edge.
    """

    slot_of: Ints  # By community: its slot among the node's candidates, or -1.
    candidate: Any  # By slot: the community.
    affinity: Floats  # By slot: a_c.
    pull: Floats  # By slot: the log-likelihood that the community alone would add.
    chance: Floats  # By slot: the posterior probability of membership.
    share: Floats  # By slot: the expected share of the node's edges.
    log_p: Floats  # By set size, then slot: log P(S) without π.
    listed: Any  # The node's edges to neighbours with one membership, and to the others.
    weight: Floats  # By edge: w_j.
    explained: Floats  # By edge: Σ a_c s[j, c] over the communities chosen so far.
    entry_edge: Any  # By entry: its edge.
    entry_slot: Any  # By entry: its community's slot.
    entry_rate: Floats  # By entry: a_c s[j, c].
    logs: Floats  # By entry or by edge: a buffer for taking logs.
    chosen: Any  # By set size: the slot that was added to make the best set.
    helps: NDArray[np.bool_]  # By set size: whether that set fits better than any smaller one.
    by_size: Floats  # By set size: the unnormalized probability of all such sets.
    sizes: Floats
    """The expected number of the swept nodes with each number of memberships."""

    @classmethod
    def of(cls, rank: int, degree: int) -> "Scratch":
        entries = (degree + 1) * WIDTH
        return cls(
            slot_of=np.full(rank, -1, dtype=np.int32),
            candidate=np.empty(rank, dtype=np.uint32),
            affinity=np.empty(rank),
            pull=np.empty(rank),
            chance=np.empty(rank),
            share=np.empty(rank),
            log_p=np.empty((WIDTH, rank)),
            listed=np.empty((2, degree + 1), dtype=np.uint32),
            weight=np.zeros(degree),
            explained=np.empty(degree),
            entry_edge=np.empty(entries, dtype=np.uint32),
            entry_slot=np.empty(entries, dtype=np.uint32),
            entry_rate=np.empty(entries),
            logs=np.ones(entries),
            chosen=np.empty(WIDTH, dtype=np.uint32),
            helps=np.empty(WIDTH, dtype=bool),
            by_size=np.empty(WIDTH),
            sizes=np.zeros(WIDTH),
        )


@kernel(fastmath=True, _nrt=False)
def sweep(
    edges: Edges,
    mass: Floats,
    nodes: Ints,
    home: Ints,
    prior: Prior,
    rows: Rows,
    drafts: Rows,
    work: Scratch,
    at_once: bool,
) -> tuple[float, float, float]:
    """Write the posterior memberships of each of ``nodes`` to ``drafts``.

    With ``at_once`` they are copied to ``rows`` immediately; otherwise call :func:`adopt`. A node's
    main community c must have ``prior.parent[c] == home[node]``.

    Returns the weight that the background explains, the summed log-evidence, and the summed share
    of memberships that changed.
    """
    keep_small()
    starts, neighbours, _ = edges
    background = evidence = changed = 0.0
    for turn in range(len(nodes)):
        node, following = nodes[turn], nodes[min(turn + 1, len(nodes) - 1)]
        for at in range(np.uint32(starts[following]), np.uint32(starts[following + 1])):
            prefetch(rows.sole, neighbours[at])
        # If a node's mean edge weight is below the graph's mean of 1, scale its edges up to that.
        unit = prior.unit * min(max(mass[node] / max(starts[node + 1] - starts[node], 1), 1e-30), 1)
        degree, entries, slots = _gather(edges, node, mass[node], unit, rows, prior, work)
        tried, top, unexplained = _grow_sets(degree, entries, slots, home[node], prior, work)
        drafts.sole[turn] = _UNCHANGED
        if not tried:
            continue
        evidence += top + _log(_average(tried, slots, top, prior, work))
        background += unexplained * unit
        if not _is_settled(rows.sole[node], slots, work):
            changed += _change(rows.held, node, slots, work)
            _write(drafts, turn, rows.held[node, 0].community, slots, home[node], prior, work)
            if at_once:
                _adopt(rows, node, mass[node], prior.volume, drafts, turn)
    return background, evidence, changed


@kernel
def adopt(rows: Rows, nodes: Ints, mass: Floats, volume: Floats, drafts: Rows) -> None:
    """Give the nodes the rows that :func:`sweep` drafted."""
    for turn in range(len(nodes)):
        if drafts.sole[turn] != _UNCHANGED:
            _adopt(rows, nodes[turn], mass[nodes[turn]], volume, drafts, turn)


@_step
def _adopt(rows: Rows, node: int, mass: float, volume: Floats, drafts: Rows, turn: int) -> None:
    """Copy one node's draft to ``rows``, and update the community volumes.

    With stale volumes, each move to a community would make the next one more attractive.
    """
    rows.sole[node] = drafts.sole[turn]
    for place in range(WIDTH):
        old, new = rows.held[node, place], drafts.held[turn, place]
        if old.community < 0 and new.community < 0:
            break
        if old.community >= 0:
            volume[old.community] -= old.share * mass
        if new.community >= 0:
            volume[new.community] += new.share * mass
        old.community, old.share = new.community, new.share
        rows.member[node, place] = drafts.member[turn, place]
        rows.score[node, place] = drafts.score[turn, place]


@_step
def _slot(community: int, slots: int, work: Scratch) -> tuple[Any, int]:
    """Return a community's place among the candidates, and how many there are now."""
    known = work.slot_of[community]
    slot = np.uint32(slots if known < 0 else known)
    work.slot_of[community], work.candidate[slot] = slot, community
    return slot, slots + (known < 0)


@_step
def _gather(
    edges: Edges, node: int, mass: float, unit: float, rows: Rows, prior: Prior, work: Scratch
) -> tuple[int, Any, int]:
    """List the edges, the entries and the candidates, and return how many there are of each.

    The loops write every item, and advance the count only for those to keep. That avoids a branch
    that would often be mispredicted.
    """
    keep_small()
    starts, neighbours, weights = edges
    held, stride, per_unit = rows.held, np.uint32(len(weights) > 1), 1 / unit
    n_sole = n_mixed = slots = 0
    for at in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
        is_sole = rows.sole[np.uint32(neighbours[at])] >= 0
        work.listed[0, np.uint32(n_sole)] = work.listed[1, np.uint32(n_mixed)] = at
        n_sole, n_mixed = n_sole + is_sole, n_mixed + (not is_sole)

    for turn in range(n_sole):
        at, before = work.listed[0, turn], slots
        slot, slots = _slot(np.uint32(rows.sole[np.uint32(neighbours[at])]), slots, work)
        work.weight[slot] = work.weight[slot] * (slots == before) + weights[at * stride] * per_unit
    for x in range(slots):
        work.entry_edge[x], work.entry_slot[x], work.entry_rate[x] = x, x, 1

    entries, degree = np.uint32(slots), slots + n_mixed
    for turn in range(n_mixed):
        at, edge = work.listed[1, turn], np.uint32(slots + turn)
        other, work.weight[edge] = np.uint32(neighbours[at]), weights[at * stride] * per_unit
        for place in range(WIDTH):
            one = held[other, place]
            work.entry_edge[entries], work.entry_slot[entries] = edge, one.community
            work.entry_rate[entries] = one.share
            entries = np.uint32(entries + (one.community >= 0))
    for e in range(np.uint32(slots), entries):
        work.entry_slot[e], slots = _slot(work.entry_slot[e], slots, work)

    # Each candidate's mass is taken as if the node were wholly in it.
    for x in range(slots):
        work.affinity[x] = prior.volume[work.candidate[x]] + mass
    for place in range(WIDTH):
        own = held[node, place]
        if own.community < 0:
            break
        if work.slot_of[own.community] >= 0:
            work.affinity[work.slot_of[own.community]] -= own.share * mass
    for x in range(slots):
        work.affinity[x] = prior.odds / max(work.affinity[x], 1e-9)
        work.slot_of[work.candidate[x]], work.pull[x] = -1, 0
    for e in range(entries):
        work.entry_rate[e] *= work.affinity[work.entry_slot[e]]
        work.logs[e] = 1 + work.entry_rate[e]
    _take_logs(work.logs, np.int64(entries))
    for e in range(entries):
        work.pull[work.entry_slot[e]] += work.weight[work.entry_edge[e]] * work.logs[e]
    return degree, np.int64(entries), slots


@_step
def _grow_sets(
    degree: int, entries: int, slots: int, home: int, prior: Prior, work: Scratch
) -> tuple[int, float, float]:
    """Grow sets of communities greedily, and fill ``log_p``.

    Returns the number of set sizes tried, the best set's log P, and the weight that this set leaves
    to the background.
    """
    keep_small()
    top, previous, chosen_prior, unexplained = _LOG_ZERO, _LOG_ZERO, 0.0, 0.0
    best_fit = 0.0
    for x in range(slots):
        best_fit = max(best_fit, work.pull[x])
    for size in range(WIDTH):
        work.helps[size] = False
    for edge in range(degree):
        work.explained[edge] = 0
    for size in range(1, WIDTH + 1):
        row, base = work.log_p[size - 1], chosen_prior
        if size > 1:
            for edge in range(degree):
                work.logs[edge] = 1 + work.explained[edge] * (1 / size)
            _take_logs(work.logs, degree)
            for edge in range(degree):
                base += work.weight[edge] * work.logs[edge]
        hopeful = 0
        for x in range(slots):
            row[x] = base + prior.log_popularity[work.candidate[x]]
            # No candidate adds more to a set than it would alone.
            allowed = (work.pull[x] > 0) & (row[x] + work.pull[x] > previous - _NEGLIGIBLE)
            if size == 1:
                allowed &= prior.parent[work.candidate[x]] == home
                row[x] += work.pull[x]
            row[x] = row[x] if allowed else _LOG_ZERO
            hopeful += allowed
        for earlier in range(size - 1):
            hopeful -= row[work.chosen[earlier]] > _LOG_ZERO
            row[work.chosen[earlier]] = _LOG_ZERO
        if not hopeful:
            return size - 1, top, unexplained
        if size > 1:
            for e in range(entries):
                work.logs[e] = 1 + work.entry_rate[e] / (size + work.explained[work.entry_edge[e]])
            _take_logs(work.logs, entries)
            for e in range(entries):
                row[work.entry_slot[e]] += work.weight[work.entry_edge[e]] * work.logs[e]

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
        if row[best] < previous - _MAX_LOG_DROP:
            return size, top, unexplained
        previous = max(previous, row[best])
    return WIDTH, top, unexplained


@_step
def _average(tried: int, slots: int, top: float, prior: Prior, work: Scratch) -> float:
    """Fill ``chance`` and ``share`` by averaging over the sets. Return Σ P(S) / P(best set)."""
    keep_small()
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
def _is_settled(sole: int, slots: int, work: Scratch) -> bool:
    """Say whether a node has one membership, and that is still its only likely community."""
    is_settled = sole >= 0
    for x in range(slots):
        is_settled &= (work.chance[x] >= _MIN_PROBABILITY) == (work.candidate[x] == sole)
    return is_settled


@_step
def _change(held: Any, node: int, slots: int, work: Scratch) -> float:
    """Return the share of a node's memberships that its posterior moves."""
    keep_small()
    changed = 1.0
    for place in range(WIDTH):
        old = held[node, place]
        if old.community < 0:
            break
        for x in range(slots):
            changed -= min(old.share, work.share[x]) * (work.candidate[x] == old.community)
    return changed


@_step
def _write(
    rows: Rows, row: int, main: int, slots: int, home: int, prior: Prior, work: Scratch
) -> None:
    """Store the likely memberships, strongest first."""
    keep_small()
    for place in range(WIDTH):
        rows.held[row, place].community = -1
    for place in range(WIDTH):
        best, strongest = -1, -1.0
        for x in range(slots):
            strength, fits = work.chance[x] * work.pull[x], work.chance[x] >= _MIN_PROBABILITY
            if place == 0:
                fits = prior.parent[work.candidate[x]] == home
                strength *= _MAIN_BONUS if work.candidate[x] == main else 1.0
            if fits and strength > strongest:
                best, strongest = x, strength
        if best < 0:
            break
        rows.held[row, place].community = work.candidate[best]
        rows.held[row, place].share = work.share[best]
        rows.member[row, place] = place == 0 or (work.helps[place] and work.chance[best] > 0.5)
        rows.score[row, place] = work.chance[best] * work.pull[best]
        work.chance[best] = 0
    rows.sole[row] = SEVERAL
    if rows.held[row, 1].community < 0:
        rows.sole[row], rows.held[row, 0].share = rows.held[row, 0].community, 1


@_step
def _take_logs(values: Floats, count: int) -> None:
    """Replace the first values by their logs, eight at a time. Up to seven more are overwritten."""
    for at in range((count + 7) & ~7):
        values[at] = _log(values[at])


@_step
def _log(x: float) -> float:
    """Return ln x within 1e-7, for x ≥ 1. Unlike the library's, this is inlined and vectorized."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa between √½ and √2.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    return exponent * np.log(2.0) + 2 * z * (1 + z * z * (1 / 3 + z * z * (1 / 5 + z * z / 7)))


@kernel
def volumes(held: Any, mass: Floats, rank: int) -> Floats:
    """Return the mass of each community."""
    volume = np.zeros(rank)
    for node in range(len(mass)):
        for place in range(WIDTH):
            if held[node, place].community < 0:
                break
            volume[held[node, place].community] += held[node, place].share * mass[node]
    return volume


@kernel
def entries_of(rows: Rows, lead: float) -> tuple[Ints, Ints, Floats, Floats]:
    """Return the memberships as CSR: row starts, communities, scores, and the members' shares.

    No score exceeds ``lead`` times that of the node's main community.
    """
    keep_small()
    n, held = len(rows.sole), rows.held
    starts = np.zeros(n + 1, np.int32)
    for node in range(n):
        count = 0
        while count < WIDTH and held[node, count].community >= 0:
            count += 1
        starts[node + 1] = starts[node] + count
    communities, scores, shares = (
        np.empty(starts[n], np.int32),
        np.empty(starts[n]),
        np.empty(starts[n]),
    )
    for node in range(n):
        count, top = starts[node + 1] - starts[node], max(rows.score[node, 0], 1e-12)
        for place in range(count):
            at = starts[node]
            for other in range(count):
                at += held[node, other].community < held[node, place].community
            communities[at] = held[node, place].community
            scores[at] = min(max(rows.score[node, place], 1e-12), lead * top) if place else top
            shares[at] = max(held[node, place].share, 1e-12) * rows.member[node, place]
    return starts, communities, scores, shares
