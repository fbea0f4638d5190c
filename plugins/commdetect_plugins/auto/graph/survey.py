"""Independent searches that pass through the resolutions side by side, from fine to coarse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ...core.arrays import Floats, Ints
from ...core.evidence import BlockModelEvidence, Fit, log_mean, weight_unit
from ...core.grouping import compact, shared_pairs
from ...core.leiden import LOWEST_RESOLUTION, ROUGH, STEP, Search
from ...core.quotient import QuotientGraph

BATCHES = 2
"""The number of batches of searches. Measuring agreement takes at least two searches."""

# On a small graph, searches are cheap and noisy, so a batch makes as many as fit in these entries.
_ENTRIES_A_BATCH = 200_000
_MAX_A_BATCH = 4
# The steps between resolutions widen, up to a ratio of 4, to keep a search within so many entries.
_ENTRIES_A_SEARCH = 6_000_000
# Searches of a graph with more entries than this take turns, to save memory, each on all threads.
_ENTRIES_IN_TURN = 50_000_000
# So many nodes are enough to measure agreement by.
_NODES_COMPARED = 50_000
# Above so many entries, a graph can afford neither patient rounds nor node moves at coarse scales.
_MANY_ENTRIES = 1_500_000
# Communities that gain less than this many times their cost show only to a patient search.
_FAINT = 1.5
# Such a search goes on, for up to ten rounds, while a round adds this much modularity.
_MIN_GAIN = 0.001


@dataclass(frozen=True)
class ResolutionFit:
    """What the searches found at one resolution."""

    resolution: float
    labels: Ints
    """Searches × nodes. No label occurs in two rows."""
    fit: Fit

    @property
    def modularity(self) -> Floats:
        return self.fit.modularity(self.resolution)

    @property
    def searches(self) -> Ints:
        """The labels, with the search of the highest modularity first."""
        return self.labels[np.argsort(-self.modularity)]

    @cached_property
    def sample(self) -> Ints:
        """The labels of enough nodes to measure agreement by."""
        step = 1 + self.labels.shape[1] // _NODES_COMPARED
        if step == 1:
            return self.labels
        sample = np.ascontiguousarray(self.labels[:, ::step])
        compact(sample.ravel())
        return sample

    @cached_property
    def pairs(self) -> float:
        """The number of pairs in the sample that are together."""
        sizes = np.bincount(self.sample.ravel())
        return float(sizes @ (sizes - 1.0) / 2)

    def agreement_with(self, other: ResolutionFit) -> float:
        """Return the adjusted Rand index of each search here and another search there."""
        count, n = self.sample.shape
        others = other.sample.take(np.arange(1, count + 1), axis=0, mode="wrap")
        in_both = shared_pairs(self.sample.ravel(), others.ravel()).sum()
        by_chance = self.pairs * other.pairs / max(count * n * (n - 1) / 2, 1)
        most = (self.pairs + other.pairs) / 2 - by_chance
        return float((max(in_both - by_chance, 0) + 1e-9) / (most + 1e-9))


def neutral_resolution(graph: QuotientGraph) -> float:
    """Return the resolution that expects as much weight as there is: 1, but for self-loops."""
    own = (graph.mass @ graph.mass - graph.skew @ graph.skew) / graph.total**2
    return float(1 / (1 - own))


def neutral_index(graph: QuotientGraph, fits: Sequence[ResolutionFit]) -> int:
    neutral = neutral_resolution(graph)
    return int(np.argmin([abs(each.resolution - neutral) for each in fits]))


def resolutions(graph: QuotientGraph) -> list[float]:
    """Return falling resolutions that include the neutral one.

    They start at the one that would suit cliques, as nothing denser can exist.
    """
    mass = graph.mass[graph.mass > 0]
    typical_mass = np.exp(mass @ np.log(mass) / graph.total)
    highest = log_mean(weight_unit(graph.edges[2]) * graph.total / typical_mass**2, 1.0)
    top, bottom = (np.log(end) / np.log(STEP) for end in (max(highest, STEP), LOWEST_RESOLUTION))
    stride = np.clip(np.ceil(top * graph.entries / _ENTRIES_A_SEARCH), 1, 4)
    powers = stride * np.arange(np.ceil(top / stride - 0.4), bottom / stride - 0.5, -1)
    return (neutral_resolution(graph) * STEP**powers).tolist()


def batch_size(graph: QuotientGraph) -> int:
    """Return how many searches a batch makes. That depends on the graph's size alone.

    A batch searches copies of a small graph side by side, which saves calls from Python.
    """
    return min(max(round(_ENTRIES_A_BATCH / graph.entries), 1), _MAX_A_BATCH)


def survey_of(graph: QuotientGraph, ladder: Sequence[float]) -> list[ResolutionFit]:
    """Survey the graph itself. That measures the graph, so the user's seed has no part in it."""
    batches = [graph.repeated(batch_size(graph))] * BATCHES
    return survey(batches, graph.size, ladder, np.random.default_rng(0))


