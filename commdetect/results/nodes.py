"""The table of nodes: each node's role in its community, and its outlier score."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..base.factors import indicator
from ..base.rows import ratio, shares
from ..data.graph import Graph
from ..data.views import Views, graph_of
from .level import Level
from .outliers import outlier_scores

if TYPE_CHECKING:
    from pandas import DataFrame

# From Guimerà and Amaral (2005): a hub's minimum within-community degree z-score, and the maximum
# participation coefficient of each role.
_HUB = 2.5
_ROLES = {"ultra-peripheral": 0.05, "peripheral": 0.62, "connector": 0.8, "kinless": np.inf}
_HUB_ROLES = {"provincial hub": 0.3, "connector hub": 0.75, "kinless hub": np.inf}


def node_summary(data: Graph | Views, level: Level) -> DataFrame:
    import pandas as pd

    index = pd.Index(level.nodes, name="node", tupleize_cols=False)
    return pd.DataFrame(node_figures(data, level), index)


def node_figures(data: Graph | Views, level: Level) -> dict[str, NDArray[Any]]:
    """Return the columns of the node summary as arrays, without the node labels."""
    z_scores, participation = _position(graph_of(data), level.primary)
    plain, hubs = (
        np.searchsorted(list(roles.values()), participation) for roles in (_ROLES, _HUB_ROLES)
    )
    codes = np.where(z_scores < _HUB, plain, len(_ROLES) + hubs)
    return {
        "community": level.primary.astype(np.int64),
        "id": np.array(level.ids, dtype=np.int64)[level.primary],
        "confidence": level.confidence,
        "role": np.array([*_ROLES, *_HUB_ROLES], dtype=object)[codes],
        "within_degree_z": z_scores,
        "participation": participation,
        "outlier_score": outlier_scores(data, level),
    }


def _position(
    graph: Graph, primary: NDArray[np.int32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the z-score of each node's weight inside its community, and its participation."""
    members = indicator(primary)
    links, sizes = graph.attraction @ members, np.bincount(primary)
    inside = (links * members).sum(axis=1)
    mean = (np.bincount(primary, inside) / sizes)[primary]
    deviation = np.sqrt(np.bincount(primary, (inside - mean) ** 2) / sizes)[primary]
    concentration = shares(links).power(2).sum(axis=1)
    # Treat a standard deviation at the level of rounding error as 0.
    z_scores = ratio(inside - mean, deviation * (deviation > 1e-9 * mean))
    return z_scores, np.where(concentration > 0, 1 - concentration, 0).clip(min=0)
