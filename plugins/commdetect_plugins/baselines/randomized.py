"""igraph's methods that draw random numbers."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from commdetect import Context, Factors, Graph, Layer, indicator

from ..core.counting import at_each_rank
from ..core.leiden import Search
from ..core.quotient import QuotientGraph
from .components import by_component, component_sizes
from .seeded import seeded

if TYPE_CHECKING:
    from . import Spinglass

# Components this small need no annealing, and on a single edge igraph's may never end.
_MAX_QUENCHED_NODES = 3


def label_propagation(graph: Graph, context: Context) -> Factors:
    context.progress("Propagating labels", 0, None)
    found = seeded("label_propagation", graph, context, weights=_weights(graph))
    return Factors.from_labels(found.labels)


def spinglass(options: Spinglass, graph: Graph, context: Context) -> Factors:
    total, notes = graph.adjacency.sum(), set()

    def annealed(component: Graph, number: int) -> list[int]:
        context.progress("Annealing", number, None)
        if component.n_nodes <= _MAX_QUENCHED_NODES:
            return [0] * component.n_nodes
        # igraph takes one component at a time. Scaling γ by the component's share of the weight
        # gives the same energy as in the whole graph.
        gamma = options.resolution * component.adjacency.sum() / total
        # The temperatures suit weights near 1.
        weights = _weights(component.unit_scaled())
        settings = {"spins": options.spins, "gamma": gamma, "cool_fact": options.cooling}
        labels = seeded("spinglass", component, context, weights=weights, **settings).labels
        if len(set(labels)) == options.spins:
            notes.add(f"All {options.spins} spins are in use. Raise spins for more communities.")
        return labels

    # igraph stops above zero temperature, which can leave a node of a clique on its own.
    quench = Search(options.resolution, context.rng)
    labels = quench.moved(QuotientGraph.of(graph, context), by_component(graph, annealed))
    return replace(Factors.from_labels(labels), notes=list(notes))


def fluid(graph: Graph, context: Context) -> Factors:
    def flooded(major: Graph, rank: int) -> Layer:
        context.progress("Spreading fluids", 0, None)
        sizes = component_sizes(major)[0]
        # Each component gets one fluid. Each further one goes where the mean community is largest.
        fluids = np.ones(len(sizes), dtype=int)
        for _ in range(rank - len(sizes)):
            fluids[np.argmax(sizes / fluids)] += 1

        def spread(component: Graph, number: int) -> list[int]:
            count = int(fluids[number])
            return seeded("fluid_communities", component, context, no_of_communities=count).labels

        return Layer(indicator(by_component(major, spread), rank))

    found = at_each_rank(graph, context, flooded)
    notes = ["fluid ignores the weights."] if graph.is_weighted else []
    return replace(found, notes=[*found.notes, *notes])


def _weights(graph: Graph) -> list[float]:
    return graph.edges()[2].tolist()
