"""Gibbs sampling of each node's community, under a degree-corrected planted partition.

A share μ of all edges goes anywhere, and the rest stay inside their community. So two nodes of
community c are joined at ``μ + (1 − μ) / (c's share of the weight)`` times the rate of chance,
and two others at μ times that.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ..core.arrays import Edges, Floats, Ints
from ..core.compiling import kernel
from ..core.grouping import members_of, weight_at_home
from ..core.moving import Masses, expected, totals_of, transfer
from ..core.quotient import QuotientGraph

# The rates change slowly, so they are estimated only once in a round of this many sweeps.
_SWEEPS_A_ROUND = 3
# A chain's first rounds are discarded, as its start fits the edges too well.
_SHORTEST_BURN_IN = 3
# The burn-in goes on while a round changes the effective number of communities by this share.
_DRIFT = 0.01
_LONGEST_BURN_IN = 30
# A large graph can afford only as many rounds as fit in these entries.
_ENTRIES_BURNT = 3_000_000
_ROUNDS_KEPT = 2
# A community this far behind the best one is never drawn, however large it is.
_NEGLIGIBLE_NATS = 25


def samples(batch: QuotientGraph, labels: Ints, units: Floats, rng: Generator) -> Ints:
    """Return sweeps × nodes. ``batch`` is copies of a graph, whose nodes have these ``units``."""
    totals = totals_of(batch.masses, labels, int(labels.max()) + 1)
    pieces = batch.components()
    components = pieces, *members_of(pieces, int(pieces.max()) + 1)

    copies = batch.size // len(units)
    units = np.tile(units, copies)

    def one_round() -> list[Ints]:
        rates, found = _rates(batch, labels, totals, copies), []
        for _ in range(_SWEEPS_A_ROUND):
            draws = rng.random((batch.size, 2))
            _sweep(batch.edges, batch.masses, components, units, rates, draws, labels, totals)
            found.append(labels.copy())
        return found

    longest = np.clip(_ENTRIES_BURNT // batch.entries, _SHORTEST_BURN_IN, _LONGEST_BURN_IN)
    for done in range(1, longest + 1):
        before = totals[0] @ totals[0]
        one_round()
        if done >= _SHORTEST_BURN_IN and abs(totals[0] @ totals[0] - before) <= _DRIFT * before:
            break
    return np.concatenate([one_round() for _ in range(_ROUNDS_KEPT)])


def _rates(
    batch: QuotientGraph, labels: Ints, totals: Masses, copies: int
) -> tuple[Floats, Floats]:
    """Return what a node gains for its weight to each community, and pays for that expected."""
    mass, skew, _ = totals
    pairs, total = np.maximum(mass**2 - (skew**2 if len(skew) else 0), 1e-300), batch.total
    leaving = copies * total - weight_at_home(batch.edges, labels, 0.0).sum()
    by_chance = max(copies * total - pairs.sum() / total, 0)
    # One edge is added to both, so that no move is impossible.
    one_edge = copies * total / batch.entries * copies + 1e-300
    mixing = min((leaving + one_edge) / (by_chance + one_edge), 1)
    excess = (1 - mixing) * total * np.maximum(mass, 0) / np.maximum(pairs, mass.max() * 1e-12)
    return np.log1p(excess / mixing), excess / (total or 1.0)


@kernel(fastmath=True)
def _sweep(
    edges: Edges,
    masses: Masses,
    components: tuple[Ints, Ints, Ints],
    units: Floats,
    rates: tuple[Floats, Floats],
    draws: Floats,
    labels: Ints,
    totals: Masses,
) -> None:
    """Draw each node's community anew, by two uniform ``draws`` a node.

    ``components`` has each node's component, their members, and where those of each start.
    """
    starts, neighbours, weights = edges
    (rewards, prices), (pieces, members, firsts) = rates, components
    count, stride = len(rewards), len(weights) > 1
    link, odds, touched = np.zeros(count), np.empty(count + 1), np.empty(count + 1, np.uint32)
    for node in range(len(labels)):
        home, candidates = np.uint32(labels[node]), 0
        if totals[2][home] == 1:
            continue  # Nothing founds a community, so one that died by chance would never return.
        for at in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
            community = np.uint32(labels[np.uint32(neighbours[at])])
            touched[min(candidates, count)] = community
            candidates += link[community] == 0 and candidates < count
            link[community] += weights[np.uint32(at * stride)] + 1e-300
        # The community of one random node of the component stands for all without an edge to it.
        first, linked = firsts[pieces[node]], candidates
        reach = firsts[pieces[node] + 1] - first
        stranger = np.uint32(labels[members[first + int(draws[node, 0] * reach)]])
        touched[candidates] = stranger
        candidates += link[stranger] == 0

        top, inverse_unit = -1e300, 1 / units[node]
        for slot in range(candidates):
            community = touched[slot]
            chance = expected(masses, node, totals, community)
            if community == home:
                chance -= expected(masses, node, masses, node)
            gain = link[community] * rewards[community] - chance * prices[community]
            odds[slot] = gain * inverse_unit
            top, link[community] = max(top, odds[slot]), 0
        total = 0.0
        for slot in range(candidates):
            # A community's prior is its size.
            size = totals[2][touched[slot]] - (touched[slot] == home) if slot < linked else reach
            if odds[slot] == top:
                total += size
            elif odds[slot] > top - _NEGLIGIBLE_NATS:
                total += size * np.exp(odds[slot] - top)
            odds[slot] = total
        chosen = 0
        while chosen < candidates - 1 and odds[chosen] <= draws[node, 1] * total:
            chosen += 1
        if touched[chosen] != home:
            transfer(masses, node, totals, home, touched[chosen])
            labels[node] = touched[chosen]
