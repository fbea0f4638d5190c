"""Sparse products. Two skip the zeros of a factor, which parsimonization leaves thin."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from commdetect import kernel

Array: TypeAlias = NDArray[Any]

EPSILON = 2.0**-23
# Multiplicative updates shrink entries without end, and subnormal numbers are very slow.
_NEGLIGIBLE = 1e-100
_NEGLIGIBLE_IN_SINGLE = 1e-15


@kernel(fastmath=True)
def dense_product(starts: Array, columns: Array, values: Array, factor: Array) -> Array:
    """Return ``S @ factor`` for the CSR matrix S. With several columns it is faster than scipy."""
    product = np.zeros((len(starts) - 1, factor.shape[1]), factor.dtype)
    for row in range(len(product)):
        for at in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            column, value = np.uint32(columns[at]), values[at]
            for component in range(factor.shape[1]):
                product[row, component] += value * factor[column, component]
    return product


@kernel
def scattered_product(
    starts: Array, columns: Array, values: Array, factor: Array, product: Array
) -> None:
    """Add ``S.T @ factor`` to ``product``, for the CSR matrix S."""
    for row in range(factor.shape[0]):
        for component in range(factor.shape[1]):
            strength = factor[row, component]
            if strength != 0:
                for at in range(starts[row], starts[row + 1]):
                    product[columns[at], component] += strength * values[at]


@kernel
def sampled_product(
    starts: Array, columns: Array, values: Array, factor: Array, wanted: Array
) -> Array:
    """Return ``S @ factor`` where ``wanted`` is non-zero and 0 elsewhere, for the CSR matrix S."""
    product = np.zeros(wanted.shape, factor.dtype)
    for row in range(wanted.shape[0]):
        for component in range(wanted.shape[1]):
            if wanted[row, component] != 0:
                total = 0.0
                for at in range(starts[row], starts[row + 1]):
                    total += values[at] * factor[columns[at], component]
                product[row, component] = total
    return product


@kernel
def rescaled(factor: Array, seen: Array, modelled: Array) -> Array:
    """Return the multiplicative update ``factor * seen / (modelled + ε)``, written over seen."""
    least = _NEGLIGIBLE if seen.itemsize == 8 else _NEGLIGIBLE_IN_SINGLE
    for row in range(factor.shape[0]):
        for component in range(factor.shape[1]):
            value = factor[row, component] * seen[row, component]
            value /= max(modelled[row, component], 0.0) + EPSILON
            seen[row, component] = value if value > least else 0.0
    return seen
