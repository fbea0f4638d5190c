"""networkx's Louvain and Leiden functions, for ``backend="commdetect"``.

networkx calls these with its own parameters, and with a ``random.Random`` as the seed.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from random import Random
from typing import Any

import numpy as np

from ..base.memory import without_collection
from ..data.convert import as_weights, networkx_edges
from ..data.graph import Graph
from ..detection.pipeline import detect
from ..results.level import Level
from ..results.result import Result

Partition = list[set[Hashable]]

# Stands in for a resolution of 0, which networkx allows and the methods do not.
_LEAST_RESOLUTION = 1e-100
_PINNED_TO_NETWORKX = (
    "test_karate_club_partition",
    "test_undirected_selfloops",
    "test_none_weight_param",
    "test_directed_partition",
)


class Converted:
    """What networkx caches. It may reuse a weighted graph for a call with ``weight=None``."""

    @without_collection()
    def __init__(self, graph: Any, attributes: Iterable[Hashable]) -> None:
        self.is_directed = graph.is_directed()
        self._nodes = list(graph)
        self._ends, records = networkx_edges(graph, self._nodes)
        named = attributes if any(records) else ()
        self._values = {name: [record.get(name) for record in records] for name in named}
        self._graphs: dict[Hashable, Graph] = {}

    def weighted_by(self, weight: Hashable) -> Graph:
        """Return the graph in which an edge without that attribute has weight 1."""
        if weight not in self._graphs:
            values, ends = self._values.get(weight), self._ends
            weights = None if values is None else as_weights(values, self._nodes, ends)
            self._graphs[weight] = Graph.from_edges(
                self._nodes, ends[:, 0], ends[:, 1], weights, directed=self.is_directed
            )
        return self._graphs[weight]


def convert_from_nx(
    graph: Any,
    edge_attrs: Iterable[Hashable] | None = None,
    preserve_edge_attrs: bool = False,
    **_: Any,
) -> Converted:
    if preserve_edge_attrs:
        raise NotImplementedError("weight must name an edge attribute, and cannot be a function.")
    return Converted(graph, edge_attrs or ())


def convert_to_nx(output: Any, **_: Any) -> Any:
    """No function here returns a graph, so there is nothing to convert."""
    return output


def louvain_communities(
    G: Converted,
    weight: Hashable = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Random | None = None,
    *,
    n_jobs: int | None = None,
) -> Partition:
    result = _run("fast-louvain", G, weight, resolution, seed, n_jobs, threshold=threshold)
    return _up_to(max_level, result)


def louvain_partitions(
    G: Converted,
    weight: Hashable = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    seed: Random | None = None,
    *,
    n_jobs: int | None = None,
) -> Iterator[Partition]:
    result = _run("fast-louvain", G, weight, resolution, seed, n_jobs, threshold=threshold)
    return map(_partition, result.levels)


def leiden_communities(
    G: Converted,
    weight: Hashable = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Random | None = None,
    *,
    n_jobs: int | None = None,
    n_iterations: int = 2,
) -> Partition:
    options = {"n_iterations": n_iterations, "passes": True}
    return _up_to(max_level, _run("fast-leiden", G, weight, resolution, seed, n_jobs, **options))


def leiden_partitions(
    G: Converted,
    weight: Hashable = "weight",
    resolution: float = 1,
    seed: Random | None = None,
    *,
    n_jobs: int | None = None,
    n_iterations: int = 2,
) -> Iterator[Partition]:
    options = {"n_iterations": n_iterations, "passes": True}
    result = _run("fast-leiden", G, weight, resolution, seed, n_jobs, **options)
    return map(_partition, result.levels)


def on_start_tests(items: Iterable[Any]) -> None:
    """Mark those of networkx's own tests that only its sequence of random numbers can pass."""
    import pytest

    for item in items:
        if item.path.name == "test_louvain.py" and item.name in _PINNED_TO_NETWORKX:
            item.add_marker(pytest.mark.xfail(reason="pins networkx's random order of nodes"))


def _run(
    method: str,
    converted: Converted,
    weight: Hashable,
    resolution: float,
    seed: Random | None,
    n_jobs: int | None,
    **options: Any,
) -> Result:
    graph = converted.weighted_by(weight)
    return detect(
        graph,
        method,
        resolution=(resolution or _LEAST_RESOLUTION) * _share_in_sight(graph),
        directed=converted.is_directed,
        seed=None if seed is None else seed.randrange(2**31 - 1),
        n_jobs=n_jobs,
        progress=False,
        **options,
    )


def _share_in_sight(graph: Graph) -> float:
    """Methods see no node that has only a self-loop, but networkx's null model counts it."""
    hidden = graph.loops[graph.isolated].clip(0).sum()
    if not hidden:
        return 1.0
    seen = graph.attraction.sum() / 2 + graph.loops[~graph.isolated].clip(0).sum()
    return float(seen / (seen + hidden)) or 1.0


def _up_to(max_level: int | None, result: Result) -> Partition:
    if max_level is None:
        return _partition(result.best)
    if max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    return _partition(result.levels[:max_level][-1])


def _partition(level: Level) -> Partition:
    """Return the communities in the order of their first nodes."""
    firsts = np.full(level.n_communities, len(level.nodes))
    np.minimum.at(firsts, level.primary, np.arange(len(level.nodes)))
    return [level.partition[at] for at in firsts.argsort().tolist()]
