"""Draws partitions from short chains that start near the given one."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from commdetect import Context, Views

from ..core.arrays import Floats, Ints
from ..core.evidence import BlockModelEvidence
from ..core.quotient import QuotientGraph
from .combining import combined
from .gibbs import samples
from .regrouping import regrouped

# A graph gets as many chains as fit in these entries, within the bounds below.
_ENTRIES_SAMPLED = 4_000_000
_MIN_CHAINS, _MAX_CHAINS = 4, 16
# Chains on a small graph run as one, on its copies, up to this many entries.
_ENTRIES_A_BATCH = 100_000
# A row's ties to its nearest rows all rest on one observation, so they count as only this many.
_TIES_A_ROW = 3


def draws(data: Views, labels: Ints, context: Context, chains: int | None) -> Iterator[Ints]:
    """Yield the samples of each batch of chains, with a row for each."""
    graph = QuotientGraph.of(combined(data, labels), context)
    if not labels.any() or not graph.total:
        yield labels[None]
        return
    chains = chains or min(max(_ENTRIES_SAMPLED // graph.entries, _MIN_CHAINS), _MAX_CHAINS)
    batches = -(-chains // max(_ENTRIES_A_BATCH // graph.entries, 1))
    copies, model = -(-chains // batches), BlockModelEvidence(graph)
    batch = graph.repeated(copies)
    start = (labels + (labels.max() + 1) * np.arange(copies, dtype=np.int32)[:, None]).ravel()
    units = _units(graph) * model.noise / model.unit
    if not any(view.is_graph for view in data.views):
        units = np.maximum(units, graph.mass / _TIES_A_ROW)

    def run(rng: Generator) -> Ints:
        found = samples(batch, regrouped(batch, start, model.noise, rng), units, rng)
        return found.reshape(-1, graph.size)

    rngs = context.rng.spawn(batches)
    for done in range(0, batches, context.n_jobs):
        context.progress("Drawing other partitions", done, batches)
        yield from context.map(run, rngs[done : done + context.n_jobs])


def _units(graph: QuotientGraph) -> Floats:
    """Return the weight that counts as one edge at each node, so light parts are judged fairly."""
    sizes = abs(graph.matrix)
    return (sizes.power(2).sum(axis=1) + 1e-300) / (sizes.sum(axis=1) + 1e-150)
