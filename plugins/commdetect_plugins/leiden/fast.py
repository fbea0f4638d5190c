"""Leiden on the project's own kernels."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from commdetect import Context, Factors, Graph

from ..core.leiden import ROUGH, Search
from ..core.quotient import QuotientGraph
from ..core.steering import steered_levels

if TYPE_CHECKING:
    from . import FastLeiden

# The first iteration on a large graph only has to come close: its last few moves cost the most.
_FIRST_TOLERANCE, _LATER_TOLERANCE, _MANY_ENTRIES = 4 * ROUGH, ROUGH / 10, 100_000


def run(options: FastLeiden, graph: Graph, context: Context) -> Factors:
    network = QuotientGraph.of(graph, context)
    if options.objective == "cpm":
        network = replace(network, mass=np.ones(network.size), skew=np.zeros(0), total=1.0)
    elif graph.loops.any():
        loops = 2 * graph.loops.clip(0)
        network = replace(network, mass=network.mass + loops, total=network.total + loops.sum())

    tolerance = _FIRST_TOLERANCE if network.entries > _MANY_ENTRIES else _LATER_TOLERANCE
    labels = Search(options.resolution, context.rng, tolerance).leiden(network)
    search = Search(options.resolution, context.rng, _LATER_TOLERANCE)
    for done in range(1, options.n_iterations):
        context.progress("Leiden", done, options.n_iterations)
        labels = search.leiden(network, labels)

    levels = [labels]
    if context.constraints:
        levels = steered_levels(QuotientGraph.of(graph, context), labels, context)
    resolution = options.resolution if options.objective == "modularity" else None
    return replace(Factors.from_labels(*levels, best=0), resolution=resolution)
