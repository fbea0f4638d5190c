"""The kernel of the search for nearest points. It is apart, as importing numba takes a while."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.compiling import kernel

# So many scores are tested at once, and one by one only if any is low enough to keep.
_STRETCH = 32


@kernel
def least_scores(
    offsets: NDArray[Any], products: NDArray[Any], count: int
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the ``count`` least of ``offsets - products`` in each row, and their columns."""
    height, width = products.shape
    least, found = np.empty((height, count), products.dtype), np.empty((height, count), np.intp)
    for row in range(height):
        own, scores, columns = products[row], least[row], found[row]
        for place in range(count):
            scores[place], columns[place] = np.inf, place
        for first in range(0, width, _STRETCH):
            bound, below = scores[count - 1], False
            if first + _STRETCH <= width:
                for step in range(_STRETCH):
                    at = np.uint64(first + step)
                    below |= offsets[at] - own[at] < bound
                if not below:
                    continue
            for column in range(first, min(first + _STRETCH, width)):
                score, place = offsets[np.uint64(column)] - own[np.uint64(column)], count - 1
                if score < scores[place]:
                    while place and score < scores[place - 1]:
                        scores[place], columns[place] = scores[place - 1], columns[place - 1]
                        place -= 1
                    scores[place], columns[place] = score, column
    return least, found
