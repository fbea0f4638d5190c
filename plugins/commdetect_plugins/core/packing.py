"""Splits communities into parts of limited size, keeping as much weight inside as possible."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from commdetect import strongest

from .arrays import Flags, Ints, edges_of, sums
from .grouping import compact
from .leiden import ROUGH, Search
from .quotient import QuotientGraph

# A low resolution favours keeping weight inside, and its null model only breaks ties.
_RESOLUTION = 0.5
# Further iterations of Leiden add almost no weight inside.
_ITERATIONS = 3
# The integer load of a full part: precise enough for any limit, and twice it fits in 32 bits.
_FULL = 2**29
# Among equally heavy edges, prefer the neighbour with the larger mass.
_TIE_BREAK = 1e-6


def at_most(
    graph: QuotientGraph,
    labels: Ints,
    most: int,
    rng: Generator,
    least: int | None = None,
    is_free: Flags | None = None,
) -> Ints:
    """Return the communities, with those of more than ``most`` nodes cut into parts.

    The parts are made about equal in size if that gives each at least ``least`` nodes, which leaves
    room for leftover nodes to join. With ``is_free``, only edges at the marked nodes count, and a
    community without a marked node is left as single nodes.
    """
    is_free = np.ones(graph.size, dtype=bool) if is_free is None else is_free
    sizes = sums(labels, graph.sizes)
    limits = np.full(len(sizes), most)
    if least:
        even = sizes / np.ceil(sizes / most).clip(1)
        limits = np.where(even >= least, np.ceil(even), most).astype(np.int64)
    is_large = (sizes > most)[labels]
    parts = packed(graph, np.where(is_large, labels, -1), limits[labels], is_free, rng)
    is_whole = ~is_large & (sums(labels, is_free) > 0)[labels]
    parts = np.where(is_whole, graph.size + labels, parts)
    compact(parts)
    return parts


def packed(
    graph: QuotientGraph, labels: Ints, limits: np.ndarray, is_free: Flags, rng: Generator
) -> Ints:
    """Group the nodes within each community, up to their ``limits``. Skip negative labels."""
    if not is_free[labels >= 0].any():
        return graph.singletons()
    inner = graph.within(labels)
    # Search takes one limit for all, so each node's size is rescaled by its own limit.
    loads = np.minimum(graph.sizes * (_FULL // (limits + 1) + 1), _FULL).astype(np.int32)
    loaded = replace(inner if is_free.all() else _edges_at(inner, is_free), sizes=loads)
    search = Search(_RESOLUTION, rng, ROUGH / 5, largest=_FULL)
    parts = search.leiden(loaded)
    for _ in range(_ITERATIONS - 1):
        parts = search.leiden(loaded, parts)

    # Pack the nodes left alone with others that have the same strongest neighbour, or else the same
    # community.
    is_left = (np.bincount(parts)[parts] == 1) & (graph.inside <= 0) & (labels >= 0)
    leaves = np.flatnonzero(is_left)
    hubs = _hubs(inner, leaves)
    keys = np.where(hubs >= 0, hubs, graph.size + labels[leaves])
    order = np.lexsort((-graph.sizes[leaves], is_free[leaves], keys))
    leaves, keys = leaves[order], keys[order]
    firsts = _next_fit(keys, graph.sizes[leaves], limits[leaves], is_free[leaves])
    parts[leaves] = parts[leaves[firsts]]
    compact(parts)
    return parts


def _edges_at(graph: QuotientGraph, is_chosen: Flags) -> QuotientGraph:
    """Return the graph of the edges that have a chosen end."""
    edges = graph.matrix.tocoo()
    edges.data *= is_chosen[edges.row] | is_chosen[edges.col]
    edges.eliminate_zeros()
    kept = QuotientGraph.from_edges(edges_of(edges.tocsr()), graph.is_signed, graph.context)
    return kept.leaning(graph.lean)


def _hubs(graph: QuotientGraph, nodes: np.ndarray) -> Ints:
    """Return the neighbour at each node's heaviest positive edge, or -1."""
    edges = graph.matrix[nodes].maximum(0)
    edges.data *= 1 + _TIE_BREAK * graph.mass[edges.indices] / (graph.total or 1.0)
    return strongest(edges)


def _next_fit(keys: np.ndarray, sizes: Ints, limits: np.ndarray, is_free: Flags) -> list[int]:
    """Fill bins with consecutive items of one key. Return the first item in each item's bin."""
    firsts, first, open_key, filled = [], 0, -1, 0
    items = zip(keys.tolist(), sizes.tolist(), limits.tolist(), is_free.tolist(), strict=True)
    for item, (key, size, limit, may_join) in enumerate(items):
        if not (may_join and key == open_key and filled + size <= limit):
            first, open_key, filled = item, key, 0
        filled += size
        firsts.append(first)
    return firsts
