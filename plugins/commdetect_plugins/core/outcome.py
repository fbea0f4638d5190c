"""Turns fitted layers into the ``Factors`` that a factorizer returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from commdetect import Context, Factors, Graph, Layer, indicator, shares, strongest

from .algebra import cross, inverse, scaled
from .descent import Trace
from .evidence import BlockModelEvidence
from .grouping import compact
from .quotient import QuotientGraph

# Columns with a cosine above this describe one community. It is the lowest cosine of two columns
# that the chain assigner (ratio 0.6) gives the same members.
_DUPLICATE_COSINE = 0.88


def finished(
    layers: Sequence[Layer],
    trace: Trace,
    details: Mapping[str, Any],
    graph: Graph,
    start: Factors,
    context: Context,
) -> Factors:
    """Return the factors, with the start's recommended layer or else the one with most evidence."""
    layers = [replace(layer, scores=_without_duplicate_columns(layer.scores)) for layer in layers]
    best = start.best
    if best is None and not context.ranks and len(layers) > 1:
        block_model = BlockModelEvidence(QuotientGraph.of(graph, context))
        best = max(
            range(len(layers)), key=lambda depth: (_layer_score(block_model, layers[depth]), depth)
        )
    return Factors(
        layers, best, trace.loss, trace.converged, details, start.notes, verdict=start.verdict
    )


def _without_duplicate_columns(scores: Any) -> Any:
    """Merge columns that describe the same community, which happens when the rank is too high."""
    gram = cross(scores, scores)
    lengths = inverse(np.sqrt(gram.diagonal()))
    twins = csr_array(scaled(gram, lengths, lengths) > _DUPLICATE_COSINE)
    count, labels = connected_components(twins, directed=False)
    if count == len(labels):
        return scores
    firsts = np.unique(labels, return_index=True)[1]
    return scores @ indicator(firsts[labels], len(labels))


def _layer_score(block_model: BlockModelEvidence, layer: Layer) -> tuple[bool, float]:
    """Return whether the layer's modularity is non-negative, and its block-model evidence.

    The two sides of a bipartite graph have evidence too, but are not communities.
    """
    labels = strongest(shares(layer.strengths)) + 1
    compact(labels)
    return block_model.graph.modularity(labels) >= -1e-9, block_model(labels).evidence[0]
