"""Leiden and Louvain on the project's own kernels."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy.sparse import csr_array

from commdetect import (
    Context,
    Factors,
    Graph,
    Partitions,
    Shard,
    ShardedGraph,
    StaleStart,
    strongest,
)

from ..core.arrays import Floats, Ints, sums
from ..core.grouping import compact
from ..core.leiden import ROUGH, Search
from ..core.quotient import QuotientGraph
from ..core.sharded import ShardedQuotient
from ..core.steering import steered_levels

if TYPE_CHECKING:
    from . import FastLeiden, FastLouvain

Network = TypeVar("Network", bound=QuotientGraph)

# Local moving stops once a sweep moves no more than this share of the nodes.
_TOLERANCE = ROUGH / 10
# An update visits a node if more than this share of its weight has changed.
_MIN_CHANGE_TO_VISIT = 0.01
# An update dissolves a community if more than this share of its weight has changed: it may split.
_MIN_CHANGE_TO_DISSOLVE = 0.1
# Small changes add up unnoticed. Past this share of the total weight, Leiden runs on all nodes.
_MAX_DRIFT = 0.05


def leiden(options: FastLeiden, graph: Graph, context: Context) -> Factors:
    """Return Leiden's communities, found from scratch."""
    network, search = _network(options, graph, context), _search(options, graph, context)
    return _factors(options, graph, network, search, _searched(search, network, options), 0.0)


def updated_leiden(options: FastLeiden, graph: Graph, start: Factors, context: Context) -> Factors:
    """Update the communities of ``start``, searching only around the changes if they are small."""
    if context.constraints:
        raise StaleStart
    network, search = _network(options, graph, context), _search(options, graph, context)
    labels = strongest(csr_array(start.layers[start.best_index(None)].strengths))
    changed = np.zeros(network.size) if start.changed is None else start.changed
    strength = network.mass if options.objective == "modularity" else abs(graph.adjacency).sum(1)

    is_disturbed = sums(labels + 1, changed) > _MIN_CHANGE_TO_DISSOLVE * sums(labels + 1, strength)
    is_loose = (labels < 0) | is_disturbed[labels + 1]
    compact(labels := np.where(is_loose, len(is_disturbed) + network.singletons(), labels))
    is_own = start.state is not None and start.state["objective"] == options.objective
    drift = start.state["drift"] + changed.sum() / (strength.sum() or 1.0) if is_own else np.inf
    # ``changed`` does not show an arc that was only reversed.
    if drift > _MAX_DRIFT or graph.arcs is not None:
        labels, drift = _searched(search, network, options, labels), 0.0
    elif is_loose.any() or changed.any():
        labels = search.moved(
            network, labels, is_loose | (changed > _MIN_CHANGE_TO_VISIT * strength)
        )
        labels = search.merged(network, network.pieces(labels))
    return _factors(options, graph, network, search, labels, float(drift))


def sharded_leiden(options: FastLeiden, graph: ShardedGraph, context: Context) -> Partitions:
    """Return Leiden's communities of a graph that is held in shards."""
    network, is_modularity = ShardedQuotient.on(graph, context), options.objective == "modularity"
    if is_modularity:
        network = _with_loops(network, graph.per_node(Shard.self_loops))
    else:  # The resolution is in mean weights.
        network = replace(
            network, mass=np.ones(network.size), total=network.entries / network.total
        )
    search = Search(options.resolution, context.rng, _TOLERANCE)
    labels = _searched(search, network, options)
    finer = search.parts_of(network, labels) if options.passes else []
    return Partitions([*finer, labels], len(finer), options.resolution if is_modularity else None)


def _network(options: FastLeiden, graph: Graph, context: Context) -> QuotientGraph:
    """Return the graph with the node masses of the objective: strengths, or 1 each for CPM."""
    network = QuotientGraph.of(graph, context)
    if options.objective == "cpm":
        return replace(network, mass=np.ones(network.size), skew=np.zeros(0), total=1.0)
    return _with_loops(network, graph.loops)


def _search(options: FastLeiden, graph: Graph, context: Context) -> Search:
    return Search(_untied(options.resolution, graph), context.rng, _TOLERANCE, theta=options.theta)


def _searched(
    search: Search, network: QuotientGraph, options: FastLeiden, labels: Ints | None = None
) -> Ints:
    """Run the iterations, from ``labels`` if there are any."""
    for done in range(options.n_iterations):
        network.context.progress("Leiden", done, options.n_iterations)
        labels = search.fresh(network) if labels is None else search.leiden(network, labels)
    assert labels is not None
    return labels


def _factors(
    options: FastLeiden,
    graph: Graph,
    network: QuotientGraph,
    search: Search,
    labels: Ints,
    drift: float,
) -> Factors:
    """Wrap the labels as a result, after applying any size limits and known labels.

    ``drift`` is the share of the weight that has changed since all nodes were searched.
    """
    context = network.context
    if context.constraints:
        levels = steered_levels(QuotientGraph.of(graph, context), labels, context)
        factors = Factors.from_labels(*levels, best=0)
    else:
        factors = _last_of([*(search.parts_of(network, labels) if options.passes else []), labels])
    resolution = options.resolution if options.objective == "modularity" else None
    state = {"objective": options.objective, "drift": drift}
    return replace(factors, resolution=resolution, state=state)


def louvain(options: FastLouvain, graph: Graph, context: Context) -> Factors:
    """Return a level for each pass of Louvain, of which the last is recommended."""
    network = _with_loops(QuotientGraph.of(graph, context), graph.loops)
    search = Search(_untied(options.resolution, graph), context.rng, _TOLERANCE)
    passes = search.louvain(network)
    before = network.modularity(network.singletons(), options.resolution)
    for count, labels in enumerate(passes[:-1], 1):
        after = network.modularity(labels, options.resolution)
        if after - before <= options.threshold:
            passes = passes[:count]
            break
        before = after
    return replace(_last_of(passes), resolution=options.resolution)


def _untied(resolution: float, graph: Graph) -> float:
    """Lower a bipartite graph's resolution by 0.01% to break ties.

    All partitions of a complete bipartite graph have equal modularity, and this keeps it whole.
    """
    return resolution if graph.sides is None else resolution * (1 - 1e-4)


def _with_loops(network: Network, loops: Floats) -> Network:
    """Return the network with self-loops in its masses, as modularity counts them."""
    if not loops.any():
        return network
    loops = 2 * loops.clip(0)
    return replace(network, mass=network.mass + loops, total=network.total + loops.sum())


def _last_of(passes: list[Ints]) -> Factors:
    """Recommend the last pass, and defer the others."""
    *finer, last = passes
    factors = Factors.from_labels(last)
    if not finer:
        return factors
    return replace(factors, other_layers=lambda: (Factors.from_labels(*finer).layers, []))
