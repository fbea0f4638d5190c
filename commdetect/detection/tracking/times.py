"""Reads a column of times, whatever its type and spelling, with pandas' parser."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from ...base.errors import ContentError, OptionError
from ...base.wording import option, quoted
from ...data.dtypes import numpy_backed
from ...data.tabular.labels import NULLS
from ...data.tabular.numbers import Numbers, is_number

_ORDERS = {"day-first": True, "month-first": False}
_TEXT = pd.ArrowDtype(pa.string())  # Its searches run in compiled code.
_ZONE = r":\d\d(?:[.,]\d+)? ?(?:[AaPp][Mm] ?)?(?:UTC|GMT)?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)\b"
_DAY_AND_MONTH = r"(?:^|\s)(?P<first>\d\d?)[-/. ] ?(?P<second>\d\d?)[-/. ] ?(?P<third>\d\d+)"
# Without a year, the parser would make one up.
_YEAR = r"\d{4}|\d[-/. ]+\w+[-/., ]+\d\d(?:$|[^:])|[A-Za-z]{3} \d\d?, \d\d"
_ISO_WEEK = r"^\d{4}-W\d\d$"
_MONTH_AND_YEAR = r"^(?:0[1-9]|1[012])\.(?:19|20)\d\d$"  # These would be read as numbers.
_CLOCK = r"(?:-?\d+ days?,? \+?)?\d+:\d\d(?::\d\d(?:\.\d+)?)?"
_NO_TIME = "There is no time. Fill it in or drop the row."
_UNREAD = (
    "The time {} is neither a number nor a date like 2024-01-31 09:30. Correct it, or spell out "
    f"its format, as in {option('time_format', '%d.%m.%Y %H:%M')}."
)
_MISFIT = "The time {} does not fit time_format. Correct one of the two."


class NoTime(ContentError):
    """A value is not a time. An ambiguous time raises a plain ``ContentError`` instead."""


@dataclass
class TimeReader:
    """Turns times into numbers, dates or durations. An error's line is a row's position."""

    format: str | None = None
    """``strftime`` codes, "day-first" or "month-first"."""
    notes: list[str] = field(default_factory=list)
    """Notes for the user on what was inferred from the values."""

    def __post_init__(self) -> None:
        if not (self.format in (None, *_ORDERS) or self._has_codes):
            raise OptionError(
                f"time_format={self.format!r} must be 'day-first', 'month-first', or codes such "
                "as '%d.%m.%Y %H:%M'."
            )

    @property
    def _has_codes(self) -> bool:
        return isinstance(self.format, str) and "%" in self.format

    def read(self, column: pd.Series) -> pd.Series:
        column = numpy_backed(column).reset_index(drop=True).infer_objects()
        _refuse(column.isna(), column, _NO_TIME)
        if isinstance(column.dtype, pd.PeriodDtype):
            return column.dt.start_time
        if column.dtype.kind in "mM" or (column.dtype.kind in "iuf" and not self._has_codes):
            if column.dtype.kind == "f":
                _refuse(np.isinf(column), column, "The time {} is not finite. Correct it.")
            return column
        # Many edges share a time, so each is read once.
        codes, distinct = pd.factorize(column)
        try:
            times = self._distinct(pd.Series(np.asarray(distinct)).infer_objects(), column.dtype)
        except ContentError as error:
            raise type(error)(str(error), int((codes == error.line).argmax())) from None
        return times.take(codes).reset_index(drop=True)

    def _distinct(self, values: pd.Series, dtype: Any) -> pd.Series:
        if isinstance(dtype, pd.CategoricalDtype):
            return self.read(values)
        if values.dtype.kind == "f" and not (values % 1).any():
            values = values.astype(np.int64)
        texts = values.astype(str).astype(_TEXT).str.strip()
        _refuse(texts.isin(NULLS), texts, _NO_TIME)
        if self._has_codes:
            return self._dates(texts, [str(self.format)])
        if texts.str.contains(_ISO_WEEK).all():
            return self._dates(texts + "-1", ["%G-W%V-%u"])
        if texts.str.contains(_MONTH_AND_YEAR).all():
            return self._dates(texts, ["%m.%Y"])
        if is_number(texts[0]):
            return _numbers(texts)
        if texts.str.contains(f"^{_CLOCK}$").all():
            lacks_seconds = texts.str.count(":") == 1
            return pd.to_timedelta(texts.mask(lacks_seconds, texts + ":00").astype(object))
        _refuse(~texts.str.contains(_YEAR), texts, _UNREAD)
        day_first = self._is_day_first(texts)
        with warnings.catch_warnings(action="ignore"):
            likely = guess_datetime_format(texts[0], dayfirst=day_first)
        return self._dates(texts, ["ISO8601", *filter(None, [likely]), "mixed"], day_first)

    def _is_day_first(self, texts: pd.Series) -> bool:
        """Decide the order of day and month for the whole column; pandas decides value by value."""
        parts = texts.str.extract(_DAY_AND_MONTH).dropna().astype(np.int64)
        day_first, month_first = parts["first"] > 12, parts["second"] > 12
        if self.format is not None:
            misfits = month_first if _ORDERS[self.format] else day_first
            _refuse(misfits.reindex(texts.index, fill_value=False), texts, _MISFIT)
            return _ORDERS[self.format] and not parts.empty
        if day_first.any() and month_first.any():
            one, other = sorted(int(each.idxmax()) for each in (day_first, month_first))
            raise ContentError(
                f"{quoted(texts[other])} has day and month in a different order from "
                f"{quoted(texts[one])}. Write all dates the same way.",
                other,
            )
        # Years vary less than days do, so in 24-01-31 and 24-02-01 the year may come first.
        is_steadier = parts["first"].nunique() < parts["third"].nunique()
        if day_first.any() and parts["third"].max() <= 31 and is_steadier:
            at = int(day_first.idxmax())
            raise ContentError(
                f"In {quoted(texts[at])}, the day or the year may come first. Pass "
                f"{option('time_format', 'day-first')}, or codes such as '%y-%m-%d'.",
                at,
            )
        if day_first.any() or month_first.any():
            order = "day before month" if day_first.any() else "month before day"
            example = texts[(day_first | month_first).idxmax()]
            self.notes.append(f"The dates were read as {order}, which {quoted(example)} shows.")
        elif (differ := parts["first"] != parts["second"]).any():
            at = int(differ.idxmax())
            raise ContentError(
                f"In {quoted(texts[at])}, the day or the month may come first. Pass "
                f"{option('time_format', 'day-first')} or {option('time_format', 'month-first')}.",
                at,
            )
        return bool(day_first.any())

    def _dates(self, texts: pd.Series, formats: list[str], day_first: bool = False) -> pd.Series:
        """Try each format on the texts that the earlier formats could not parse."""
        parts, left = [], texts.astype(object)
        for format in formats:
            try:
                with warnings.catch_warnings(action="ignore"):
                    found = pd.to_datetime(
                        left, format=format, dayfirst=day_first, errors="coerce", utc=True
                    )
            except ValueError as error:
                raise OptionError(
                    f"time_format={format!r} is not a valid format: {error}"
                ) from None
            parts += [found.dropna()] if found.notna().any() else []
            left = left[found.isna()]
        if len(left):
            problem = _MISFIT if self._has_codes else _UNREAD
            _refuse(pd.Series(texts.index.isin(left.index)), texts, problem)
        return _in_local_time(pd.concat(parts).sort_index(), texts)


def _refuse(is_bad: Any, values: pd.Series, problem: str) -> None:
    if is_bad.any():
        at = int(np.argmax(np.asarray(is_bad, dtype=bool)))
        raise NoTime(problem.format(quoted(str(values.iloc[at]))), at)


def _numbers(texts: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(texts.astype(object), errors="coerce")
    if numbers.isna().any():  # As with a decimal comma.
        reader = Numbers()
        reader.settle(enumerate(texts))
        numbers = texts.astype(object).map(reader.value)
    _refuse(
        ~np.isfinite(numbers),
        texts,
        "The time {} is not a number, but the first time is. Correct it.",
    )
    return numbers


def _in_local_time(dates: pd.Series, texts: pd.Series) -> pd.Series:
    """Return the dates in the zone that the texts give, or without one if they give none."""
    zones = texts.str.extract(_ZONE)["zone"]
    if zones.isna().all():
        return dates.dt.tz_localize(None)
    _refuse(zones.isna(), texts, "The time {} has no offset from UTC, but others do. Add it.")
    # With several offsets, use the largest (summer time), which keeps every local midnight in its
    # own day.
    offsets = (
        pd.Timestamp(f"2000-01-01 00:00 {zone}").utcoffset() for zone in zones.dropna().unique()
    )
    return dates.dt.tz_convert(timezone(max(offsets)))
