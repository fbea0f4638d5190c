"""A result in plain words."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..base.text import short_labels
from ..base.wording import counted
from ..data.views import Views
from ..results.result import Result

_MAX_NAMED = 8


def describe_input(result: Result) -> str:
    data, nodes = result.data, counted(len(result.nodes), "node")
    if isinstance(data, Views):
        names = listed([view.name for view in data.views])
        return f"{nodes} in {counted(len(data.views), 'view')} ({names})"
    negative = int(np.count_nonzero(data.adjacency.data < 0)) // 2
    edges = counted(data.n_edges, "weighted edge" if data.is_weighted else "edge")
    return f"{nodes} and {edges}" + (f", {negative:,} of them negative" if negative else "")


def describe_level(result: Result, depth: int) -> list[str]:
    """Return sentences on the number, sizes, overlap and tightness of a level's communities."""
    level = result.levels[depth]
    if not level.nodes:
        return ["There are no nodes, and so no communities."]
    sizes = np.bincount(level.cover.indices)
    low, high = int(sizes.min()), int(sizes.max())
    span = counted(high, "node") if low == high else f"{low:,} to {high:,} nodes"
    found = counted(len(sizes), "community", "communities")
    sentences = [f"The method “{result.method}” found {found} of {span}."]

    if len(sizes) > 1:
        shared = level.overlapping
        who = counted(len(shared), "node belongs", "nodes belong") if shared else "No node belongs"
        names = f": {listed(shared)}" if 0 < len(shared) <= _MAX_NAMED else ""
        sentences.append(f"{who} to more than one{names}.")
        edges = result.graph.attraction
        inside = edges.data @ (
            level.primary[edges.indices] == level.primary.repeat(np.diff(edges.indptr))
        )
        if total := edges.data.sum():
            what = "positive edge weight" if result.graph.is_signed else "edge weight"
            what = f"{what} lies" if result.graph.is_weighted else "edges lie"
            sentences.append(f"{inside / total:.0%} of the {what} inside a community.")
    sentences += _carriers(result, depth)
    if isolated := int(np.count_nonzero(result.data.isolated & (sizes[level.primary] == 1))):
        alone = counted(isolated, "node has no edge and stands", "nodes have no edge and stand")
        sentences.append(f"{alone} alone.")
    if len(result.levels) > 1:
        first, last = result.levels[0].n_communities, result.levels[-1].n_communities
        which = "this one" if depth == result.best_index else f"level {result.best_index}"
        sentences.append(
            f"The hierarchy has {len(result.levels)} levels, from {first:,} communities to "
            f"{last:,}, and {which} is recommended."
        )
    if result.runner_up not in (None, result.best_index):
        sentences.append(f"Level {result.runner_up} was a close runner-up.")
    return sentences


def _carriers(result: Result, depth: int) -> list[str]:
    """Say of each layer which communities it carries."""
    layers, data = result.profiles(depth).layers, result.data
    if layers is None or not isinstance(data, Views):
        return []
    said = []
    for name in [view.name for view in data.views if view.is_graph][:_MAX_NAMED]:
        carried = [number for number, names in enumerate(layers) if name in names]
        what = f"{'community' if len(carried) == 1 else 'communities'} {listed(carried)}"
        said.append(f"“{name}” carries {what if carried else 'none'}")
    return [f"Of the layers, {'; '.join(said)}."]


def listed(labels: Iterable[object]) -> str:
    """Return "a, b and c", with a count in place of the end of a long list."""
    names = short_labels(labels, 60)
    if len(names) > _MAX_NAMED:
        names[_MAX_NAMED:] = [f"{len(names) - _MAX_NAMED:,} more"]
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
