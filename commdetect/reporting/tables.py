"""The rows of a level's tables. Nodes are given by position."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..plot.order import largest_first
from ..ratings import bridge_nodes
from ..results.result import Result
from .summary import inner_weights

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..resampling import Stability

_MOST_NODES = 25
_MOST_STRONG = 10
_MOST_MEMBERS = 12
_MOST_COUNTS = 10


@dataclass(frozen=True)
class Table:
    """The first rows of a table, and how many there are in all."""

    rows: list[dict[Any, Any]]
    total: int


def community_table(result: Result, depth: int, limit: int) -> Table:
    """List the largest communities, each with the members that are most tightly bound to it."""
    level = result.levels[depth]
    inside, total = inner_weights(result, level)
    shares = level.memberships.multiply(level.cover).tocsc()
    rows = []
    for community in largest_first(np.diff(shares.indptr))[:limit].tolist():
        span = slice(shares.indptr[community], shares.indptr[community + 1])
        members = shares.indices[span]
        main = level.primary[members] == community
        leading = members[np.lexsort((-shares.data[span], -inside[members], ~main))]
        weight = total[members[main]].sum()
        rows.append(
            {
                "community": community,
                "size": len(members),
                "parent": level.parents[community] if level.parents else None,
                "inside": inside[members[main]].sum() / weight if weight else np.nan,
                "leading": leading[:_MOST_MEMBERS].tolist(),
            }
        )
    return Table(rows, level.n_communities)


def bridge_table(result: Result, depth: int) -> Table:
    """List the leading bridges by shared membership, and those that lead by strength."""
    table = bridge_nodes(result, depth)
    table = table[(table["shared_membership"] > 0) | (table["bridge_strength"] > 0)]
    leading = table.index[:_MOST_NODES].union(table["bridge_strength"].nlargest(_MOST_STRONG).index)
    rows = table.loc[leading].to_dict("records")
    return Table([row | {"at": result.graph.index[row["node"]]} for row in rows], len(table))


def at_level(table: DataFrame, depth: int) -> DataFrame:
    """Return the rows of one of a stability's tables that belong to a level."""
    return table[table["level"] == depth].reset_index(drop=True)


def stability_tables(stability: Stability, depth: int) -> dict[str, Any]:
    """Return a level's score, its communities' figures, its counts and its least stable nodes."""
    nodes, counts = at_level(stability.nodes, depth), at_level(stability.counts, depth)
    unsure = nodes.assign(at=nodes.index).nsmallest(_MOST_NODES, ["same_community", "stability"])
    intervals = at_level(stability.memberships, depth).drop(columns="level")
    unsure = unsure.merge(intervals, how="left", on=["node", "community"])
    usual = counts.nlargest(_MOST_COUNTS, "runs").sort_values("n_communities")
    return {
        "score": at_level(stability.levels, depth)["stability"].item(),
        "communities": at_level(stability.communities, depth).set_index("community").loc,
        "counts": Table(usual.to_dict("records"), len(counts)),
        "nodes": Table(unsure.to_dict("records"), len(nodes)),
    }
