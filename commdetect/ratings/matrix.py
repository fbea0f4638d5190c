"""A correlation matrix as the input, and the repair of one that is not positive definite."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import GraphError, OptionError
from .lasso import Square

# Published matrices have two decimals.
_ROUNDING = 0.011
_SINGULAR = 1e-8
_REPAIRED_EIGENVALUE = 1e-3


@dataclass(frozen=True, eq=False)
class GivenMatrix:
    """Correlations that were computed elsewhere; it stands in for a :class:`Survey`."""

    items: list[Hashable]
    matrix: Square
    n: float
    facts: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def correlations(self) -> Square:
        return self.matrix

    def resampled(self, rng: np.random.Generator) -> GivenMatrix:
        """Return the correlations among ``n`` people drawn from a normal distribution like it."""
        from scipy.stats import wishart

        scatter = wishart.rvs(self.n - 1, positive_definite(self.matrix), random_state=rng)
        return replace(self, matrix=_standardized(scatter))


def as_square(table: pd.DataFrame) -> pd.DataFrame | None:
    """Return the table with items on both axes, or None if its shape rules that out."""
    text = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
    if table.shape[1] == len(table) + 1 and text:
        table = table.set_index(text[:1])  # As read_csv leaves it without index_col.
    if table.shape[1] != len(table):
        return None
    rows, columns = table.index.map(str), table.columns.map(str)
    if rows.is_unique and set(rows) == set(columns):
        table = table.iloc[rows.get_indexer(columns)]
    return table.set_axis(table.columns, axis=0)


def is_correlation_matrix(table: pd.DataFrame) -> bool:
    square = as_square(table)
    if square is None or len(square) < 2:
        return False
    cells = _mirrored(square)
    return bool(
        np.allclose(np.diag(cells), 1, atol=_ROUNDING)
        and np.allclose(cells, cells.T, atol=_ROUNDING)
        and np.abs(cells).max() <= 1 + _ROUNDING
    )


def read_matrix(square: pd.DataFrame, n: Any) -> GivenMatrix:
    """Check a correlation or covariance matrix, of which one triangle is enough."""
    items, cells = square.columns.tolist(), _mirrored(square)
    if len(items) < 2:
        raise GraphError(f"A network needs 2 or more items, but the matrix has {len(items)}.")
    if not isinstance(n, Real) or not len(items) < float(n) < np.inf:
        raise OptionError(
            f"n={n!r} must be the number of people, and partial correlations need more people "
            f"than items ({len(items)})."
        )

    def refuse(wrong: Any, problem: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise GraphError(
                f"The correlation matrix has {square.iloc[row].tolist()[column]!r} for "
                f"{items[row]!r} and {items[column]!r}, {problem}. Correct that entry."
            )

    refuse(~np.isfinite(cells), "which is not a finite number")
    refuse(np.diag(np.diag(cells) <= 0), "where an item's correlation with itself is 1")
    matrix = _standardized(cells)
    refuse(np.abs(matrix - matrix.T) > _ROUNDING, "but another value the other way round")
    refuse(np.abs(matrix) > 1 + _SINGULAR, "which is beyond a perfect correlation")
    duplicates = np.triu(np.abs(matrix) > 1 - _SINGULAR, 1)
    if duplicates.any():
        first, second = np.argwhere(duplicates)[0]
        raise GraphError(
            f"Items {items[first]!r} and {items[second]!r} are duplicates: they correlate "
            f"perfectly. Pass exclude=[{items[second]!r}]."
        )
    kind = "correlation" if np.allclose(np.diag(cells), 1, atol=_ROUNDING) else "covariance"
    note = f"Estimated from a given {kind} matrix of {float(n):,.0f} people."
    return GivenMatrix(items, (matrix + matrix.T) / 2, float(n), {"correlation": "given"}, (note,))


def positive_definite(correlations: Square) -> Square:
    """Return the matrix if it is positive definite, or else with its lowest eigenvalues raised."""
    values, vectors = np.linalg.eigh(correlations)
    if values[0] > _SINGULAR:
        return correlations
    repaired = (vectors * np.maximum(values, _REPAIRED_EIGENVALUE)) @ vectors.T
    return _standardized((repaired + repaired.T) / 2)


def _standardized(covariance: Square) -> Square:
    spread = np.sqrt(np.diag(covariance))
    matrix = covariance / np.outer(spread, spread)
    np.fill_diagonal(matrix, 1)
    return matrix


def _mirrored(square: pd.DataFrame) -> Square:
    """Return the numbers, with each empty cell filled from across the diagonal."""
    cells = square.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    empty = square.isna().to_numpy()
    return np.where(empty, np.where(np.eye(len(cells)), 1, cells.T), cells)
