"""The convergence figure."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..results.result import Result
from .canvas import SMALL, axes, explain
from .colours import MUTED, NEGATIVE, PALETTE
from .order import require_result


def convergence(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the loss at each step, on a log scale if it spans over two orders of magnitude.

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
    losses = require_result(result).loss_history
    ax = axes(ax, 5, 3.2)
    if not losses:
        return explain(ax, "The method records no loss.")
    dotted = None if len(losses) <= 30 else [-1]
    ax.plot(losses, color=PALETTE[0], linewidth=1.5, marker="o", markersize=3.5, markevery=dotted)
    if max(losses) > 100 * min(losses) > 0:
        ax.set_yscale("log")
    else:
        ax.ticklabel_format(axis="y", useOffset=False)
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True, min_n_ticks=1))
    ax.set_xlabel("Step", fontsize=SMALL + 1)
    ax.set_ylabel("Loss", fontsize=SMALL + 1)
    ax.tick_params(labelsize=SMALL)
    ax.yaxis.get_offset_text().set_fontsize(SMALL)
    ax.spines[["top", "right"]].set_visible(False)
    state, colour = ("Converged", MUTED) if result.converged else ("Not converged", NEGATIVE)
    said = f"{state}; final loss {losses[-1]:.6g}"
    ax.text(1, 1, said, transform=ax.transAxes, ha="right", va="top", size=SMALL, color=colour)
    return ax
