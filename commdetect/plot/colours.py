"""One colour for each community, related from level to level."""

from __future__ import annotations

import numpy as np

from ..results.result import Result
from .order import Indices, largest_first, rank_within, sizes_of

# Okabe and Ito's seven, then five of Paul Tol's: both were made for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#aa3377", "#666633", "#99ddff", "#663333"),
)
NEUTRAL = "#c4c8cd"
INK = "#1f2933"
MUTED = "#616e7c"
POSITIVE = "#52606d"
NEGATIVE = "#c2182b"

# The share of white (above 0) or black (below 0) in each further community of one hue.
_TONES = (0.0, 0.5, -0.4, 0.25, -0.2, 0.7, -0.55)


def community_colours(result: Result) -> list[list[str]]:
    """Return a hex colour for each community of each level.

    The communities of the recommended level get different hues, as far as the palette goes. A
    finer community is a shade of its parent, and a coarser one has the hue of its largest part.
    A lone node outside the model, such as an isolated one, is grey.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    """
    colours = []
    for level, hues in zip(result.levels, _hues(result), strict=True):
        sizes = sizes_of(level)
        chosen = SHADES[hues, rank_within(hues, sizes) % len(_TONES)]
        colours.append(np.where((level.columns < 0) & (sizes == 1), NEUTRAL, chosen).tolist())
    return colours


def _hues(result: Result) -> list[Indices]:
    levels, anchor = result.levels, result.best_index
    while anchor and np.count_nonzero(levels[anchor].columns >= 0) < 2:
        anchor -= 1
    hues = {anchor: np.argsort(largest_first(sizes_of(levels[anchor]))) % len(PALETTE)}
    for depth in reversed(range(anchor)):
        hues[depth] = hues[depth + 1][levels[depth].parents or []]
    for depth in range(anchor + 1, len(levels)):
        finer = levels[depth - 1]
        parents = np.array(finer.parents, dtype=np.int64)
        heirs = rank_within(parents, sizes_of(finer)) == 0
        own = np.full(levels[depth].n_communities, -1)
        own[parents[heirs]] = hues[depth - 1][heirs]
        childless = own < 0
        rarest = np.argsort(np.bincount(own[~childless], minlength=len(PALETTE)), kind="stable")
        own[childless] = np.resize(rarest, childless.sum())
        hues[depth] = own
    return [hues[depth] for depth in range(len(levels))]


def _toned(colour: str, tone: float) -> str:
    goal = 255 if tone > 0 else 0
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(value + (goal - value) * abs(tone)) for value in channels).hex()


SHADES = np.array([[_toned(hue, tone) for tone in _TONES] for hue in PALETTE])
