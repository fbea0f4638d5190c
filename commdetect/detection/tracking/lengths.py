"""Reads the length of a window, and finds the window of each time."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas import offsets

from ...base.errors import OptionError
from ...base.wording import option
from ...data.tabular.numbers import is_number

Length: TypeAlias = float | pd.Timedelta | offsets.BaseOffset

# Months, quarters and years start on their first day, and weeks on Monday.
_CALENDAR: dict[str, Callable[[int], Any]] = {
    r"(?i:w|wks?|weeks?|weekly)": lambda n: offsets.Week(n, weekday=0),
    r"M[SE]?|(?i:mos?|mon|months?|monthly)": offsets.MonthBegin,
    r"(?i:q[se]?|quarters?|quarterly)": lambda n: offsets.QuarterBegin(n, startingMonth=1),
    r"(?i:[ya][se]?|yrs?|years?|yearly|annual)": offsets.YearBegin,
}
_ENDS = {offsets.MonthEnd: "M", offsets.QuarterEnd: "Q", offsets.YearEnd: "Y"}
_UNITS = {
    "ns": "ns|nanos|nanoseconds?",
    "us": "us|µs|micros|microseconds?",
    "ms": "ms|millis|milliseconds?",
    "s": "s|secs?|seconds?",
    "min": "m|t|mins?|minutes?",
    "h": "h|hrs?|hours?|hourly",
    "D": "d|days?|daily",
    "W": "w|weeks?",
}
_DAY = pd.Timedelta(days=1)
# The range of Unix times in seconds from 1973 to 2286. Those dates fall outside it in other units.
_EARLIEST = 1e8
_LATEST = 1e10

_YEAR, _MONTH, _DATE = r"(19|20)\d\d", r"(0[1-9]|1[012])", r"(0[1-9]|[12]\d|3[01])"
_DIGITS = {
    _YEAR: "%Y",
    _YEAR + _MONTH: "%Y%m",
    _YEAR + _MONTH + _DATE: "%Y%m%d",
    _YEAR + _MONTH + _DATE + r"([01]\d|2[0-3])": "%Y%m%d%H",
    _YEAR + _MONTH + _DATE + r"([01]\d|2[0-3])[0-5]\d": "%Y%m%d%H%M",
    _YEAR + _MONTH + _DATE + r"([01]\d|2[0-3])([0-5]\d){2}": "%Y%m%d%H%M%S",
}


def parse_length(window: Any) -> Length:
    """Return a bare number, a fixed length, or a step of the calendar."""
    length: Any = None
    with suppress(ValueError, TypeError, OverflowError):
        length = _length(window)
    size = getattr(length, "n", getattr(length, "value", length))
    if length is None or length is pd.NaT or not 0 < size < np.inf:
        raise OptionError(
            f"window={window!r} must be a length such as '15min', '1h', '1W' or '1M', or a number "
            "above 0 in the unit of the times."
        )
    return length


def _length(window: Any) -> Any:
    if isinstance(window, timedelta | np.timedelta64 | offsets.Tick):
        return pd.Timedelta(window)
    if isinstance(window, offsets.Day):
        return window.n * _DAY
    if isinstance(window, offsets.BaseOffset):
        return _length(f"{window.n}{_ENDS[type(window)]}") if type(window) in _ENDS else window
    if isinstance(window, Real) or is_number(window):
        return float(window)
    if found := re.fullmatch(r"\s*([\d.]*)[ -]*([^\W\d]+)\s*", window):
        count, word = found[1] or "1", found[2]
        for spellings, step in _CALENDAR.items():
            if re.fullmatch(spellings, word) and (count.isdigit() or not _unit_called(word)):
                return step(int(count))
        if unit := _unit_called(word):
            return float(count) * pd.Timedelta(f"1{unit}")
    with suppress(ValueError):
        return pd.Timedelta(window)
    return _length(pd.tseries.frequencies.to_offset(window))


def _unit_called(word: str) -> str | None:
    word = "month" if word == "M" else word.lower()
    return next((unit for unit, x in _UNITS.items() if re.fullmatch(x, word)), None)


def parse_unit(unit: Any) -> str:
    if (found := _unit_called(unit) if isinstance(unit, str) else None) is None:
        raise OptionError(f"time_unit={unit!r} must be one of {', '.join(_UNITS)}.")
    return found


def window_starts(
    times: pd.Series, length: Length, unit: str | None, notes: list[str]
) -> pd.Series:
    """Return the start of each time's window. An inferred unit is reported in ``notes``."""
    if times.dtype.kind in "iuf":
        if isinstance(length, float):
            return _floored(times, length)
        return _starts_of_numbers(times, length, unit, notes)
    if isinstance(length, float):
        raise OptionError(f"window={length:g} must be a length such as '15min', '1h' or '1M'.")
    if times.dtype.kind == "m":
        if (fixed := _fixed(length)) is None:
            raise OptionError("The times have no dates, so window must be a length such as '1h'.")
        return times // fixed * fixed
    if isinstance(length, pd.Timedelta) and length % _DAY:
        origin = times.min().normalize()
        return origin + (times - origin) // length * length
    # Days begin at local midnight, also across changes of daylight saving time.
    clock = times.dt.tz_localize(None)
    first = clock.min().normalize()
    if isinstance(length, pd.Timedelta):
        starts = first + (clock - first) // length * length
    else:
        edges = pd.date_range(length.rollback(first), clock.max(), freq=length)
        starts = pd.Series(edges[edges.searchsorted(clock, side="right") - 1])
    is_summer = np.ones(len(starts), dtype=bool)
    return starts.dt.tz_localize(times.dt.tz, ambiguous=is_summer, nonexistent="shift_forward")


