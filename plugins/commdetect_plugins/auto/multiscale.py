"""The partitions from which the default method starts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from commdetect import Context, Factors, Graph, Layer

from ..core.arrays import Ints
from ..core.evidence import fitted_resolution
from ..core.grouping import connected_pieces
from ..core.quotient import QuotientGraph
from ..core.ranked import best_with_ranks, with_ranks
from ..core.steering import steered_levels
from .chance import tested
from .nesting import coarser_levels, finer_levels
from .recommendation import recommended
from .scale import Scales
from .weights import Weighting, follow_the_edges, has_sizes, reweighted, usual_weighting

# The usual weighting gives way only to one under which the graph is this many times as clear.
_CLEARER = 2


@dataclass(frozen=True)
class Weighted:
    """The survey of a graph under one weighting. The factorizer goes on with the same."""

    weighting: Weighting
    scales: Scales


def first_layer(
    graph: Graph,
    context: Context,
    weighting: Weighting | None = None,
    surveyor: Callable[[QuotientGraph], Scales] | None = None,
    resolution: float | None = None,
) -> Factors:
    """Return the recommended hard layer, and leave the others until someone asks for them.

    Without a ``weighting``, the data decide what the weights are worth. A ``surveyor`` knows more
    than the graph does, and replaces the usual survey and its test.
    """
    if not graph.attraction.nnz:
        return _without_attraction(QuotientGraph.of(graph, context), context)
    resolution = None if context.ranks else resolution
    if surveyor is not None:
        chosen = Weighted("raw", surveyor(QuotientGraph.of(graph, context)))
    else:
        chosen = _weighted(graph, context, weighting or usual_weighting(graph), resolution)
    if not (weighting or resolution) and chosen.weighting != "unsigned" and has_sizes(graph):
        chosen = _clearest(graph, chosen, context)
    scales, network = chosen.scales, chosen.scales.graph

    others = None
    if context.ranks:
        starts = [rung.labels for rung in scales.rungs]
        levels = best_with_ranks(network, starts, context.ranks, context.rng)
        resolution = fitted_resolution(network.contracted(levels[0]))
    elif scales.verdict == "no structure":
        levels, resolution = [_components(network)], scales.rungs[-1].resolution
    else:
        context.progress("Choosing the communities", 0, None)
        levels, resolution = [recommended(scales, context.rng)], scales.resolution
        others = partial(_other_layers, scales, levels[0], *context.rng.spawn(1))
    if context.constraints:
        levels = steered_levels(network, levels[0], context)
        others = None
    return replace(
        Factors.from_labels(*levels, best=0),
        resolution=resolution,
        verdict=scales.verdict,
        searched=True,
        state=chosen,
        other_layers=others,
    )


def _other_layers(
    scales: Scales, labels: Ints, rng: Generator
) -> tuple[Sequence[Layer], Sequence[Layer]]:
    coarser = coarser_levels(scales.graph, labels, 2 * scales.rungs[scales.best].resolution, rng)
    return Factors.from_labels(*finer_levels(scales, labels)).layers, Factors.from_labels(
        *coarser
    ).layers


def _weighted(
    graph: Graph, context: Context, weighting: Weighting, resolution: float | None = None
) -> Weighted:
    network = QuotientGraph.of(reweighted(graph, weighting), context)
    scales = Scales.of(network, graph.is_questionnaire, resolution)
    return Weighted(weighting, scales if context.ranks or resolution else tested(scales))


def _clearest(graph: Graph, usual: Weighted, context: Context) -> Weighted:
    """Where weights and edges do not say the same, let either speak alone if it is far clearer."""
    first = usual.scales
    has_failed = first.verdict == "no structure"
    plain = QuotientGraph.of(reweighted(graph, "ignored"), context)
    if not has_failed and follow_the_edges(first.graph, plain):
        return usual
    is_tempered = usual.weighting == "tempered"
    others: list[Weighting] = ["ignored", "capped"] if is_tempered else ["ignored"]
    for weighting in others:
        is_plain = weighting == "ignored"
        network = plain if is_plain else QuotientGraph.of(reweighted(graph, weighting), context)
        second = Scales.of(network)
        # Heavy edges fool the test now and then, but their communities do not pay for the labels.
        if not is_plain and second.rungs[second.best].fit.evidence.mean() <= 0:
            continue
        if has_failed or second.clarity > _CLEARER * first.clarity:
            second = second if context.ranks else tested(second)
            # A second try at the test gets no benefit of the doubt.
            if second.verdict in ("structure", first.verdict) and second.verdict != "no structure":
                return Weighted(weighting, second)
    return usual


def _without_attraction(network: QuotientGraph, context: Context) -> Factors:
    ranks, alone = context.ranks, [network.singletons()]
    levels = with_ranks(network, ranks, context.rng) if ranks else alone
    if context.constraints:
        levels = steered_levels(network, levels[0], context)
    return replace(Factors.from_labels(*levels, best=0), searched=True)


def _components(network: QuotientGraph) -> Ints:
    return connected_pieces(network.edges, np.zeros(network.size, dtype=np.int32))
