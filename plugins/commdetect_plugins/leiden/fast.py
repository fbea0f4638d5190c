"""Leiden and Louvain on the project's own kernels."""

from __future__ import annotations

from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from commdetect import Context, Factors, Graph, Partitions, Shard, ShardedGraph

from ..core.arrays import Floats, Ints
from ..core.leiden import ROUGH, Search, flattened
from ..core.quotient import QuotientGraph
from ..core.sharded import ShardedQuotient
from ..core.steering import steered_levels

if TYPE_CHECKING:
    from . import FastLeiden, FastLouvain

Network = TypeVar("Network", bound=QuotientGraph)

# The first iteration on a large graph only has to come close: its last few moves cost the most.
_FIRST_TOLERANCE, _LATER_TOLERANCE, _MANY_ENTRIES = 4 * ROUGH, ROUGH / 10, 100_000


def leiden(options: FastLeiden, graph: Graph, context: Context) -> Factors:
    if options.objective == "cpm":
        network = QuotientGraph.of(graph, context)
        network = replace(network, mass=np.ones(network.size), skew=np.zeros(0), total=1.0)
    else:
        network = _with_loops(QuotientGraph.of(graph, context), graph.loops)

    passes = _passes(options, network, _untied(options.resolution, graph))
    if context.constraints:
        levels = steered_levels(QuotientGraph.of(graph, context), passes[-1], context)
        factors = Factors.from_labels(*levels, best=0)
    else:
        factors = _last_of(passes if options.passes else passes[-1:])
    is_modularity = options.objective == "modularity"
    return replace(factors, resolution=options.resolution if is_modularity else None)


def sharded_leiden(options: FastLeiden, graph: ShardedGraph, context: Context) -> Partitions:
    network, is_modularity = ShardedQuotient.on(graph, context), options.objective == "modularity"
    if is_modularity:
        network = _with_loops(network, graph.per_node(Shard.self_loops))
    else:  # The resolution is in mean weights.
        network = replace(
            network, mass=np.ones(network.size), total=network.entries / network.total
        )
    passes = _passes(options, network, options.resolution)
    levels = passes if options.passes else passes[-1:]
    return Partitions(levels, len(levels) - 1, options.resolution if is_modularity else None)


def _passes(options: FastLeiden, network: QuotientGraph, resolution: float) -> list[Ints]:
    """Return the labels after each pass of the last iteration."""
    context, passes = network.context, list[Ints]()
    for done in range(options.n_iterations):
        context.progress("Leiden", done, options.n_iterations)
        is_rough = not done and network.entries > _MANY_ENTRIES
        tolerance = _FIRST_TOLERANCE if is_rough else _LATER_TOLERANCE
        if isinstance(network, ShardedQuotient):  # Its wide rounds leave more to the last sweeps.
            tolerance /= 2
        search = Search(resolution, context.rng, tolerance, theta=options.theta)
        steps = search.leiden_steps(network, passes[-1] if passes else None)
        if options.passes:  # The last step merges nothing.
            passes = list(accumulate(steps[:-1] or steps, lambda labels, step: step.take(labels)))
        else:
            passes = [flattened(steps)]
    return passes


def louvain(options: FastLouvain, graph: Graph, context: Context) -> Factors:
    network = _with_loops(QuotientGraph.of(graph, context), graph.loops)
    search = Search(_untied(options.resolution, graph), context.rng, _LATER_TOLERANCE)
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
    """All partitions of a complete two-mode graph tie. A hair less keeps it in one piece."""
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
