"""Figures of a comparison. Each takes a metric, by default the main one, and returns the axes."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..base.errors import OptionError, suggest
from .statistics import (
    ALPHA,
    MIN_DATASETS,
    MIN_METHODS,
    choose_metric,
    friedman,
    mean_scores,
    metrics_of,
    pooled,
    ranks_by_dataset,
    swept_options,
    without_option,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_SCORES = "No run has a score."
_LONGEST_LABEL = 48


def score_heatmap(frame: pd.DataFrame, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the mean score of each method on each data set, with the best of a row in bold.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a metric. By default the first one in the table.
    ax
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    from ..plot.canvas import LITERAL, SMALL, axes, colour_bar, explain, frameless

    if (metric := choose_metric(frame, metric)) is None:
        return explain(axes(ax), _NO_SCORES)
    scores = mean_scores(pooled(frame), metric)
    ranks = scores.round(10).rank(axis=1, ascending=not metrics_of(frame)[metric]).to_numpy()
    height, width = scores.shape
    ax = axes(ax, 3.4 + 0.65 * width, 1.8 + 0.32 * height)
    colours = "Blues" if metrics_of(frame)[metric] else "Blues_r"
    image = ax.imshow(scores.to_numpy(), cmap=colours, aspect="auto")
    for (row, column), score in np.ndenumerate(scores.to_numpy()):
        scored = not np.isnan(score)
        dark = scored and np.mean(image.cmap(image.norm(score))[:3]) < 0.55
        ax.text(
            column,
            row,
            f"{score:z.3f}" if scored else "no score",
            color="white" if dark else "black",
            weight="bold" if ranks[row, column] == np.nanmin(ranks[row]) else "normal",
            ha="center",
            va="center",
            fontsize=SMALL,
        )
    ax.set_xticks(range(width), _labels(scores.columns), rotation=30, ha="right", **LITERAL)
    ax.set_yticks(range(height), _labels(scores.index), **LITERAL)
    frameless(ax)
    colour_bar(ax, image, f"mean {metric}")
    return ax


def score_against_time(
    frame: pd.DataFrame, metric: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a small mark for each method and data set, and a large one for each method's mean.

    The means are over the data sets on which every method that has any score has one.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a metric. By default the first one in the table.
    ax
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator

    from ..plot.canvas import axes, explain, remark
    from ..plot.colours import PALETTE

    ax = axes(ax, 7.2, 4.2)
    if (metric := choose_metric(frame, metric)) is None:
        return explain(ax, _NO_SCORES)
    scores = mean_scores(frame, metric).dropna(axis=1, how="all")
    times = mean_scores(frame[frame[metric].notna()], "time_s").reindex_like(scores)
    common, keys = ranks_by_dataset(frame, metric), []
    for method, colour, marker in zip(scores, cycle(PALETTE), cycle("osD^vP*"), strict=False):
        ax.scatter(times[method], scores[method], s=16, c=colour, marker=marker, alpha=0.45, lw=0)
        if method in common:
            time = np.exp(np.log(times.loc[common.index, method]).mean())
            score = scores.loc[common.index, method].mean()
            ax.scatter(time, score, s=90, c=colour, marker=marker, edgecolors="white", zorder=3)
        keys.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
    ax.set(xscale="log", xlabel="time (s)", ylabel=metric)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.spines[["top", "right"]].set_visible(False)
    _legend(ax, keys, scores.columns)
    if len(scores) > 1:
        remark(ax, [f"Small: each data set. Large: the mean over {len(common)} of them."])
    return ax


def score_against_option(
    frame: pd.DataFrame,
    metric: str | None = None,
    ax: Axes | None = None,
    *,
    option: str | None = None,
) -> Axes:
    """Draw a line for each method: its mean score at each value of a swept option.

    The mean, and the band of one standard deviation, are over the seeds of method and generator.
    Data sets that differ in anything else get lines of their own.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a metric. By default the first one in the table.
    ax
        The axes to draw on. By default, a new figure is created.
    option
        An option of a data set or method, such as "mixing". By default the first that was swept.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    from ..plot.canvas import axes, explain
    from ..plot.colours import PALETTE

    metric, swept = choose_metric(frame, metric), swept_options(frame)
    chosen = [name for name in swept if option in (None, name, name.partition("__")[2])]
    if option is not None and not chosen:
        raise OptionError(f"No option {option!r} took several numbers. {suggest(option, swept)}")
    ax = axes(ax, 7.2, 4.2)
    if metric is None or not chosen:
        return explain(ax, "No option took several numbers." if metric else _NO_SCORES)
    owner, _, name = chosen[0].partition("__")
    runs = frame.dropna(subset=[chosen[0], metric])
    labels = {"dataset": without_option(runs["dataset"], "seed"), "method": runs["method"]}
    labels[owner] = without_option(labels[owner], name)
    lines = labels["method"]
    if labels["dataset"].nunique() > 1:
        lines = lines + " on " + labels["dataset"]
    keys = []
    styles = zip(cycle(PALETTE), cycle("osD^vP*"), strict=False)
    for (_, own), (colour, marker) in zip(runs.groupby(lines, sort=False), styles, strict=False):
        scores = own.groupby(chosen[0])[metric]
        mean, sd = scores.mean(), scores.std().fillna(0)
        keys += ax.plot(mean.index, mean, color=colour, marker=marker, markersize=4)
        ax.fill_between(mean.index, mean - sd, mean + sd, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel=name, ylabel=metric)
    ax.spines[["top", "right"]].set_visible(False)
    _legend(ax, keys, pd.Index(lines.unique()))
    return ax


