"""Ranks the nodes that join communities."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..base.factors import indicator
from ..base.rows import canonical, strongest

if TYPE_CHECKING:
    from ..results.level import Level
    from ..results.result import Result


def bridge_nodes(result: Result, level: int | None = None) -> pd.DataFrame:
    """Return a row for every node, the strongest bridges first.

    Nodes that are in several communities come first. The rows are then sorted by
    ``shared_membership``, and then by ``bridge_strength``. The columns are:

    node, community
        The node and its main community.
    communities
        A tuple of all the communities that it is a member of.
    shared_membership
        The part of its membership that lies outside its main community.
    bridge_strength
        The summed absolute weight of its edges to nodes with another main community.
    bridges_to
        The community that receives most of that weight, if any does.
    membership_rank, strength_rank
        Its place by each measure, from 1; ties share the better place.

    Parameters
    ----------
    result
        What :func:`commdetect.detect` returned.
    level
        An index into the levels. By default the recommended one.
    """
    chosen = result.level(level)
    table = _measured(result, chosen)
    memberships = chosen.cover.indices.tolist()
    table.insert(0, "node", pd.Series(chosen.nodes, dtype=object))
    table.insert(
        2, "communities", [tuple(memberships[a:b]) for a, b in pairwise(chosen.cover.indptr)]
    )
    return _ordered(table, chosen).reset_index(drop=True)


def leading_bridges(result: Result, depth: int, most: int) -> pd.DataFrame:
    """Return the figures of the ``most`` leading bridges by each measure, indexed by position."""
    table = _measured(result, result.levels[depth])
    table = table[(table["shared_membership"] > 0) | (table["bridge_strength"] > 0)]
    table = _ordered(table, result.levels[depth])
    strong = table.index.isin(table["bridge_strength"].nlargest(most).index)
    return table[strong | (np.arange(len(table)) < most)]


def _measured(result: Result, level: Level) -> pd.DataFrame:
    own = indicator(level.primary, level.n_communities)
    edges = result.graph.adjacency.tocoo()
    crossing = level.primary[edges.row] != level.primary[edges.col]
    ends = edges.row[crossing], level.primary[edges.col[crossing]]
    outward = csr_array((np.abs(edges.data[crossing]), ends), shape=own.shape)
    target = strongest(outward)
    table = pd.DataFrame(
        {
            "community": level.primary.astype(np.int64),
            "shared_membership": canonical(level.memberships - level.memberships.multiply(own)).sum(
                axis=1
            ),
            "bridge_strength": outward.sum(axis=1),
            "bridges_to": pd.arrays.IntegerArray(target.astype(np.int64), mask=target < 0),
        }
    )
    for rank, measure in ("membership", "shared_membership"), ("strength", "bridge_strength"):
        table[f"{rank}_rank"] = table[measure].rank(method="min", ascending=False).astype(np.int64)
    return table


def _ordered(table: pd.DataFrame, level: Level) -> pd.DataFrame:
    in_one = np.diff(level.cover.indptr)[table.index] < 2
    return table.iloc[np.lexsort((table["strength_rank"], table["membership_rank"], in_one))]
