"""A non-negative table X with a mask M, and its products with a model ``W @ H.T``."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from .kernels import Array, dense_product, sampled_product, scattered_product

# Skipping a factor's zeros pays while at most this share of its entries is non-zero.
_THIN = 0.25


@dataclass(frozen=True, eq=False)
class Block:
    """One view, or one sign of a signed view. No product makes a sparse block dense."""

    values: Any
    """X, dense or CSR, with 0 for every missing entry."""
    present: Array
    """Marks the rows that the view has."""
    holes: Any = None
    """1 at each missing entry of a present row, dense or CSR like X; None if there is none."""

    @cached_property
    def squared_norm(self) -> float:
        cells = self.values.data if issparse(self.values) else self.values
        return float(np.vdot(cells, cells))

    @cached_property
    def _transposed(self) -> Any:
        return self.values.T.tocsr() if issparse(self.values) else self.values.T

    @cached_property
    def _absent(self) -> Array:
        return np.flatnonzero(~self.present)

    def in_single_precision(self) -> Block:
        holes = None if self.holes is None else self.holes.astype(np.float32)
        return Block(self.values.astype(np.float32), self.present, holes)

    def times(self, h: Array) -> Array:
        """Return ``X @ h``."""
        return _product(self.values, self._transposed, h)

    def transposed_times(self, w: Array, wanted: Array | None = None) -> Array:
        """Return ``X.T @ w``. Entries may be left 0 where ``wanted`` is."""
        if wanted is not None and issparse(self.values) and _is_thin(wanted):
            return sampled_product(*_parts(self._transposed), w, wanted)
        return _product(self._transposed, self.values, w)

    def model_times(self, w: Array, h: Array, other: Array) -> Array:
        """Return ``E @ other``, where ``E = M ∘ (w @ h.T)``."""
        product = w @ (h.T @ other)
        product[self._absent] = 0
        return product if self.holes is None else product - self._at_holes(w, h) @ other

    def transposed_model_times(self, w: Array, h: Array, other: Array) -> Array:
        """Return ``E.T @ other``, where ``E = M ∘ (w @ h.T)``."""
        product = h @ (w.T @ self._masked(other))
        return product if self.holes is None else product - self._at_holes(w, h).T @ other

    def agreement(self, w: Array, h: Array) -> tuple[float, float]:
        """Return ``<X, E>`` and ``<E, E>``."""
        return float(np.vdot(w, self.times(h))), float(np.vdot(w, self.model_times(w, h, h)))

    def squared_error(self, w: Array, h: Array) -> float:
        """Return ``‖X − E‖²``."""
        overlap, size = self.agreement(w, h)
        return max(self.squared_norm - 2 * overlap + size, 0.0)

    def filled(self, w: Array, h: Array) -> Block:
        """Return the block with the model's values in its holes."""
        if self.holes is None:
            return self
        return Block(self.values + self._at_holes(w, h), self.present)

    def _masked(self, w: Array) -> Array:
        return w * self.present[:, None] if len(self._absent) else w

    def _at_holes(self, w: Array, h: Array) -> Any:
        if not issparse(self.holes):
            return self.holes * (w @ h.T)
        rows, columns = self.holes.nonzero()
        guesses = np.einsum("ik,ik->i", w[rows], h[columns])
        return csr_array((guesses, (rows, columns)), shape=self.holes.shape)


def summed(arrays: Iterable[Array]) -> Array:
    return reduce(np.add, arrays)


def _product(matrix: Any, transposed: Any, factor: Array) -> Array:
    if not issparse(matrix):
        return matrix @ factor
    if not _is_thin(factor):
        factor = np.ascontiguousarray(factor)
        return dense_product(*_parts(matrix), factor) if factor.shape[1] > 1 else matrix @ factor
    product = np.zeros((matrix.shape[0], factor.shape[1]), factor.dtype)
    scattered_product(*_parts(transposed), np.ascontiguousarray(factor), product)
    return product


def _is_thin(factor: Array) -> bool:
    sample = factor[:: 1 + len(factor) // 1000]
    return bool(np.count_nonzero(sample) <= _THIN * sample.size)


def _parts(matrix: csr_array) -> tuple[Array, Array, Array]:
    return matrix.indptr, matrix.indices, matrix.data
