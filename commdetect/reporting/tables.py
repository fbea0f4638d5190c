"""The page's tables, column by column. static/tables.js shows each kind of column."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..data.graph import Graph
from ..plot.order import Indices, largest_first
from ..ratings.bridges import leading_bridges
from ..results.result import Result
from .trust import doubtful_communities

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..resampling import Stability

Table: TypeAlias = list[dict[str, Any]]

MAX_BRIDGES = 2000
_MAX_TRAITS = 3


def level_tables(
    result: Result, stability: Stability | None, depth: int, numbers: Indices, confidence: bool
) -> dict[str, Table]:
    """Return a level's tables by name. ``numbers`` has each node's number in the page."""
    tables = {
        "communities": _communities(result, stability, depth, confidence),
        "bridges": _bridges(result, depth, numbers),
    }
    if stability is not None:
        tables["counts"] = _counts(at_level(stability.counts, depth))
        tables["stable-nodes"] = _stable_nodes(stability, depth, numbers)
    return tables


def level_table(result: Result) -> Table:
    table = result.level_summary()
    marks = {result.runner_up: "runner-up", result.best_index: "recommended"}
    return [
        _column("Level", "level", table.index),
        _column("Choice", "text", [marks.get(depth, "") for depth in table.index]),
        _column("Communities", "count", table["n_communities"]),
        _column("Effective communities", "fixed", table["effective_communities"], shown=False),
        _column("Resolution", "fixed", table["resolution"]),
        _column("Coverage", "percent", table["coverage"]),
        _column("Stability", "score", table["stability"]),
    ]


def negative_edges(graph: Graph, numbers: Indices) -> Table:
    if not graph.is_signed:
        return []
    sources, targets, weights = graph.edges()
    rows = np.argsort(weights, kind="stable")[: np.count_nonzero(weights < 0)]
    table = [
        _column("Node", "end", numbers[sources[rows]]),
        _column("Other node", "end", numbers[targets[rows]]),
        _column("Weight", "weight", weights[rows]),
    ]
    if (keyed := graph.reverse_keyed) is not None and keyed.any():
        own = np.where(keyed[sources] != keyed[targets], -weights, weights)
        table.append(_column("Weight before keying", "weight", own[rows]))
    return table


def at_level(table: DataFrame, depth: int) -> DataFrame:
    """Return the rows of one of a stability's tables that belong to a level."""
    return table[table["level"] == depth].reset_index(drop=True)


def _column(name: str, kind: str, values: Any, shown: bool = True) -> dict[str, Any]:
    """A column that is not shown is still copied and saved."""
    values = values if isinstance(values, list) else np.asarray(values)
    return {"name": name, "kind": kind, "values": values, "shown": shown}


def _communities(
    result: Result, stability: Stability | None, depth: int, confidence: bool
) -> Table:
    profiles = result.profiles(depth)
    level, rows = profiles.level, largest_first(profiles.sizes)
    table = [
        _column("Community", "community", rows),
        _column("Id", "text", [level.ids[at] for at in rows], level.lasting_ids is not None),
        _column("Name", "name", rows, any(profiles.titles)),
        _column("Size", "count", profiles.sizes[rows]),
    ]
    if confidence:
        table.append(_column("Doubtful", "doubt", doubtful_communities(level)[rows]))
        table.append(_column("Stability", "score", level.assessment().stability[rows]))
        table.append(_column("p-value", "chance", level.assessment().p_values[rows]))
    if level.parents:
        table.append(
            _column(f"Part of, at level {depth + 1}", "parent", np.array(level.parents)[rows])
        )
    if result.graph.n_edges:
        table.append(_column("Density", "fixed", profiles.density[rows]))
        table.append(_column("Conductance", "fixed", profiles.conductance[rows]))
    if stability is not None:
        figures = at_level(stability.communities, depth).set_index("community").loc[rows]
        table.append(_column("Stability in resamples", "score", figures["stability"]))
        table.append(_column("Intact", "percent", figures["intact"]))
    if profiles.layers is not None:
        carriers = [", ".join(map(str, profiles.layers[at])) for at in rows]
        table.append(_column("Carried by", "text", carriers))
    if any(profiles.traits):
        traits = ["; ".join(map(str, profiles.traits[at][:_MAX_TRAITS])) for at in rows]
        table.append(_column("Set apart by", "text", traits))
    return [*table, _column("Leading members", "members", rows)]


def _bridges(result: Result, depth: int, numbers: Indices) -> Table:
    table = leading_bridges(result, depth, MAX_BRIDGES)
    nodes = numbers[table.index]
    return [
        _column("Node", "node", nodes),
        _column("Member of", "memberships", nodes),
        _column("Shared membership", "share", table["shared_membership"]),
        _column("Bridge strength", "strength", table["bridge_strength"]),
        _column("Rank by strength", "count", table["strength_rank"]),
        _column("Most linked to", "community", table["bridges_to"].astype(np.float64)),
    ]


def _counts(counts: DataFrame) -> Table:
    counts = counts.sort_values("n_communities")
    return [
        _column("Communities", "count", counts["n_communities"]),
        _column("Runs", "count", counts["runs"]),
        _column("Share", "share", counts["share"]),
    ]


def _stable_nodes(stability: Stability, depth: int, numbers: Indices) -> Table:
    nodes = at_level(stability.nodes, depth).assign(number=numbers)
    intervals = at_level(stability.memberships, depth).drop(columns="level")
    table = nodes.merge(intervals, how="left", on=["node", "community"])
    table = table.sort_values(["same_community", "stability"], kind="stable")
    return [
        _column("Node", "node", table["number"]),
        _column("Community", "community", table["community"]),
        _column("In it again", "share", table["same_community"]),
        _column("Stability", "fixed", table["stability"]),
        _column("Membership", "fixed", table["membership"]),
        _column("2.5%", "fixed", table["low"]),
        _column("97.5%", "fixed", table["high"]),
    ]
