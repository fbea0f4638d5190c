"""The nested partitions from which the default method starts."""

from __future__ import annotations

from dataclasses import replace

from commdetect import Context, Factors, Graph

from ..core.evidence import Judge, fitted_resolution
from ..core.ranked import best_with_ranks
from .nesting import coarser_levels, finer_levels
from .recommendation import best_partition


def multiscale(graph: Graph, context: Context) -> Factors:
    """Return hard, nested layers; ``details`` has the recommended one's resolution."""
    judge = Judge(graph)
    network = judge.network
    if context.ranks:
        levels = best_with_ranks(network, context.ranks, context)
        resolution = fitted_resolution(network.contracted(levels[0]))
        return replace(Factors.from_labels(*levels), details={"resolution": resolution})

    best, notes = best_partition(graph, judge, context)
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
    details = {"resolution": float(best.resolution), "evidence": float(best.evidence)}
    start = Factors.from_labels(*finer, *coarser, best=len(finer) - 1)
    return replace(start, notes=notes, details={**details, "caveats": notes})
