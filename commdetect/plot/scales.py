"""The figure of the levels' scores against their scale."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ..results.result import Result
from ..results.scales import Survey
from .canvas import SMALL, axes, explain
from .colours import INK, MUTED, NEUTRAL, PALETTE
from .order import require_result

# Each score's marker and colour.
_STYLES = {
    "stability": ("o", PALETTE[0]),
    "coverage": ("s", PALETTE[1]),
    "agreement": ("D", PALETTE[2]),
}


def levels(result: Result, ax: Axes | None = None, *, truth: Any = None) -> Axes:
    """Draw the scores of :meth:`Result.level_summary` against the number of communities.

    Each level is marked. If the method tried several resolutions, a grey area shows its own score
    for each, as a fraction of the best.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default, a new figure is created.
    truth
        Known communities of some or all nodes, or the name of a node attribute. Each level's
        agreement with them is then drawn too.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    table = require_result(result).level_summary(truth)
    ax = axes(ax, 6, 3.8)
    if not result.nodes:
        return explain(ax, "The result has no nodes.")
    counts = table["effective_communities"]
    ends = [counts.min(), counts.max()]
    if result.scales is not None:
        survey = Survey.of(result.scales)
        label = "The method's score of each scale"
        ax.fill_between(survey.counts, survey.scores, color=NEUTRAL, alpha=0.5, label=label)
        ends += [survey.counts[0], survey.counts[-1]]
    for name, (marker, colour) in _STYLES.items():
        if name in table:
            ax.plot(counts, table[name], marker=marker, ms=4.5, color=colour, label=name.title())

    ax.set(xscale="log", xlim=(min(ends) / 1.3, max(ends) * 1.3))
    ax.set_ylim(min(ax.get_ylim()[0], -0.03), 1.05)
    _mark_levels(ax, result, counts.tolist())
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(ends) < 300 * min(ends) else (1,)))
    ax.xaxis.set(major_formatter="{x:,g}", minor_formatter=NullFormatter())
    ax.set_xlabel("Effective number of communities", fontsize=SMALL + 1)
    ax.set_ylabel("Score", fontsize=SMALL + 1)
    ax.tick_params(labelsize=SMALL)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False, fontsize=SMALL
    )
    return ax


def _mark_levels(ax: Axes, result: Result, counts: list[float]) -> None:
    """Draw a line at each level, with its index above."""
    marks = {result.runner_up: ("Runner-up", "dashed"), result.best_index: ("Recommended", "solid")}
    for depth, count in enumerate(counts):
        name, style = marks.get(depth, (None, "dotted"))
        colour = INK if name else MUTED
        ax.axvline(count, color=colour, linestyle=style, linewidth=0.9, label=name, zorder=1)
    above = ax.secondary_xaxis("top")
    above.set_xticks(counts, list(map(str, range(len(counts)))))
    above.set_xlabel("Level", fontsize=SMALL + 1)
    above.minorticks_off()
    above.tick_params(length=0, labelsize=SMALL)
    above.spines[:].set_visible(False)
