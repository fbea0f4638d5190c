"""The default on a cluster: the steps of its start, on a sharded graph."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator

from commdetect import Context, Graph, Partitions, Shard, ShardedGraph, Verdict

from ...core.apart import divided_apart
from ...core.arrays import Ints
from ...core.evidence import Fit
from ...core.leiden import ROUGH, Search
from ...core.quotient import QuotientGraph
from ...core.sharded import ShardedQuotient
from ...core.weighting import has_heavy_edges, tempered
from ..weights import NOTES
from .bottlenecks import cut_at_bottlenecks
from .chance import MARGIN, beyond_one_copy
from .consensus import consensus, without_arbitrary_cuts
from .levels import divided, levels_around
from .scale import scores_of_network
from .start import Scales
from .survey import ResolutionFit, descent, neutral_index, resolutions

_NO_OVERLAP = "On a cluster, overlap is left out: each node is in one community."
# What a search reaches by chance depends on the degrees, and hardly on the size beyond this.
_ENTRIES_BY_CHANCE = 400_000
# A dense graph's copy needs room for its degrees.
_MIN_NODES = 2000
# Each division sends the client a label for every node.
_MAX_DIVISIONS = 4


def partitions(shards: ShardedGraph, context: Context, resolution: float | None) -> Partitions:
    graph, notes = ShardedQuotient.on(shards, context), [_NO_OVERLAP]
    if has_heavy_edges(max(shards.map(_heaviest)), graph.total / graph.entries):
        median = float(np.quantile(graph.edges[2], 0.5, method="lower"))
        graph = ShardedQuotient.on(shards.transformed(_tempered, median), context)
        notes.append(NOTES["tempered"])

    verdict: Verdict | None = None
    if resolution:
        search = Search(resolution, context.rng, ROUGH / 10)
        labels = search.leiden(graph, search.leiden(graph))
    else:
        labels, resolution, verdict = _at_best_scale(graph)
    if verdict == "no structure":
        return Partitions([labels], 0, resolution, verdict, notes)

    context.progress("Dividing the communities", 0, None)
    labels, *divisions = divided_apart(graph, labels, _cut_and_finer if verdict else _and_finer)
    finer, coarser = levels_around(graph, labels, divisions, context.rng)
    return Partitions([*finer, labels, *coarser], len(finer), resolution, verdict, notes)


def _at_best_scale(graph: ShardedQuotient) -> tuple[Ints, float, Verdict]:
    with TemporaryDirectory(prefix="commdetect-") as folder:
        fits = _survey(graph, Path(folder))
        scales = Scales(graph, fits, scores_of_network(graph, fits))
        if not _beats_chance(scales):
            return graph.components(), scales.judged("no structure").resolution, "no structure"
        best = fits[scales.scores.argmax()]
        resolution, searches = scales.resolution, best.searches
    labels = consensus(graph, searches, best.resolution, graph.context.rng)
    return graph.pieces(without_arbitrary_cuts(labels, searches[1:])), resolution, "structure"


class _FitOnDisk(ResolutionFit):
    """Reads its labels at each use: those of all resolutions would fill the client's memory."""

    files: list[Path]

    def __init__(self, resolution: float, files: list[Path], fit: Fit) -> None:
        vars(self).update(resolution=resolution, files=files, fit=fit)

    @property
    def labels(self) -> Ints:
        return np.stack([np.load(file) for file in self.files])


def _survey(graph: ShardedQuotient, folder: Path) -> list[ResolutionFit]:
    """Make two searches through the resolutions, and keep their labels in ``folder``."""
    ladder, searches = resolutions(graph), []
    for turn, rng in enumerate(np.random.default_rng(0).spawn(2)):
        steps: list[tuple[Path, Fit]] = []
        for labels, fit in descent(graph, graph.size, ladder, rng):
            np.save(file := folder / f"{turn}-{len(steps)}.npy", labels + turn * graph.size)
            steps.append((file, fit))
        searches.append(steps)
    found: list[ResolutionFit] = []
    for depth in range(max(map(len, searches))):
        # A search that ended early stays as it is.
        files, fits = zip(*(steps[: depth + 1][-1] for steps in searches), strict=True)
        found.append(_FitOnDisk(ladder[depth], list(files), Fit(*np.concatenate(fits, axis=1))))
    return found


def _beats_chance(scales: Scales) -> bool:
    """Say whether the graph's modularity clearly exceeds that found in a random graph.

    The random graph is small enough to search locally. It is a configuration model with a sample of
    this graph's degrees and weights.
    """
    graph, rng = scales.graph, np.random.default_rng(1)
    count = min(max(_ENTRIES_BY_CHANCE * graph.size // graph.entries, _MIN_NODES), graph.size)
    degrees = rng.choice(np.diff(graph.edges[0]), count, replace=False).clip(max=count)
    ends = rng.permutation(np.arange(count).repeat(degrees))
    sources, targets = ends[: len(ends) // 2 * 2].reshape(2, -1)
    weights = rng.choice(graph.edges[2], len(sources))
    copy = QuotientGraph.of(Graph.from_edges(list(range(count)), sources, targets, weights))

    neutral = scales.fits[neutral_index(graph, scales.fits)]
    by_chance = copy.modularity(Search(neutral.resolution, rng).leiden(copy), neutral.resolution)
    by_chance = max(by_chance, 0)
    bar = (1 + MARGIN) * by_chance if scales.has_evidence else beyond_one_copy(by_chance)
    return bool(neutral.modularity.mean() > bar + 1e-9)


# What follows runs on the workers.


def _heaviest(shard: Shard) -> float:
    return float(shard.weights.max(initial=0))


def _tempered(shard: Shard, median: float) -> Shard:
    return replace(shard, weights=tempered(shard.weights.astype(float), median).astype(np.float32))


def _cut_and_finer(inner: QuotientGraph, labels: Ints, rng: Generator) -> list[Ints]:
    return _and_finer(inner, inner.pieces(cut_at_bottlenecks(inner, labels, rng)), rng)


def _and_finer(inner: QuotientGraph, labels: Ints, rng: Generator) -> list[Ints]:
    levels = [labels]
    while len(levels) <= _MAX_DIVISIONS:
        if (parts := divided(inner := inner.within(levels[-1]), levels[-1], rng)) is None:
            break
        levels.append(parts)
    return levels
