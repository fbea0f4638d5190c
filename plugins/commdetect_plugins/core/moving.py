"""Local moving: each node goes to the community that gains most from it.

It maximises ``Σ_c weight inside c − price · (mass_c² − skew_c²) / 2``. With each node's strength as
its mass and ``price = resolution / total mass``, that is modularity. The skew is the weight of the
arcs out less that of the arcs in, which gives directed and bipartite modularity.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Edges, Flags, Floats, Ints
from .compiling import atomic_add, atomic_read, keep_small, kernel, prefetch, step
from .grouping import CACHED_NODES, fetch_rows

Masses = tuple[Floats, Floats, Ints]
"""The mass, the skew (empty if there is none) and the size of each node, or of each community."""
Rules = tuple[float, int, bool, bool]
"""The price, the size limit, ``Search.keep_count``, and whether any weight is negative."""
State = tuple[Ints, Masses, Flags]
"""Each node's community, the communities' masses, and which nodes are waiting to be visited."""
Moves = tuple[Ints, Ints, Floats]
"""Nodes, their target communities, and their edge weight to the target minus that to their own."""
Scratch = tuple[NDArray[np.float32], NDArray[np.uint32]]
"""One thread's working arrays.

The first has a node's edge weight to each community, and is all 0 between nodes. The second lists
those communities, followed by the tentative labels of one stretch.
"""

NO_LIMIT = 2**31 - 1
"""The largest size of a community, if the user sets none."""
WIDEST = 256
"""The most nodes in a stretch: a run of consecutive nodes that are visited in order."""

# As the target of a move, stands for a new community.
_NEW = -1
# A move must gain this share of the weights involved, or rounding could repeat it for ever.
_MIN_GAIN = 1e-6
# After polling this often for the next round, a thread leaves the rest of the sweep to the others.
_MAX_SPINS = 5_000_000
# 2⁶⁴ over the golden ratio: multiplying by it mixes the bits well.
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


def new_scratch(n_nodes: int) -> Scratch:
    return np.zeros(n_nodes, np.float32), np.empty(n_nodes + WIDEST + 2, np.uint32)


def new_moves(*shape: int) -> Moves:
    return np.empty(shape, np.int32), np.empty(shape, np.int32), np.empty(shape)


@kernel
def totals_of(masses: Masses, labels: Ints, count: int) -> Masses:
    """Return the masses of ``count`` communities."""
    mass, skew, size = masses
    totals = np.zeros(count), np.zeros(count if len(skew) else 0), np.zeros(count, np.int32)
    for node in range(len(labels)):
        totals[0][labels[node]] += mass[node]
        totals[2][labels[node]] += size[node]
        if len(skew):
            totals[1][labels[node]] += skew[node]
    return totals


@step
def expected(masses: Masses, node: int, totals: Masses, community: int) -> float:
    """Return the weight between a node and a community by chance, in units of the price."""
    product = masses[0][node] * totals[0][community]
    return product - masses[1][node] * totals[1][community] if len(masses[1]) else product


@step
def _expected_at_home(masses: Masses, node: int, totals: Masses, home: int) -> float:
    return expected(masses, node, totals, home) - expected(masses, node, masses, node)


@step
def transfer(masses: Masses, node: int, totals: Masses, source: int, target: int) -> None:
    """Move a node's mass, skew and size from the totals of ``source`` to those of ``target``."""
    totals[0][source] -= masses[0][node]
    totals[0][target] += masses[0][node]
    totals[2][source] -= masses[2][node]
    totals[2][target] += masses[2][node]
    if len(masses[1]):
        totals[1][source] -= masses[1][node]
        totals[1][target] += masses[1][node]


@step
def _move(masses: Masses, node: int, target: int, labels: Ints, totals: Masses) -> None:
    if target == _NEW:
        target = node
        while totals[2][target] > 0:
            target = (target + 1) % len(labels)
    transfer(masses, node, totals, np.uint32(labels[node]), np.uint32(target))
    labels[node] = target


