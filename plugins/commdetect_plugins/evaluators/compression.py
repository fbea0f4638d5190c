"""Description lengths: of the graph, or of a random walk on it, given a partition."""

from __future__ import annotations

from math import log, nan, pi

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.sparse import csr_array, triu
from scipy.special import entr, gammaln, spence

from commdetect import Graph, indicator

from ..core.algebra import log_choose
from ..core.modularity import block_sums
from .partitions import Integers

# From this total on, integer partitions are counted by Szekeres' asymptotic formula.
_COUNTED_EXACTLY = 10_000


def links(graph: Graph) -> csr_array:
    """Return the matrix with a 1 for each positive edge."""
    return graph.attraction.astype(bool).astype(np.float64)


def description_length(graph: Graph, labels: Integers) -> float:
    """Return the description length under the degree-corrected block model (Peixoto 2017).

    It is in nats, and is the microcanonical model's likelihood, with priors for the partition, for
    the edges between each two blocks, and for each block's distribution of degrees.
    """
    adjacency, members = links(graph), indicator(labels)
    if not adjacency.nnz:
        return nan
    n, k = members.shape
    degrees, sizes = np.diff(adjacency.indptr), np.bincount(labels)
    between = members.T @ adjacency @ members
    volumes, inside = between.sum(axis=1).astype(np.int64), between.diagonal() / 2

    edges = _log_factorials(volumes) - _log_factorials(degrees)
    edges -= (
        _log_factorials(triu(between, 1).data) + _log_factorials(inside) + log(2) * inside.sum()
    )
    partition = log_choose(n - 1, k - 1) + _log_factorials(n) - _log_factorials(sizes) + log(n)
    n_edges = adjacency.nnz // 2
    counts = log_choose(k * (k + 1) // 2 + n_edges - 1, n_edges)
    alike = np.unique(labels.astype(np.int64) * n + degrees, return_counts=True)[1]
    sequences = _log_partitions(volumes, sizes) + _log_factorials(sizes) - _log_factorials(alike)
    return float(edges + partition + counts + sequences)


def codelength(graph: Graph, labels: Integers) -> float:
    """Return the two-level map equation's bits per step (Rosvall and Bergstrom 2008).

    As in Infomap, a walker takes a self-loop in proportion to its weight, counted once.
    """
    members, outward = indicator(labels), graph.attraction.sum(axis=1)
    strengths = outward + graph.loops.clip(min=0)
    if not (total := strengths.sum()):
        return nan
    inside, volumes = block_sums(graph.attraction, members)
    visits, exits = strengths / total, (volumes - inside).clip(min=0) / total
    nats = entr(visits).sum() + 2 * entr(exits).sum()
    nats -= entr(exits.sum()) + entr(exits + visits @ members).sum()
    return float(nats / log(2))


def _log_factorials(values: NDArray | int) -> float:
    return float(np.sum(gammaln(values + 1.0)))


def _log_partitions(totals: Integers, most_parts: Integers) -> float:
    """Return Σ log q(m, n), where q counts the ways to write m as a sum of at most n numbers."""
    most_parts, small = np.minimum(most_parts, totals), totals < _COUNTED_EXACTLY
    found = sum(map(_log_partitions_of_large, totals[~small].tolist(), most_parts[~small].tolist()))
    totals, most_parts = totals[small], most_parts[small]
    ways = np.zeros(totals.max(initial=0) + 1)
    ways[0] = 1
    for parts in range(1, most_parts.max(initial=0) + 1):
        # q(m, n) = q(m, n − 1) + q(m − n, n) is a running sum in steps of n.
        rows = np.pad(ways, (0, -len(ways) % parts)).reshape(-1, parts)
        ways = rows.cumsum(axis=0).ravel()[: len(ways)]
        found += np.log(ways[totals[most_parts == parts]]).sum()
    return float(found)


def _log_partitions_of_large(total: int, parts: int) -> float:
    if parts < total**0.25:
        return log_choose(total - 1, parts - 1) - _log_factorials(parts)
    u = parts / total**0.5
    v = brentq(lambda v: v - u * spence(np.exp(-v)) ** 0.5, min(u, u**2) / 4, 2 * u)
    factor = v / (2**1.5 * pi * u) / (1 - (1 + u**2 / 2) * np.exp(-v)) ** 0.5
    return log(factor / total) + total**0.5 * (2 * v / u - u * np.log1p(-np.exp(-v)))
