"""Brings a result that an earlier format held up to the present one."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...data.graph import Graph
from ...data.views import Views
from ...results.result import Result

_STABILITY_TABLES = {"runs", "resampled", "levels", "nodes", "communities", "memberships", "counts"}
_FLIPPED = re.compile(
    r"(?:In views? (?P<views>.*): )?"
    r"Reverse-keyed nodes had the signs of their edges flipped: (?P<nodes>.*)\.",
    re.DOTALL,
)
_ESTIMATED = re.compile(r"\d+ items have .*, from .* correlations ")


def from_version_1(result: Result) -> Result:
    """Fill the typed fields from ``details`` and ``notes``, where version 1 kept their values."""
    details, fitter = dict(result.details), result.options.get("factorizer", result.method)
    stability = details.get("stability")
    if isinstance(stability, dict) and stability.keys() >= _STABILITY_TABLES:
        result = replace(result, stability_tables=details.pop("stability"))
    if fitter == "poisson" and "priors" in details:
        priors = details["priors"][min(result.best_index, len(details["priors"]) - 1)]
        state = {"priors": priors, "drift": details.get("drift", 0.0), "weights": "raw"}
        result = replace(result, state=state, resolution=details.get("resolution"))
    if fitter == "ism":
        result = replace(result, state=details.get("embeddings"))
    if any(note.startswith("No structure was found") for note in result.notes):
        result = replace(result, verdict="no structure")
    if any(note.startswith("The graph is too small to test") for note in result.notes):
        result = replace(result, verdict="undecided")
    data = _with_estimation(_with_reverse_keyed(result.data))
    return replace(result, details=details, data=_scaled(data))


def _with_estimation(data: Graph | Views) -> Graph | Views:
    if isinstance(data, Graph) and any(map(_ESTIMATED.match, data.notes)):
        return replace(data, estimated_with={})
    return data


def _scaled(data: Graph | Views) -> Graph | Views:
    """Version 1 scaled the columns of every table."""
    if isinstance(data, Graph):
        return data
    return replace(
        data, views=tuple(v if v.is_graph else replace(v, scale=True) for v in data.views)
    )


def _with_reverse_keyed(data: Graph | Views) -> Graph | Views:
    for note in filter(None, map(_FLIPPED.fullmatch, data.notes)):
        marked = _listed(data.nodes, note["nodes"])
        if isinstance(data, Graph):
            data = replace(data, reverse_keyed=marked)
            continue
        views = [
            replace(view, reverse_keyed=marked)
            if view.is_graph and (not note["views"] or f" {view.name!r}," in f" {note['views']},")
            else view
            for view in data.views
        ]
        data = replace(data, views=tuple(views))
    return data


def _listed(nodes: list[Hashable], names: str) -> NDArray[np.bool_]:
    """Mark the nodes in a list with commas. A label may hold a comma too, so longer go first."""
    marked, left = np.zeros(len(nodes), dtype=bool), f", {names}, "
    for at in sorted(range(len(nodes)), key=lambda at: -len(str(nodes[at]))):
        entry = f", {nodes[at]}, "
        marked[at] = entry in left
        left = left.replace(entry, ", ", 1)
    return marked


STEPS: dict[int, Callable[[Result], Result]] = {1: from_version_1}
"""For each earlier version, what turns a result of that version into one of the next."""