@kernel(_nrt=False)
def sweep(
    edges: Edges,
    masses: Masses,
    rules: Rules,
    stretches: Ints,
    width: int,
    state: State,
    scratch: Scratch,
    moves: Moves,
    at_once: bool,
) -> int:
    """Write the best move of each waiting node in the stretches to ``moves``, and count them.

    With ``at_once``, each move is made immediately. Otherwise :func:`make_moves` makes them later,
    and a node sees only the proposed moves of its own stretch, so stretches can run in parallel.
    """
    keep_small()
    starts, neighbours, weights = edges
    price, largest, keep_count, is_signed = rules
    labels, totals, waiting = state
    link, listed = scratch
    movers, targets, advantages = moves
    n, stride, draft = len(labels), np.uint32(len(weights) > 1), listed[len(labels) + 1 :]
    # Most searches need none of these, and then the loop over the candidates has no branch.
    is_plain = not (is_signed or keep_count or len(masses[1]) or largest < NO_LIMIT)
    count: Any = np.uint32(0)
    best: Any
    target: Any
    for first in stretches:
        stop = first + width if first + width < n else n
        for index in range(first, first if at_once else stop):
            draft[np.uint32(index - first)] = labels[np.uint32(index)]
        for index in range(first, stop):
            node = np.uint32(index)
            if not waiting[node]:
                continue
            waiting[node] = False
            home = np.uint32(labels[node])
            if keep_count and totals[2][home] == masses[2][node]:
                continue
            begin, end = np.uint32(starts[node]), np.uint32(starts[node + np.uint32(1)])
            if n > CACHED_NODES:
                _prefetch_labels(neighbours, begin, end, labels)
            # Sum the weight to each community. ``draft`` has this stretch's proposed labels.
            if at_once:
                for at in range(begin, end):
                    listed[at - begin] = community = np.uint32(labels[np.uint32(neighbours[at])])
                    link[community] += weights[at * stride]
            else:
                for at in range(begin, end):
                    other = np.uint32(neighbours[at])
                    place = np.uint32(other - first)
                    is_drafted = place < np.uint32(width)
                    community = draft[place] if is_drafted else np.uint32(labels[other])
                    listed[at - begin] = community
                    link[community] += weights[at * stride]

            at_home, by_chance = link[home], price * _expected_at_home(masses, node, totals, home)
            best, own_price = home, price * masses[0][node]
            best_gain = at_home - by_chance + _MIN_GAIN * (abs(at_home) + abs(by_chance))
            link[home] = 0
            # A community is listed once for each edge. Its weight is reset to 0 on first reading.
            for slot in range(end - begin):
                community = listed[slot]
                tie, link[community] = link[community], 0
                gain = tie - own_price * totals[0][community]
                if not is_plain:
                    if tie == 0 or totals[2][community] > largest - masses[2][node]:
                        continue
                    gain = tie - price * expected(masses, node, totals, community)
                best = _either(gain > best_gain, community, best)
                best_gain = _either(gain > best_gain, gain, best_gain)

            target = np.int64(best)
            best_tie = best_gain + price * expected(masses, node, totals, best)
            if best_gain < 0 and not keep_count and totals[2][home] > masses[2][node]:
                target, best_tie = _NEW, 0.0
            if target != home:
                movers[count], targets[count], advantages[count] = node, target, best_tie - at_home
                count = np.uint32(count + 1)
                if at_once:
                    _move(masses, node, target, labels, totals)
                elif target != _NEW:
                    draft[np.uint32(node - first)] = target
    return count


@step
def _prefetch_labels(neighbours: Ints, begin: int, end: int, labels: Ints) -> None:
    """Start loading the labels at the entries a little further on than these."""
    if end + 24 < len(neighbours):
        for at in range(np.uint32(begin + 24), np.uint32(end + 24)):
            prefetch(labels, neighbours[at])


@step
def _either(condition: bool, first: Any, second: Any) -> Any:
    """Return ``first if condition else second``. With both evaluated, LLVM needs no branch."""
    return first if condition else second


@kernel(_nrt=False)
def make_moves(moves: Moves, masses: Masses, rules: Rules, state: State, moved: Ints) -> int:
    """Make the proposed moves that still gain, write their nodes to ``moved``, and count them.

    The nodes of the rejected moves are marked as waiting again.
    """
    movers, targets, advantages = moves
    price, largest, keep_count, _ = rules
    labels, totals, waiting = state
    count = 0
    for turn in range(len(movers)):
        node, target = np.uint32(movers[turn]), np.int64(targets[turn])
        home = np.uint32(labels[node])
        gain = advantages[turn] + price * _expected_at_home(masses, node, totals, home)
        allowed = not (keep_count or target == _NEW) or totals[2][home] > masses[2][node]
        if target != _NEW:
            gain -= price * expected(masses, node, totals, np.uint32(target))
            allowed &= 0 < totals[2][np.uint32(target)] <= largest - masses[2][node]
        if allowed and gain > 0:
            _move(masses, node, target, labels, totals)
            moved[np.uint32(count)] = node
            count += 1
        else:
            waiting[node] = True
    return count


