"""The figures that show a matrix: memberships, adjacency and view loadings."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from scipy.sparse import csr_array, diags_array

from ..base.factors import indicator
from ..base.text import short_labels
from ..results.result import Result
from .canvas import LITERAL, SMALL, axes, colour_bar, explain, frameless, inches, remark
from .colours import INK, NEGATIVE, community_colours
from .order import Floats, Indices, depth_of, main_communities, node_order
from .scene import about_edges

_MAX_CELLS = 300
_MAX_COLUMNS = 40
_MAX_WRITTEN = 12
_BLUES = ["#ffffff", "#9db8d2", "#44709d", "#14304f"]
_SEQUENTIAL = LinearSegmentedColormap.from_list("strength", _BLUES)
_DIVERGING = LinearSegmentedColormap.from_list("sign", [NEGATIVE, "#d9676c", "#edb3b0", *_BLUES])


def memberships(result: Result, ax: Axes | None = None, *, level: int | None = None) -> Axes:
    """Draw a heat map of the memberships, as nodes × communities.

    A node's name is bold if it is in several communities.

    A large result shows its 40 largest communities and their nodes, averaged into 300 rows.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default, a new figure is created.
    level
        An index into the levels. By default the recommended one.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    depth = depth_of(result, level)
    shown = result.levels[depth]
    ax = axes(ax, 5.4, float(np.clip(1.2 + 0.16 * len(result.nodes), 3, 7)))
    if not result.nodes:
        return explain(ax, "The result has no nodes.")
    columns = main_communities(result, depth, _MAX_COLUMNS)
    rows = node_order(result, depth, nested=False)
    rows = rows[np.isin(shown.primary[rows], columns)]
    cells = (_averaging(len(rows)) @ shown.memberships[rows][:, columns]).toarray()

    _show(ax, cells, (len(columns), len(rows)), Normalize(0, 1), "Membership")
    _name_columns(ax, result, depth, columns, shown.n_communities)
    if _name_rows(ax, result.nodes, rows, "nodes"):
        n_joined = np.diff(shown.cover.indptr)[rows]
        for name, count in zip(ax.get_yticklabels(), n_joined, strict=True):
            name.set_fontweight("bold" if count > 1 else "normal")
        _write_values(ax, cells, 1)
    if len(columns) <= _MAX_WRITTEN:
        rules = [[(0, at), (len(columns), at)] for at in _breaks(shown.primary[rows])]
        ax.add_collection(LineCollection(rules, colors=INK, linewidths=0.3))
    return ax


def adjacency(result: Result, ax: Axes | None = None, *, level: int | None = None) -> Axes:
    """Draw the adjacency matrix, ordered so that each community is a block.

    Negative weights are red. Above 300 nodes, each cell is the mean weight between two ranges of
    consecutive nodes.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default, a new figure is created.
    level
        An index into the levels. By default the recommended one.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    depth = depth_of(result, level)
    graph, ax = result.graph, axes(ax, 6.4, 5.6)
    if not graph.n_edges:
        return explain(ax, "The result has no edges.")
    order = node_order(result, depth)
    averaging = _averaging(len(order))[:, np.argsort(order)]
    cells = (averaging @ graph.adjacency @ averaging.T).toarray()
    top, binned = np.abs(cells).max() or 1, len(order) > _MAX_CELLS

    norm = Normalize(-top if graph.is_signed else 0, top)
    if not graph.is_signed and top > 10 * np.median(cells[cells > 0]):
        norm = LogNorm(np.clip(np.median(cells[cells > 0]) / 3, top / 1e6, top / 100), top)
    key = "Mean weight" if binned else "Weight" if graph.is_weighted or graph.is_signed else None
    _show(ax, cells, (len(order), len(order)), norm, key)
    ax.set_aspect("equal")
    if _name_rows(ax, result.nodes, order, "nodes"):
        size = ax.get_yticklabels()[0].get_fontsize()
        texts = [label.get_text() for label in ax.get_yticklabels()]
        ax.set_xticks(np.arange(len(texts)) + 0.5, texts, rotation=90, fontsize=size, **LITERAL)
    else:
        ax.set_xticks([])

    primary, colours = result.levels[depth].primary[order], community_colours(result)[depth]
    blocks = [(a, b) for a, b in pairwise(_breaks(primary)) if b - a >= len(order) / _MAX_CELLS]
    squares = [[(a, a), (a, b), (b, b), (b, a)] for a, b in blocks]
    edges = [colours[primary[start]] for start, _ in blocks]
    width = 1.4 if len(blocks) <= _MAX_COLUMNS else 0.5
    outlines = PolyCollection(squares, facecolors="none", edgecolors=edges, linewidths=width)
    outlines.set(clip_on=False, zorder=3)
    ax.add_collection(outlines)
    remark(ax, about_edges(result))
    return ax


def view_loadings(result: Result, ax: Axes | None = None, *, level: int | None = None) -> Axes:
    """Draw a heat map of views × communities: how strongly each view supports each community.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    ax
        The axes to draw on. By default, a new figure is created.
    level
        An index into the levels. By default the recommended one.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    depth = depth_of(result, level)
    shown, table = result.levels[depth], result.levels[depth].loadings.get("views")
    ax = axes(ax, 6.4, float(np.clip(1.2 + 0.4 * (0 if table is None else len(table)), 2.2, 7)))
    modelled = np.count_nonzero(shown.columns >= 0)
    if table is None or not modelled:
        return explain(ax, "The result has no view loadings.")
    columns = main_communities(result, depth, _MAX_COLUMNS)
    columns = columns[shown.columns[columns] >= 0]
    cells = table.to_numpy(dtype=np.float64)[:, shown.columns[columns]]
    top = np.nanmax(np.abs(cells), initial=0) or 1

    norm = Normalize(-top if (cells < 0).any() else 0, top)
    _show(ax, cells, (len(columns), len(cells)), norm, "Loading")
    _name_columns(ax, result, depth, columns, int(modelled))
    if _name_rows(ax, table.index.tolist(), np.arange(len(table)), "views"):
        _write_values(ax, cells, top)
    return ax