def survey(
    batches: Sequence[QuotientGraph], n_nodes: int, ladder: Sequence[float], rng: Generator
) -> list[ResolutionFit]:
    """Search each graph in the batches. A batch has graphs of ``n_nodes`` side by side."""

    context, in_turn = batches[0].context, batches[0].entries >= _ENTRIES_IN_TURN
    own = context if in_turn else replace(context, n_jobs=-(-context.n_jobs // len(batches)))

    def descend(task: tuple[QuotientGraph, Generator]) -> list[tuple[Ints, Fit]]:
        return list(descent(replace(task[0], context=own), n_nodes, ladder, task[1]))

    tasks = zip(batches, rng.spawn(len(batches)), strict=True)
    descents, found = list((map if in_turn else context.map)(descend, tasks)), []
    for resolution in ladder[: max(map(len, descents))]:
        # A search that ended early stays as it is. Labels are freed as they are copied.
        labels, fits = zip(*(own.pop(0) if own[1:] else own[0] for own in descents), strict=True)
        rows = np.concatenate([own + turn * len(own) for turn, own in enumerate(labels)])
        found.append(
            ResolutionFit(resolution, rows.reshape(-1, n_nodes), Fit(*np.concatenate(fits, axis=1)))
        )
    return found


def descent(
    batch: QuotientGraph, n_nodes: int, ladder: Sequence[float], rng: Generator
) -> Iterator[tuple[Ints, Fit]]:
    """At each resolution, merge whole communities and then move their members."""
    block_model = BlockModelEvidence(batch, batch.singletons() // n_nodes)
    labels, groups, most_evidence = batch.singletons(), batch, 0.0
    rounds = min(_MANY_ENTRIES * (batch.size // n_nodes) // batch.entries, n_nodes // 50, 10)
    for done, resolution in enumerate(ladder):
        batch.context.progress("Surveying the scales", done, len(ladder))
        search = Search(resolution, rng, ROUGH)
        labels = _merged(search, labels, groups) if done else search.moved(batch)
        if not done or labels.max() + 1 < groups.size:
            labels = search.moved(batch, labels) if done else labels
            del groups  # The next ones may be nearly as large as the graph.
            groups = batch.contracted(labels)
            fit = block_model(labels, groups.inside)
        # Faint communities are best seen at a resolution near 1.
        for _ in range(rounds if 0.6 < resolution < 1.2 else 0):
            if not 0 < fit.gain.sum() < _FAINT * fit.cost.sum():
                break
            labels = Search(resolution, rng, ROUGH / 5).leiden(batch, labels)
            groups, earlier = batch.contracted(labels), fit.modularity(resolution).mean()
            fit = block_model(labels, groups.inside)
            if fit.modularity(resolution).mean() < earlier + _MIN_GAIN:
                break
        yield labels, fit
        if not groups.entries:
            return
        if batch.entries > _MANY_ENTRIES and 0 < fit.evidence.sum() < most_evidence:
            break
        most_evidence = max(most_evidence, fit.evidence.sum())

    # Past the peak of the evidence, single nodes matter too little to pay for their sweep.
    parts, unions = groups, groups.singletons()
    for resolution in ladder[done + 1 :]:
        search = Search(resolution, rng, ROUGH)
        unions = search.moved(parts, _merged(search, unions, groups))
        groups, found = parts.contracted(unions), unions.take(labels)
        yield found, block_model(found, groups.inside)
        if not groups.entries:
            return


def _merged(search: Search, labels: Ints, groups: QuotientGraph) -> Ints:
    """Return the labels after merging their communities, ``groups``, while that halves them."""
    while 2 * ((merged := search.moved(groups)).max() + 1) < groups.size:
        labels, groups = merged.take(labels), groups.contracted(merged)
    return merged.take(labels)
