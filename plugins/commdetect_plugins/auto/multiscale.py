"""The nested partitions from which the default method starts."""

from __future__ import annotations

from dataclasses import replace

from commdetect import Context, Factors, Graph

from ..core.evidence import BlockModelEvidence, fitted_resolution
from ..core.ranked import best_with_ranks
from .nesting import coarser_levels, finer_levels
from .recommendation import best_partition


def multiscale(graph: Graph, context: Context) -> Factors:
    """Return hard, nested layers."""
    block_model = BlockModelEvidence(graph)
    network = block_model.network
    if context.ranks:
        levels = best_with_ranks(network, context.ranks, context)
        resolution = fitted_resolution(network.contracted(levels[0]))
        return replace(Factors.from_labels(*levels), resolution=resolution, searched=True)

    best, verdict = best_partition(graph, block_model, context)
    finer, coarser = [best.labels], []
    # Communities that do not pay for their own labels cannot support further levels.
    if best.evidence > 0:
        context.progress("Nesting the levels", 0, None)
        down, up = context.rng.spawn(2)
        searches = (
            lambda: finer_levels(graph, network, best.labels, down),
            lambda: coarser_levels(network, best, up),
        )
        finer, coarser = context.map(lambda search: search(), searches)
    start = Factors.from_labels(*finer, *coarser, best=len(finer) - 1)
    return replace(start, resolution=best.resolution, verdict=verdict, searched=True)