@kernel(_nrt=False)
def sweep_in_rounds(
    edges: Edges,
    masses: Masses,
    rules: Rules,
    stretches: Ints,
    width: int,
    state: State,
    scratch: Scratch,
    blocks: Moves,
    tallies: tuple[Ints, Ints, Ints],
    moved: Ints,
) -> None:
    """Take part in a sweep. Any number of threads may call this, each with its own ``scratch``.

    In a round, the threads claim blocks of stretches, and write the moves of each to its row of
    ``blocks``. Whichever finishes the last block makes all the moves, and opens the next round.
    So no thread depends on another's arrival, and the outcome is the same with any number.

    ``tallies`` has three arrays of counters, which start at 0: the blocks claimed in each round;
    the moves of each block; and the totals of finished rounds, finished blocks and moved nodes.
    """
    movers, targets, advantages = blocks
    claimed, lengths, finished = tallies
    n_rounds, n_blocks, left_round, waited = len(claimed), len(lengths), -1, 0
    while waited < _MAX_SPINS:
        this_round = atomic_read(finished, 0)
        if this_round == n_rounds:
            return
        if this_round == left_round:
            waited += 1
            continue
        block = atomic_add(claimed, this_round)
        if block >= n_blocks:
            left_round, waited = this_round, 0
        else:
            turn, n_turns = this_round * n_blocks + block, n_rounds * n_blocks
            own = stretches[
                len(stretches) * turn // n_turns : len(stretches) * (turn + 1) // n_turns
            ]
            moves = movers[block], targets[block], advantages[block]
            lengths[block] = sweep(
                edges, masses, rules, own, width, state, scratch, moves, turn < 0
            )
            if atomic_add(finished, 1) + 1 == (this_round + 1) * n_blocks:
                for row in range(n_blocks):
                    moves = movers[row][: lengths[row]], targets[row], advantages[row]
                    finished[2] += make_moves(moves, masses, rules, state, moved[finished[2] :])
                atomic_add(finished, 0)


@kernel(_nrt=False)
def wake(edges: Edges, moved: Ints, labels: Ints, waiting: Flags) -> None:
    """Mark as waiting each moved node's neighbours in other communities, or by a negative edge."""
    starts, neighbours, weights = edges
    stride = np.uint32(len(weights) > 1)
    for node in moved:
        home = labels[np.uint32(node)]
        for at in range(np.uint32(starts[np.uint32(node)]), np.uint32(starts[np.uint32(node + 1)])):
            other = np.uint32(neighbours[at])
            is_affected = (labels[other] != home) | (weights[at * stride] < 0)
            if is_affected & (not waiting[other]):
                waiting[other] = True


@kernel(_nrt=False)
def refine(
    edges: Edges,
    masses: Masses,
    price: float,
    noise: tuple[float, int],
    nodes: Ints,
    labels: Ints,
    parts: Ints,
    totals: Masses,
    scratch: Scratch,
) -> None:
    """Split communities into connected parts, as Leiden does. ``nodes`` lists their members.

    Each node starts as a part of its own and, while it is alone, joins the part that gains most.
    With ``noise``, a temperature and a seed, it draws among the parts that gain, in proportion to
    ``exp(gain / temperature)``. Communities do not affect one another, so threads can share them.
    """
    keep_small()
    starts, neighbours, weights = edges
    link, listed = scratch
    stride, is_plain = np.uint32(len(weights) > 1), not (noise[0] > 0 or len(masses[1]))
    for turn in range(len(nodes)):
        node = np.uint32(nodes[turn])
        fetch_rows(edges, nodes, turn, labels)
        if totals[2][node] != masses[2][node]:
            continue
        home, count = labels[node], np.uint32(0)
        for at in range(np.uint32(starts[node]), np.uint32(starts[node + np.uint32(1)])):
            listed[count] = at
            count = np.uint32(count + (labels[np.uint32(neighbours[at])] == home))
        for slot in range(count):
            at = listed[slot]
            listed[slot] = part = np.uint32(parts[np.uint32(neighbours[at])])
            link[part] += weights[at * stride]
        best, best_gain, own_price = node, 0.0, price * masses[0][node]
        for slot in range(count):
            part = listed[slot]
            tie, link[part] = link[part], 0
            gain = tie - own_price * totals[0][part]
            if not is_plain:
                gain = tie - price * expected(masses, node, totals, part) if tie > 0 else 0.0
                if noise[0] > 0 and gain > 0:
                    gain += noise[0] * _gumbel(noise[1], node, part)
            best = _either(gain > best_gain, part, best)
            best_gain = _either(gain > best_gain, gain, best_gain)
        if best != node:
            parts[node] = best
            transfer(masses, node, totals, node, best)


@step
def _gumbel(seed: int, node: int, part: int) -> float:
    """Return Gumbel noise, shifted to be positive.

    It is a hash of the arguments, so it does not depend on which thread draws it.
    """
    bits = (np.uint64(node) << np.uint64(32) | np.uint64(part)) ^ np.uint64(seed)
    for _ in range(3):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(_GOLDEN_RATIO)
    uniform = ((bits >> np.uint64(32)) + 0.5) / 2**32
    return 4 - np.log(-np.log(uniform))
