"""Alluvial diagrams, and the hierarchy figure."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..base.text import short
from ..base.wording import counted
from ..results.result import Result
from .canvas import BACKED, LITERAL, SMALL, axes, explain, frameless, inches, remark
from .colours import INK, NEUTRAL, community_colours
from .order import Floats, Indices, community_places, largest_first, require_result, sizes_of

_MAX_NAMED = 30
_BAR_WIDTH = 0.05
_GAPS = 0.16
"""The maximum total height of a column's gaps, relative to that of its bars."""


@dataclass(frozen=True)
class Column:
    bar_of_node: Indices
    heights: Floats
    tops: Floats
    colours: list[str]
    names: list[str]
    gap: float
    node_height: float

    @classmethod
    def stacked(
        cls, bar_of_node: Indices, most: int, colours: list[str], names: list[str]
    ) -> Column:
        """Stack the bars around height 0, with a height of 1 for ``most`` nodes."""
        heights = np.bincount(bar_of_node, minlength=len(names)) / most
        gap = min(_GAPS / max(len(heights), 1), 0.03)
        ends = np.cumsum(heights + gap * (heights > 0)) - gap
        tops = ends - heights - ends.max(initial=0) / 2
        return cls(bar_of_node, heights, tops, colours, names, gap, 1 / most)


def hierarchy(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the levels as an alluvial diagram: each node flows between its main communities.

    Beyond a level's 30 largest communities, those with the same parent share a grey bar.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    require_result(result)
    ax = axes(ax, float(np.clip(2 + 1.5 * len(result.levels), 4, 9)))
    if not result.nodes:
        return explain(ax, "The result has no nodes.")
    columns = _columns(result)
    half_width = _BAR_WIDTH * max(len(columns) - 1, 1) ** 0.5 / 2

    everyone = np.arange(len(result.nodes))
    for x, (fine, coarse) in enumerate(pairwise(columns)):
        ax.add_collection(ribbons(fine, coarse, everyone, x + half_width, x + 1 - half_width))
    draw_bars(ax, columns, half_width)

    titles = [
        f"Level {depth}\n{counted(level.n_communities, 'community', 'communities')}"
        for depth, level in enumerate(result.levels)
    ]
    frameless(ax)
    ax.set_xticks(range(len(columns)), titles)
    ax.get_xticklabels()[result.best_index].set_fontweight("bold")
    ax.set_xlim(-7 * half_width, len(columns) - 1 + 7 * half_width)
    if any("" in column.names for column in columns):
        remark(ax, [f"Grey bars gather the communities beyond a level's {_MAX_NAMED} largest."])
    return ax


def draw_bars(ax: Axes, columns: list[Column], half_width: float) -> None:
    line = (SMALL - 1) / (72 * inches(ax)[1]) * (1 + _GAPS)
    for x, column in enumerate(columns):
        left, right = x - half_width, x + half_width
        spans = zip(column.tops, column.tops + column.heights, strict=True)
        bars = [[(left, a), (right, a), (right, b), (left, b)] for a, b in spans]
        ax.add_collection(PolyCollection(bars, facecolors=column.colours, linewidths=0, gid="bars"))
        side = -1 if x == 0 else 1
        for name, top, height in zip(column.names, column.tops, column.heights, strict=True):
            if name and height and height + column.gap >= line:
                ax.annotate(
                    name,
                    (x + side * half_width, top + height / 2),
                    (3 * side, 0),
                    textcoords="offset points",
                    ha="right" if side < 0 else "left",
                    va="center",
                    fontsize=SMALL - 1,
                    color=INK,
                    **BACKED,
                    **LITERAL,
                )
    reach = 0.01 - min(column.tops.min(initial=0) for column in columns)
    ax.set(ylim=(reach, -reach), yticks=[])


def _columns(result: Result) -> list[Column]:
    columns: list[Column] = []
    bars = np.zeros(0, dtype=np.int64)
    each_level = zip(
        result.levels, community_places(result), community_colours(result), strict=True
    )
    for depth, (level, places, colours) in reversed(list(enumerate(each_level))):
        sizes, titles = sizes_of(level), result.profiles(depth).titles
        named = np.isin(np.arange(len(sizes)), largest_first(sizes)[:_MAX_NAMED])
        keys = (bars[level.parents] if level.parents else 0) * (len(sizes) + 1)
        keys += np.where(named, places, len(sizes))
        _, firsts, bars = np.unique(keys, return_index=True, return_inverse=True)
        column = Column.stacked(
            bars[level.primary],
            len(level.nodes),
            [colours[first] if named[first] else NEUTRAL for first in firsts],
            [
                short(f"{first} {titles[first]}".strip(), 20) if named[first] else ""
                for first in firsts
            ],
        )
        columns.insert(0, column)
    return columns


def ribbons(
    fine: Column, coarse: Column, rows: Indices, left: float, right: float
) -> PolyCollection:
    """Join two columns. ``rows`` has the place in the first of each node of the second, or -1."""
    flows = np.zeros((len(fine.heights), len(coarse.heights)))
    np.add.at(
        flows, (fine.bar_of_node[rows[rows >= 0]], coarse.bar_of_node[rows >= 0]), fine.node_height
    )
    starts = fine.tops[:, None] + np.cumsum(flows, axis=1) - flows
    stops = coarse.tops + np.cumsum(flows, axis=0) - flows

    along = np.linspace(0, 1, 30)
    xs, eased = left + along * (right - left), along**2 * (3 - 2 * along)
    shapes, colours = [], []
    for source, target in np.argwhere(flows):
        upper = starts[source, target] * (1 - eased) + stops[source, target] * eased
        lower = upper + flows[source, target]
        shapes.append(np.column_stack([np.r_[xs, xs[::-1]], np.r_[upper, lower[::-1]]]))
        colours.append(fine.colours[source])
    drawn = PolyCollection(shapes, facecolors=colours, linewidths=0, alpha=0.45, gid="flows")
    drawn.set_rasterized(len(shapes) > 150)  # As paths they would bloat a vector file.
    return drawn
