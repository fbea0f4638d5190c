"""Decides which columns of a table are items, and turns their answers into numbers."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import GraphError, OptionError, first_few, suggest
from ..data.convert import require_distinct
from .polychoric import MOST_CATEGORIES

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|unnamed: 0|index|"
    r"(subject|participant|respondent|patient|person|case|record)[\W_]?(id|no|nr|number)?)"
    r"|.*[a-z]I[dD]"
)
# What survey software and codebooks write for "no answer".
_USUAL_CODES = (-9999, -999, -99, -98, -88, -77, -9, -8, -7, -1, 9, 77, 88, 97, 98, 99, 999, 9999)
_STRAY_SPANS = 3
_MOST_LISTED = 12


def as_table(data: Any) -> pd.DataFrame:
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = pd.DataFrame(data)
    if not isinstance(data, pd.DataFrame):
        raise GraphError(
            "Expected a DataFrame or a 2-D array with a row a person and a column an item, but "
            f"got {type(data).__name__}. Read a file with pandas.read_csv first."
        )
    require_distinct(data.columns.tolist(), "item name")
    return data


def named(option: str, names: Any, known: Sequence[Hashable]) -> list[Hashable]:
    """Return an option's one name, or several, as a list of known columns."""
    chosen = list(names) if pd.api.types.is_list_like(names) else [names]
    for name in chosen:
        if name not in known:
            hint = suggest(str(name), map(str, known))
            raise OptionError(f"{option} names {name!r}, but there is no such column. {hint}")
    return list(dict.fromkeys(chosen))


def listed(names: Iterable[Hashable]) -> str:
    return first_few(names, _MOST_LISTED)


def item_columns(
    table: pd.DataFrame, missing_codes: Any, *, chosen: bool
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """Return the items as floats with NaN for no answer, and why each other column was left out.

    Columns that the user has ``chosen`` are never taken for identifiers.
    """
    if missing_codes is not None:
        codes = list(missing_codes) if pd.api.types.is_list_like(missing_codes) else [missing_codes]
        numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
        table = table.mask(table.isin([*codes, *map(str, codes), *numbers]))

    columns, left_out = {}, {}
    for name, column in table.reset_index(drop=True).items():
        answers = _numbers(name, column)
        if answers is None:
            left_out[name] = "not numbers"
        elif answers.isna().all():
            left_out[name] = "no answers"
        else:
            columns[name] = answers
    is_short = [column.nunique() <= MOST_CATEGORIES for column in columns.values()]
    for name in [] if chosen else list(columns):
        if _is_identifier(name, columns[name], among_ratings=2 * sum(is_short) > len(is_short)):
            left_out[name] = "an identifier"
            del columns[name]

    items = pd.DataFrame(columns)
    if missing_codes is None:
        _refuse_missing_codes(items)
    return items, left_out


def _numbers(name: Hashable, column: pd.Series) -> pd.Series | None:
    """Return a column as floats, or None if it holds something else, such as names or dates."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return column.cat.codes.astype(np.float64).where(column.notna())
    if column.dtype.kind in "mMc":
        return None
    if column.dtype.kind not in "biuf":
        column = column.astype(object).map(lambda c: c.strip() or None if isinstance(c, str) else c)
    numbers = pd.to_numeric(column, errors="coerce").astype(np.float64)
    unread = column[column.notna() & ~np.isfinite(numbers)]
    if not len(unread):
        return numbers
    # An item with a few kinds of "refused" or "n/a" must not pass for a column of text.
    if numbers.count() < len(unread) and numbers.nunique() <= unread.astype(str).nunique():
        return None
    value = unread.tolist()[0]
    raise GraphError(
        f"Item {name!r} has the answer {value!r} for person {unread.index[0] + 1}, which is not a "
        f"finite number. Correct it, pass missing_codes=[{value!r}] if it means no answer, or "
        f"pass exclude=[{name!r}]."
    )


def _is_identifier(name: Hashable, column: pd.Series, *, among_ratings: bool) -> bool:
    values = column.dropna()
    if (values % 1).any():
        return False
    many = values.nunique() > MOST_CATEGORIES
    if _ID_NAME.fullmatch(str(name).strip()):
        return many or values.is_unique
    return many and values.is_unique and (among_ratings or values.is_monotonic_increasing)


def _refuse_missing_codes(items: pd.DataFrame) -> None:
    """Stop at a value such as 99 on a scale of 1 to 5, which would swamp every correlation."""
    below_top = items.where(items < items.max())
    span = below_top.max() - below_top.min()
    # A typing slip, or a row of totals, is as harmful as a code.
    is_stray = (items > below_top.max() + _STRAY_SPANS * span) & (span > 0)
    is_code = items.isin(_USUAL_CODES) | (is_stray & (below_top.nunique() <= MOST_CATEGORIES))
    plain = items.mask(is_code)
    is_short = plain.nunique() <= MOST_CATEGORIES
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
            code = outside.iloc[0]
            raise GraphError(
                f"Item {name!r} has the value {code:g}, far outside the other answers ({low:g} to "
                f"{high:g}). Correct it, pass missing_codes=[{code:g}] if it means no answer, or "
                "missing_codes=[] if it is a real one."
            )
