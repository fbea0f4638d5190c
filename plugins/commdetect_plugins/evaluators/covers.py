"""Agreement between two covers: 0/1 matrices of nodes × communities, without empty columns."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import entr

from commdetect import Level, Truth


def paired_covers(level: Level, truth: Truth | None) -> tuple[csr_array, csr_array]:
    """Return the true and the found cover of the labelled nodes."""
    assert truth is not None
    known, found = truth.cover[truth.labelled], level.found_cover[truth.labelled]
    return known[:, known.sum(axis=0) > 0], found[:, found.sum(axis=0) > 0]


def best_match_f1(first: csr_array, second: csr_array) -> float:
    """Return the mean over both covers of the mean F1 of a community with its best match."""
    if not second.nnz:
        return 0.0
    scores = (first.T @ second).tocoo()
    scores.data *= 2 / (first.sum(axis=0)[scores.row] + second.sum(axis=0)[scores.col])
    return float(scores.max(axis=0).mean() + scores.max(axis=1).mean()) / 2


def overlapping_nmi(first: csr_array, second: csr_array) -> float:
    """Return the information that the covers share, over the larger of their entropies."""
    if not second.nnz:
        return 0.0
    n = first.shape[0]
    entropy = max(_entropy(cover.sum(axis=0) / n).sum() for cover in (first, second))
    if not entropy:
        return 1.0
    rows, columns, shared = _candidate_pairs(first, second)
    size, other = first.sum(axis=0)[rows], second.sum(axis=0)[columns]
    agreement = entr(shared / n) + entr((n - size - other + shared) / n)
    disagreement = entr((size - shared) / n) + entr((other - shared) / n)
    information = _entropy(size / n) + _entropy(other / n) - agreement - disagreement
    # A community is as informative about its complement as about itself, but that is no match.
    information[agreement < disagreement] = 0
    pairs = csr_array((information.clip(min=0), (rows, columns)))
    return min(1.0, float(pairs.max(axis=0).sum() + pairs.max(axis=1).sum()) / 2 / entropy)


def _entropy(share: NDArray[np.float64]) -> NDArray[np.float64]:
    return entr(share) + entr(1 - share)


def _candidate_pairs(first: csr_array, second: csr_array) -> tuple[NDArray, NDArray, NDArray]:
    """Return the pairs of communities that can match, and how many nodes each pair shares.

    Disjoint communities agree more than they disagree only if together they hold half of the
    nodes. So the candidates are the intersecting pairs, and those in which one community has a
    quarter of the nodes.
    """
    n = first.shape[0]
    shared = csr_array(first.T @ second)
    large, other_large = (csr_array(c.sum(axis=0)[:, None] >= n / 4) for c in (first, second))
    every, other_every = (csr_array(np.ones((c.shape[1], 1))) for c in (first, second))
    rows, columns = (shared + large @ other_every.T + every @ other_large.T).nonzero()
    return rows, columns, shared[rows, columns]
