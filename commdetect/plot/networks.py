"""The network figure."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Wedge
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ..base.errors import OptionError
from ..base.text import short, short_labels
from ..base.wording import counted
from ..results.result import Result
from .canvas import BACKED, LITERAL, SMALL, axes, explain, frameless, inches, remark
from .colours import INK, NEGATIVE, NEUTRAL, PALETTE, POSITIVE, community_colours
from .order import Floats, depth_of, largest_first, sizes_of, strongest_in_rows
from .scene import MAX_NODES, MAX_SLICES, Scene, about_edges, community_scene, is_large, node_scene

_MAX_LABELS = 60
_MAX_COMMUNITIES = 300
_DASHES = (0, (3, 1.5))
# Where a label may stand beside its disc, in order of preference.
_SIDES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])


def network(
    result: Result,
    ax: Axes | None = None,
    *,
    level: int | None = None,
    labels: bool | None = None,
    legend: bool = True,
    positions: Mapping[Hashable, Sequence[float]] | None = None,
    seed: int = 0,
) -> Axes:
    """Draw the network, with each node a pie of its memberships and negative edges dashed.

    Above 2,000 nodes, draw the community graph: a disc for each community, with an area
    proportional to its size, and lines for the summed weights between them.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default, a new figure is created.
    level
        An index into ``result.levels``; by default the recommended level.
    labels
        Whether to name the nodes. By default they are named if there are at most 60.
    legend
        Whether to add a key to the colours and lines.
    positions
        Your own ``{node: (x, y)}``, as networkx's layouts return it.
    seed
        The random seed of the layout. All levels of a result have the same layout of nodes.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    depth = depth_of(result, level)
    shown, colours = result.levels[depth], community_colours(result)[depth]
    by_size, remarks = largest_first(sizes_of(shown)), about_edges(result)
    if is_large(result):
        if positions is not None:
            raise OptionError(
                f"positions places nodes, but a result of {len(result.nodes):,} nodes (over "
                f"{MAX_NODES:,}) is drawn as its community graph. Leave positions out."
            )
        scene = community_scene(result, depth, seed, _MAX_COMMUNITIES)
        names: Sequence[object] = by_size[:_MAX_COMMUNITIES].tolist()
        pies = csr_array(np.eye(len(names)))
        fills = [colours[community] for community in by_size[:_MAX_COMMUNITIES]]
        part = f"the {len(names)} largest of " if len(names) < len(colours) else ""
        whole = counted(len(colours), "community", "communities")
        remarks.append(f"Discs are {part}{whole}; area shows size.")
    else:
        scene, names, fills = node_scene(result, seed), result.nodes, colours
        pies = strongest_in_rows(shown.memberships, MAX_SLICES)
        if positions is not None and names:
            scene = _moved(scene, result.nodes, positions)

    ax = axes(ax, 7, 5.6)
    if not names:
        return explain(ax, "The result has no nodes.")
    if len(scene.ends) < scene.n_links:
        remarks.append(
            f"Lines show {len(scene.ends):,} of {scene.n_links:,} links: each disc's strongest."
        )
    labelled = len(names) <= _MAX_LABELS if labels is None else labels
    scale = _frame(ax, scene, 3 if labelled and not is_large(result) else 1)
    _draw_lines(ax, scene)
    _draw_pies(ax, scene, pies, fills, scale)
    if is_large(result):
        if labels is not False:
            _draw_numbers(ax, scene, list(map(str, names)), fills, scale)
    elif labelled:
        texts, flipped = short_labels(names), result.graph.reverse_keyed
        if flipped is not None:
            for at in np.flatnonzero(flipped):
                texts[at] += " (R)"
        _draw_labels(ax, scene, texts, scale)
    if legend:
        listed, called = [c for c in by_size if colours[c] != NEUTRAL], result.profiles(depth).names
        keys = {f"{c}: {short(called[c], 40)}": colours[c] for c in sorted(listed[: len(PALETTE)])}
        _draw_legend(ax, scene, keys, len(listed))
    remark(ax, remarks)
    return ax


def _moved(
    scene: Scene, nodes: list[Hashable], positions: Mapping[Hashable, Sequence[float]]
) -> Scene:
    for node in nodes:
        if np.shape(positions.get(node, ())) != (2,) or not np.isfinite(positions[node]).all():
            raise OptionError(f"positions has no finite (x, y) for node {node!r}. Give each one.")
    points = np.array([positions[node] for node in nodes], dtype=np.float64)
    radius = (np.ptp(points, axis=0).max() or 1) / (6.5 * np.sqrt(len(nodes)) + 8)
    if len(nodes) > 1:
        usual_gap = np.median(KDTree(points).query(points, k=2)[0][:, 1])
        radius = np.clip(usual_gap / 2.2, radius / 2, radius)
    return replace(scene, points=points, radii=np.full(len(nodes), radius))


def _frame(ax: Axes, scene: Scene, margin: float) -> float:
    """Fit the axes to the scene, and return about how many points one of its units takes."""
    reach = scene.radii[:, None] + margin * scene.radii.min() * np.array([1, 0.6])
    low, high = (scene.points - reach).min(axis=0), (scene.points + reach).max(axis=0)
    # A handful of nodes should not swell to fill the figure.
    slack = np.maximum(20 * scene.radii.min() - (high - low), 0) / 2
    low, high = low - slack, high + slack
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], aspect="equal")
    frameless(ax)
    return float(72 * min(inches(ax) / (high - low)))


