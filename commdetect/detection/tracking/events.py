"""The births, deaths, merges and splits of a series."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from ...results.changes import Event, Flows, rows_among
from ...results.level import Level


def merges_and_splits(recent: list[Level], present: list[Hashable]) -> list[Event]:
    """Return those that led to the last of up to three levels, among the nodes ``present``."""
    if len(recent) < 2:
        return []
    earlier, later = recent[-2:]
    events = _regroupings(earlier, later)
    rows = rows_among(earlier.nodes, present)
    active = {earlier.ids[at] for at in np.unique(earlier.cover[rows[rows >= 0]].indices)}
    if events and len(recent) > 2:
        # The remnant of a community that dissolves may well end up in one other. That is no merge.
        involved = {x for event in _regroupings(recent[0], later) for x in event.before}
        active -= set(recent[0].ids) - set(later.ids) - involved
    return [e._replace(before=tuple(x for x in e.before if x in active)) for e in events]


def _regroupings(earlier: Level, later: Level) -> list[Event]:
    events = Flows(earlier, later, rows_among(earlier.nodes, later.nodes)).events()
    return [event for event in events if event.event in ("merged", "split")]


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
