"""igraph's methods that return a tree of merges. They use no randomness."""

from __future__ import annotations

from typing import Any

import igraph
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from commdetect import Context, Factors, Graph, Layer, indicator

from ..core.arrays import Ints
from ..core.counting import major_components, on_all_nodes


def cut_dendrogram(method: str, graph: Graph, context: Context, **options: Any) -> Factors:
    """Cut the tree of ``community_<method>`` at each rank, or else where modularity is highest."""
    context.progress("Building the dendrogram", 0, None)
    sources, targets, weights = graph.edges()
    network = igraph.Graph(graph.n_nodes, np.column_stack([sources, targets]))
    given = weights.tolist() if (weights != 1).any() else None
    tree = getattr(network, f"community_{method}")(weights=given, **options)
    if not context.ranks:
        return Factors.from_labels(tree.as_clustering().membership)
    return Factors([_cut(graph, np.array(tree.merges), rank) for rank in context.ranks])


def _cut(graph: Graph, merges: Ints, rank: int) -> Layer:
    """Cut the tree at ``rank`` communities, in the major components. Merge i is vertex n + i."""
    n, kept = graph.n_nodes, major_components(graph, rank)
    roots = _joined(merges, np.arange(len(merges)), n)
    steps = np.flatnonzero(np.isin(roots[n:], roots[:n][kept]))[: kept.sum() - rank]
    labels = np.unique(_joined(merges, steps, n)[:n][kept], return_inverse=True)[1]
    return on_all_nodes(Layer(indicator(labels, rank)), kept)


def _joined(merges: Ints, steps: np.ndarray, n_nodes: int) -> Ints:
    """Label the vertices of the tree by their subtree, after these steps."""
    links = merges[steps].ravel(), n_nodes + steps.repeat(2)
    forest = coo_array((np.ones(2 * len(steps)), links), (n_nodes + len(merges),) * 2)
    return connected_components(forest, directed=False)[1]
