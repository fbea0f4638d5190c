"""The report of one result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .. import plot
from ..base.atomic import FilePath, require_writable
from ..base.errors import OptionError
from ..data.graph import Graph
from ..plot.order import require_result
from ..plot.scene import about_views, is_large
from ..resampling import Stability
from ..results.level import includes_confidence
from ..results.result import GIVEN, Result
from .document import picture, write_page
from .payload import about_omissions, contents, packed
from .summary import describe_input, describe_level
from .tables import MAX_BRIDGES, at_level
from .trust import MIN_CONFIDENCE, MIN_STABILITY, describe_doubts

_SCRIPTS = [
    f"{name}.js"
    for name in (
        *("data", "scenes", "camera", "painter", "lists"),
        *("tables", "result-tables", "panel", "explorer"),
    )
]
_MAX_PICTURED_LEVELS = 6
_MAX_NODES_FOR_SVG = 300


def write_report(
    result: Result,
    path: FilePath,
    stability: Stability | None = None,
    *,
    title: str | None = None,
    command: str | None = None,
    confidence: bool | None = None,
) -> None:
    """Write one HTML file that shows a result, and needs no network or other file.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    path
        The file to write.
    stability
        What :func:`commdetect.stability` returned, for this same result. By default the one that
        the result carries, if any.
    title
        The name of the data, for the heading.
    command
        The command line that gave the result, to be shown among the settings.
    confidence
        Whether to show how far to trust the levels, communities and nodes. By default only where
        that is quick: if the edges times the levels are at most 300,000.
    """
    require_result(result)
    if stability is None:
        stability = Stability.of(result)
    else:
        _require_same_fit(result, stability)
    require_writable(path)
    confidence = includes_confidence(result.levels, confidence)
    depths = range(len(result.levels))
    pictured = sorted(depths, key=lambda depth: abs(depth - result.best_index))
    pictured = pictured[: 1 if is_large(result) else _MAX_PICTURED_LEVELS] if result.nodes else []
    by_level = [_level_figures(result, depth) if depth in pictured else {} for depth in depths]
    levels = [
        {
            "depth": depth,
            "size": result.levels[depth].n_communities,
            "colours": colours,
            "summary": describe_level(result, depth),
            "doubts": describe_doubts(result, depth) if confidence else "",
            "stability": None
            if stability is None
            else at_level(stability.levels, depth)["stability"].item(),
            "figures": by_level[depth],
        }
        for depth, colours in enumerate(plot.community_colours(result))
    ]
    write_page(
        path,
        "result.html",
        _SCRIPTS,
        title=title,
        command=command,
        result=result,
        stability=stability,
        described=describe_input(result),
        remarks=[*result.notes, *about_views(result)],
        large=is_large(result),
        levels=levels,
        keyed=result.graph.reverse_keyed is not None and result.graph.reverse_keyed.any(),
        omissions=about_omissions(result),
        most_bridges=MAX_BRIDGES,
        figures=_shared_figures(result),
        confidence=confidence and bool(result.nodes),
        least_stability=MIN_STABILITY,
        least_confidence=MIN_CONFIDENCE,
        scores=picture(partial(plot.levels, result), (4.2, 2.3)) if confidence else None,
        payload=packed(contents(result, stability, confidence)) if result.nodes else "",
        call=_call(result),
    )


def _require_same_fit(result: Result, stability: object) -> None:
    if not isinstance(stability, Stability):
        raise OptionError(
            f"stability must be what commdetect.stability returns, not {type(stability).__name__}."
        )
    other = stability.result
    if (other.nodes, len(other.levels)) != (result.nodes, len(result.levels)) or not all(
        np.array_equal(ours.primary, theirs.primary) and ours.n_communities == theirs.n_communities
        for ours, theirs in zip(result.levels, other.levels, strict=True)
    ):
        raise OptionError(
            f"The stability describes other communities ({other.method}, seed {other.seed}) than "
            f"this result's ({result.method}, seed {result.seed}). Write the report of "
            "stability.result instead."
        )


def _level_figures(result: Result, depth: int) -> dict[str, str]:
    def of(draw: Callable[..., Any], width: float, height: float) -> str:
        return picture(partial(draw, result, level=depth), (width, height))

    figures = {"memberships": of(plot.memberships, 3.8, 4.2)}
    if result.graph.n_edges:
        figures["adjacency"] = of(plot.adjacency, 4.2, 4.2)
    if (views := result.levels[depth].loadings.get("views")) is not None:
        figures["view_loadings"] = of(plot.view_loadings, 4.2, min(0.6 + 0.3 * len(views), 4.2))
    if len(result.nodes) <= _MAX_NODES_FOR_SVG:
        # Above 50 nodes, the figure's area grows with their number, so that every label fits.
        room = max(len(result.nodes) / 50, 1) ** 0.5
        figures["network"] = of(partial(plot.network, labels=True), 6 * room, 5.4 * room)
    return figures


def _shared_figures(result: Result) -> dict[str, str]:
    figures = {}
    if len(result.levels) > 1 and result.nodes:
        width = max(5, 1.1 * len(result.levels))
        figures["hierarchy"] = picture(partial(plot.hierarchy, result), (width, 3.4))
    if len(result.loss_history) > 1:
        figures["convergence"] = picture(partial(plot.convergence, result), (4.4, 3.2))
    return figures


def _call(result: Result) -> str:
    """Return the Python that repeats the run, with every default written out."""
    if result.method == GIVEN:
        reading = {name: value for name, value in result.options.items() if name != "ranks"}
        return _spelt("from_labels", "data, labels", reading)
    settings = {"method": result.method, "seed": result.seed, **result.options}
    if isinstance(result.data, Graph) and (estimated := result.data.estimated_with):
        network = _spelt("partial_correlation_network", "data", estimated)
        return _spelt("detect", network.replace("\n", "\n    "), settings)
    return _spelt("detect", "data", settings)


def _spelt(function: str, arguments: str, settings: Mapping[str, Any]) -> str:
    lines = [f"    {name}={value!r}," for name, value in settings.items()]
    return "\n".join([f"commdetect.{function}(", f"    {arguments},", *lines, ")"])
