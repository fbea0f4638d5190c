"""The report of a timeline."""

from __future__ import annotations

from functools import partial
from typing import Any

from .. import plot
from ..base.atomic import FilePath
from ..plot.flows import lasting_colours, time_texts
from ..results.timeline import Timeline
from .document import picture, write_page


def write_timeline_report(
    timeline: Timeline, path: FilePath, *, title: str | None = None, command: str | None = None
) -> None:
    """Write one HTML file with the figure, events and communities of a timeline.

    Parameters
    ----------
    timeline
        What :func:`commdetect.track` returned.
    path
        The file to write.
    title
        The name of the data, for the heading.
    command
        The command line to show.
    """
    figure = picture(partial(plot.timeline, timeline), (10, 4.6))
    times = time_texts(timeline)
    write_page(
        path,
        "timeline.html",
        title=title,
        command=command,
        described=f"{timeline.describe()}. The method was “{timeline.results[0].method}”.",
        remarks=timeline.notes,
        address=figure,
        times=times,
        events=timeline.events.to_dict("records"),
        communities=_communities(timeline, times),
        colours=lasting_colours(timeline),
    )


def _communities(timeline: Timeline, times: list[str]) -> dict[int, dict[str, Any]]:
    """Return for each id its sizes by step, and its name where it was largest."""
    found: dict[int, dict[str, Any]] = {}
    for step, result in enumerate(timeline.results):
        profiles = result.profiles()
        rows = zip(result.best.ids, profiles.sizes.tolist(), profiles.names, strict=True)
        for lasting, size, name in rows:
            own = found.setdefault(lasting, {"first": times[step], "sizes": {}, "largest": 0})
            own["sizes"][step], own["last"] = size, times[step]
            if size > own["largest"]:
                own.update(largest=size, name=name)
    return dict(sorted(found.items()))
