"""Pairs the members of two sets, one to one."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def greedy_matching(
    left: NDArray[np.integer], right: NDArray[np.integer], n_left: int
) -> NDArray[np.int32]:
    """Match the pairs ``(left[i], right[i])`` in order, skipping those with a matched end.

    Returns the partner of each of the ``n_left`` members on the left, or -1.

    Examples
    --------
    >>> greedy_matching(np.array([1, 0, 1, 2]), np.array([5, 5, 6, 6]), 3).tolist()
    [-1, 5, 6]
    """
    partners, taken = [-1] * n_left, set()
    for ours, theirs in zip(left.tolist(), right.tolist(), strict=True):
        if partners[ours] < 0 and theirs not in taken:
            partners[ours] = theirs
            taken.add(theirs)
    return np.array(partners, dtype=np.int32)
