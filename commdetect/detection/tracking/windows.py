"""Cuts a series, or a table of timed edges, into windows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...base.errors import CommdetectError, ContentError, GraphError, OptionError, suggest
from ...data.alignment import as_data
from ...data.foreign import as_pandas
from ...data.graph import Graph
from ...data.ids import NodeIndex, labelled_alike
from ...data.kinds import has_attributes
from ...data.node_tables import NodeTable
from ...data.tabular import names
from ...data.tabular.frames import frame_edges, is_edge_table, sample_columns
from ...data.tabular.numbers import is_number
from ...data.tabular.roles import EdgeOptions, choose_roles
from ...data.views import Views
from ...results.changes import require_same_sides, rows_among
from .lengths import parse_length, parse_unit, window_starts
from .times import NoTime, TimeReader


class BadRow(GraphError):
    """An error in the row with this label. The command line reports it as a line of the file."""

    def __init__(self, problem: str, row: Hashable) -> None:
        super().__init__(f"Row {row}: {problem}")
        self.problem, self.row = problem, row

    def __reduce__(self) -> tuple[Any, ...]:
        return BadRow, (self.problem, self.row)


@dataclass(frozen=True)
class Timing:
    """The options of :func:`track` that describe a table's times."""

    time: Hashable = None
    window: Any = None
    time_format: str | None = None
    time_unit: str | None = None


@dataclass(frozen=True)
class Window:
    time: Hashable
    data: Graph | Views


@contextmanager
def at_time(time: Hashable) -> Iterator[None]:
    """Say in any error which window it is about."""
    try:
        yield
    except CommdetectError as error:
        error.args = (f"At time {time}: {error}",)
        raise


def cut(series: Any, timing: Timing, nodes: Any, reading: EdgeOptions) -> list[Window]:
    """Return the windows in order, converted."""
    series = as_pandas(series)
    if isinstance(series, pd.DataFrame):
        windows = _of_table(series, timing, reading)
    elif given := [name for name, value in vars(timing).items() if value is not None]:
        raise OptionError(f"{given[0]} is for a DataFrame of edges. Leave it out.")
    else:
        windows = [_converted(at, graph, reading) for at, graph in _steps(series)]
    if not windows:
        raise GraphError("The series is empty. Pass at least one graph.")
    indexes = [NodeIndex.of(each.data) for each in windows]
    labels = labelled_alike(indexes, are_two_kinds=bool(reading.bipartite))
    windows = [
        each if own is each.data.nodes else replace(each, data=replace(each.data, nodes=own))
        for each, own in zip(windows, labels, strict=True)
    ]
    for earlier, later in pairwise(windows):
        with at_time(later.time):
            rows = rows_among(earlier.data.nodes, later.data.nodes)
            require_same_sides(earlier.data, later.data, rows)
    if nodes is None:
        return windows
    table = NodeTable.of(nodes, index_of(windows))
    described = table.describe_each([each.data for each in windows])
    return [Window(each.time, data) for each, data in zip(windows, described, strict=True)]


def index_of(windows: list[Window]) -> NodeIndex:
    """Index the nodes of all windows together."""
    return NodeIndex.union([NodeIndex.of(each.data) for each in windows])


def _steps(series: Any) -> Iterable[tuple[Hashable, Any]]:
    is_one = has_attributes(series) or hasattr(series, "shape") or is_edge_table(series)
    if isinstance(series, list | tuple) and series and is_edge_table(series[0]):
        is_one = False
    if is_one or isinstance(series, str) or not isinstance(series, Iterable):
        raise GraphError(
            "track takes a list of graphs, a dict of graphs by time, or a DataFrame of timed "
            f"edges, but got one {type(series).__name__}."
        )
    return _in_order(series) if isinstance(series, Mapping) else enumerate(series)


def _in_order(series: Mapping[Hashable, Any]) -> list[tuple[Hashable, Any]]:
    """Sort by keys that are numbers or dates. Names, such as those of months, keep their order."""
    steps, keys = list(series.items()), pd.Series(list(series), dtype=object)
    readings = []
    for format in None, "day-first", "month-first":
        with suppress(ContentError):
            readings.append(TimeReader(format).read(keys).argsort(kind="stable").tolist())
    if not readings or sorted(readings[0]) in readings:
        return steps
    if readings[0] != readings[-1]:
        raise GraphError(
            f"In keys such as {keys[0]!r}, the day or the month may come first, and the order "
            "depends on it. Use keys such as '2024-01-31', or put the graphs in order."
        )
    return [steps[at] for at in readings[0]]


def _converted(time: Hashable, graph: Any, reading: EdgeOptions) -> Window:
    ends = {name: getattr(reading, name) for name in ("source", "target", "directed", "bipartite")}
    with at_time(time):
        return Window(time, as_data(graph, reading.weight, reading.layer, **ends))


def _of_table(table: pd.DataFrame, timing: Timing, reading: EdgeOptions) -> list[Window]:
    edges, times = _split_off_times(table, timing.time)
    if table.empty:
        return []
    windows, rows = [], np.arange(len(edges))
    try:
        starts, notes = _starts(times, timing)
        # Choose the columns' roles once, since a small window alone could be read differently.
        roles = choose_roles(sample_columns(edges), reading)
        roles = replace(roles, notes=(*notes, *roles.notes))
        codes, distinct = pd.factorize(starts, sort=True)
        groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        for start, rows in zip(distinct.tolist(), groups, strict=True):
            graphs = frame_edges(edges.iloc[rows], roles, reading).graphs()
            windows.append(Window(start, as_data(graphs)))
    except ContentError as error:
        if error.line is None:
            raise GraphError(str(error)) from None
        raise BadRow(str(error), edges.index[rows[error.line]]) from None
    return windows


def _split_off_times(table: pd.DataFrame, time: Hashable) -> tuple[pd.DataFrame, pd.Series]:
    """Return the other columns, and the times: a column, or else an index of dates or that name."""
    header = list(map(str, table.columns))
    at = names.find(header, names.TIMES) if time is None else names.find_typed(header, str(time))
    if at is not None:
        return table.iloc[:, np.arange(len(header)) != at], table.iloc[:, at]
    is_dated = isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex)
    if is_dated if time is None else time == table.index.name:
        return table, table.index.to_series()
    problem = "Name the column of times with time=" if time is None else f"No column {time!r}"
    advice = suggest(str(time or ""), header)
    if any(map(is_number, header)):
        advice += " For a file without a header, pass --columns, such as source,target,time."
    raise OptionError(f"{problem}. {advice}")


def _starts(column: pd.Series, timing: Timing) -> tuple[pd.Series, list[str]]:
    """Return the start of each row's window, and notes on how the times were read."""
    reader = TimeReader(timing.time_format)
    unit = None if timing.time_unit is None else parse_unit(timing.time_unit)
    if timing.window is not None:
        length, times = parse_length(timing.window), reader.read(column).rename(column.name)
        return window_starts(times, length, unit, reader.notes), reader.notes
    if not isinstance(column.dtype, pd.CategoricalDtype) or column.hasnans:
        return reader.read(column), reader.notes
    if column.dtype.ordered:
        return column, []
    try:
        return reader.read(column), reader.notes
    except NoTime:
        return column, []  # Names, such as those of waves, keep the order of their categories.
