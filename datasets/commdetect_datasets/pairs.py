"""What the generators share. An edge between i < j of n nodes is held as the code i n + j."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from commdetect import require_memory

Integers: TypeAlias = NDArray[np.signedinteger]

_BYTES_PER_EDGE = 100


def require_room(edges: float) -> None:
    require_memory(edges * _BYTES_PER_EDGE, f"A graph of {edges:,.0f} edges", "Ask for fewer.")


def encode(first: Integers, second: Integers, n: int) -> Integers:
    return np.minimum(first, second).astype(np.int64) * n + np.maximum(first, second)


def contains(ordered: Integers, codes: Integers) -> NDArray[np.bool_]:
    """Mark the codes that are in a sorted array."""
    return np.searchsorted(ordered, codes, "right") > np.searchsorted(ordered, codes, "left")


def adjacency(first: Integers, second: Integers, n: int) -> csr_array:
    """Return the symmetric matrix of distinct edges."""
    codes = np.concatenate([first.astype(np.int64) * n + second, second * np.int64(n) + first])
    codes.sort()
    starts = np.searchsorted(codes, np.arange(n + 1) * n).astype(np.int32)
    return csr_array((np.ones(len(codes)), (codes % n).astype(np.int32), starts), shape=(n, n))


def node_sets(nodes: Integers, communities: Integers) -> list[set[Hashable]]:
    """Return the members of each community, given a (node, community) pair for each membership."""
    order = np.argsort(communities, kind="stable")
    ends = np.flatnonzero(np.diff(communities[order])) + 1
    return [set(members.tolist()) for members in np.split(nodes[order], ends)]
