"""The element-centric similarity of Gates, Wood, Hetrick and Ahn (2019)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from commdetect import indicator, require_memory, shares

from .omega import distinct_rows

_CELLS_AT_ONCE = 2**19


def element_centric(first: csr_array, second: csr_array, alpha: float) -> float:
    """Return the mean over the nodes of 1 − ‖p − q‖₁ / 2α.

    p and q are a node's personalized PageRanks in each cover, for a walk from a node to one of its
    communities and on to a member. Nodes with the same communities are handled as one, so covers
    take time quadratic in the number of such kinds of node. Partitions take linear time.
    """
    first, second = _with_singletons(first), _with_singletons(second)
    n = first.shape[0]
    if first.nnz == second.nnz == n:
        shared = (first.T @ second).tocoo()
        larger = np.maximum(first.sum(axis=0)[shared.row], second.sum(axis=0)[shared.col])
        return float((shared.data**2 / larger).sum() / n)

    kinds, counts = distinct_rows(hstack([first, second], format="csr"))
    one, other = (_visits(cover, kinds, alpha) for cover in (first, second))
    step = max(1, _CELLS_AT_ONCE // max(len(kinds), first.shape[1], second.shape[1]))
    blocks = (slice(start, start + step) for start in range(0, len(kinds), step))
    distance = sum(counts @ np.abs(one(block) - other(block)) @ counts[block] for block in blocks)
    return float(1 - distance / (2 * n))


def _with_singletons(cover: csr_array) -> csr_array:
    alone = np.diff(cover.indptr) == 0
    return hstack([cover, indicator(np.where(alone, np.cumsum(alone) - 1, -1))], format="csr")


def _visits(
    cover: csr_array, kinds: NDArray[np.integer], alpha: float
) -> Callable[[slice], NDArray[np.float64]]:
    """Return a function that gives (p − (1 − α) e) / α, from every kind to a block of kinds.

    That is ``U (1 − α) (I − α D U)⁻¹ D``, where U leads up to a community and D down to a member.
    """
    up, down = shares(cover), shares(cover.T)
    # A walk never leaves a community that overlaps no other, so only the rest need the inverse.
    linked = np.unique(cover[np.diff(cover.indptr) > 1].indices)
    require_memory(
        32 * len(linked) ** 2, f"element_centric of {len(linked):,} communities", "Use onmi or f1."
    )
    steps = (down[linked] @ up[:, linked]).toarray()
    spread = (1 - alpha) * np.linalg.inv(np.eye(len(linked)) - alpha * steps)
    starts, ends = up[kinds], down[:, kinds].tocsc()

    def towards(block: slice) -> NDArray[np.float64]:
        into_block = ends[:, block].tocsr()
        reached = into_block.toarray()
        reached[linked] = spread @ into_block[linked]
        return starts @ reached

    return towards
