"""The hierarchy figure."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..base.text import short
from ..results.level import counted
from ..results.result import Result
from .canvas import BACKED, LITERAL, SMALL, axes, explain, frameless, inches, remark
from .colours import INK, NEUTRAL, community_colours
from .order import Floats, Indices, community_places, largest_first, require_result, sizes_of

_MAX_NAMED = 30
_BAR_WIDTH = 0.05
_GAPS = 0.16
"""The most height that a column's gaps take, where that of its bars is 1."""


@dataclass(frozen=True)
class _Column:
    bar_of_node: Indices
    heights: Floats
    tops: Floats
    colours: list[str]
    names: list[str]
    gap: float


def hierarchy(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the levels as an alluvial diagram: each node flows between its main communities.

    Beyond a level's 30 largest communities, those with the same parent share a grey bar.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default those of a new figure.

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

    for x, (fine, coarse) in enumerate(pairwise(columns)):
        ax.add_collection(_ribbons(fine, coarse, x + half_width, x + 1 - half_width))
    line = (SMALL - 1) / (72 * inches(ax)[1]) * (1 + _GAPS)
    for x, column in enumerate(columns):
        ax.bar(x, column.heights, 2 * half_width, column.tops, color=column.colours, linewidth=0)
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

    titles = [
        f"Level {depth}\n{counted(level.n_communities, 'community', 'communities')}"
        for depth, level in enumerate(result.levels)
    ]
    frameless(ax)
    ax.set_xticks(range(len(columns)), titles)
    ax.get_xticklabels()[result.best_index].set_fontweight("bold")
    reach, margin = 0.01 - min(column.tops.min() for column in columns), 7 * half_width
    ax.set(xlim=(-margin, len(columns) - 1 + margin), ylim=(reach, -reach), yticks=[])
    if any("" in column.names for column in columns):
        remark(ax, [f"Grey bars gather the communities beyond a level's {_MAX_NAMED} largest."])
    return ax


def _columns(result: Result) -> list[_Column]:
    columns: list[_Column] = []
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
        heights = np.bincount(bars, sizes) / len(level.nodes)
        gap = min(_GAPS / len(heights), 0.03)
        tops = np.cumsum(heights + gap * (heights > 0)) - heights - gap
        column = _Column(
            bars[level.primary],
            heights,
            tops - (tops[-1] + heights[-1]) / 2,
            [colours[first] if named[first] else NEUTRAL for first in firsts],
            [
                short(f"{first} {titles[first]}".strip(), 20) if named[first] else ""
                for first in firsts
            ],
            gap,
        )
        columns.insert(0, column)
    return columns


def _ribbons(fine: _Column, coarse: _Column, left: float, right: float) -> PolyCollection:
    flows = np.zeros((len(fine.heights), len(coarse.heights)))
    np.add.at(flows, (fine.bar_of_node, coarse.bar_of_node), 1 / len(fine.bar_of_node))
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
    ribbons = PolyCollection(shapes, facecolors=colours, linewidths=0, alpha=0.45, gid="flows")
    ribbons.set_rasterized(len(shapes) > 150)  # As paths they would bloat a vector file.
    return ribbons
