"""Calls into python-louvain, leidenalg and igraph, seeded from the run's own generator."""

from __future__ import annotations

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from commdetect import Context, Factors, Graph

_INFOMAP = [sys.executable, "-P", str(Path(__file__).with_name("infomap_process.py"))]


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

    layers = [_numbered(graph).to_igraph() for graph in graphs if graph.n_edges]
    partitions = [
        leidenalg.RBConfigurationVertexPartition(
            layer, weights="weight", resolution_parameter=resolution
        )
        for layer in layers
    ]
    # This quality is modularity times the layer's total weight, so dense layers would dominate.
    totals = [sum(layer.es["weight"]) for layer in layers]
    layer_weights = [max(totals) / total for total in totals]
    optimiser = leidenalg.Optimiser()
    optimiser.set_rng_seed(context.seed())
    for done in range(n_iterations):
        context.progress("Leiden", done, n_iterations)
        optimiser.optimise_partition_multiplex(partitions, layer_weights, n_iterations=1)
    return Factors.from_labels(partitions[0].membership)


def infomap(graph: Graph, trials: int, context: Context) -> Factors:
    sources, targets, weights = graph.edges()
    request = {
        "path": list(map(str, sys.path)),
        "n_nodes": graph.n_nodes,
        "ends": np.column_stack([sources, targets]).tolist(),
        "weights": weights.tolist(),
        "directed": False,
        "seeds": [context.seed() for _ in range(trials)],
    }
    found = []
    with subprocess.Popen(_INFOMAP, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            process.stdin.write(json.dumps(request).encode())
            process.stdin.close()
            context.progress("Infomap", 0, trials)
            for line in process.stdout:
                found.append(json.loads(line))
                context.progress("Infomap", len(found), trials)
        finally:
            process.kill()
    if len(found) < trials:
        raise RuntimeError("igraph's process ended early.")
    shortest, labels = min(found, key=lambda trial: trial[0])
    return replace(Factors.from_labels(labels), details={"codelength": shortest})


def _numbered(graph: Graph) -> Graph:
    return replace(graph, nodes=list(range(graph.n_nodes)))
