"""The births, deaths, merges and splits of a series."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from ...results.changes import Event, Flows, rows_among
from ...results.level import Level


def merges_and_splits(recent: list[Level], present: list[Hashable]) -> list[Event]:
    """Return the merges and splits between the last two levels, among the nodes ``present``.

    ``recent`` has up to three levels.
    """
    if len(recent) < 2:
        return []
    earlier, later = recent[-2:]
    events = [event for event in _events(earlier, later) if event.event in ("merged", "split")]
    rows = rows_among(earlier.nodes, present)
    active = {earlier.ids[at] for at in np.unique(earlier.cover[rows[rows >= 0]].indices)}
    # A forming or dissolving community can look like a split or merge for one window. If it is a
    # birth or a death when seen over two steps, leave it out here.
    longer = _events(recent[0], later) if events and len(recent) > 2 else []
    born = {e.after[0] for e in longer if e.event == "born"} - set(earlier.ids)
    active -= {e.before[0] for e in longer if e.event == "died"} - set(later.ids)
    return [
        Event(
            kind, tuple(x for x in before if x in active), tuple(x for x in after if x not in born)
        )
        for kind, before, after in events
    ]


def _events(earlier: Level, later: Level) -> list[Event]:
    return list(Flows(earlier, later, rows_among(earlier.nodes, later.nodes)).events())


def settled(regroupings: list[list[Event]], present: list[set[int]]) -> Iterator[tuple[int, Event]]:
    """Yield each event with its step, given each step's merges and splits, and its ids.

    A community that is absent for a while has not died, so births and deaths go by the first and
    last step at which an id is present.
    """
    firsts = {x: step for step, ids in reversed(list(enumerate(present))) for x in ids}
    lasts = {x: step for step, ids in enumerate(present) for x in ids}
    events, entered, left = [], set(), set()
    for step, found in enumerate(regroupings):
        for kind, before, after in found:
            before = tuple(x for x in before if firsts.get(x, step) < step)
            after = tuple(x for x in after if lasts.get(x, -1) >= step)
            if before and after and len(before) + len(after) > 2:
                events.append((step, Event(kind, before, after)))
                entered.update(set(after) - set(before))
                left.update(set(before) - set(after))
    for lasting in sorted(firsts):
        if firsts[lasting] and lasting not in entered:
            events.append((firsts[lasting], Event("born", (), (lasting,))))
        if lasts[lasting] + 1 < len(present) and lasting not in left:
            events.append((lasts[lasting] + 1, Event("died", (lasting,), ())))
    yield from sorted(events)
