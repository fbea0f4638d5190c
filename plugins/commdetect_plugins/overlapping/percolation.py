"""Clique percolation. Only the cliques of k − 1 nodes are stored (Kumpula et al. 2008)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, hstack

from commdetect import Context, Factors, Graph, Layer, indicator, require_memory

from .cliques import Cliques, Indices, connected

if TYPE_CHECKING:
    from . import CliquePercolation

_BYTES_PER_FACE = 40


def clique_percolation(options: CliquePercolation, graph: Graph, context: Context) -> Factors:
    cliques, k = Cliques.edges_of(graph), options.k
    remedy = "Lower k" if k > 3 else "Use slpa"
    options.require_time(cliques.seconds_to_extend, graph, "Use slpa")
    while cliques.size < k - 1:
        size = _BYTES_PER_FACE * (cliques.size + 1) * cliques.candidates
        require_memory(size, f"Listing the cliques of {cliques.size + 1} nodes", f"{remedy}.")
        cliques = cliques.extended(context)
        options.require_time(cliques.seconds_to_extend, graph, remedy)

    def intense() -> Iterator[Indices]:
        least = options.min_intensity
        for faces in cliques.extensions(context):
            yield faces[cliques.mean_weights(faces) >= least] if least else faces

    labels = connected(len(cliques.nodes), intense())
    # A face that was joined to no other is in no k-clique.
    used = np.flatnonzero(np.bincount(labels)[labels] > 1)
    found, columns = np.unique(labels[used], return_inverse=True)
    places = cliques.nodes[used].ravel(), columns.repeat(k - 1)
    faces_at = csr_array((np.ones(len(places[0])), places), (graph.n_nodes, len(found)))

    left_out = np.diff(faces_at.indptr) == 0
    alone = indicator(np.where(left_out, left_out.cumsum() - 1, -1))
    notes = []
    if left_out.any():
        notes.append(
            f"Nodes in no clique of {k} stand alone: {left_out.sum():,} of {graph.n_nodes:,}."
        )
    if graph.is_weighted and not options.min_intensity:
        notes.append("clique-percolation uses the weights only if you pass min_intensity.")
    layer = Layer(hstack([faces_at, alone], format="csr"), left_out=left_out)
    return Factors([layer], notes=notes)
