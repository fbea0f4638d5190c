"""Which communities and nodes a report calls doubtful, and why."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.wording import counted
from ..plot.order import Indices
from ..results.level import Level
from ..results.nodes import node_figures
from ..results.result import Result
from .summary import listed

MIN_STABILITY = 0.5
"""A community is doubtful below this stability."""
MIN_CONFIDENCE = 75
"""In percent: a node is doubtful if it is misplaced more often than one time in four."""
_MAX_NAMED = 8


def doubtful_communities(level: Level) -> NDArray[np.bool_]:
    """Mark the unstable communities. One that holds the whole graph is never doubtful."""
    stability = level.assessment().stability
    return (stability < MIN_STABILITY) & (np.isfinite(stability).sum() > 1)


def percent(shares: Any) -> Indices:
    return np.rint(100 * np.asarray(shares)).astype(np.int64)


def describe_doubts(result: Result, depth: int) -> str:
    """Return a sentence on what is doubtful at a level, or "" if nothing is."""
    level, parts = result.levels[depth], []
    communities = np.flatnonzero(doubtful_communities(level)).tolist()
    nodes = np.flatnonzero(percent(level.confidence) < MIN_CONFIDENCE)
    for found, total, *nouns in (
        (communities, level.n_communities, "community", "communities"),
        ([level.nodes[at] for at in nodes.tolist()], len(level.nodes), "node", "nodes"),
    ):
        if found:
            names = f" ({listed(found)})" if len(found) <= _MAX_NAMED else ""
            parts.append(f"{len(found):,} of {counted(total, *nouns)}{names}")
    return f"Doubtful at this level: {', and '.join(parts)}." if parts else ""


def page_trust(result: Result, depth: int, order: Indices) -> dict[str, Any]:
    """Return a level's figures for the page's script, with the nodes in the page's ``order``."""
    level = result.levels[depth]
    nodes = {name: each[order] for name, each in node_figures(result.data, level).items()}
    roles, role_names = pd.factorize(nodes["role"])
    return {
        "confidence": percent(nodes["confidence"]),
        "leastConfidence": MIN_CONFIDENCE,
        "outlier": percent(nodes["outlier_score"]),
        "roles": roles,
        "roleNames": role_names.tolist(),
        "stability": level.assessment().stability,
        "pValues": level.assessment().p_values,
        "doubtful": doubtful_communities(level),
    }
