"""Compiled coordinate descent on ``½ z G zᵀ − b·z + β Σ z^p`` over rows ``z ≥ 0``."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Csr, Floats, Ints
from ..core.compiling import kernel
from ..core.grouping import members_of
from .products import at_entries, row_times, spread

ADMISSION = 0.1
"""A sparse row takes a new entry only if it reaches this share of the row's largest."""


@kernel
def shrink(curvature: float, pull: float, beta: float, p: float) -> float:
    """Return the x ≥ 0 that minimises ``½ curvature x² − pull x + beta x^p``."""
    if pull <= 0 or curvature <= 0:
        return 0.0
    if beta == 0:
        return pull / curvature
    # In t = x^(p − 1) the condition for a minimum is convex, so Newton cannot overshoot from above.
    power, slope = 1 / (p - 1), beta * p
    t = min(pull / slope, (pull / curvature) ** (p - 1))
    while True:
        x = t**power
        if x < 1e-100:
            return 0.0
        step = power * (curvature * x + slope * t - pull) / (power * curvature * x + slope * t)
        if step < 1e-4:
            return x * (1 - step)
        t -= t * step / power


@kernel
def shrink_all(curvature: float, pulls: Floats, beta: float, p: float) -> Floats:
    """Apply :func:`shrink` to each entry of a matrix."""
    shrunk = np.empty_like(pulls)
    for i in range(pulls.shape[0]):
        for j in range(pulls.shape[1]):
            shrunk[i, j] = shrink(curvature, pulls[i, j], beta, p)
    return shrunk


@kernel
def _improved(old: float, curvature: float, descent: float, beta: float, p: float) -> float:
    """Return a better value for one entry, given the smooth part's negative gradient there."""
    pull = descent + curvature * old
    if pull <= 0:
        return 0.0
    if beta and old:
        # The parabola that touches x^p at the old value lies above it, and costs only one power.
        return pull / (curvature + beta * p * old ** (p - 2))
    return shrink(curvature, pull, beta, p)


@kernel
def sweep_dense(rows: Floats, gram: Floats, descents: Floats, beta: float, p: float) -> None:
    """Improve each entry of each row in turn, in place; ``descents`` is ``b − z G`` at first."""
    rank = len(gram)
    descent = np.empty(rank)
    for i in range(len(rows)):
        for j in range(rank):
            descent[j] = descents[i, j]
        for j in range(rank):
            old = rows[i, j]
            rows[i, j] = _improved(old, gram[j, j], descent[j], beta, p)
            change = rows[i, j] - old
            if change:
                for k in range(rank):
                    descent[k] -= change * gram[j, k]


@kernel
def sweep_sparse(rows: Csr, gram: Csr, diagonal: Floats, linear: Csr, beta: float, p: float) -> Csr:
    """Improve each row's stored entries in the order of their columns, then its best zero.

    The work goes column by column. A row of G is then read once, and an entry costs as much as
    its own row has entries, whatever the rank.
    """
    starts, columns, values = rows = rows[0], rows[1], rows[2].copy()
    n, rank = len(starts) - 1, len(diagonal)
    gains, gram_row = at_entries(rows, linear, rank), np.zeros(rank)
    firsts, owners, places = _by_column(starts, columns, rank)
    for j in range(rank):
        spread(gram, j, gram_row, 1.0)
        for turn in range(firsts[j], firsts[j + 1]):
            at = places[turn]
            descent = gains[at] - row_times(rows, owners[turn], gram_row)
            values[at] = _improved(values[at], diagonal[j], descent, beta, p)
        spread(gram, j, gram_row, 0.0)

    floors = np.zeros(n)
    for i in range(n):
        for at in range(starts[i], starts[i + 1]):
            floors[i] = max(floors[i], ADMISSION * values[at])
    best, descents = _best_zeros(rows, gram, diagonal, linear, floors)

    new_starts, filled = np.zeros(n + 1, np.int32), 0
    new_columns, new_values = np.empty(len(values) + n, np.int32), np.empty(len(values) + n)
    for i in range(n):
        for at in range(starts[i], starts[i + 1]):
            new_columns[filled], new_values[filled] = columns[at], values[at]
            filled += values[at] != 0
        new_columns[filled] = best[i]
        new_values[filled] = shrink(diagonal[best[i]], descents[i], beta, p)
        filled += new_values[filled] > floors[i]
        new_starts[i + 1] = filled
    return new_starts, new_columns[:filled], new_values[:filled]


@kernel
def _best_zeros(
    rows: Csr, gram: Csr, diagonal: Floats, linear: Csr, floors: Floats
) -> tuple[Ints, Floats]:
    """Return the column of each row's most promising zero, and the descent there; 0 if none.

    As G ≥ 0, an entry cannot rise above b / G_jj, which rules most of them out.
    """
    starts, columns, _ = rows
    linear_starts, linear_columns, linear_values = linear
    n, rank, count = len(starts) - 1, len(diagonal), 0
    hopeful_starts, held_by = np.zeros(n + 1, np.int32), np.zeros(rank, np.int32)
    hopeful, gains = np.empty(len(linear_values), np.int32), np.empty(len(linear_values))
    for i in range(n):
        for at in range(starts[i], starts[i + 1]):
            held_by[columns[at]] = i + 1
        for at in range(np.uint32(linear_starts[i]), np.uint32(linear_starts[i + 1])):
            column, gain = np.uint32(linear_columns[at]), linear_values[at]
            hopeful[count], gains[count] = column, gain
            count += (held_by[column] != i + 1) & (gain > floors[i] * diagonal[column])
        hopeful_starts[i + 1] = count

    best, descents, promises = np.zeros(n, np.int32), np.zeros(n), floors.copy()
    firsts, owners, places = _by_column(hopeful_starts, hopeful, rank)
    gram_row = np.zeros(rank)
    for j in range(rank):
        spread(gram, j, gram_row, 1.0)
        for turn in range(firsts[j], firsts[j + 1]):
            i = owners[turn]
            descent = gains[places[turn]] - row_times(rows, i, gram_row)
            if descent > promises[i] * diagonal[j] and diagonal[j] > 0:
                best[i], descents[i], promises[i] = j, descent, descent / diagonal[j]
        spread(gram, j, gram_row, 0.0)
    return best, descents


@kernel
def _by_column(starts: Ints, columns: Ints, rank: int) -> tuple[Ints, Ints, Ints]:
    """Sort the entries by column. Return where each column starts, and their rows and places."""
    places, firsts = members_of(columns[: starts[-1]], rank)
    rows, owners = np.empty(len(places), np.int32), np.empty(len(places), np.int32)
    for i in range(len(starts) - 1):
        for at in range(starts[i], starts[i + 1]):
            rows[at] = i
    for turn in range(len(places)):
        owners[turn] = rows[places[turn]]
    return firsts, owners, places
