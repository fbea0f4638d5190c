"""Compiled coordinate descent on ``½ z G zᵀ − b·z + β Σ z^p`` over rows ``z ≥ 0``."""

from __future__ import annotations

import numpy as np

from commdetect import kernel

from ..core.arrays import Csr, Floats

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
    """Improve each row's stored entries in turn, then its most promising zero.

    As G ≥ 0, an entry with b ≤ 0 stays 0. So each row is a small problem in the columns that it
    or b has, whatever the rank.
    """
    starts, columns, values = rows
    gram_starts, gram_columns, gram_values = gram
    linear_starts, linear_columns, linear_values = linear
    n, most_held, most = len(starts) - 1, 0, 0
    for i in range(n):
        most_held = max(most_held, starts[i + 1] - starts[i])
        most = max(most, linear_starts[i + 1] - linear_starts[i])
    # The row's columns get slots from 1, the stored ones first. Slot 0 swallows the rest of G.
    most += most_held + 1
    slot_of, column_of = np.zeros(len(diagonal), np.uint32), np.zeros(most, np.int32)
    descent, small_gram = np.zeros(most), np.zeros((most_held, most))
    new_starts = np.zeros(n + 1, np.int32)
    new_columns, new_values = np.empty(len(values) + n, np.int32), np.empty(len(values) + n)
    filled = 0

    for i in range(n):
        first, held = starts[i], starts[i + 1] - starts[i]
        for slot in range(1, held + 1):
            j = columns[first + slot - 1]
            slot_of[j], column_of[slot], descent[slot] = slot, j, 0.0
        end = held + 1
        for at in range(linear_starts[i], linear_starts[i + 1]):
            j = linear_columns[at]
            if not slot_of[j]:
                slot_of[j], column_of[end] = end, j
                end += 1
            descent[slot_of[j]] = linear_values[at]
        for entry in range(held):
            j = columns[first + entry]
            for slot in range(end):
                small_gram[entry, slot] = 0.0
            # Most of the time goes here. Unsigned indices need no test for wrapping round.
            small_row = small_gram[entry]
            for at in range(np.uint32(gram_starts[j]), np.uint32(gram_starts[j + 1])):
                small_row[slot_of[np.uint32(gram_columns[at])]] = gram_values[at]
            for slot in range(1, end):
                descent[slot] -= values[first + entry] * small_gram[entry, slot]

        largest = 0.0
        for entry in range(held):
            j, old = columns[first + entry], values[first + entry]
            value = _improved(old, diagonal[j], descent[entry + 1], beta, p)
            for slot in range(1, end):
                descent[slot] -= (value - old) * small_gram[entry, slot]
            if value:
                new_columns[filled], new_values[filled] = j, value
                filled += 1
                largest = max(largest, value)

        best, promise = 0, ADMISSION * largest
        for slot in range(held + 1, end):
            if descent[slot] > 0:
                unpenalised = shrink(diagonal[column_of[slot]], descent[slot], 0.0, p)
                if unpenalised > promise:
                    best, promise = slot, unpenalised
        value = shrink(diagonal[column_of[best]], descent[best], beta, p) if best else 0.0
        if value > ADMISSION * largest:
            new_columns[filled], new_values[filled] = column_of[best], value
            filled += 1
        new_starts[i + 1] = filled
        for slot in range(1, end):
            slot_of[column_of[slot]] = 0
    return new_starts, new_columns[:filled], new_values[:filled]


@kernel
def sampled_product(pattern: Csr, left: Csr, right: Csr, width: int) -> Floats:
    """Return ``left @ right.T`` at the stored positions of ``pattern``; both have this width."""
    starts, columns, _ = pattern
    left_starts, left_columns, left_values = left
    right_starts, right_columns, right_values = right
    product, row = np.zeros(len(columns)), np.zeros(width)
    for i in range(len(starts) - 1):
        for at in range(left_starts[i], left_starts[i + 1]):
            row[left_columns[at]] = left_values[at]
        for at in range(starts[i], starts[i + 1]):
            for other in range(right_starts[columns[at]], right_starts[columns[at] + 1]):
                product[at] += row[right_columns[other]] * right_values[other]
        for at in range(left_starts[i], left_starts[i + 1]):
            row[left_columns[at]] = 0.0
    return product
