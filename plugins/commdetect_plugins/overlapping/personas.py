"""Ego-splitting, with connected components in each neighbourhood and Leiden on the personas."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer

from ..core.algebra import near_largest
from ..core.arrays import Ints, edges_of
from ..core.leiden import Search
from ..core.quotient import QuotientGraph
from .cliques import Cliques, connected

if TYPE_CHECKING:
    from . import EgoSplitting


def ego_splitting(options: EgoSplitting, graph: Graph, context: Context) -> Factors:
    edges = Cliques.edges_of(graph)
    options.require_time(edges.seconds_to_extend, graph, "Use slpa")
    personas = personas_of(edges, context)
    weights, count = edges.weights.repeat(2), personas.max() + 1
    split = csr_array((weights, (personas.ravel(), personas[:, ::-1].ravel())), (count, count))
    network = QuotientGraph.from_edges(edges_of(split, graph.is_weighted), False, context)
    search = Search(options.resolution, context.rng)
    labels = search.leiden(network, search.leiden(network))

    # A membership is as strong as the edges of the personas that hold it.
    members = csr_array((weights, (edges.nodes.ravel(), labels[personas.ravel()])))
    members = members[:, np.bincount(members.indices) >= options.smallest]
    return Factors(
        [Layer(members, near_largest(members, options.ratio))], details={"personas": int(count)}
    )


def personas_of(edges: Cliques, context: Context) -> Ints:
    """Return the persona (copy of a node) at each end of each edge.

    Two edges of a triangle share the persona of their common node.
    """
    # End i of edge e is item 2e + i. A triangle (a, b, c) has the faces bc, ac and ab.
    faces, ends = [2, 1, 2, 0, 1, 0], [0, 0, 1, 0, 1, 1]
    corners = ((2 * found[:, faces] + ends).reshape(-1, 2) for found in edges.extensions(context))
    return connected(edges.nodes.size, corners).reshape(-1, 2)
