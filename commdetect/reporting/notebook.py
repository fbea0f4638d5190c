"""A result's display in a notebook: no script, and text in the colours of the notebook's theme."""

from __future__ import annotations

from functools import partial

from .. import plot
from ..results.result import Result
from .document import picture, render
from .summary import describe_input, describe_level

# Displaying a result should feel instant.
_MAX_NODES_DRAWN = 120


def notebook_html(result: Result) -> str:
    """Return HTML with the summary, levels, communities and a small network of ``result``."""
    drawn = 1 < len(result.nodes) <= _MAX_NODES_DRAWN
    return render(
        "notebook.html",
        result=result,
        described=describe_input(result),
        summary=describe_level(result, result.best_index),
        colours=plot.community_colours(result)[result.best_index],
        network=picture(partial(plot.network, result), (4.6, 4)) if drawn else None,
    )
