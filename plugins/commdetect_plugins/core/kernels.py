"""The three steps of Louvain and Leiden, on the arrays of a CSR matrix without a diagonal.

All maximise ``Σ_c (weight inside c − price · (mass of c)² / 2)``. With each node's strength as its
mass and ``price = resolution / total mass``, that is modularity. Each takes O(nnz) time a sweep.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .memory import lean_njit, prefetch

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]
Csr = tuple[Ints, Ints, Floats]

# A move must gain this share of the node's mass, or rounding errors could move it for ever.
_LEAST_GAIN = 1e-10


def arrays(matrix: Any) -> Csr:
    """Return a CSR matrix's arrays in the types for which the kernels are compiled."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float64, copy=False),
    )


def room_for(edges: Csr) -> tuple[Ints, Floats]:
    """Return space for as many edges. numpy asks for huge pages, as numba's own arrays do not."""
    return np.empty(len(edges[1]) + 1, dtype=np.int32), np.empty(len(edges[1]))


def tally(labels: Ints, mass: Floats) -> Floats:
    """Return :func:`move_nodes`'s table. A community's numbers share a cache line."""
    table = np.zeros((len(labels), 2))
    table[:, 1] = np.bincount(labels, mass, len(labels))
    return table


@njit(cache=True, nogil=True)
def unsigned(edges: Csr) -> tuple[Any, Any, Floats]:
    """View the indices as unsigned, which spares numba a test for negative ones at every use."""
    return edges[0].view(np.uint32), edges[1].view(np.uint32), edges[2]


@njit(cache=True, nogil=True, inline="always")
def _look_ahead(neighbours: Any, at: int, labels: Any, by_label: Any) -> None:
    """Prefetch the label at an edge far ahead of ``at``, and what a nearer one's leads to."""
    last = len(neighbours) - 1
    prefetch(labels, neighbours[min(np.int64(at) + 48, last)])
    prefetch(by_label, labels[neighbours[min(np.int64(at) + 16, last)]])


@lean_njit
def _fetch_rows(edges: Csr, nodes: Any, turn: int, labels: Ints) -> None:
    """Prefetch, for nodes ever nearer to their turn: the row's start, its edges, their labels."""
    starts, neighbours, weights = edges
    if turn + 8 < len(nodes):
        prefetch(starts, nodes[turn + 8])
        for at in range(starts[nodes[turn + 4]], starts[nodes[turn + 4] + 1], 8):
            prefetch(neighbours, at)
            prefetch(weights, at)
        for at in range(starts[nodes[turn + 1]], starts[nodes[turn + 1] + 1]):
            prefetch(labels, neighbours[at])


@njit(cache=True, nogil=True)
def move_nodes(
    edges: Csr,
    mass: Floats,
    price: float,
    order: Ints,
    labels: Ints,
    table: Floats,
    waiting: NDArray[np.bool_],
    keep_count: bool,
) -> int:
    """Move each waiting node to its best community, in place, and return how many moved.

    A move makes the neighbours that it leaves behind wait for another turn. With
    ``keep_count``, no community is founded or emptied.
    """
    starts, neighbours, weights = unsigned(edges)
    n = len(labels)
    link, total = table[:, 0], table[:, 1]
    size = np.zeros(n, np.int32)
    for label in labels:
        size[label] += 1
    touched, label_of = np.empty(n + 1, np.uint32), labels.view(np.uint32)
    moved = vacant = 0
    for node in order:
        if not waiting[node]:
            continue
        waiting[node] = False
        if keep_count and size[labels[node]] == 1:
            continue
        count = 0
        for at in range(starts[node], starts[node + 1]):
            _look_ahead(neighbours, at, label_of, table)
            community = label_of[neighbours[at]]
            touched[count] = community
            count += link[community] == 0
            link[community] += weights[at]
        home, cost = label_of[node], price * mass[node]
        total[home] -= mass[node]
        best, best_gain = home, link[home] - cost * total[home] + _LEAST_GAIN * mass[node]
        for community in touched[:count]:
            gain = link[community] - cost * total[community]
            # Signed weights can cancel, and so list a community twice: the second time it is empty.
            if gain > best_gain and link[community] != 0:
                best, best_gain = community, gain
            link[community] = 0
        if best_gain < 0 and size[home] > 1 and not keep_count:
            while size[vacant] > 0:
                vacant = (vacant + 1) % n
            best = np.uint32(vacant)
        total[best] += mass[node]
        if best != home:
            labels[node] = best
            size[home] -= 1
            size[best] += 1
            moved += 1
            for at in range(starts[node], starts[node + 1]):
                other = neighbours[at]
                waiting[other] |= (labels[other] != best) | (weights[at] < 0)
    return moved


