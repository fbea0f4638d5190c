"""The small inputs on which components are checked. Each call builds them afresh."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx
import numpy as np

from ..data.alignment import as_data
from ..data.graph import Graph
from ..data.views import Features, Views
from ..detection.demands import Demands
from ..plugin.contracts import Algorithm, Assigner, Component

N_NODES = 32
N_GROUPS = 4


@dataclass(frozen=True)
class Case:
    """An input, and the way in which a component is called on it."""

    description: str
    data: Graph | Views
    ranks: tuple[int, ...] | None
    may_refuse: bool = False
    """Whether raising GraphError or OptionError is acceptable."""
    dense_start: bool = False
    empty_row: bool = False
    """Whether the first node has nothing in a factorizer's start or an assigner's scores."""
    with_graph: bool = True
    with_truth: bool = True
    scrambled: bool = False
    """Whether the level that an evaluator scores ignores the groups."""
    deferred_start: bool = False
    demands: Demands = field(default_factory=Demands)


def groups(n_nodes: int) -> Any:
    """Return the group of each node: runs of equal length."""
    return np.arange(n_nodes) * min(N_GROUPS, n_nodes) // n_nodes


def planted(seed: int = 0, between: float = 1.0) -> nx.Graph:
    """Return four weighted groups of eight; ``between`` multiplies the weights that join them."""
    sizes = [N_NODES // N_GROUPS] * N_GROUPS
    graph = nx.random_partition_graph(sizes, 0.85, 0.08, seed=seed)
    rng, group = np.random.default_rng(seed), groups(N_NODES)
    for u, v, attributes in graph.edges(data=True):
        attributes["weight"] = rng.uniform(0.5, 1.5) * (1 if group[u] == group[v] else between)
    return nx.relabel_nodes(graph, lambda node: f"n{node}")


def case(component: Component, description: str, data: Any, rank: int = N_GROUPS) -> Case:
    """Return a case that has ranks only if the component needs them."""
    ranks = (rank,) if getattr(component, "needs_ranks", False) else None
    return Case(description, as_data(data), ranks)


def plain(component: Component) -> Case:
    graph = planted()
    if getattr(component, "needs_sides", False):
        side = {node: at % 2 for at, node in enumerate(graph)}
        graph.remove_edges_from([(u, v) for u, v in graph.edges if side[u] == side[v]])
        nx.set_node_attributes(graph, side, "bipartite")
    return case(component, "a weighted graph", graph)


def ambiguous(component: Component) -> Case:
    """Return a graph with many equally good partitions, which exposes unseeded randomness."""
    return case(component, "a ring", nx.cycle_graph(N_NODES))


def awkward(component: Component) -> Iterator[Case]:
    looped = nx.path_graph(5)
    looped.add_edges_from([(0, 0), (2, 2)])
    graphs = {
        "a single edge": nx.path_graph(2),
        "a star": nx.star_graph(6),
        "a complete graph": nx.complete_graph(6),
        "a square beside a triangle": nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(3)),
        "a path with self-loops": looped,
    }
    for description, graph in graphs.items():
        usual = case(component, description, graph, rank=2)
        yield Case(description, usual.data, usual.ranks, may_refuse=True)


def declared(component: Algorithm) -> Iterator[Case]:
    """Yield an input for each capability that the component declares."""
    if component.signed:
        yield case(component, "negative weights (signed)", planted(between=-1))
    if takes_views(component):
        yield case(component, "two graphs (multiview)", [planted(), planted(1)])
    if takes_views(component) and component.features:
        noise = np.random.default_rng(0).random((N_NODES, N_GROUPS)) / 4
        table = Features(np.eye(N_GROUPS)[groups(N_NODES)] + noise, nodes=list(planted()))
        yield case(component, "a graph and a table (features)", [planted(), table])
        yield case(component, "a table alone (features)", [table])
    if component.takes_ranks:
        yield Case("ranks=3 (takes_ranks)", as_data(planted()), (3,))
        yield Case("ranks=(4, 2) (takes_ranks)", as_data(planted()), (4, 2), may_refuse=True)
    if getattr(component, "defers_levels", False) and not component.needs_ranks:
        description = "a start with other_layers (defers_levels)"
        yield replace(plain(component), description=description, deferred_start=True)


def with_and_without(component: Algorithm, feature: str) -> Iterator[tuple[Case, Case]]:
    """Yield graphs with their "arcs" or "sides", and without.

    They are wide rings with gaps: far from random, but with many cuts that are nearly as good.
    So a method that uses the feature should give a different result on at least one of them.
    """
    size = 3 * N_NODES
    for seed in range(8):
        rng, graph = np.random.default_rng(seed), nx.empty_graph(size, nx.DiGraph)
        # One node in four is of the second side, and is joined to some of those near it.
        for hub in range(0, size, 4):
            for step in rng.choice([-7, -6, -5, -3, -2, -1, 1, 2, 3, 5, 6, 7], 7, replace=False):
                graph.add_edge(*rng.permutation([hub, (hub + step) % size]).tolist())
        graph.remove_nodes_from(list(nx.isolates(graph)))
        if feature == "sides":
            graph = graph.to_undirected()
            nx.set_node_attributes(graph, {node: int(node % 4 == 0) for node in graph}, "bipartite")
        given = case(component, f"a graph with {feature} (takes_{feature})", graph)
        lacking: dict[str, Any] = {feature: None}
        bare = replace(given, data=replace(given.data, **lacking))
        yield replace(given, demands=Demands(directed=feature == "arcs")), bare


def constrained() -> Iterator[Case]:
    """Yield a case for each constraint, which the planted groups break."""
    known = {"n0": "a", "n1": "b", f"n{N_NODES - 1}": "a"}
    for demands in Demands(min_size=9), Demands(max_size=5), Demands(known=known):
        description = f"{demands.given} (takes_constraints)"
        yield Case(description, as_data(planted()), None, demands=demands)


def takes_views(component: Component) -> bool:
    return getattr(component, "multiview", False) and not isinstance(component, Assigner)