def _averaging(n: int) -> csr_array:
    """Return the matrix that averages n rows in runs, so that at most _MAX_CELLS remain."""
    runs = indicator(np.arange(n) * min(n, _MAX_CELLS) // n).T
    return csr_array(diags_array(1 / runs.sum(axis=1)) @ runs)


def _breaks(labels: Indices) -> Indices:
    """Return where each run of equal labels starts, and the end."""
    return np.flatnonzero(np.diff(labels, prepend=-1, append=-1))


def _show(ax: Axes, cells: Floats, size: tuple[int, int], norm: Normalize, key: str | None) -> None:
    shades = _DIVERGING if (norm.vmin or 0) < 0 else _SEQUENTIAL
    extent = (0, size[0], size[1], 0)
    image = ax.imshow(cells, shades, norm, aspect="auto", extent=extent, interpolation="none")
    frameless(ax)
    ax.spines[:].set(visible=True, linewidth=0.4, color=INK)
    if key:
        colour_bar(ax, image, key)


def _name_rows(ax: Axes, names: Sequence[object], rows: Indices, what: str) -> bool:
    """Name each row if there is room, and say whether there was."""
    size = min(72 * inches(ax)[1] / len(rows) / 1.15, SMALL)
    if size < 5:
        ax.set_yticks([])
        averaged = f", averaged into {_MAX_CELLS} rows" if len(rows) > _MAX_CELLS else ""
        ax.set_ylabel(f"{len(rows):,} {what}{averaged}", fontsize=SMALL + 1)
        return False
    texts = short_labels(names[row] for row in rows)
    ax.set_yticks(np.arange(len(rows)) + 0.5, texts, fontsize=size, **LITERAL)
    return True


def _name_columns(ax: Axes, result: Result, depth: int, communities: Indices, total: int) -> None:
    """Put each community's colour, number and any title below its column."""
    colours, titles = community_colours(result)[depth], result.profiles(depth).titles
    (width, height), count = inches(ax), len(communities)
    low, high = -0.13 / height, -0.03 / height
    boxes = [[(x, low), (x + 1, low), (x + 1, high), (x, high)] for x in range(count)]
    strip = PolyCollection(boxes, facecolors=[colours[c] for c in communities], edgecolors="white")
    strip.set(transform=ax.get_xaxis_transform(), clip_on=False)
    ax.add_collection(strip, autolim=False)
    room = 72 * width / count
    texts = short_labels(f"{c} {titles[c]}".strip() for c in communities)
    crowded, size = room < 0.7 * SMALL * max(map(len, texts)), min(SMALL, 0.95 * room)
    rotation = 90 if crowded else 0
    ax.set_xticks(np.arange(count) + 0.5, texts, rotation=rotation, fontsize=size, **LITERAL)
    ax.tick_params(axis="x", pad=13)
    part = f" (the {count} largest of {total:,})" if count < total else ""
    ax.set_xlabel(f"Community{part}", fontsize=SMALL + 1)


def _write_values(ax: Axes, cells: Floats, top: float) -> None:
    """Write the values that are not negligible into their cells, if there is room."""
    if cells.shape[1] > min(_MAX_WRITTEN, 3 * inches(ax)[0]):
        return
    size = min(float(ax.get_yticklabels()[0].get_fontsize()), SMALL - 1)
    for row, column in np.argwhere(np.abs(cells) >= 0.005 * top):
        value = cells[row, column]
        text = f"{value:.2f}" if 0.5 <= top < 10 else f"{value:.2g}"
        colour = "white" if abs(value) > 0.5 * top else INK
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size, color=colour)
