"""Times of every type and spelling, and the windows that they are cut into."""

from datetime import date, time, timedelta
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from commdetect import CommdetectError, track
from commdetect.cli import main
from commdetect.data.tabular.roles import EdgeOptions
from commdetect.detection.tracking.windows import Timing, cut

STAMPS = pd.Series(pd.to_datetime(["2018-03-02 09:10", "2018-02-25 03:44", "2018-02-25 15:00"]))
DAYS = [pd.Timestamp("2018-02-25"), pd.Timestamp("2018-03-02")]
SECONDS = (STAMPS - pd.Timestamp(0)) // pd.Timedelta("1s")


def windows(times, window=None, name="time", **options):
    table = pd.DataFrame({"source": "a", "target": "b", name: times})
    return cut(table, Timing(name, window, **options), None, EdgeOptions())


def starts(*arguments, **options):
    return [each.time for each in windows(*arguments, **options)]


def arrow(values, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values).cast(kind)))


@pytest.mark.parametrize(
    "times",
    [
        STAMPS,
        STAMPS.astype("datetime64[s]"),
        STAMPS.astype(object),
        STAMPS.astype("category"),
        STAMPS.dt.date,
        STAMPS.dt.to_period("h"),
        STAMPS.dt.to_period("D").astype(object),
        STAMPS.dt.to_period("D").astype("category"),
        STAMPS.astype(str).astype("string[python]"),
        STAMPS.dt.strftime("%m/%d/%Y").astype("category"),
        arrow(STAMPS, pa.timestamp("ms")),
        arrow(STAMPS.dt.date, pa.date32()),
        arrow(STAMPS.dt.date, pa.date64()),
        arrow(STAMPS.astype(str), pa.string()),
        arrow(STAMPS.astype(str), pa.large_string()),
        arrow(STAMPS.astype(str), pa.dictionary(pa.int32(), pa.string())),
        STAMPS.dt.strftime("%Y%m%d").astype(int),
        STAMPS.dt.strftime("%Y%m%d%H%M%S").astype(float),
    ],
    ids=lambda times: str(times.dtype),
)
def test_dates_of_every_type(times):
    found = windows(times, "1D")
    assert [each.time for each in found] == DAYS
    assert [each.data.adjacency.max() for each in found] == [2, 1]
    assert len(starts(times)) == times.nunique()


