"""Grows a community from seeds, in time that depends on its members' neighbourhoods alone.

Let p be the share of a set's edge weight that stays inside it, and q the share expected by chance,
which is the set's share of the whole graph's weight. Its *contrast* is the Kullback–Leibler
divergence of p from q: the description length that the set saves on each edge, in nats. Unlike
conductance, it gets worse when two communities are joined.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from commdetect import Graph, kernel

from ..core.arrays import Flags, Floats, Ints, arrays, entries_of

# The first neighbour added may lead into another community, so up to this many are tried.
_STARTS = 4
# Growth may stop once the set exceeds this multiple of the best size, plus a few nodes.
_OVERSHOOT = 1.25
_OVERSHOOT_NODES = 3
# It then stops if the best set saves this many times the cost of listing its members,
_MIN_PAYOFF = 1.5
# and the contrast has since fallen by this many nats.
_MIN_CONTRAST_DROP = 0.1
# Otherwise the best set may be the core of a larger community, so up to this many further edges are
# searched.
_MAX_EDGES_SEARCHED = 5000
# Count triangles by binary search if the neighbour has this many times the node's degree.
_BINARY_SEARCH_RATIO = 16
_SWEEPS = 10
_NEARLY_ALL = 0.999


class PositiveEdges(NamedTuple):
    """The positive edges in CSR form, each node's summed weight, and the sum of those."""

    starts: Ints
    neighbours: Ints
    weights: Floats
    strengths: Floats
    total: float


# The sums take a pass over the whole graph, which only its first query should pay for.
_EDGE_CACHE: WeakKeyDictionary[Graph, PositiveEdges] = WeakKeyDictionary()


def expand(graph: Graph, seeds: Ints, max_size: int) -> Ints:
    """Return the community that best explains the seeds' own edges, among a few starts."""
    if graph not in _EDGE_CACHE:
        strengths = graph.attraction.sum(axis=1)
        _EDGE_CACHE[graph] = PositiveEdges(
            *arrays(graph.attraction), strengths, float(strengths.sum())
        )
    network, found = _EDGE_CACHE[graph], [(-1.0, seeds)]
    partners = _partners(network, seeds) if len(seeds) < max_size else seeds[:0]
    while len(partners) and len(found) <= _STARTS:
        first = np.append(seeds, partners[0])
        grown = _grown(network, first, max_size, *_work_arrays(graph.n_nodes))
        members, contrast, seeds_inside = _settled(
            network, grown, len(seeds), max_size, *_work_arrays(graph.n_nodes)
        )
        found.append((contrast * seeds_inside, members))
        if seeds_inside >= 0.5:
            break
        partners = np.setdiff1d(partners[1:], members, assume_unique=True)
    return max(found, key=lambda pair: pair[0])[1]


def _work_arrays(n_nodes: int) -> tuple[Floats, Flags, Flags]:
    """Allocate work arrays. numpy's zeros are lazy, so unlike numba's they cost no O(n) time."""
    return np.zeros(n_nodes), np.zeros(n_nodes, dtype=bool), np.zeros(n_nodes, dtype=bool)


def _partners(network: PositiveEdges, seeds: Ints) -> Ints:
    """Return the seeds' other neighbours, the most closely tied first."""
    priorities, is_seed, marks = _work_arrays(len(network.strengths))
    is_seed[seeds] = True
    for seed in seeds:
        _add_priorities(network, seed, priorities, is_seed, marks)
    others = np.setdiff1d(network.neighbours[entries_of(network.starts, seeds)[1]], seeds)
    return others[np.argsort(-priorities[others], kind="stable")]


@kernel
def _grown(
    network: PositiveEdges,
    first: Ints,
    max_size: int,
    priorities: Floats,
    is_member: Flags,
    marks: Flags,
) -> Ints:
    """Greedily add the most strongly tied node, and return the prefix with the best contrast.

    A prefix that saves more than the cost of listing its members beats any that does not.
    """
    starts, neighbours, weights, strengths, total = network
    queue, order = [(0.0, first[0])], np.empty(min(max_size, len(strengths)), dtype=np.int32)
    volume = inside = best_payoff = 0.0
    best, size, best_size, searched = (False, 0.0), 0, 0, 0
    while size < len(order) and (size < len(first) or len(queue)):
        node = first[size] if size < len(first) else heappop(queue)[1]
        if is_member[node]:
            continue
        is_member[node], order[size] = True, node
        size, volume = size + 1, volume + strengths[node]
        searched += starts[node + 1] - starts[node]
        _add_priorities(network, node, priorities, is_member, marks)
        for edge in range(starts[node], starts[node + 1]):
            other = neighbours[edge]
            if is_member[other]:
                inside += 2 * weights[edge]
            else:
                heappush(queue, (-priorities[other], other))

        contrast = _contrast(inside, volume, total)
        savings = contrast * volume / total * len(neighbours) / 2
        payoff = savings / ((size - 1) * np.log(len(strengths) / size) + 1e-9)
        if size <= len(first) or (payoff > 1, contrast) >= best:
            best, best_size, best_payoff, searched = (payoff > 1, contrast), size, payoff, 0
        elif size > _OVERSHOOT * best_size + _OVERSHOOT_NODES:
            is_peak = best_payoff > _MIN_PAYOFF and contrast < best[1] - _MIN_CONTRAST_DROP
            if is_peak or searched > _MAX_EDGES_SEARCHED:
                break
    return order[:best_size]


