"""networkx's Louvain and Leiden functions, for ``backend="commdetect"``.

networkx calls these with its own parameters, and with a ``random.Random`` as the seed.
Where ``can_run`` declines, or a function raises NotImplementedError, networkx runs its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from inspect import signature
from numbers import Real
from random import Random
from typing import Any

import numpy as np

from ..base.errors import GraphError
from ..base.memory import without_collection
from ..data.convert import as_weights, networkx_edges
from ..data.graph import Graph
from ..detection.pipeline import detect
from ..results.level import Level
from ..results.result import Result

Partition = list[set[Hashable]]

# Stands in for a resolution of 0, which networkx allows and the methods do not.
_MIN_RESOLUTION = 1e-100
# networkx does not merge when the gain is exactly 0. Raising the resolution slightly keeps rounding
# errors from doing so.
_TIE_BREAK = 1 + 1e-6
_PINNED_TO_NETWORKX = {
    "test_louvain.py": (
        "test_karate_club_partition",
        "test_undirected_selfloops",
        "test_none_weight_param",
        "test_directed_partition",
    ),
    "test_leiden.py": (
        "test_expected_stable_across_code_changes_cpm",
        "test_cpm_node_weights_on_G",
        "test_partitions_yields_copy",
        "test_weights_matter[modularity]",
    ),
}


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """Return True, or the reason to leave this call to networkx."""
    try:
        given = signature(globals()[name]).bind(*args, **kwargs).arguments
    except TypeError as error:  # A later networkx may have more parameters.
        return str(error)
    if callable(given.get("weight")):
        return "weight must name an edge attribute"
    if given.get("metric", "cpm") not in ("cpm", "modularity"):
        return "metric must be 'cpm' or 'modularity'"
    for parameter in ("resolution", "theta", "threshold"):
        value = given.get(parameter, 0)
        if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
            return f"{parameter} must be a finite number, and not negative"
    return True


def convert_from_nx(graph: Any, **_: Any) -> Any:
    """Leave the conversion to each call, since networkx's cache misses ``G[u][v][key] = x``."""
    # With no entry there, networkx does not warn that a cached graph may be out of date.
    (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).pop("commdetect", None)
    return graph


def convert_to_nx(output: Any, **_: Any) -> Any:
    """No function here returns a graph, so there is nothing to convert."""
    return output


def louvain_communities(
    G: Any,
    weight: Hashable = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Random | None = None,
    *,
    n_jobs: int | None = None,
) -> Partition:
    return _up_to(max_level, _louvain(_converted(G, weight), resolution, threshold, seed, n_jobs))


def louvain_partitions(
    G: Any,
    weight: Hashable = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    seed: Random | None = None,
    *,
    n_jobs: int | None = None,
) -> Iterator[Partition]:
    result = _louvain(_converted(G, weight), resolution, threshold, seed, n_jobs)
    return map(_partition, result.levels)


# Since 3.7 networkx always passes metric and theta. The defaults here are for earlier versions.
def leiden_communities(
    G: Any,
    weight: Hashable = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Random | None = None,
    *,
    metric: str = "modularity",
    theta: float = 0,
    n_jobs: int | None = None,
    n_iterations: int = 2,
) -> Partition:
    result = _leiden(_converted(G, weight), metric, resolution, theta, seed, n_jobs, n_iterations)
    return _up_to(max_level, result)


def leiden_partitions(
    G: Any,
    weight: Hashable = "weight",
    resolution: float = 1,
    seed: Random | None = None,
    *,
    metric: str = "modularity",
    theta: float = 0,
    n_jobs: int | None = None,
    n_iterations: int = 2,
) -> Iterator[Partition]:
    result = _leiden(_converted(G, weight), metric, resolution, theta, seed, n_jobs, n_iterations)
    return map(_partition, result.levels)


def on_start_tests(items: Iterable[Any]) -> None:
    """Mark as xfail the tests that expect networkx's exact result or levels for a seed."""
    import pytest

    for item in items:
        if item.name in _PINNED_TO_NETWORKX.get(item.path.name, ()):
            item.add_marker(pytest.mark.xfail(reason="pins the course of networkx's own search"))


@without_collection()
def _converted(graph: Any, weight: Hashable) -> Graph:
    """Return the graph in which an edge without that attribute has weight 1."""
    nodes = list(graph)
    ends, records = networkx_edges(graph, nodes)
    is_weighted = weight is not None and any(records)
    values = [record.get(weight) for record in records] if is_weighted else []
    try:
        weights = as_weights(values, nodes, ends) if is_weighted else None
        return Graph.from_edges(
            nodes, ends[:, 0], ends[:, 1], weights, directed=graph.is_directed()
        )
    except GraphError as error:
        if any(isinstance(value, str) for value in values):
            raise  # networkx fails on text too, without naming the edge.
        raise NotImplementedError(str(error)) from error


def _louvain(
    graph: Graph, resolution: float, threshold: float, seed: Random | None, n_jobs: int | None
) -> Result:
    resolution *= _visible_weight_share(graph)
    return _run("fast-louvain", graph, resolution, seed, n_jobs, threshold=float(threshold))


def _leiden(
    graph: Graph,
    metric: str,
    resolution: float,
    theta: float,
    seed: Random | None,
    n_jobs: int | None,
    n_iterations: int,
) -> Result:
    # networkx uses the raw weights, while the method gets them divided by their mean.
    unit = float(np.abs(graph.adjacency.data).mean()) if graph.n_edges else 1.0
    if metric == "cpm":
        arcs_per_pair = 1 if graph.arcs is None else 2
        resolution *= arcs_per_pair * _TIE_BREAK / unit
    else:
        resolution *= _visible_weight_share(graph)
    options = {"objective": metric, "theta": theta / unit, "n_iterations": n_iterations}
    return _run("fast-leiden", graph, resolution, seed, n_jobs, passes=True, **options)


def _run(
    method: str,
    graph: Graph,
    resolution: float,
    seed: Random | None,
    n_jobs: int | None,
    **options: Any,
) -> Result:
    return detect(
        graph,
        method,
        resolution=resolution or _MIN_RESOLUTION,
        directed=graph.arcs is not None,
        seed=None if seed is None else seed.randrange(2**31 - 1),
        n_jobs=n_jobs,
        progress=False,
        **options,
    )


def _visible_weight_share(graph: Graph) -> float:
    """Return the share of the total weight that the method sees, to correct the resolution.

    The method never gets a node whose only edge is a self-loop, but networkx's null model counts
    it.
    """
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
