"""``commdetect track`` and ``commdetect changes``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import commdetect

from ..base.errors import FileError, OptionError
from .common import (
    STANDARD_STREAM,
    ComponentOptions,
    GraphFile,
    LevelOption,
    RunOptions,
    check_outputs,
    csv_files,
    is_file,
    load_result,
    load_sample,
    panel_option,
    printable,
    say,
    typed_command,
    write_csv,
)

if TYPE_CHECKING:
    from pandas import DataFrame

_MAX_EVENTS = 100
_FOR_TRACK = ("source", "target", "weight", "layer", "bipartite")
EventsOption = Annotated[
    str | None, panel_option("Writing", "FILE", "A CSV of the events; - for standard output.")
]


def track(
    graphs: Annotated[
        list[str],
        typer.Argument(help="Graph files in order, one table of timed edges, or planted-events."),
    ],
    run: RunOptions,
    reading: GraphFile,
    options: ComponentOptions,
    time: Annotated[
        str | None, panel_option("Time", "NAME", "The column of times, or its role in --columns.")
    ] = None,
    window: Annotated[
        str | None, panel_option("Time", "LENGTH", "A number, or 15min, 1h, 1W, 1M and so on.")
    ] = None,
    time_format: Annotated[
        str | None,
        panel_option("Time", "FORMAT", "day-first, month-first, or codes such as %d.%m.%Y."),
    ] = None,
    time_unit: Annotated[
        str | None,
        panel_option("Time", "UNIT", "The unit of numeric times: ns, us, ms, s, min, h, D or W."),
    ] = None,
    memory: Annotated[
        float,
        panel_option("Time", "X", "A window's weight relative to the next; 0 for no smoothing."),
    ] = 0.8,
    smoother: Annotated[
        str, panel_option("Time", "NAME", "How each window is combined with the others.")
    ] = "fading",
    out: Annotated[
        str | None,
        panel_option(
            "Writing", "FILE", "A CSV of the memberships; - for standard output.", "--out", "-o"
        ),
    ] = None,
    events_out: EventsOption = None,
    save: Annotated[str | None, panel_option("Writing", "FILE", "The whole timeline.")] = None,
    report: Annotated[str | None, panel_option("Writing", "FILE", "An HTML page.")] = None,
) -> None:
    """Follow communities over time, and list their births, deaths, merges and splits.

    Try: commdetect track planted-events --report events.html
    """
    from ..detection.tracking.windows import BadRow

    check_outputs([*csv_files(out, events_out), save, report], graphs)
    timing = {"time": time, "window": window, "time_format": time_format, "time_unit": time_unit}
    timed = any(value is not None for value in timing.values())
    series, settings = _series(graphs, reading, options, timed, run.directed)
    settings = settings | run.given() | options | timing
    try:
        timeline = commdetect.track(series, memory=memory, smoother=smoother, **settings)
    except BadRow as error:
        place = "line" if series.index.name == "line" else "row"
        raise FileError(f"{graphs[0]}, {place} {error.row}: {error.problem}") from None
    if save is not None:
        timeline.save(save)
    if report is not None:
        from ..reporting import write_timeline_report

        title = Path(graphs[0]).name if len(graphs) == 1 else None
        write_timeline_report(timeline, report, title=title, command=typed_command.get())
    for written in filter(None, [save, report]):
        say(f"Wrote {written}")
    if out is not None:
        write_csv(timeline.to_frame(), out)
    if events_out is not None:
        write_csv(_with_text_ids(timeline.events), events_out)
    if STANDARD_STREAM in (out, events_out):
        for note in timeline.notes:
            say(note)
    else:
        print(*map(printable, repr(timeline).split("\n")), sep="\n")
        _print_events(timeline.events)


def changes(
    earlier: Annotated[str, typer.Argument(help="A saved result.")],
    later: Annotated[str, typer.Argument(help="A later saved result.")],
    level: LevelOption = None,
    events_out: EventsOption = None,
) -> None:
    """List the merges, splits, births and deaths between two saved results."""
    check_outputs(csv_files(events_out), [earlier, later])
    events = load_result(later).changes(load_result(earlier), level)
    if events_out is not None:
        write_csv(_with_text_ids(events), events_out)
    if events_out != STANDARD_STREAM:
        _print_events(events)


def _series(
    graphs: list[str],
    reading: GraphFile,
    options: dict[str, Any],
    timed: bool,
    directed: bool | None,
) -> tuple[Any, dict[str, Any]]:
    """Return what to track, and the options of reading that are left for :func:`track`."""
    from ..files.reading.keyed import read_text_table

    if len(graphs) > 1:
        if timed:
            raise OptionError("--time and --window are for one table of edges. Name one file.")
        loaded = [load_sample(path, reading, options, directed).graph for path in graphs]
        distinct = len(set(graphs)) == len(graphs)
        series = dict(zip(graphs, loaded, strict=True)) if distinct else loaded
        return series, reading.for_detect(graphs[0])
    if is_file(graphs[0]):
        given = reading.given()
        left = {name: given.pop(name) for name in _FOR_TRACK if name in given}
        if unused := given.keys() & {"format", "labels", "neighbors_key"}:
            flag = min(unused).replace("_", "-")
            raise OptionError(f"--{flag} is not for a table of timed edges. Leave it out.")
        return read_text_table(graphs[0], **given), left
    sample = load_sample(graphs[0], reading, options)
    if not sample.series:
        raise OptionError(f"{graphs[0]} is one graph. Name several, or use commdetect detect.")
    return list(sample.series), reading.for_detect(graphs[0])


def _with_text_ids(events: DataFrame) -> DataFrame:
    sides = ("before", "after")
    return events.assign(**{x: [" ".join(map(str, ids)) for ids in events[x]] for x in sides})


def _print_events(events: DataFrame) -> None:
    for row in _with_text_ids(events.head(_MAX_EVENTS)).to_dict("records"):
        ids = " -> ".join(filter(None, [row["before"], row["after"]]))
        print(printable(f"  {row.get('time', '')}  {row['event']:<7} {ids}"))
    if len(events) > _MAX_EVENTS:
        print(f"These are the first {_MAX_EVENTS} of {len(events):,}. --events-out lists all.")
    elif events.empty:
        print("No community was born, died, merged or split.")
