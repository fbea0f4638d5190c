"""Decides which columns of a table are items, and turns their answers into numbers."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import GraphError, OptionError, first_few, suggest
from ..data.convert import require_distinct
from ..data.dtypes import plain_frame
from ..data.foreign import as_pandas
from ..data.tabular.labels import as_text
from ..data.tabular.names import is_id_name, plain, words
from ..data.tabular.numbers import MISSING, are_choices, is_number
from .codes import refuse_missing_codes
from .polychoric import MAX_CATEGORIES

_TIME_WORDS = {"date", "time", "timestamp", "datetime", "duration"}
# Excel's days from 2000 to 2040, dates as 20240131, and Unix times.
_TIME_RANGES = ((36_526, 51_136), (19_000_101, 20_991_231), (9e8, 3e9), (9e11, 3e12))
_QUALTRICS_RECORD = re.compile(
    r"Status|Progress|Finished|Duration \(in seconds\)|Location(Latitude|Longitude|Accuracy)"
    r"|External(Data)?Reference|Q_[A-Z][a-z]\w+|DO-.+"
    r"|.+[_-](First Click|Last Click|Page Submit|Click Count|DO|DO_.+)"
)
_DEMOGRAPHICS = ("age", "ageyears", "ageinyears", "gender", "education")
# Sliders seldom reach both ends, so ranges that have this share in common are one response scale.
_SAME_RANGE = 0.8
_HIGHEST_RATING = 100
# The share of a column's cells that must be on the scale. Free text may match it occasionally.
_MIN_SHARE_ON_SCALE = 0.1
_MAX_LISTED = 12


def as_table(data: Any) -> pd.DataFrame:
    data = as_pandas(data)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = pd.DataFrame(data)
    if not isinstance(data, pd.DataFrame):
        raise GraphError(
            "Expected a DataFrame or a 2-D array with people as rows and items as columns, but "
            f"got {type(data).__name__}. Read a file with pandas.read_csv first."
        )
    require_distinct(data.columns.tolist(), "item name")
    return plain_frame(data)


def named(option: str, names: Any, known: Sequence[Hashable]) -> list[Hashable]:
    """Return an option's one name, or several, as a list of known columns."""
    chosen = list(names) if pd.api.types.is_list_like(names) else [names]
    for name in chosen:
        if name not in known:
            hint = suggest(str(name), map(str, known))
            raise OptionError(f"{option} names {name!r}, but there is no such column. {hint}")
    return list(dict.fromkeys(chosen))


def listed(names: Iterable[Hashable]) -> str:
    return first_few(names, _MAX_LISTED)


