"""Ranks the nodes that join communities."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..base.factors import indicator
from ..base.rows import canonical, strongest

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from ..results.result import Result


def bridge_nodes(result: Result, level: int | None = None) -> pd.DataFrame:
    """Return a row for every node, the strongest bridges first.

    Nodes in several communities lead; then ``shared_membership`` decides, then
    ``bridge_strength``. The columns are:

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
    own = indicator(chosen.primary, chosen.n_communities)
    outward = _outside(abs(result.graph.adjacency) @ own, own)
    target = strongest(outward)
    memberships = chosen.cover.indices.tolist()
    table = pd.DataFrame(
        {
            "node": pd.Series(chosen.nodes, dtype=object),
            "community": chosen.primary.astype(np.int64),
            "communities": [tuple(memberships[a:b]) for a, b in pairwise(chosen.cover.indptr)],
            "shared_membership": _outside(chosen.memberships, own).sum(axis=1),
            "bridge_strength": outward.sum(axis=1),
            "bridges_to": pd.arrays.IntegerArray(target.astype(np.int64), mask=target < 0),
        }
    )
    for rank, measure in ("membership", "shared_membership"), ("strength", "bridge_strength"):
        table[f"{rank}_rank"] = table[measure].rank(method="min", ascending=False).astype(np.int64)
    in_one = np.diff(chosen.cover.indptr) < 2
    order = np.lexsort((table["strength_rank"], table["membership_rank"], in_one))
    return table.iloc[order].reset_index(drop=True)


def _outside(table: csr_array, own: csr_array) -> csr_array:
    """Return a nodes × communities table without each node's entry for its own community."""
    return canonical(table - table.multiply(own))
