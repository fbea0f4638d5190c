"""The report of a timeline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from .. import plot
from ..base.atomic import FilePath
from ..files.writing import label_texts
from ..plot.flows import lasting_colours, time_texts
from ..results.result import Result
from ..results.timeline import Timeline
from .document import picture, write_page
from .payload import packed

_MAX_MOVERS = 5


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
    everyone = dict.fromkeys(node for result in timeline.results for node in result.nodes)
    numbers = dict(zip(everyone, count()))
    windows = [_Window(result, numbers) for result in timeline.results]
    labels, colours = label_texts(list(everyone)), lasting_colours(timeline)
    events, moves = _events(timeline, windows, labels)
    communities = _communities(windows, times)
    contents = {
        "labels": labels,
        "times": times,
        "colours": colours,
        "windows": [window.contents() for window in windows],
        "moves": moves,
    }
    write_page(
        path,
        "timeline.html",
        ["data.js", "lists.js", "tables.js", "timeline.js"],
        title=title,
        command=command,
        described=f"{timeline.describe()}. The method was “{timeline.results[0].method}”.",
        remarks=timeline.notes,
        address=figure,
        times=times,
        events=events,
        event_table=_event_table(events, times),
        communities=communities,
        colours=colours,
        payload=packed(contents),
    )


class _Window:
    """One window's communities, with the nodes numbered as in the whole series."""

    def __init__(self, result: Result, numbers: dict[Hashable, int]) -> None:
        self.profiles, self.ids = result.profiles(), np.array(result.best.ids, dtype=np.int64)
        self.nodes = np.array([numbers[node] for node in result.nodes], dtype=np.int64)
        self.main_ids = self.ids[result.best.primary]
        self.names = dict(zip(result.best.ids, self.profiles.names, strict=True))

    def contents(self) -> dict[str, Any]:
        """``members`` has those of each community in turn, with the leaders first."""
        holders = self.nodes.repeat(np.diff(self.profiles.level.cover.indptr))
        return {
            "ids": self.ids,
            "names": self.profiles.names,
            "sizes": self.profiles.sizes,
            "members": holders[self.profiles.standing],
        }


def _events(
    timeline: Timeline, windows: list[_Window], labels: list[str]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return each event's row, and the nodes that moved in it.

    In the moves, ids are shifted by 1, so that 0 means no community.
    """
    by_step = defaultdict(list)
    for row in timeline.events.to_dict("records"):
        by_step[row["step"]].append(row)
    events, moves = [], []
    # Each node's id, and each id's step, when it was last seen. A node may skip windows.
    origins = np.full(len(labels), -1)
    last_steps: dict[int, int] = {}
    for step, window in enumerate(windows):
        destinations = np.full(len(labels), -1)
        destinations[window.nodes] = window.main_ids
        present = np.union1d(window.nodes, windows[step - 1].nodes)
        changed = present[origins[present] != destinations[present]]
        for row in by_step[step]:
            moved = changed
            for ids, places in (row["before"], origins), (row["after"], destinations):
                moved = moved[np.isin(places[moved], ids)] if ids else moved
            before = [(x, last_steps[x]) for x in row["before"]]
            after = [(x, _next_step(windows, x, step)) for x in row["after"]]
            events.append(
                row
                | {"before": _named(before, windows), "after": _named(after, windows)}
                | {"count": len(moved), "movers": [labels[at] for at in moved[:_MAX_MOVERS]]}
            )
            ends = {"from": origins[moved] + 1, "to": destinations[moved] + 1}
            moves.append({"step": step, "kind": row["event"], "nodes": moved, **ends})
        origins[window.nodes] = window.main_ids
        last_steps |= dict.fromkeys(window.names, step)
    return events, moves


def _next_step(windows: list[_Window], lasting: int, start: int) -> int:
    return next(step for step in range(start, len(windows)) if lasting in windows[step].names)


def _named(places: list[tuple[int, int]], windows: list[_Window]) -> list[dict[str, Any]]:
    """Give each id the name that it has at its step: its leaders change with time."""
    return [{"id": x, "step": step, "name": windows[step].names[x]} for x, step in places]


def _event_table(events: list[dict[str, Any]], times: list[str]) -> pd.DataFrame:
    table = {"Time": [times[row["step"]] for row in events], "Event": [x["event"] for x in events]}
    for side in "before", "after":
        table[f"Ids {side}"] = [" ".join(str(x["id"]) for x in row[side]) for row in events]
        table[f"Names {side}"] = ["; ".join(x["name"] for x in row[side]) for row in events]
    return pd.DataFrame(table | {"Nodes that moved": [row["count"] for row in events]})


def _communities(windows: list[_Window], times: list[str]) -> pd.DataFrame:
    """Return a row for each id, indexed by the step at which it was last seen."""
    sizes: dict[int, dict[int, int]] = defaultdict(dict)
    for step, window in enumerate(windows):
        for lasting, size in zip(window.names, window.profiles.sizes.tolist(), strict=True):
            sizes[lasting][step] = size
    lives = sorted(sizes.items())
    table = {
        "Id": [lasting for lasting, _ in lives],
        "Name when last seen": [windows[max(own)].names[lasting] for lasting, own in lives],
        "First seen": [times[min(own)] for _, own in lives],
        "Last seen": [times[max(own)] for _, own in lives],
        "Windows": [len(own) for _, own in lives],
        "Largest size": [max(own.values()) for _, own in lives],
        "Size in each window that it is in": [" ".join(map(str, own.values())) for _, own in lives],
    }
    return pd.DataFrame(table, index=[max(own) for _, own in lives])