@kernel
def _add_priorities(
    network: PositiveEdges, member: int, priorities: Floats, is_member: Flags, marks: Flags
) -> None:
    """Update the priorities of a new member's neighbours.

    Each edge adds its weight times 1 + its number of triangles, discounted for ends of high degree.
    """
    starts, neighbours, weights, strengths, _ = network
    own = neighbours[starts[member] : starts[member + 1]]
    for node in own:
        marks[node] = True
    for edge in range(starts[member], starts[member + 1]):
        other = neighbours[edge]
        if is_member[other]:
            continue
        theirs, triangles = neighbours[starts[other] : starts[other + 1]], 0
        if len(theirs) < _BINARY_SEARCH_RATIO * len(own):
            for node in theirs:
                triangles += marks[node]
        else:
            for node in own:
                triangles += theirs[np.searchsorted(theirs[:-1], node)] == node
        priorities[other] += weights[edge] * (1 + triangles) / np.sqrt(len(own) * strengths[other])
    for node in own:
        marks[node] = False


@kernel
def _settled(
    network: PositiveEdges,
    grown: Ints,
    n_seeds: int,
    max_size: int,
    links: Floats,
    is_member: Flags,
    is_near: Flags,
) -> tuple[Ints, float, float]:
    """Let single nodes join or leave the ``grown`` set.

    Returns the set, its contrast (see the module's docstring), and the share of the seeds' edge
    weight that stays inside it.

    A node moves only if that lowers the normalized cut and the log-odds of its own edges agree. The
    cut alone would admit every leaf nearby, and expel every hub.
    """
    starts, neighbours, weights, strengths, total = network
    near, volume, inside, size = list(grown), 0.0, 0.0, 0
    for node in grown:
        is_near[node] = True
    for sweep in range(_SWEEPS):
        has_moved = False
        # The first sweep only puts the grown set in place.
        for at in range(n_seeds if sweep else 0, len(near)):
            node = near[at]
            sign = -1 if is_member[node] else 1
            new_inside, new_volume = (
                inside + 2 * sign * links[node],
                volume + sign * strengths[node],
            )
            if sweep:
                p, q = min(inside / volume, _NEARLY_ALL), min(volume / total, _NEARLY_ALL)
                share, degree = links[node] / strengths[node], starts[node + 1] - starts[node]
                fit = share * np.log(p / q) + (1 - share) * np.log((1 - p) / (1 - q))
                log_odds = np.log(size / len(strengths)) + degree * fit
                if p <= q or size + sign > max_size or not sign * log_odds > 0:
                    continue
                if _tightness(new_inside, new_volume, total) <= _tightness(inside, volume, total):
                    continue
            inside, volume, size, has_moved = new_inside, new_volume, size + sign, True
            is_member[node] = sign > 0
            for edge in range(starts[node], starts[node + 1]):
                other = neighbours[edge]
                links[other] += sign * weights[edge]
                if not is_near[other]:
                    is_near[other] = True
                    near.append(other)
        if not has_moved:
            break
    seeds, members = grown[:n_seeds], np.array([node for node in near if is_member[node]])
    return members, _contrast(inside, volume, total), links[seeds].sum() / strengths[seeds].sum()


@kernel
def _tightness(inside: float, volume: float, total: float) -> float:
    """Return 1 minus the normalized cut; 0 for the whole graph."""
    p, q = inside / volume, volume / total
    return (p - q) / (1 - q) if q < _NEARLY_ALL else 0.0


@kernel
def _contrast(inside: float, volume: float, total: float) -> float:
    p, q = min(inside / volume, 1 - 1e-12), volume / total
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q)) if p > q > 0 else 0.0
