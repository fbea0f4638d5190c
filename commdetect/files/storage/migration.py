"""Brings a result that an earlier format held up to the present one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...results.result import Result

_STABILITY_TABLES = {"runs", "resampled", "levels", "nodes", "communities", "memberships", "counts"}


def from_version_1(result: Result) -> Result:
    """Fill the typed fields from ``details`` and ``notes``, where version 1 kept their values."""
    details, fitter = dict(result.details), result.options.get("factorizer", result.method)
    stability = details.get("stability")
    if isinstance(stability, dict) and stability.keys() >= _STABILITY_TABLES:
        result = replace(result, stability_tables=details.pop("stability"))
    if fitter == "poisson" and "priors" in details:
        state = {"priors": details["priors"], "drift": details.get("drift", 0.0)}
        result = replace(result, state=state, resolution=details.get("resolution"))
    if fitter == "ism":
        result = replace(result, state=details.get("embeddings"))
    if any(note.startswith("No structure was found") for note in result.notes):
        result = replace(result, verdict="no structure")
    if any(note.startswith("The graph is too small to test") for note in result.notes):
        result = replace(result, verdict="undecided")
    return replace(result, details=details)


STEPS: dict[int, Callable[[Result], Result]] = {1: from_version_1}
"""For each earlier version, what turns a result of that version into one of the next."""
