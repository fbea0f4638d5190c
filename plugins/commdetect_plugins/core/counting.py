"""For methods that need a number of communities: estimates it, and picks the nodes to fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from commdetect import Context, Factors, Graph, Layer, indicator

from .arrays import Flags, Ints
from .evidence import BlockModelEvidence
from .leiden import Search
from .quotient import QuotientGraph

ESTIMATED = "Louvain chose the number of communities. Pass ranks to set it."
# A component smaller than this share of the mean community is left out of the fit.
_MIN_COMPONENT_SHARE = 0.1


def component_labels(graph: Graph) -> Ints:
    return connected_components(graph.adjacency, directed=False)[1]


def major_components(graph: Graph, rank: int) -> Flags:
    """Mark the nodes among which ``rank`` communities are to be found.

    Each other component becomes an additional community, as an isolated node does. Otherwise a few
    stray pairs of nodes would use up the communities, and leave the rest of the graph in one.
    """
    components = component_labels(graph)
    sizes = np.bincount(components)
    largest = np.argsort(-sizes, kind="stable")[:rank]
    is_major = sizes[largest] >= _MIN_COMPONENT_SHARE * sizes[largest].sum() / rank
    return np.isin(components, largest[is_major])


def estimated_rank(graph: Graph, context: Context) -> tuple[int, Flags]:
    """Estimate the number of communities, and mark the nodes to fit.

    The estimate is from the pass of Louvain with the highest block-model evidence.

    A component that is one community needs no fit and is left out, unless it is the largest.
    """
    network = QuotientGraph.of(graph, context)
    block_model = BlockModelEvidence(network)
    passes = Search(1.0, context.rng).louvain(network)
    labels = max(passes[::-1], key=lambda labels: block_model(labels).evidence[0])
    components = component_labels(graph)
    sizes = np.bincount(components)
    kept = (np.bincount(labels)[labels] < sizes[components]) | (components == sizes.argmax())
    return len(np.unique(labels[kept])), kept


def ranks_and_nodes(graph: Graph, context: Context) -> list[tuple[int, Flags]]:
    """Return each of the user's ranks, or else an estimate, with the nodes to which it applies."""
    if context.ranks:
        return [(rank, major_components(graph, rank)) for rank in context.ranks]
    return [estimated_rank(graph, context)]


def at_each_rank(graph: Graph, context: Context, fit: Callable[[Graph, int], Layer]) -> Factors:
    """Make a layer of ``fit(subgraph, rank)`` for each of :func:`ranks_and_nodes`."""
    layers = [
        on_all_nodes(fit(graph.subset(kept), rank), kept)
        for rank, kept in ranks_and_nodes(graph, context)
    ]
    return Factors(layers, notes=[] if context.ranks else [ESTIMATED])


def on_all_nodes(layer: Layer, kept: Flags) -> Layer:
    """Add empty rows for the nodes not ``kept``. The host makes a community of each component."""
    spread = indicator(np.where(kept, kept.cumsum() - 1, -1))
    scores = None if layer.scores is None else spread @ layer.scores
    return replace(layer, factor=spread @ layer.factor, scores=scores)