def _draw_lines(ax: Axes, scene: Scene) -> None:
    widths, opacities = scene.widths, scene.opacities
    for chosen, colour, style, name in (
        (scene.weights > 0, POSITIVE, "solid", "positive edges"),
        (scene.weights < 0, NEGATIVE, _DASHES, "negative edges"),
    ):
        if chosen.any():
            lines = LineCollection(
                list(scene.points[scene.ends[chosen]]),
                colors=to_rgba_array(colour, opacities[chosen]),
                linewidths=widths[chosen],
                linestyles=[style],
                gid=name,
                zorder=1,
            )
            ax.add_collection(lines, autolim=False)


def _draw_pies(ax: Axes, scene: Scene, pies: csr_array, colours: list[str], scale: float) -> None:
    slices: list[Circle | Wedge] = []
    fills, rims = [], []
    for point, radius, (start, stop) in zip(
        scene.points, scene.radii, pairwise(pies.indptr), strict=True
    ):
        rims.append(Circle(point, radius))
        order = start + largest_first(pies.data[start:stop])
        angles = 90 - 360 * np.cumsum([0, *pies.data[order], 1 - pies.data[order].sum()])
        named = [*(colours[community] for community in pies.indices[order]), NEUTRAL]
        for (high, low), colour in zip(pairwise(angles), named, strict=True):
            if high - low > 0.01:
                whole = high - low > 359.99
                slices.append(Circle(point, radius) if whole else Wedge(point, radius, low, high))
                fills.append(colour)
    rim = float(np.clip(scale * np.median(scene.radii) / 14, 0.15, 0.7))
    for patches in (
        PatchCollection(slices, facecolors=fills, linewidths=0, zorder=2, gid="pies"),
        PatchCollection(rims, facecolors="none", edgecolors=INK, linewidths=rim, zorder=3),
    ):
        ax.add_collection(patches, autolim=False)


def _draw_labels(ax: Axes, scene: Scene, names: list[str], scale: float) -> None:
    """Put each name on the side of its disc where it covers least."""
    size = SMALL + 0.5 if len(names) <= 30 else SMALL - 1
    centres, halves = scene.points, np.column_stack([scene.radii, scene.radii])
    for point, radius, name in zip(scene.points, scene.radii, names, strict=True):
        half = np.array([0.29 * len(name), 0.55]) * size / scale
        anchors = point + _SIDES / np.hypot(*_SIDES.T)[:, None] * (radius + 2 / scale)
        middles = anchors + _SIDES * half
        side = int(np.argmin(_covered(middles, half, centres, halves).round(6)))
        centres, halves = np.vstack([centres, middles[side]]), np.vstack([halves, half])
        x, y = anchors[side]
        ax.text(
            x,
            y,
            name,
            ha=("right", "center", "left")[_SIDES[side, 0] + 1],
            va=("top", "center", "bottom")[_SIDES[side, 1] + 1],
            fontsize=size,
            color=INK,
            zorder=4,
            **BACKED,
            **LITERAL,
        )
    # Widen the axes, or a long name would run into the legend.
    sides = np.concatenate([ax.get_xlim(), (centres - halves)[:, 0], (centres + halves)[:, 0]])
    ax.set_xlim(sides.min(), sides.max())


def _draw_numbers(
    ax: Axes, scene: Scene, numbers: list[str], fills: list[str], scale: float
) -> None:
    """Write each community's number in its disc, if it fits."""
    dark = to_rgba_array(fills)[:, 1] < 0.49  # Green decides most of a colour's lightness.
    for at, ((x, y), number) in enumerate(zip(scene.points, numbers, strict=True)):
        if scene.radii[at] * scale > 2 + 2 * len(number):
            colour = "white" if dark[at] else INK
            ax.text(x, y, number, ha="center", va="center_baseline", size=SMALL - 1, color=colour)


def _covered(middles: Floats, half: Floats, centres: Floats, halves: Floats) -> Floats:
    """Return the area that a box at each of ``middles`` shares with the other boxes."""
    low = np.maximum(middles[:, None] - half, centres - halves)
    high = np.minimum(middles[:, None] + half, centres + halves)
    return np.maximum(high - low, 0).prod(axis=2).sum(axis=1)


def _draw_legend(ax: Axes, scene: Scene, colours: dict[str, str], n_communities: int) -> None:
    keys = [
        Line2D([], [], ls="", marker="o", ms=7, mfc=colour, mec=INK, mew=0.5, label=name)
        for name, colour in colours.items()
    ]
    if n_communities > len(colours):
        keys.append(Line2D([], [], ls="", label=f"and {n_communities - len(colours):,} smaller"))
    if (scene.weights < 0).any():
        keys.append(Line2D([], [], color=POSITIVE, label="Positive edge"))
        keys.append(Line2D([], [], color=NEGATIVE, ls=_DASHES, label="Negative edge"))
    if keys:
        legend = ax.legend(
            handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=SMALL
        )
        for text in legend.get_texts():
            text.set(**LITERAL)
