"""Leaves out the categories that are independent of the rest of a table.

Any category parts the rows by its values, so an unrelated one would cut every cluster in pieces.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.sparse import hstack
from scipy.special import chdtrc

from commdetect import View, indicator

from ...core.arrays import Floats
from .rows import MANY_VALUES, has_continuous_column

# A dependence that so many rows do not show is too faint to make clusters.
_SAMPLE = 1000
# The chance that an independent category is kept.
_SIGNIFICANCE = 0.002


def without_unrelated_categories(table: View) -> tuple[View, list[Hashable]]:
    """Return the table without them, and their names. A column of 0 and 1 is a category too."""
    rows, names = table.neighbours, table.features or []
    is_dense = isinstance(table.matrix, np.ndarray) and not table.space.is_sparse
    if not is_dense or table.metric == "precomputed" or len(rows.points) < MANY_VALUES:
        return table, []
    # Equal rows are copies of one record if a column is continuous, and otherwise evidence.
    nodes = rows.firsts if has_continuous_column(rows) else rows.firsts.repeat(rows.repeats)
    cells = table.matrix[nodes[:: 1 + len(nodes) // _SAMPLE]]
    is_binary = ((cells == 0) | (cells == 1) | np.isnan(cells)).all(axis=0)
    place = {name: at for at, name in enumerate(names)}
    named = {name: [place[x] for x in own] for name, own in (table.categories or {}).items()}
    is_single = is_binary & ~np.isin(range(len(names)), list(chain(*named.values())))
    named |= {name: [at] for name, at in place.items() if is_single[at]}
    measured = cells.T[~is_binary]
    if not named or all(len(np.unique(column)) < MANY_VALUES for column in measured):
        return table, []

    categories = {name: _standardized(np.nan_to_num(cells[:, at])) for name, at in named.items()}
    quartiles = [indicator(_quartile(column).astype(np.int32)) for column in measured]
    columns = np.hstack([_standardized(hstack(quartiles).toarray()), *categories.values()])
    gram = columns @ columns.T
    unrelated = [name for name, own in categories.items() if _is_independent(own, gram)]
    if not unrelated:
        return table, []
    kept = np.setdiff1d(range(len(names)), [at for name in unrelated for at in named[name]])
    return replace(
        table,
        matrix=table.matrix[:, kept],
        features=[names[at] for at in kept],
        categories={k: v for k, v in (table.categories or {}).items() if k not in unrelated},
    ), unrelated


def _quartile(column: Floats) -> np.ndarray:
    return 4 * np.searchsorted(np.sort(column), column) // len(column)


def _standardized(indicators: Floats) -> Floats:
    """Scale as correspondence analysis does, so that products give Pearson's χ²."""
    return (indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0).clip(min=1))


def _is_independent(category: Floats, gram: Floats) -> bool:
    """Test the sum of its χ² with all other columns, by Satterthwaite's approximation.

    ``gram`` has the products of the rows over all columns, the category's among them.
    """
    own, freedom = category.T @ category, len(gram) - 1
    shared = np.vdot(category, gram @ category)
    statistic = shared - np.vdot(own, own)
    traces = np.array([own.trace(), gram.trace() - own.trace()])
    squares = np.array([np.vdot(own, own), np.vdot(gram, gram) - shared - statistic])
    # The moments of the statistic if the category's values were dealt out at random.
    mean = traces.prod() / freedom
    variance = 2 * (squares - traces**2 / freedom).prod() / (freedom**2 + freedom - 2)
    # A constant, or a name for each row, cannot be tested.
    if variance < 1e-12:
        return False
    return bool(chdtrc(2 * mean**2 / variance, 2 * mean * statistic / variance) > _SIGNIFICANCE)