def _legend(ax: Axes, keys: list[Any], names: pd.Index) -> None:
    from ..plot.canvas import LITERAL, SMALL

    # Older matplotlib leaves out a label that starts with an underscore, so they are set after.
    layout: dict[str, Any] = {
        "loc": (1.02, 0),
        "ncols": 1 + len(keys) // 16,
        "frameon": False,
        "fontsize": SMALL,
    }
    legend = ax.legend(keys, ["x"] * len(keys), **layout)
    for text, label in zip(legend.get_texts(), _labels(names), strict=True):
        text.set(text=label, **LITERAL)


def critical_difference(
    frame: pd.DataFrame, metric: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the mean ranks, with a bar across each group that Nemenyi's test cannot tell apart.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a metric. By default the first one in the table.
    ax
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    from ..plot.canvas import LITERAL, SMALL, axes, explain, remark
    from ..plot.colours import INK, MUTED, PALETTE

    if (metric := choose_metric(frame, metric)) is None:
        return explain(axes(ax), _NO_SCORES)
    ranks, test = ranks_by_dataset(frame, metric).mean().sort_values(), friedman(frame, metric)
    count, groups = len(ranks), []
    if test is not None:
        # Without a difference overall, no pair counts as different.
        reach = test.critical_difference if test.p_value < ALPHA else np.inf
        groups = _groups(ranks.to_numpy(), reach)
    half, first_row = (count + 1) // 2, 1 + 0.4 * len(groups)
    labels = _labels(ranks.index)
    ax = axes(ax, 4.5 + 0.14 * max(map(len, labels)), 1.5 + 0.25 * (first_row + half))
    for place, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        left = place < half
        edge, row = (0.9, place) if left else (count + 0.1, count - 1 - place)
        ax.plot([rank, rank, edge], [0, first_row + row, first_row + row], color=MUTED, lw=0.8)
        ax.annotate(
            f"{label}  {rank:.2f}" if left else f"{rank:.2f}  {label}",
            (edge, first_row + row),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            color=INK,
            fontsize=SMALL + 1,
            **LITERAL,
        )
    for row, span in enumerate(groups):
        ax.plot(span, [0.5 + 0.4 * row] * 2, color=PALETTE[0], lw=4, solid_capstyle="round")
    ax.set(xlim=(0.9, count + 0.1), ylim=(first_row + half - 0.5, 0), yticks=[])
    ax.set_xticks(range(1, count + 1, 1 + count // 16))
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    said = f"No test: it needs {MIN_DATASETS} data sets and {MIN_METHODS} methods."
    if test is not None:
        said = (
            f"Friedman p = {test.p_value:.2g}; critical difference {test.critical_difference:.2f}"
        )
    remark(ax, [said])
    ax.set_xlabel(f"mean rank by {metric} (1 is best)")
    return ax


def _groups(ranks: np.ndarray, reach: float) -> list[tuple[float, float]]:
    """Return the ends of each longest run of sorted ranks that spans no more than ``reach``."""
    lasts = np.searchsorted(ranks, ranks + reach, "right") - 1
    return [
        (ranks[first], ranks[last])
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _labels(names: pd.Index) -> list[str]:
    from ..base.text import short_labels

    return short_labels(names, _LONGEST_LABEL)
