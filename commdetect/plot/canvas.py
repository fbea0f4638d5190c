"""Axes, text and keys in the one style of all figures."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from ..base.text import short
from .colours import MUTED

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which a label with ``$`` or ``_`` shows as it was typed."""
BACKED: dict[str, Any] = {"bbox": {"boxstyle": "round,pad=0.1", "fc": "#ffffffb0", "lw": 0}}
"""Text properties that keep a label readable over lines."""
SMALL = 8


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.8) -> Axes:
    """Return the user's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="compressed")[1]


def inches(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def explain(ax: Axes, reason: str) -> Axes:
    """Write on the axes why there is nothing to draw, instead of raising an error."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, reason, transform=ax.transAxes, ha="center", va="center", color=MUTED)
    return ax


def remark(ax: Axes, sentences: Sequence[str]) -> None:
    """Add a note below the figure, leaving the title free for the user."""
    if sentences:
        ax.annotate(
            "\n".join(fill(short(sentence, 300), 70) for sentence in sentences),
            (0.5, 0),
            (0, -3),
            xycoords=ax.xaxis.label,
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize=SMALL,
            color=MUTED,
            **LITERAL,
        )


def frameless(ax: Axes) -> None:
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.tick_params(length=0, labelsize=SMALL)


def colour_bar(ax: Axes, image: ScalarMappable, label: str) -> None:
    """Add a key as an inset, which takes no room from the user's other axes."""
    width, height = inches(ax)
    extent = float(np.clip(1.6 / height, 0.4, 1))
    inset = ax.inset_axes((1 + 0.12 / width, 1 - extent, 0.11 / width, extent))
    bar = ax.figure.colorbar(image, cax=inset)
    bar.set_label(label, fontsize=SMALL + 1)
    inset.spines[:].set_linewidth(0.4)
    inset.minorticks_off()
    inset.tick_params(length=2, width=0.4, labelsize=SMALL)
