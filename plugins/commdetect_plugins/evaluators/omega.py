"""The omega index of Collins and Dent, without a visit to every pair of nodes."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from commdetect import kernel

Integers = NDArray[np.int64]
Lists = tuple[Integers, Integers]
"""The ``indptr`` and ``indices`` of a sparse matrix."""

_ROWS_PER_CALL = 2048


def omega_index(first: csr_array, second: csr_array) -> float:
    """Return the share of pairs that have as many communities in common in both covers.

    It is adjusted for chance. Nodes with the same communities are handled as one, and only
    pairs that share a community are visited.
    """
    n = first.shape[0]
    n_pairs = n * (n - 1) // 2
    kinds, counts = distinct_rows(hstack([first, second], format="csr"))
    walked, other = sorted((first, second), key=lambda c: (c[kinds].sum(axis=0) ** 2).sum())
    joint = pair_counts(walked[kinds], other[kinds], counts)

    kinds, counts = distinct_rows(other)
    in_other = pair_counts(other[kinds], csr_array((len(kinds), 1)), counts)[:, 0]
    in_other[0] = n_pairs - in_other.sum()
    joint[0] = in_other - joint.sum(axis=0)

    # Python's integers are exact where these products outgrow 64 bits.
    margins = zip(joint.sum(axis=1).tolist(), in_other.tolist(), strict=False)
    expected = sum(one * another for one, another in margins)
    if expected == n_pairs**2:
        return 1.0
    return (int(joint.trace()) * n_pairs - expected) / (n_pairs**2 - expected)


def pair_counts(walked: csr_array, other: csr_array, counts: Integers) -> Integers:
    """Return at (s, t) the number of pairs that share s ≥ 1 walked communities and t others.

    Row i of the covers stands for ``counts[i]`` nodes.
    """
    lists = [_lists(matrix) for matrix in (walked, walked.tocsc(), other)]
    table = np.zeros([np.diff(cover.indptr).max() + 1 for cover in (walked, other)], dtype=np.int64)
    for start in range(0, len(counts), _ROWS_PER_CALL):
        stop = min(start + _ROWS_PER_CALL, len(counts))
        _tally(lists[0], lists[1], lists[2], other.shape[1], counts, start, stop, table)
    return table


@kernel
def _tally(
    joined: Lists,
    members: Lists,
    others: Lists,
    n_others: int,
    counts: Integers,
    start: int,
    stop: int,
    table: Integers,
) -> None:
    in_common, met = np.zeros(stop, np.int64), np.zeros(stop, np.int64)
    marked_by = np.zeros(n_others, np.int64)
    for node in range(start, stop):
        n_met = 0
        for community in joined[1][joined[0][node] : joined[0][node + 1]]:
            for member in members[1][members[0][community] : members[0][community + 1]]:
                if member > node:
                    break
                if in_common[member] == 0:
                    met[n_met] = member
                    n_met += 1
                in_common[member] += 1
        for community in others[1][others[0][node] : others[0][node + 1]]:
            marked_by[community] = node + 1
        for member in met[:n_met]:
            also = 0
            for at in range(others[0][member], others[0][member + 1]):
                also += marked_by[others[1][at]] == node + 1
            pairs = counts[node] * counts[member]
            if member == node:
                pairs = (pairs - counts[node]) // 2
            table[in_common[member], also] += pairs
            in_common[member] = 0


def _lists(matrix: csr_array) -> Lists:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


def distinct_rows(cover: csr_array) -> tuple[Integers, Integers]:
    """Return the index of each distinct row, found by a 64-bit hash, and how often it occurs."""
    keys = np.random.default_rng(0).integers(2**64, size=cover.shape[1], dtype=np.uint64)
    _, rows, counts = np.unique(
        cover.astype(np.uint64) @ keys, return_index=True, return_counts=True
    )
    return rows, counts