@njit(cache=True, nogil=True)
def connected_parts(edges: Csr, mass: Floats, price: float, order: Ints, labels: Ints) -> Ints:
    """Split each community into connected parts, by letting lone nodes join their best part."""
    starts, neighbours, weights = unsigned(edges)
    n = len(labels)
    parts, total = np.arange(n).astype(np.int32), mass.copy()
    alone = np.ones(n, np.bool_)
    link, touched = np.zeros(n), np.empty(n + 1, np.int32)
    for node in order:
        if not alone[node]:
            continue
        count = 0
        for at in range(starts[node], starts[node + 1]):
            _look_ahead(neighbours, at, parts, total)
            prefetch(labels, neighbours[min(np.int64(at) + 48, len(neighbours) - 1)])
            if labels[neighbours[at]] == labels[node]:
                part = parts[neighbours[at]]
                touched[count] = part
                count += link[part] == 0
                link[part] += weights[at]
        best, best_gain = node, 0.0
        for part in touched[:count]:
            gain = link[part] - price * mass[node] * total[part]
            if gain > best_gain:
                best, best_gain = part, gain
            link[part] = 0
        if best != node:
            parts[node] = best
            total[best] += mass[node]
            alone[best] = False
    return parts


@njit(cache=True, nogil=True)
def contract(edges: Csr, labels: Ints, count: int, room: tuple[Ints, Floats]) -> tuple[Csr, Floats]:
    """Return the weights between communities, and twice the weight inside each."""
    starts, neighbours, weights = unsigned(edges)
    ends = np.zeros(count + 1, np.int32)
    for label in labels:
        ends[label + 1] += 1
    for label in range(count):
        ends[label + 1] += ends[label]
    members = np.empty(len(labels), np.uint32)
    for node in range(len(labels)):
        members[ends[labels[node]]] = node
        ends[labels[node]] += 1
    new_starts = np.zeros(count + 1, np.int32)
    new_neighbours, new_weights = room
    label_of = labels.view(np.uint32)
    inside, link = np.zeros(count), np.zeros(count)
    filled = turn = 0
    for community in range(count):
        seen = filled
        while turn < ends[community]:
            _fetch_rows(edges, members, turn, labels)
            for at in range(starts[members[turn]], starts[members[turn] + 1]):
                other = label_of[neighbours[at]]
                new_neighbours[seen] = other
                seen += link[other] == 0
                link[other] += weights[at]
            turn += 1
        inside[community] = link[community]
        link[community] = 0
        for at in range(filled, seen):
            other = new_neighbours[at]
            if link[other] != 0:
                new_neighbours[filled], new_weights[filled] = other, link[other]
                link[other] = 0
                filled += 1
        new_starts[community + 1] = filled
    return (new_starts, new_neighbours[:filled], new_weights[:filled]), inside


@njit(cache=True, nogil=True)
def weight_inside(edges: Csr, labels: Ints, count: int) -> Floats:
    """Return twice the weight inside each community."""
    starts, neighbours, weights = unsigned(edges)
    inside = np.zeros(count)
    for node in range(len(labels)):
        own = 0.0
        for at in range(starts[node], starts[node + 1]):
            own += weights[at] * (labels[neighbours[at]] == labels[node])
        inside[labels[node]] += own
    return inside


@njit(cache=True, nogil=True)
def inner_edges(
    edges: Csr, labels: Ints, kept: NDArray[np.bool_], room: tuple[Ints, Floats]
) -> Csr:
    """Return the edges of the kept nodes that stay inside their community."""
    starts, neighbours, weights = unsigned(edges)
    new_starts = np.zeros(len(starts), np.int32)
    new_neighbours, new_weights = room
    filled = 0
    for node in range(len(labels)):
        if kept[node]:
            for at in range(starts[node], starts[node + 1]):
                new_neighbours[filled], new_weights[filled] = neighbours[at], weights[at]
                filled += labels[neighbours[at]] == labels[node]
        new_starts[node + 1] = filled
    return new_starts, new_neighbours[:filled], new_weights[:filled]


@njit(cache=True, nogil=True)
def compact(labels: Ints) -> int:
    """Renumber labels from 0 in order of first appearance, in place, and return their count."""
    number, count = np.full(labels.max() + 1, -1, np.int32), 0
    for node in range(len(labels)):
        if number[labels[node]] < 0:
            number[labels[node]] = count
            count += 1
        labels[node] = number[labels[node]]
    return count
