"""Detects codes for "no answer", such as 99, that would otherwise be read as answers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import GraphError
from .polychoric import MAX_CATEGORIES

# What survey software and codebooks write for "no answer".
_USUAL_CODES = (-9999, -999, -99, -98, -88, -77, -9, -8, -7, -1, 9, 77, 88, 97, 98, 99, 999, 9999)
# A column's largest value is suspect if it lies this many ranges above its other values.
_STRAY_SPANS = 3
# A code must occur at least this often, and in no more than this share of the answers.
_MIN_CODE_COUNT = 3
_MAX_CODE_SHARE = 0.25
# How clearly an extreme value must be unrelated to people's other answers to count as a code.
_STANDARD_ERRORS = 4
# A column's tail is this top share of its answers.
_TAIL_SHARE = 0.05
# The tail ends where a value is this many times as far from the minimum as the one before it.
_MAX_TAIL_JUMP = 1.75


def refuse_missing_codes(items: pd.DataFrame) -> None:
    in_tail = items.apply(_in_tail)
    _refuse_far_values(items, in_tail)
    ratings = items.mask(in_tail)[[x for x in items if items[x].nunique() <= MAX_CATEGORIES]]
    cells = ratings.to_numpy(np.float64)
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(values) < 3 or (values % 1).any():
        return
    scale = _unbroken_scale(values, counts)
    for end, beside in (-1, -2), (0, 1):
        if not _MIN_CODE_COUNT <= counts[end] <= _MAX_CODE_SHARE * counts.sum():
            continue
        code = values[end]
        is_apart = scale is not None and code not in scale
        if is_apart or _is_unrelated(ratings, code, values[beside]):
            others = np.setdiff1d(values if scale is None else scale, code)
            name = (ratings == code).sum().idxmax()
            how = "outside" if is_apart else "which people choose regardless of"
            raise _refusal(name, code, how, others[0], others[-1])


def _in_tail(column: pd.Series) -> pd.Series:
    """Mark the rare high values that continue a column without a large gap, as in a count."""
    counts = column.value_counts().sort_index()
    values = counts.index.to_numpy()
    is_rare = counts[::-1].cumsum()[::-1].to_numpy() <= _TAIL_SHARE * counts.sum()
    heights = values - values[:1]
    is_reached = np.logical_and.accumulate(
        ~is_rare[1:] | (heights[1:] < _MAX_TAIL_JUMP * heights[:-1])
    )
    return column.isin(values[1:][is_rare[:-1] & is_reached])


def _unbroken_scale(values: NDArray[np.float64], counts: NDArray[np.intp]) -> Any:
    """Return the run of whole numbers that holds most of the answers, or None if none does."""
    runs = np.cumsum(np.diff(values, prepend=values[0]) > 1)
    sizes = np.bincount(runs, counts)
    scale = values[runs == sizes.argmax()]
    return scale if len(scale) > 1 and sizes.max() >= (1 - _MAX_CODE_SHARE) * counts.sum() else None


def _is_unrelated(ratings: pd.DataFrame, code: float, beside: float) -> bool:
    """Whether people who give an extreme value are otherwise average, as with 6 for "don't know".

    If ``code`` were a real step of the scale, their other answers would predict a response at least
    as extreme as for those who chose the adjacent value, ``beside``.
    """
    answers = ratings.mask(ratings == code)
    scores = ((answers - answers.mean()) / answers.std()).fillna(0).to_numpy()
    weights = scores.T @ scores / len(scores)
    np.fill_diagonal(weights, 0)
    # A person's own answers must not count towards the weights that predict them.
    own = scores * ((scores**2).sum(axis=1, keepdims=True) - scores**2) / len(scores)
    predicted = (scores @ weights - own) * np.sign(code - beside)
    is_code = (ratings == code).to_numpy()
    # Only the items that have the value: a column for sex has its own scale.
    is_beside = (ratings == beside).to_numpy() & is_code.any(axis=0)
    if not is_beside.any():
        return False
    at_code, at_beside = predicted[is_code], predicted[is_beside]
    n_people = min(is_code.any(axis=1).sum(), is_beside.any(axis=1).sum())
    shortfall = at_beside.mean() - at_code.mean()
    is_clear = shortfall > _STANDARD_ERRORS * predicted.std() / np.sqrt(n_people)
    return bool(is_clear and at_code.mean() < at_beside.mean() / 3)


def _refusal(name: Hashable, code: float, how: str, low: float, high: float) -> GraphError:
    return GraphError(
        f"Item {name!r} has the value {code:g}, {how} the other answers ({low:g} to {high:g}). "
        f"Correct it, pass missing_codes=[{code:g}] if it means no answer, or missing_codes=[] if "
        "it is a real one."
    )


def _refuse_far_values(items: pd.DataFrame, in_tail: pd.DataFrame) -> None:
    """Refuse a value such as 99 on a scale of 1 to 5, which would dominate every correlation."""
    below_top = items.where(items < items.max())
    span = below_top.max() - below_top.min()
    # A typing slip, or a row of totals, is as harmful as a code.
    is_stray = (items > below_top.max() + _STRAY_SPANS * span) & (span > 0)
    is_code = items.isin(_USUAL_CODES) | (is_stray & (below_top.nunique() <= MAX_CATEGORIES))
    is_code &= ~in_tail
    plain = items.mask(is_code)
    is_short = plain.nunique() <= MAX_CATEGORIES
    for name in items.columns[is_code.any()]:
        # A rare symptom need not use its whole scale, so short scales are judged together.
        scale = plain.loc[:, is_short] if is_short[name] else plain[[name]]
        low, high = scale.min(axis=None), scale.max(axis=None)
        if not low < high:
            continue  # Yes and no may be written as 1 and −1.
        margin = 2 if is_short[name] else max(2, 0.9 * (high - low))
        codes = items[name][is_code[name]]
        outside = codes[(codes <= low - margin) | (codes >= high + margin)]
        if len(outside):
            raise _refusal(name, outside.iloc[0], "far outside", low, high)
