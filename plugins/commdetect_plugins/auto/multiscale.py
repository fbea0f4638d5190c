"""The partitions from which the default method starts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from commdetect import Context, Factors, Graph

from ..core.arrays import Ints
from ..core.evidence import fitted_resolution
from ..core.grouping import compact, connected_pieces
from ..core.quotient import QuotientGraph
from ..core.ranked import best_with_ranks, with_ranks
from .chance import tested
from .nesting import coarser_levels, finer_levels
from .resizing import join_arbitrary, split_loose
from .scale import Scales
from .weights import Weighting, follow_the_edges, has_sizes, reweighted, usual_weighting

# The user's weights are set aside only if the graph is worth this many times as much without.
_CLEARER = 1.5


@dataclass(frozen=True)
class Weighted:
    """The survey of a graph under one weighting. The factorizer goes on with the same."""

    weighting: Weighting
    scales: Scales


def multiscale(
    graph: Graph,
    context: Context,
    weighting: Weighting | None = None,
    surveyor: Callable[[QuotientGraph], Scales] | None = None,
) -> Factors:
    """Return hard layers. Without a ``weighting``, the data decide what the weights are worth.

    A ``surveyor`` knows more than the graph does, and replaces the usual survey and its test.
    """
    if not graph.attraction.nnz:
        return _without_attraction(QuotientGraph.of(graph, context), context)
    if surveyor is not None:
        chosen = Weighted("raw", surveyor(QuotientGraph.of(graph, context)))
    else:
        chosen = _weighted(graph, context, weighting or usual_weighting(graph))
    if weighting is None and chosen.weighting != "unsigned" and has_sizes(graph):
        chosen = _with_or_without_weights(graph, chosen, context)
    scales, network = chosen.scales, chosen.scales.graph

    finer: list[Ints] = []
    if context.ranks:
        starts = [rung.labels for rung in scales.rungs]
        labels, *coarser = best_with_ranks(network, starts, context.ranks, context.rng)
        resolution = fitted_resolution(network.contracted(labels))
    elif scales.verdict == "no structure":
        labels, coarser, resolution = _components(network), [], scales.rungs[-1].resolution
    else:
        context.progress("Nesting the levels", 0, None)
        labels, resolution = _recommended(scales, context.rng), scales.rungs[scales.best].resolution
        finer = finer_levels(scales, labels)
        coarser = coarser_levels(network, labels, 2 * resolution, context.rng)
    start = Factors.from_labels(*finer, labels, *coarser, best=len(finer))
    return replace(
        start, resolution=resolution, verdict=scales.verdict, searched=True, state=chosen
    )


def _weighted(graph: Graph, context: Context, weighting: Weighting) -> Weighted:
    network = QuotientGraph.of(reweighted(graph, weighting), context)
    scales = Scales.of(network, is_items=graph.reverse_keyed is not None)
    return Weighted(weighting, scales if context.ranks else tested(scales))


def _with_or_without_weights(graph: Graph, weighted: Weighted, context: Context) -> Weighted:
    """Ignore the weights if they do not follow the edges, and the graph is far clearer without."""
    first = weighted.scales
    if first.verdict == "no structure":
        ignored = _weighted(graph, context, "ignored")
        # A second try at the test gets no benefit of the doubt.
        return ignored if ignored.scales.verdict == "structure" else weighted
    plain = QuotientGraph.of(reweighted(graph, "ignored"), context)
    if follow_the_edges(first.graph, plain):
        return weighted
    second = Scales.of(plain)
    if second.worth.max() <= _CLEARER * first.worth.max():
        return weighted
    second = second if context.ranks else tested(second)
    return (
        Weighted("ignored", second) if second.verdict in ("structure", first.verdict) else weighted
    )


def _recommended(scales: Scales, rng: Generator) -> Ints:
    labels = join_arbitrary(scales.consensus(rng), scales.others)
    labels = split_loose(scales.graph, labels, rng)
    compact(labels)
    return labels


def _without_attraction(network: QuotientGraph, context: Context) -> Factors:
    ranks, alone = context.ranks, [network.singletons()]
    levels = with_ranks(network, ranks, context.rng) if ranks else alone
    return replace(Factors.from_labels(*levels, best=0), searched=True)


def _components(network: QuotientGraph) -> Ints:
    return connected_pieces(network.edges, np.zeros(network.size, dtype=np.int32))
