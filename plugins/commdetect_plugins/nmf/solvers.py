"""Two ways to lower one block of the loss."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from commdetect import Context

from ..core.algebra import entries, inner, row_chunks
from ..core.arrays import Csr, Floats, arrays
from .kernels import shrink_all, sweep_dense, sweep_sparse

_FPGM_STEPS = 10
_FIRST_ALPHA = 0.5


@dataclass(frozen=True)
class Block:
    """The problem ``min ½ ⟨Z gram, Z⟩ − ⟨linear, Z⟩ + beta Σ Z^p`` over Z ≥ 0, with gram ≥ 0."""

    current: Any
    gram: Any
    linear: Any
    beta: float = 0.0
    p: float = 1.5

    def value(self, point: Any) -> float:
        smooth = inner(point, point @ self.gram / 2 - self.linear)
        return smooth + penalty(point, self.beta, self.p)


Solver = Callable[[Block, Context], Any]


def penalty(factor: Any, beta: float, p: float) -> float:
    """Return ``beta Σ factor^p``."""
    values = entries(factor)
    return beta * float((values[values > 0] ** p).sum()) if beta else 0.0


def coordinate_descent(block: Block, context: Context) -> Any:
    """Return the factor after one exact step on each entry. Rows are independent."""
    n, rank = block.current.shape
    chunks, terms = row_chunks(n), (block.beta, block.p)
    if not issparse(block.current):
        rows = block.current.copy()

        def sweep_in_place(part: slice) -> None:
            descents = block.linear[part] - rows[part] @ block.gram
            sweep_dense(rows[part], block.gram, descents, *terms)

        context.map(sweep_in_place, chunks)
        return rows

    gram = arrays(block.gram), block.gram.diagonal()
    current, linear = arrays(block.current), arrays(block.linear)

    def sweep(part: slice) -> csr_array:
        swept = sweep_sparse(_rows(current, part), *gram, _rows(linear, part), *terms)
        return csr_array(swept[::-1], shape=(len(swept[0]) - 1, rank))

    # Each part reads all of the Gram matrix, so there is only one for each thread.
    cuts = np.linspace(0, n, min(context.n_jobs, len(chunks)) + 1, dtype=int)
    return vstack(context.map(sweep, map(slice, cuts, cuts[1:])), format="csr")


def _rows(matrix: Csr, part: slice) -> Csr:
    starts = matrix[0][part.start : part.stop + 1]
    return starts - starts[0], matrix[1][starts[0] : starts[-1]], matrix[2][starts[0] : starts[-1]]


def fast_gradient(block: Block, context: Context) -> Floats:
    """Return the dense factor after a few steps of the restarted fast proximal gradient method."""
    lipschitz = float(block.gram.sum(axis=0).max())
    point = ahead = block.current
    value, alpha = block.value(point), _FIRST_ALPHA
    for _ in range(_FPGM_STEPS):
        pulls = lipschitz * ahead - ahead @ block.gram + block.linear
        moved = shrink_all(lipschitz, pulls, block.beta, block.p)
        moved_value = block.value(moved)
        if moved_value > value:
            ahead, alpha = point, _FIRST_ALPHA
            continue
        next_alpha = (np.sqrt(alpha**4 + 4 * alpha**2) - alpha**2) / 2
        ahead = moved + alpha * (1 - alpha) / (alpha**2 + next_alpha) * (moved - point)
        point, value, alpha = moved, moved_value, next_alpha
    return point


SOLVERS: dict[str, Solver] = {"cd": coordinate_descent, "fpgm": fast_gradient}
