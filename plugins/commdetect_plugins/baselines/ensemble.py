"""Ensemble clustering for graphs, on the kernels of fast-leiden."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph

from ..core.arrays import Flags, edges_of, entries_of
from ..core.leiden import Search
from ..core.quotient import QuotientGraph

if TYPE_CHECKING:
    from . import ECG


def ecg(options: ECG, graph: Graph, context: Context) -> Factors:
    network, edges = QuotientGraph.of(graph, context), graph.adjacency.tocoo()
    votes = np.zeros(edges.nnz)
    for done in range(options.ensemble_size):
        context.progress("Voting", done, options.ensemble_size)
        labels = Search(1.0, context.rng).moved(network)
        votes += labels[edges.row] == labels[edges.col]
    # Every search keeps a leaf with its neighbour, which says nothing about communities.
    in_core = two_core(graph.adjacency)
    votes *= in_core[edges.row] & in_core[edges.col]

    agreed = graph.adjacency.copy()
    agreed.data = options.min_weight + (1 - options.min_weight) * votes / options.ensemble_size
    network = QuotientGraph.from_edges(edges_of(agreed), False, context)
    search = Search(options.resolution, context.rng)
    found = Factors.from_labels(search.leiden(network, search.leiden(network)))
    strength = 1 - 2 * np.minimum(agreed.data, 1 - agreed.data).mean()
    return replace(found, details={"community_strength_index": float(strength)})


def two_core(adjacency: csr_array) -> Flags:
    """Mark the 2-core: the nodes that remain when leaves are removed repeatedly."""
    degrees, kept = np.diff(adjacency.indptr), np.ones(adjacency.shape[0], dtype=bool)
    leaves = np.flatnonzero(degrees < 2)
    while len(leaves):
        kept[leaves] = False
        touched = adjacency.indices[entries_of(adjacency.indptr, leaves)[1]]
        np.subtract.at(degrees, touched, 1)
        leaves = np.unique(touched[kept[touched] & (degrees[touched] < 2)])
    return kept
