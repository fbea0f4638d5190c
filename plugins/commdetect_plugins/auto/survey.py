"""Independent searches that pass through the resolutions side by side, from fine to coarse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Ints
from ..core.evidence import BlockModelEvidence, Fit, log_mean, weight_unit
from ..core.grouping import compact, shared_pairs
from ..core.leiden import LOWEST_RESOLUTION, ROUGH, STEP, Search
from ..core.quotient import QuotientGraph

# A small graph gets many searches, since they are cheap and each is noisy. A large one gets two.
_FEWEST_SEARCHES, _MOST_SEARCHES, _ENTRIES_SEARCHED = 2, 8, 400_000
# Searches of a small graph are made as one search of its copies, up to this many entries.
_ENTRIES_A_BATCH = 30_000
# The steps between resolutions widen, up to a ratio of 4, to keep a search within so many entries.
_ENTRIES_A_SEARCH, _WIDEST_STRIDE = 6_000_000, 4

# Searches of a graph with more entries than this take turns, to save memory, each on all threads.
_ENTRIES_IN_TURN = 50_000_000
_NODES_COMPARED, _ENTRIES_MOVED_THROUGHOUT = 50_000, 1_000_000
# Faint communities show only to a patient search, near the neutral resolution. It goes on while a
# round adds so much modularity. Small graphs need fewer rounds, and large ones can afford fewer.
_FAINT, _WEAKEST, _STRONGEST, _LEAST_GAIN = 1.5, 0.6, 1.2, 0.001
_MOST_ROUNDS, _NODES_A_ROUND, _ENTRIES_SETTLED = 10, 50, 1_500_000


@dataclass(frozen=True)
class Rung:
    """What the searches found at one resolution."""

    resolution: float
    labels: Ints
    """Searches × nodes. No label occurs in two rows."""
    fit: Fit

    @property
    def modularity(self) -> Floats:
        return self.fit.modularity(self.resolution)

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
        return float(pairs_in(self.sample.ravel()).sum())

    def agreement_with(self, other: Rung) -> float:
        """Return the adjusted Rand index of each search here and another search there."""
        count, n = self.sample.shape
        others = other.sample.take(np.arange(1, count + 1), axis=0, mode="wrap")
        in_both = shared_pairs(self.sample.ravel(), others.ravel()).sum()
        return float(adjusted_rand(in_both, self.pairs, other.pairs, count * n * (n - 1) / 2))


def pairs_in(labels: Ints) -> Floats:
    """Return the number of pairs of nodes in each community."""
    sizes = np.bincount(labels)
    return sizes * (sizes - 1.0) / 2


def adjusted_rand(in_both: Any, in_first: Any, in_second: Any, in_all: Any) -> Any:
    """Return the adjusted Rand index, from 0 to 1, given the numbers of pairs that are together."""
    by_chance = in_first * in_second / np.maximum(in_all, 1)
    return np.maximum(in_both - by_chance + 1e-9, 0) / (
        (in_first + in_second) / 2 - by_chance + 1e-9
    )


def neutral_resolution(graph: QuotientGraph) -> float:
    """Return the resolution that expects as much weight as there is: 1, but for self-loops."""
    own = (graph.mass @ graph.mass - graph.skew @ graph.skew) / graph.total**2
    return float(1 / (1 - own))


def resolutions(graph: QuotientGraph) -> list[float]:
    """Return falling resolutions that include the neutral one.

    They start at the one that would suit cliques, as nothing denser can exist.
    """
    mass = graph.mass[graph.mass > 0]
    typical_mass = np.exp(mass @ np.log(mass) / graph.total)
    highest = log_mean(weight_unit(graph.edges[2]) * graph.total / typical_mass**2, 1.0)
    top, bottom = (np.log(end) / np.log(STEP) for end in (max(highest, STEP), LOWEST_RESOLUTION))
    stride = np.clip(np.ceil(top * graph.entries / _ENTRIES_A_SEARCH), 1, _WIDEST_STRIDE)
    powers = stride * np.arange(np.ceil(top / stride - 0.4), bottom / stride - 0.5, -1)
    return (neutral_resolution(graph) * STEP**powers).tolist()


def batch_sizes(graph: QuotientGraph) -> list[int]:
    """Return how many searches each batch makes. That depends on the graph's size alone."""
    searches = min(max(_ENTRIES_SEARCHED // graph.entries, _FEWEST_SEARCHES), _MOST_SEARCHES)
    copies = min(max(_ENTRIES_A_BATCH // graph.entries, 1), searches)
    return [copies] * round(searches / copies)


def survey(
    batches: Sequence[QuotientGraph], n_nodes: int, ladder: Sequence[float], rng: Generator
) -> list[Rung]:
    """Search each graph in the batches. A batch has graphs of ``n_nodes`` side by side."""

    def descend(task: tuple[QuotientGraph, Generator]) -> list[tuple[Ints, Fit]]:
        return list(_descent(task[0], n_nodes, ladder, task[1]))

    tasks = zip(batches, rng.spawn(len(batches)), strict=True)
    side_by_side = batches[0].context.map if batches[0].entries < _ENTRIES_IN_TURN else map
    descents, rungs = list(side_by_side(descend, tasks)), []
    for resolution in ladder[: max(map(len, descents))]:
        # A search that ended early stays as it is. Labels are freed as they are copied.
        labels, fits = zip(*(own.pop(0) if own[1:] else own[0] for own in descents), strict=True)
        rows = np.concatenate([own + turn * len(own) for turn, own in enumerate(labels)])
        rungs.append(
            Rung(resolution, rows.reshape(-1, n_nodes), Fit(*np.concatenate(fits, axis=1)))
        )
    return rungs


def _descent(
    batch: QuotientGraph, n_nodes: int, ladder: Sequence[float], rng: Generator
) -> Iterator[tuple[Ints, Fit]]:
    """At each resolution, merge whole communities and then move their members."""
    block_model = BlockModelEvidence(batch, batch.singletons() // n_nodes)
    labels, groups, most_evidence = batch.singletons(), batch, 0.0
    rounds = min(
        _ENTRIES_SETTLED * (batch.size // n_nodes) // batch.entries,
        n_nodes // _NODES_A_ROUND,
        _MOST_ROUNDS,
    )
    for done, resolution in enumerate(ladder):
        batch.context.progress("Surveying the scales", done, len(ladder))
        search = Search(resolution, rng, ROUGH)
        labels = _merged(search, labels, groups) if done else search.moved(batch)
        if not done or labels.max() + 1 < groups.size:
            labels = search.moved(batch, labels) if done else labels
            del groups  # The next ones may be nearly as large as the graph.
            groups = batch.contracted(labels)
            fit = block_model(labels, groups.inside)
        for _ in range(rounds if _WEAKEST < resolution < _STRONGEST else 0):
            if not 0 < fit.gain.sum() < _FAINT * fit.cost.sum():
                break
            labels = Search(resolution, rng, ROUGH / 5).leiden(batch, labels)
            groups, earlier = batch.contracted(labels), fit.modularity(resolution).mean()
            fit = block_model(labels, groups.inside)
            if fit.modularity(resolution).mean() < earlier + _LEAST_GAIN:
                break
        yield labels, fit
        if not groups.entries:
            return
        if batch.entries > _ENTRIES_MOVED_THROUGHOUT and 0 < fit.evidence.sum() < most_evidence:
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
