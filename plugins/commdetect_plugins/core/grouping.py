"""Kernels that group nodes and edges by their labels. Each takes one pass."""

import numpy as np

from .arrays import Edges, Floats, Ints
from .compiling import kernel, prefetch, step

CACHED_NODES = 1_000_000
"""With more nodes, their labels outgrow the processor's cache, and prefetching them pays."""

# Starting on a node's row takes about as long as reading this many entries.
_ENTRIES_PER_NODE = 8


@step
def _count(labels: Ints) -> int:
    """Return the highest label plus one. ``max`` of an array takes half a second to compile."""
    count = 0
    for label in labels:
        count = label + 1 if label >= count else count
    return count


@kernel
def compact(labels: Ints) -> int:
    """Renumber labels from 0 in order of first appearance, in place, and return their count."""
    number, count = np.zeros(_count(labels), np.int32), 0  # Each label's new number plus one.
    for node in range(len(labels)):
        label = np.uint32(labels[node])
        is_new = number[label] == 0
        count += is_new
        number[label] = count if is_new else number[label]
        labels[node] = number[label] - 1
    return count


@kernel
def members_of(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """Return the nodes in the order of their labels, and where each label's nodes start."""
    starts, members = np.zeros(count + 2, np.int32), np.empty(len(labels), np.int32)
    for label in labels:
        starts[np.uint32(label + 2)] += 1
    for label in range(count):
        starts[label + 2] += starts[label + 1]
    for node in range(len(labels)):
        place = np.uint32(labels[node] + 1)
        members[np.uint32(starts[place])] = node
        starts[place] += 1
    return members, starts[:-1]


@kernel
def nodes_in(labels: Ints, chosen: tuple[int, int], stretches: Ints, width: int) -> Ints:
    """Return the nodes with ``chosen[0] <= label < chosen[1]``, in the order of the stretches.

    A stretch is a run of ``width`` consecutive nodes, and ``stretches`` has the first of each.
    """
    nodes, count = np.empty(len(labels) + 1, np.int32), np.uint32(0)
    for first in stretches:
        for node in range(np.uint32(first), np.uint32(min(first + width, len(labels)))):
            nodes[count] = node
            count = np.uint32(count + ((chosen[0] <= labels[node]) & (labels[node] < chosen[1])))
    return nodes[:count]


@kernel
def ranges_of(starts: Ints, labels: Ints, count: int, n_ranges: int) -> tuple[Ints, Ints]:
    """Divide the ``count`` labels into ranges of about equal work.

    Returns the ranges' boundaries, and the number of adjacency entries before each boundary.
    """
    entries, nodes = np.zeros(count, np.int32), np.zeros(count, np.int32)
    for node in range(len(labels)):
        entries[np.uint32(labels[node])] += starts[node + 1] - starts[node]
        nodes[np.uint32(labels[node])] += 1
    cuts, before = np.zeros(n_ranges + 1, np.int32), np.zeros(n_ranges + 1, np.int32)
    total, label, work, seen = starts[len(labels)] + _ENTRIES_PER_NODE * len(labels), 0, 0, 0
    for turn in range(1, n_ranges + 1):
        while label < count and (
            turn == n_ranges or (work + entries[label] // 2) * n_ranges < total * turn
        ):
            work += entries[label] + _ENTRIES_PER_NODE * nodes[label]
            seen += entries[label]
            label += 1
        cuts[turn], before[turn] = label, seen
    return cuts, before


@step
def fetch_rows(edges: Edges, nodes: Ints, turn: int, labels: Ints) -> None:
    """Prefetch the data of the nodes that follow ``nodes[turn]``.

    Each load needs the one before: the row's start is fetched 12 nodes ahead, its edges 6 ahead,
    and the neighbours' labels 2 ahead.
    """
    starts, neighbours, weights = edges
    if turn + 12 < len(nodes):
        prefetch(starts, nodes[turn + 12])
        near = starts[np.uint32(nodes[turn + 6])]
        prefetch(neighbours, near)
        prefetch(neighbours, near + 16)
        prefetch(weights, near * (len(weights) > 1))
        if len(labels) > CACHED_NODES:
            following = np.uint32(nodes[turn + 2])
            for at in range(np.uint32(starts[following]), np.uint32(starts[following + 1])):
                prefetch(labels, neighbours[at])


@kernel
def contract(
    edges: Edges, labels: Ints, members: Ints, firsts: Ints, chosen: tuple[int, int], room: Edges
) -> tuple[int, Floats]:
    """Write the contracted graph's rows for the ``chosen`` range of communities into ``room``.

    ``members`` and ``firsts`` come from :func:`members_of`. Returns the number of entries written,
    and twice the weight inside each of those communities.
    """
    starts, neighbours, weights = edges
    new_ends, new_neighbours, new_weights = room
    inside, link = np.zeros(chosen[1] - chosen[0]), np.zeros(len(firsts) - 1)
    filled, stride = np.uint32(0), len(weights) > 1
    for community in range(chosen[0], chosen[1]):
        seen = filled
        for turn in range(firsts[community], firsts[community + 1]):
            fetch_rows(edges, members, turn, labels)
            node = np.uint32(members[turn])
            for at in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
                other = np.uint32(labels[np.uint32(neighbours[at])])
                new_neighbours[seen] = other
                seen = np.uint32(seen + (link[other] == 0))
                link[other] += weights[np.uint32(at * stride)]
        inside[community - chosen[0]], link[community] = link[community], 0
        for at in range(filled, seen):
            other = np.uint32(new_neighbours[at])
            new_neighbours[filled], new_weights[filled] = other, link[other]
            filled = np.uint32(filled + (link[other] != 0))
            link[other] = 0
        new_ends[community - chosen[0]] = filled
    return int(filled), inside


@kernel
def weight_at_home(edges: Edges, labels: Ints, floor: float) -> Floats:
    """Return each node's weight to its own community, counting no edge as less than ``floor``."""
    starts, neighbours, weights = edges
    at_home, stride = np.empty(len(labels)), len(weights) > 1
    for node in range(len(labels)):
        own = 0.0
        for at in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
            is_inside = labels[np.uint32(neighbours[at])] == labels[node]
            own += max(weights[np.uint32(at * stride)], floor) * is_inside
        at_home[node] = own
    return at_home


@kernel
def inner_edges(edges: Edges, labels: Ints, room: Edges) -> int:
    """Write the edges that stay inside a community into ``room``, and return their number.

    A negative label is no community.
    """
    starts, neighbours, weights = edges
    new_ends, new_neighbours, new_weights = room
    filled, stride = np.uint32(0), len(weights) > 1
    for node in range(len(labels)):
        if labels[node] >= 0:
            for at in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
                new_neighbours[filled] = neighbours[at]
                new_weights[np.uint32(filled * stride)] = weights[np.uint32(at * stride)]
                filled = np.uint32(filled + (labels[np.uint32(neighbours[at])] == labels[node]))
        new_ends[node] = filled
    return int(filled)


@kernel
def connected_pieces(edges: Edges, labels: Ints) -> Ints:
    """Return labels for the pieces of each community that its positive edges hold together.

    This is union-find, in which a piece's root is its lowest node.
    """
    starts, neighbours, weights = edges
    parents, stride = np.empty(len(labels), np.int32), np.uint32(len(weights) > 1)
    for node in range(len(labels)):
        parents[node] = node
    for node in range(len(labels)):
        root, home = _root(parents, node), labels[node]
        for at in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
            other = np.uint32(neighbours[at])
            # With & there is one branch, seldom taken. Three would often be mispredicted.
            may_join = (other < node) & (labels[other] == home) & (parents[other] != root)
            if may_join and weights[at * stride] > 0:
                own = _root(parents, np.int64(other))
                root, higher = (own, root) if own < root else (root, own)
                parents[np.uint32(higher)] = parents[other] = parents[node] = root
    count = 0
    for node in range(len(labels)):
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[np.uint32(parents[node])]
        count += is_root
    return parents


@step
def _root(parents: Ints, node: int) -> int:
    while parents[np.uint32(node)] != node:
        above = parents[np.uint32(parents[np.uint32(node)])]
        parents[np.uint32(node)], node = above, above
    return node


@kernel
def shared_pairs(first: Ints, second: Ints) -> Floats:
    """Count, for each community of ``first``, its node pairs that ``second`` keeps together."""
    members, starts = members_of(first, _count(first))
    pairs, seen = np.zeros(len(starts) - 1), np.zeros(_count(second), np.int32)
    for label in range(len(pairs)):
        count = 0
        for turn in range(starts[label], starts[label + 1]):
            other = members[turn] = np.uint32(second[np.uint32(members[turn])])
            count += seen[other]
            seen[other] += 1
        for turn in range(starts[label], starts[label + 1]):
            seen[np.uint32(members[turn])] = 0
        pairs[label] = count
    return pairs