@pytest.mark.parametrize(
    "format",
    [
        *("%m/%d/%Y %H:%M", "%d/%m/%Y %H:%M", "%d.%m.%Y", "%d. %m. %Y", "%d-%m-%Y %H:%M:%S"),
        *("%m/%d/%y", "%d.%m.%y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%a %d/%m/%Y", "%Y/%m/%d"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%b %d, %Y %I:%M %p", "%Y.%m.%d", " %Y-%m-%d "),
        *("%Y%m%d", "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y", "%Y-%m-%d %H:%M:%S.%f", "%d%b%Y"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %H:%M:%S+09"),
        *("%a %b %d %H:%M:%S +0000 %Y", "%a, %d %b %Y %H:%M:%S -0800", "%a, %d %b %Y %H:%M GMT"),
    ],
)
def test_ordinary_spellings(format):
    assert [x.tz_localize(None) for x in starts(STAMPS.dt.strftime(format), "1D")] == DAYS


@pytest.mark.parametrize(
    "texts", [["12.2023", "01.2024"], ["Dec 2023", "Jan 2024"], ["2023-W52", "2024-W01"]]
)
def test_months_and_weeks(texts):
    assert starts(texts)[1] == pd.Timestamp("2024-01-01")


def test_one_order_holds_for_a_column_of_several_spellings():
    texts = ["02/03/2018", "25/2/2018 3:44", "2018-03-02", "2.3.18 09:10", "2 March 2018"]
    found = windows(texts, "1D")
    assert [each.time for each in found] == DAYS
    assert "day before month, which '25/2/2018 3:44' shows" in found[0].data.notes[0]


def test_an_open_order_of_day_and_month_is_a_question():
    texts = ["1/1/2018", "2/3/2018 10:00"]
    with pytest.raises(CommdetectError, match=r"Row 1: .*time_format='day-first'"):
        starts(texts, "1M")
    assert starts(texts, "1M", time_format="day-first")[1].month == 3
    assert starts(texts, "1M", time_format="month-first")[1].month == 2
    assert starts(["18|02|03"], time_format="%y|%d|%m") == DAYS[1:]
    assert starts([25022018], time_format="%d%m%Y") == DAYS[:1]
    keys = ["2/1/2018", "1/3/2018", "1/2/2018"]
    assert track(dict.fromkeys(keys[:2], nx.path_graph(2))).times == keys[:2]
    with pytest.raises(CommdetectError, match="the order depends on it"):
        track(dict.fromkeys(keys, nx.path_graph(2)))


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["25/02/2018", "02/25/2018"], {}, "Row 1: .* a different order"),
        (["02/03/2018", "02/25/2018"], {"time_format": "day-first"}, "Row 1: .* does not fit"),
        (["2018-02-25"], {"time_format": "%d.%m.%Y"}, "Row 0: .* does not fit"),
        (["2018-02-25"], {"time_format": "dd/mm"}, "must be 'day-first'"),
        (["2018-02-25", "2018-02-25", "2018-02-30"], {}, "Row 2: The time '2018-02-30'"),
        (["2018-02-25", "2018-25-02"], {}, "Row 1: The time '2018-25-02'"),
        (["2018-02-25", "March"], {}, "Row 1: The time 'March'"),
        (["24-01-31", "24-02-01"], {}, "Row 0: .* the year may come first"),
        (["Feb 25 10:30"], {}, "Row 0: The time"),
        (["2018-02-25 10:00+01:00", "2018-02-25 10:00"], {}, "Row 1: .* no offset"),
        (["1", "soon"], {}, "Row 1: The time 'soon'"),
        ([1, np.inf], {}, "Row 1: .* not finite"),
        ([1, 2], {"time_unit": "M"}, "must be one of"),
        *((["2018-02-25", x], {}, "Row 1: There is no time") for x in (None, "", "NA", "#REF!")),
        (arrow([1, None], pa.int64()), {}, "Row 1: There is no time"),
        (pd.Categorical(["a", None]), {}, "Row 1: There is no time"),
    ],
)
def test_a_bad_time_is_named_with_its_row(times, options, message):
    with pytest.raises(CommdetectError, match=message):
        starts(times, **options)


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64", "int64[pyarrow]", str, "category"])
@pytest.mark.parametrize(("unit", "n"), [("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)])
def test_unix_times_in_any_unit(dtype, unit, n):
    times = (SECONDS * n).astype(object).map(float if dtype == "float64" else int).astype(dtype)
    found = windows(times, "1D")
    assert [pd.Timestamp(each.time, unit=unit) for each in found] == DAYS
    assert f"unit {unit!r} since 1970" in found[0].data.notes[0]
    assert [str(x.date()) for x in starts(times, "1M")] == ["2018-02-01", "2018-03-01"]
    assert [str(x.date()) for x in starts(times, "1W")] == ["2018-02-19", "2018-02-26"]


def test_other_numbers_need_a_unit_where_seconds_make_no_sense():
    for window in "1W", "1M":
        with pytest.raises(CommdetectError, match="time_unit="):
            starts([1, 8, 40], window)
    assert starts([1, 8, 40], "1W", time_unit="days") == [0, 7, 35]
    assert starts([1, 8, 40], "1W", name="day") == [0, 7, 35]
    assert starts([1, 900, 1500], "1s", name="Time (ms)") == [0, 1000]
    assert [x.month for x in starts([1, 8, 40], "1M", time_unit="D")] == [1, 2]
    assert [x.year for x in starts([2001, 2002, 2007], "5Y")] == [2001, 2006]
    assert starts(["0,5", "1,5", "1,7"], "1") == starts([Decimal("0.5"), Decimal(1)], 1) == [0, 1]


@pytest.mark.parametrize(
    "times",
    [
        ["9:10", "09:50:30", "12:00"],
        [time(9, 10), time(9, 50), time(12)],
        pd.to_timedelta([550, 590, 720], "min"),
        arrow(pd.to_timedelta([550, 590, 720], "min"), pa.duration("s")),
    ],
)
def test_times_without_dates(times):
    assert starts(times, "1h") == [timedelta(hours=9), timedelta(hours=12)]


@pytest.mark.parametrize(
    ("second", "spellings"),
    [
        ("01-17 00:05", ["5m", "5min", "5T", "5 minutes", "300s", "300S", "PT5M", "00:05:00"]),
        ("01-17 00:05", [timedelta(minutes=5), np.timedelta64(5, "m"), pd.offsets.Minute(5)]),
        ("01-17 01:00", ["h", "1H", "1 hour", "hourly", "60m"]),
        ("01-17 01:30", ["1.5h", "1h30min", "1h 30m"]),
        ("01-18", ["D", "1d", "1 day", "daily", "24h", timedelta(1), pd.offsets.Day()]),
        ("01-22", ["W", "1w", "1 week", "weekly", "W-MON"]),
        ("02-01", ["M", "1M", "1MS", "1ME", "1mo", "1 month", "Monthly", pd.offsets.MonthEnd()]),
        ("02-17", [pd.DateOffset(months=1)]),
        ("04-01", ["Q", "1QE", "quarter", "3 months"]),
    ],
)
def test_spellings_of_a_window(second, spellings):
    second = pd.Timestamp(f"2024-{second}")
    times = [pd.Timestamp("2024-01-17"), second - pd.Timedelta("1s"), second]
    for window in spellings:
        assert starts(times, window)[1:] == [second], window


@pytest.mark.parametrize("window", ["often", "0h", "-1D", "1.5M", "", "nat", 0, np.nan, [1]])
def test_what_is_no_window(window):
    with pytest.raises(CommdetectError, match="must be a length"):
        starts(STAMPS, window)


def test_days_follow_the_clock_and_empty_windows_cost_nothing():
    times = pd.date_range("2024-03-30 23:30", periods=3).tz_localize("Europe/Berlin")
    assert starts(times, "1D") == list(times.normalize())
    assert len(starts(["1990-01-01", "2024-01-01"], "1ms")) == 2


def test_categories_and_an_index_of_dates():
    assert starts(pd.Categorical(["late", "early"], ["late", "early"])) == ["late", "early"]
    table = pd.DataFrame({"source": "a", "target": "b"}, index=pd.DatetimeIndex(STAMPS))
    assert track(table, window="1D").times == DAYS
    keys = [pd.Period("2024Q2"), pd.Period("2024Q1")]
    assert track(dict.fromkeys(keys, nx.path_graph(2))).times == keys[::-1]
    assert starts([date(2024, 1, 2), "2024-01-01"])[0].day == 1


def test_the_command_names_the_line_and_takes_the_advice(tmp_path, capsys):
    path = tmp_path / "calls.csv"
    path.write_text("# Calls\nsource,target,time\na,b,1/1/2018\n\nb,c,2/1/2018\n")
    assert main(["track", str(path), "--window", "1M"]) == 1
    assert "calls.csv, line 5: In '2/1/2018'" in capsys.readouterr().err
    assert main(["track", str(path), "--window", "1M", "--time-format", "month-first"]) == 0
    assert "2 windows" in capsys.readouterr().out
    path.write_text("source,target,time\na,b,1\nb,c,9\n,c,9\n")
    assert main(["track", str(path), "--window", "1W", "--time-unit", "D"]) == 1
    assert "calls.csv, line 4: The source is empty" in capsys.readouterr().err
