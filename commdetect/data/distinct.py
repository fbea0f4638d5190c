"""Finds the distinct rows of a table, so that neither their order nor their repeats matter."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..base.factors import Matrix


def distinct_rows(table: Matrix) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the position of one row of each kind, and each row's kind.

    The kinds are in an order that depends on their values alone, and not on constant columns.
    """
    if issparse(table):
        rows = csr_array(table[:, varied_columns(table)])
        rows.sort_indices()
        # Rows with equal random projections are equal.
        table = rows @ np.random.default_rng(0).standard_normal((rows.shape[1], 2))
    cells = np.ascontiguousarray(table)
    if not cells.all() or np.isnan(cells).any():
        # Equal cells must have equal bytes, which -0.0 and 0.0 lack, and so may two NaNs.
        cells = np.where(np.isnan(cells), np.inf, cells + 0.0)
    as_bytes = cells.view(np.dtype((np.void, cells.itemsize * cells.shape[1]))).ravel()
    # np.unique would copy the table three times. Most rows differ in their first cell already.
    order = as_bytes.argsort(kind="stable")
    alike = np.flatnonzero(cells[order[1:], 0] == cells[order[:-1], 0])
    is_first = np.ones(len(order), dtype=bool)
    is_first[alike + 1] = (cells[order[alike]] != cells[order[alike + 1]]).any(axis=1)
    kinds = np.empty_like(order)
    kinds[order] = is_first.cumsum() - 1
    return order[is_first], kinds


def varied_columns(table: Any) -> NDArray[np.intp]:
    """Return the columns with two or more values, or else all of them."""
    if issparse(table):
        is_varied = table.nanmax(axis=0).toarray() > table.nanmin(axis=0).toarray()
    else:
        is_varied = np.fmax.reduce(table) > np.fmin.reduce(table)
    return np.flatnonzero(is_varied | ~is_varied.any())