def item_columns(
    table: pd.DataFrame, missing_codes: Any, scale: Any, *, chosen: bool
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """Return the items as floats with NaN for no answer, and why each other column was left out.

    Columns that the user has ``chosen`` are never taken for identifiers or background variables.
    """
    table = _without_codes(table.reset_index(drop=True), missing_codes)
    table = table if scale is None else _ranked(table, scale)
    columns, left_out = {}, {}
    for name, column in table.items():
        answers = _numbers(name, column)
        if answers is None:
            left_out[name] = "not numbers"
        elif answers.isna().all():
            left_out[name] = "no answers"
        else:
            columns[name] = answers
    is_short = [column.nunique() <= MAX_CATEGORIES for column in columns.values()]
    among_ratings = 2 * sum(is_short) > len(is_short)
    is_qualtrics = "ResponseId" in table or "ResponseID" in table
    to_screen = [] if chosen else list(columns)
    for name in to_screen:
        is_logged = is_qualtrics and _QUALTRICS_RECORD.fullmatch(str(name))
        if is_logged or (among_ratings and _is_time(name, columns[name])):
            left_out[name] = "a date, time or other record of the survey"
        elif _is_identifier(name, columns[name], among_ratings=among_ratings):
            left_out[name] = "an identifier"
        if name in left_out:
            del columns[name]

    items = pd.DataFrame(columns)
    if not chosen:
        background = _background_variables(items, among_ratings=among_ratings)
        left_out |= dict.fromkeys(background, "a background variable; list it in items= to keep it")
        items = items.drop(columns=background)
    if missing_codes is None:
        refuse_missing_codes(items.loc[:, items.nunique() > 1])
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
    if are_choices(map(as_text, column.dropna().unique())):
        return None
    # Treat it as text only if text is both commoner and as varied as the numbers. An item may have
    # many "refused" or "n/a" answers.
    if numbers.count() < len(unread) and numbers.nunique() <= unread.astype(str).nunique():
        return None
    raise _unread(name, unread, "not a finite number")


def _unread(name: Hashable, answers: pd.Series, fault: str) -> GraphError:
    value = answers.tolist()[0]
    return GraphError(
        f"Item {name!r} has the answer {value!r} for person {answers.index[0] + 1}, which is "
        f"{fault}. Correct it, pass missing_codes=[{value!r}] if it means no answer, or "
        f"pass exclude=[{name!r}]. If it is a step of the scale, give its place in scale=."
    )


def _is_identifier(name: Hashable, column: pd.Series, *, among_ratings: bool) -> bool:
    values = column.dropna()
    if (values % 1).any():
        return False
    many = values.nunique() > MAX_CATEGORIES
    if is_id_name(name):
        return many or values.is_unique or words(str(name))[-1:] == ["id"]
    return many and values.is_unique and (among_ratings or values.is_monotonic_increasing)


def _background_variables(table: pd.DataFrame, *, among_ratings: bool) -> list[Hashable]:
    """Return the demographic columns, and those that share their response scale with no other."""
    lows, highs = table.min(), table.max()
    usual = lows.median(), highs.median()

    def is_background(name: Hashable, values: pd.Series) -> bool:
        low, high = values.min(), values.max()
        # In a depression inventory, "sex" is an item, and has the scale of the others.
        is_sex = plain(str(name)) == "sex" and len(values) == 2 and (low, high) != usual
        if is_sex or plain(str(name)) in _DEMOGRAPHICS:
            return True
        is_outside = ~values.between(*usual)
        is_measure = len(values) > MAX_CATEGORIES and is_outside.mean() > 0.5
        shared = highs.clip(upper=high) - lows.clip(lower=low)
        n_alike = (shared >= _SAME_RANGE * (highs.clip(lower=high) - lows.clip(upper=low))).sum()
        return among_ratings and (is_measure or is_outside.all()) and n_alike == 1

    distinct = {name: column.dropna().drop_duplicates() for name, column in table.items()}
    return [name for name, x in distinct.items() if len(x) > 1 and is_background(name, x)]


def _is_time(name: Hashable, column: pd.Series) -> bool:
    low, high = column.min(), column.max()
    is_named = not _TIME_WORDS.isdisjoint(re.findall(r"[a-z]+", str(name).lower()))
    is_dated = any(first <= low and high <= last for first, last in _TIME_RANGES)
    return is_dated or (is_named and high > _HIGHEST_RATING)


def _without_codes(table: pd.DataFrame, missing_codes: Any) -> pd.DataFrame:
    if missing_codes is None:
        return table
    codes = list(missing_codes) if pd.api.types.is_list_like(missing_codes) else [missing_codes]
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
    return table.mask(table.isin([*codes, *map(str, codes), *numbers]))


def _ranked(table: pd.DataFrame, scale: Any) -> pd.DataFrame:
    """Turn the words of a scale into 1, 2, 3 and so on, whatever their case."""
    if isinstance(scale, str) or not pd.api.types.is_list_like(scale) or len(scale) < 2:
        raise OptionError(f"scale={scale!r} must list the answers' words, from lowest to highest.")
    ranks = {as_text(word).strip().casefold(): rank for rank, word in enumerate(scale, 1)}
    if len(ranks) < len(scale):
        raise OptionError(
            f"scale={scale!r} has a word twice, as case does not count. List each step once, and "
            "recode answers that differ only in case."
        )
    words = [word for word in ranks if not is_number(word)]
    ranked, unused, has_gaps = table.copy(), set(ranks), False
    for name, column in table.items():
        texts = column.dropna().astype(object).map(lambda cell: as_text(cell).strip().casefold())
        is_word, is_step = texts.isin(words), texts.isin(ranks)
        if is_word.any() and is_step.mean() > _MIN_SHARE_ON_SCALE:
            if len(strays := texts[~(is_step | texts.isin(MISSING))]):
                raise _unread(name, column[strays.index], "not on the scale")
            ranked[name] = texts.map(ranks)
            unused -= set(texts)
        has_gaps |= bool(is_step.any() and len(texts) < len(column))
    if has_gaps and (lost := unused.intersection(MISSING)):
        word = list(scale)[ranks[min(lost)] - 1]
        raise GraphError(
            f"The scale has {word!r}, but the table has gaps and no such answer: that word may "
            "have been read as no answer. In Python, read the file with pandas and "
            f"keep_default_na=False. If nobody answered {word!r}, leave it out of scale=."
        )
    return ranked
