"""The figure of a timeline."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..base.errors import OptionError
from ..base.text import short, short_labels
from ..results.changes import rows_among
from ..results.timeline import Timeline
from .alluvial import Column, draw_bars, ribbons
from .canvas import LITERAL, axes, explain, frameless, remark
from .colours import NEUTRAL, SHADES
from .order import sizes_of

_MAX_NAMED = 40
_MAX_TIMES = 16
_HALF_WIDTH = 0.06


def timeline(timeline: Timeline, ax: Axes | None = None) -> Axes:
    """Draw an alluvial diagram of the communities over time.

    A community keeps its colour, and is labelled where it first appears.

    Communities beyond the 40 largest share a grey bar.

    Parameters
    ----------
    timeline
        What :func:`commdetect.track` returned.
    ax
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    if not isinstance(timeline, Timeline):
        raise OptionError(
            f"Expected a Timeline from commdetect.track, not {type(timeline).__name__}."
        )
    results = timeline.results
    ax = axes(ax, float(np.clip(3 + 0.6 * len(results), 5, 13)))
    if not any(result.nodes for result in results):
        return explain(ax, "The series has no nodes.")
    colours = lasting_colours(timeline)
    columns = _columns(timeline, colours)
    for x in range(1, len(results)):
        rows = rows_among(results[x - 1].nodes, results[x].nodes)
        ends = x - 1 + _HALF_WIDTH, x - _HALF_WIDTH
        ax.add_collection(ribbons(columns[x - 1], columns[x], rows, *ends))
    draw_bars(ax, columns, _HALF_WIDTH)

    frameless(ax)
    ticks = range(0, len(results), -(-len(results) // _MAX_TIMES))
    texts = short_labels((time_texts(timeline)[x] for x in ticks), 20)
    slant: dict[str, Any] = (
        {"rotation": 35, "ha": "right"} if len(ticks) * max(map(len, texts)) > 60 else {}
    )
    ax.set_xticks(ticks, texts, **slant, **LITERAL)
    ax.set_xlim(-0.3, len(results) - 0.7)
    if any(NEUTRAL in column.colours for column in columns):
        remark(ax, [f"Grey bars gather single nodes, and all but the {_MAX_NAMED} largest."])
    return ax


def time_texts(timeline: Timeline) -> list[str]:
    """Return the times without the seconds, or the time of day, if all of them are zero."""
    texts = list(map(str, timeline.times))
    for zeros in (" 00:00:00", ":00"):
        if all(text.endswith(zeros) and text.count(":") == 2 for text in texts):
            return [text.removesuffix(zeros) for text in texts]
    return texts


def lasting_colours(timeline: Timeline) -> dict[int, str]:
    """Return a colour for the id of each of the largest communities."""
    totals: Counter[int] = Counter()
    for result in timeline.results:
        totals.update(dict(zip(result.best.ids, (sizes_of(result.best) - 1).tolist(), strict=True)))
    largest = [lasting for lasting, _ in (+totals).most_common(_MAX_NAMED)]
    return dict(zip(largest, SHADES.T.ravel().tolist(), strict=False))


def _columns(timeline: Timeline, colours: dict[int, str]) -> list[Column]:
    order = _order(timeline, colours)
    places = {lasting: place for place, lasting in enumerate(order)}
    most, named = max(len(result.nodes) for result in timeline.results), set()
    columns = []
    for result in timeline.results:
        level, titles = result.best, result.profiles().titles
        of_community = np.array([places.get(x, len(order)) for x in level.ids], dtype=np.int64)
        used, firsts, bars = np.unique(of_community, return_index=True, return_inverse=True)
        ids = [order[place] if place < len(order) else -1 for place in used]
        names = [
            "" if x < 0 or x in named else short(f"{x} {titles[first]}".strip(), 20)
            for x, first in zip(ids, firsts, strict=True)
        ]
        named.update(ids)
        fills = [colours.get(lasting, NEUTRAL) for lasting in ids]
        columns.append(Column.stacked(bars[level.primary], most, fills, names))
    return columns


def _order(timeline: Timeline, colours: dict[int, str]) -> list[int]:
    """Put the communities that merge or split side by side, so that few ribbons cross."""
    families = {lasting: [lasting] for lasting in sorted(colours)}
    for before, after in zip(timeline.events["before"], timeline.events["after"], strict=True):
        related = (x for lasting in (*before, *after) for x in families.get(lasting, ()))
        family = list(dict.fromkeys(related))
        families.update(dict.fromkeys(family, family))
    return list(dict.fromkeys(x for family in families.values() for x in family))