def _starts_of_numbers(
    times: pd.Series, length: Any, unit: str | None, notes: list[str]
) -> pd.Series:
    """Return the window starts of numeric times: numbers for fixed lengths, else dates."""
    fixed = _fixed(length)
    if unit is None and (dates := _dates_in_digits(times, needs_day=fixed is not None)) is not None:
        notes.append(f"The times were read as dates: {times[0]:.0f} as {dates[0]}.")
        return window_starts(dates, length, None, notes)
    unix_unit = _unix_unit(times)
    if unit is None:
        unit = unix_unit or _unit_in_name(times.name)
        seconds = fixed.total_seconds() if fixed else np.inf
        # Seconds are the default, unless all times would then fall in one window or span thousands
        # of years.
        if unit is None and (not fixed or 0 < np.ptp(times) < seconds or times.max() > _LATEST):
            raise _unit_in_doubt(times)
        if not (unix_unit or fixed):
            raise _unit_in_doubt(times)
        unit = unit or "s"
        since = " since 1970 (UTC)" if unix_unit else ""
        notes.append(f"The times were read in the unit {unit!r}{since}. time_unit sets another.")
    step = pd.Timedelta(f"1{unit}")
    if isinstance(length, pd.Timedelta) or (fixed and unit != unix_unit):
        return _floored(times, fixed / step)
    try:
        return window_starts(pd.Timestamp(0) + times * step, length, None, notes)
    except (OverflowError, ValueError):
        raise OptionError(
            f"In time_unit={unit!r}, {times.max()} is not a date. Pass another unit."
        ) from None


def _unit_in_doubt(times: pd.Series) -> OptionError:
    return OptionError(
        f"The times run from {times.min()} to {times.max()}, in an unknown unit. Give window as a "
        f"number in that unit, or name it, as in {option('time_unit', 's')}; months and years are "
        f"then counted from 1970. The units are {', '.join(_UNITS)}."
    )


def _fixed(length: Any) -> Any:
    """Return the length as a Timedelta, or None if it varies."""
    if isinstance(length, offsets.Week):
        return 7 * length.n * _DAY
    return length if isinstance(length, pd.Timedelta) else None


def _unix_unit(times: pd.Series) -> str | None:
    """Return the unit in which the latest time is a Unix time from 1973 to 2286, or None."""
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
    return next((x for x, n in per_second.items() if _EARLIEST <= times.max() / n < _LATEST), None)


def _unit_in_name(name: object) -> str | None:
    """Return the unit in a column's name such as "day", "time_ms" or "Time (min)"."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(name))
    return _unit_called(words[-1]) if words and len(words[-1]) > 1 else None


def _dates_in_digits(times: pd.Series, needs_day: bool) -> pd.Series | None:
    """Read numbers such as 20240131, if every one is a date."""
    for pattern, format in _DIGITS.items():
        if re.fullmatch(pattern, f"{times[0]:.0f}") and ("%d" in format or not needs_day):
            codes, distinct = pd.factorize(times)
            texts = pd.Series(distinct).astype(np.int64).astype(str)
            if not (times % 1).any() and texts.str.fullmatch(pattern).all():
                dates = pd.to_datetime(texts, format=format, errors="coerce")
                return None if dates.hasnans else dates.take(codes).reset_index(drop=True)
    return None


def _floored(times: pd.Series, length: float) -> pd.Series:
    if times.dtype.kind in "iu" and length.is_integer():  # Floats cannot hold nanoseconds.
        return times.astype(np.int64) // int(length) * int(length)
    starts = (np.floor(np.round(times / length, 9)) * length).round(9)
    return starts.astype(np.int64) if (starts % 1 == 0).all() else starts
