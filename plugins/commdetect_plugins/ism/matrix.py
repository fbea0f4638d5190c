"""The start and Units 1 to 3, which factorize blocks as ``X_v ≈ W @ H_v.T``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from commdetect import Context

from .blocks import Block, summed
from .kernels import EPSILON, Array, rescaled

_START_UPDATES = 100
# The singular vectors are exact up to this many multiplications, and randomized beyond.
_EXACT_DENSE, _EXACT_SPARSE = 4e9, 2e8
# A larger W outgrows the cache. Unit 1, which the later units refine, then uses single precision.
_LARGEST_IN_DOUBLE = 200_000


@dataclass(frozen=True)
class Schedule:
    """How long each unit runs, and where it reports."""

    context: Context
    max_iter: int = 200
    tol: float = 1e-6

    def steps(self, task: str, count: int | None = None) -> Iterator[int]:
        total = self.max_iter if count is None else count
        for step in range(total):
            self.context.progress(task, step, total)
            yield step

    def has_settled(self, errors: Sequence[float]) -> bool:
        return len(errors) > 1 and errors[-2] - errors[-1] <= self.tol * errors[-2]


def start(blocks: Sequence[Block], rank: int, schedule: Schedule) -> tuple[Array, list[Array]]:
    """Return W and each H_v from the singular vectors' larger signs, after a few updates."""
    context = schedule.context
    left, right = _singular_vectors(blocks, rank, context)
    plus, minus = (
        np.linalg.norm(np.maximum(sign * left, 0), axis=0)
        * np.linalg.norm(np.maximum(sign * right, 0), axis=0)
        for sign in (1, -1)
    )
    signs = np.where(plus >= minus, 1, -1)
    precision = np.result_type(np.float32, *(block.values.dtype for block in blocks))
    w, h = (
        np.ascontiguousarray(np.maximum(signs * x, 0) + EPSILON, precision) for x in (left, right)
    )
    hs = np.split(h, np.cumsum([block.values.shape[1] for block in blocks])[:-1])

    def update(v: int) -> tuple[Array, Array]:
        hs[v] = _updated_h(blocks[v], w, hs[v])
        return blocks[v].times(hs[v]), blocks[v].model_times(w, hs[v], hs[v])

    total, errors = sum(block.squared_norm for block in blocks), []
    for _ in schedule.steps("Starting", _START_UPDATES):
        seen, modelled = map(summed, zip(*context.map(update, range(len(blocks))), strict=True))
        errors.append(float(total - 2 * np.vdot(w, seen) + np.vdot(w, modelled)))
        w = rescaled(w, seen, modelled)
        if schedule.has_settled(errors):
            break
    return w, hs


def _singular_vectors(blocks: Sequence[Block], rank: int, context: Context) -> tuple[Array, Array]:
    tables = [block.values for block in blocks]
    is_sparse = any(map(issparse, tables))
    table: Any = (
        hstack(list(map(csr_array, tables)), format="csr") if is_sparse else np.hstack(tables)
    )
    cost = table.shape[0] * table.shape[1] * min(table.shape)
    if cost <= (_EXACT_SPARSE if is_sparse else _EXACT_DENSE):
        left, _, right = np.linalg.svd(table.toarray() if is_sparse else table, full_matrices=False)
    else:
        from sklearn.utils.extmath import randomized_svd

        left, _, right = randomized_svd(table, rank, n_iter=7, random_state=context.seed())
    # A narrow table has fewer singular vectors than the rank asks for.
    lacking = max(rank - len(right), 0)
    left, right = (
        np.hstack([side[:, :rank], context.rng.random((len(side), lacking)) / np.sqrt(len(side))])
        for side in (left, right.T)
    )
    return left, right


def nmf(blocks: Sequence[Block], rank: int, schedule: Schedule) -> tuple[Array, list[Array]]:
    """Unit 1: fit one component at a time. Columns of W peak at 1, the strongest first."""
    if rank * len(blocks[0].present) > _LARGEST_IN_DOUBLE:
        blocks = [block.in_single_precision() for block in blocks]
    w, hs = start(blocks, rank, schedule)
    w, hs = np.asfortranarray(w), [np.asfortranarray(h) for h in hs]
    errors = []
    for _ in schedule.steps("Factorizing the views"):
        _sweep([block.filled(w, h) for block, h in zip(blocks, hs, strict=True)], w, hs)
        errors.append(squared_error(blocks, w, hs))
        if schedule.has_settled(errors):
            break
    w, hs = w.astype(np.float64), [h.astype(np.float64) for h in hs]
    order = np.argsort(-sum((h * h).sum(axis=0) for h in hs), kind="stable")
    peaks = _peaks(w)
    return (w / peaks).take(order, axis=1), [(h * peaks).take(order, axis=1) for h in hs]


def _sweep(blocks: Sequence[Block], w: Array, hs: list[Array]) -> None:
    """Update each pair of columns in place. Absent rows pull on neither side."""
    pairs = list(zip(blocks, hs, strict=True))
    seen = np.asfortranarray(summed(block.times(h) for block, h in pairs))
    for k in range(w.shape[1]):
        one = slice(k, k + 1)
        size = sum(np.vdot(h[:, k], h[:, k]) for h in hs)
        modelled = sum(block.model_times(w, h, h[:, one]) for block, h in pairs)
        column = np.maximum(w[:, one] + (seen[:, one] - modelled) / (size or 1), 0)
        length = np.linalg.norm(column) if size else 0
        w[:, one] = column / length if length else 0
        for block, h in pairs:
            h[:, one] *= length
            pull = block.transposed_times(w[:, one]) - block.transposed_model_times(w, h, w[:, one])
            h[:, one] = np.maximum(h[:, one] + pull, 0)


def parsimonize(hs: Sequence[Array], sparsity: float) -> tuple[list[Array], list[int]]:
    """Unit 2: cut each column of the stacked H below ``sparsity`` × its τ-th largest entry.

    Also returns each τ, the column's inverse Herfindahl-Hirschman index ``(Σh)² / Σh²``.
    """
    counts, floors = [], []
    for column in np.vstack(hs).T:
        count = round(column.sum() ** 2 / (column @ column)) if column.any() else 0
        counts.append(count)
        floors.append(sparsity * np.partition(column, -count)[-count])
    return [np.where(h < floors, 0, h) for h in hs], counts


def embed(
    block: Block, w: Array, h: Array, schedule: Schedule, fast_rule: bool = False
) -> tuple[Array, Array]:
    """Unit 3: refit W and H to one block. H keeps its zeros, and columns of W peak at 1."""
    errors = []
    for _ in schedule.steps("Embedding the views"):
        earlier, h = h, _updated_h(block, w, h)
        seen, modelled = block.times(h), block.model_times(w, earlier if fast_rule else h, h)
        errors.append(float(block.squared_norm - 2 * np.vdot(w, seen) + np.vdot(w, modelled)))
        w = rescaled(w, seen, modelled)
        # The fast rule swings between two scales, so its error says nothing of progress.
        if not fast_rule and schedule.has_settled(errors):
            break
    peaks = _peaks(w)
    return w / peaks, h * peaks


def squared_error(blocks: Sequence[Block], w: Array, hs: Sequence[Array]) -> float:
    return sum(block.squared_error(w, h) for block, h in zip(blocks, hs, strict=True))


def _updated_h(block: Block, w: Array, h: Array) -> Array:
    return rescaled(h, block.transposed_times(w, h), block.transposed_model_times(w, h, w))


def _peaks(w: Array) -> Array:
    return np.where(w.any(axis=0), w.max(axis=0), 1)
