"""Calls into python-louvain, leidenalg, igraph and infomap, seeded from the run's own generator."""

from __future__ import annotations

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
from scipy.sparse import diags_array

from commdetect import Context, Factors, Graph, OptionError

from .seeded import Clustering, seeded


def louvain(graph: Graph, resolution: float, context: Context) -> Factors:
    import community

    network, labels = _numbered(graph).to_networkx(), list(range(graph.n_nodes))
    state = np.random.RandomState(context.seed())
    levels: list[list[int]] = []
    while True:
        context.progress("Louvain", len(levels), None)
        passes = community.generate_dendrogram(network, resolution=resolution, random_state=state)
        top = community.partition_at_level(passes, len(passes) - 1)
        if len(set(top.values())) == len(network):
            break
        for merged in passes:
            labels = [merged[label] for label in labels]
            levels.append(labels)
        # The library's stopping test puts the resolution on the wrong term. Below 1 it stops
        # early, with more communities instead of fewer, so we go on from where it stopped.
        if resolution >= 1:
            break
        network = community.induced_graph(top, network)
    return Factors.from_labels(*levels or [labels])


def leiden(graphs: list[Graph], resolution: float, n_iterations: int, context: Context) -> Factors:
    import leidenalg

    layers = [_numbered(_oriented(graph)).to_igraph(True) for graph in graphs if graph.n_edges]
    partitions = [
        leidenalg.RBConfigurationVertexPartition(
            layer, weights="weight", resolution_parameter=resolution
        )
        for layer in layers
    ]
    # This quality is modularity times the layer's total weight, so dense layers would dominate.
    # It counts an undirected edge twice.
    totals = [sum(layer.es["weight"]) * (1 if layer.is_directed() else 2) for layer in layers]
    layer_weights = [max(totals) / total for total in totals]
    optimiser = leidenalg.Optimiser()
    optimiser.set_rng_seed(context.seed())
    for done in range(n_iterations):
        context.progress("Leiden", done, n_iterations)
        optimiser.optimise_partition_multiplex(partitions, layer_weights, n_iterations=1)
    return Factors.from_labels(partitions[0].membership)


def infomap(graph: Graph, trials: int, context: Context) -> Factors:
    weights, found = graph.edges()[2].tolist(), []
    for done in range(trials):
        context.progress("Infomap", done, trials)
        found.append(seeded("infomap", graph, context, edge_weights=weights, trials=1))
    return _shortest(found)


def directed_infomap(graph: Graph, trials: int, context: Context) -> Factors:
    """Run the authors' own package: the Infomap of igraph 1.0 ignores direction."""
    if find_spec("infomap") is None:
        raise OptionError(
            "infomap with directed=True needs the package infomap. "
            'Install it with: pip install "commdetect[infomap]"'
        )
    from infomap import Infomap

    links, found = np.column_stack(graph.edges(directed=True)), []
    for done in range(trials):
        context.progress("Infomap", done, trials)
        search = Infomap(silent=True, two_level=True, directed=True, seed=context.seed() + 1)
        search.add_links(links)
        result = search.run()
        modules = result.modules()
        labels = [modules[node] for node in range(graph.n_nodes)]
        found.append(Clustering(labels, result.codelength))
    return _shortest(found)


def _shortest(trials: list[Clustering]) -> Factors:
    labels, codelength = min(trials, key=lambda trial: trial.codelength)
    return replace(Factors.from_labels(labels), details={"codelength": codelength})


def _oriented(graph: Graph) -> Graph:
    """Direct all edges from one side to the other, which makes directed modularity Barber's."""
    if graph.sides is None:
        return graph
    return replace(graph, arcs=diags_array(1.0 - graph.sides) @ graph.adjacency)


def _numbered(graph: Graph) -> Graph:
    return replace(graph, nodes=list(range(graph.n_nodes)))
