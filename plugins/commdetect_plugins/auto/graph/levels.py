"""Finds the levels that are finer and coarser than the recommended one.

A level's scale is measured by the entropy of its communities' volumes: higher is finer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from commdetect import Factors, Layer

from ...core.arrays import Ints, majority, sums
from ...core.connectivity import mended
from ...core.evidence import fit_within, weight_unit
from ...core.grouping import compact
from ...core.nesting import mergers, own_parts
from ...core.quotient import QuotientGraph
from .scale import entropy

# More levels on either side of the recommended one would be a dendrogram that nobody reads.
_MAX_LEVELS = 8
# Levels must differ by this much entropy, as when a seventh of the graph is split in half.
_MIN_ENTROPY_STEP = 0.1
# A coarser level must turn this share of the weight between communities into internal weight,
# beyond chance. Less is required where many edges leave each community.
_MIN_ABSORBED = 0.1

Candidate = tuple[float, float, Ints]
"""A level's persistence (highest over lowest resolution that gives it), entropy and labels."""


def other_layers(
    graph: QuotientGraph, labels: Ints, rng: Generator
) -> tuple[Sequence[Layer], Sequence[Layer]]:
    """Return the finer and the coarser layers, which cover the scales at about even steps."""
    own = entropy(graph, labels)
    sides = _well_spaced(_finer(graph, labels, rng), own), _coarser(graph, labels, own, rng)
    finer, coarser = (Factors.from_labels(*side).layers for side in sides)
    return finer, coarser


def levels_around(
    graph: QuotientGraph, labels: Ints, divisions: Sequence[Ints], rng: Generator
) -> tuple[list[Ints], list[Ints]]:
    """Like :func:`other_layers`, but return labels, and choose the finer from ``divisions``.

    It reads only the contracted graph's edges, so it also works on a sharded graph.
    """
    own, finer = entropy(graph, labels), [(np.inf, entropy(graph, x), x) for x in divisions]
    return _well_spaced(finer, own), _coarser(graph, labels, own, rng)


def divided(inner: QuotientGraph, labels: Ints, rng: Generator) -> Ints | None:
    """Return labels that split each community whose parts fit better than noise would.

    Returns None if no community is split. ``inner`` has only the edges inside the communities.
    """
    parts = mended(inner, own_parts(inner, labels, rng), 1.0, labels)
    fit = fit_within(inner, labels, parts)
    is_divided = fit.beats_noise & (np.bincount(majority(parts, labels) + 1)[1:] > 1)
    if not is_divided.any():
        return None
    compact(labels := np.where(is_divided[labels], parts + len(is_divided), labels))
    return labels


def _finer(graph: QuotientGraph, labels: Ints, rng: Generator) -> list[Candidate]:
    """Split the communities recursively. Merging the parts again gives intermediate levels."""
    found: list[Candidate] = []
    before, now = -np.inf, entropy(graph, labels)
    while now > before + _MIN_ENTROPY_STEP:
        inner = graph.within(labels)
        if (parts := divided(inner, labels, rng)) is None:
            break
        labels = parts
        groups = replace(inner, mass=graph.mass, total=graph.total).contracted(labels)
        before, now = now, entropy(graph, labels)
        found.append((np.inf, now, labels))
        found += [(span, size, own.take(labels)) for span, size, own in _unions(groups, rng)]
    return found


def _coarser(graph: QuotientGraph, labels: Ints, recommended: float, rng: Generator) -> list[Ints]:
    """Return well-spaced unions of the communities, up to the last that clearly beats chance."""
    groups = graph.contracted(labels)
    found = _unions(groups, rng)
    # Chance absorbs about 1 / √n, where n edges leave a community.
    leaving = (groups.total - groups.inside.sum()) / groups.size / weight_unit(graph.edges[2])
    least = min(_MIN_ABSORBED, 2 / np.sqrt(max(leaving, 1)))
    while found and _absorbed(groups, found[-1][2]) < least:
        found.pop()
    return [unions.take(labels) for unions in _well_spaced(found, recommended)]


def _unions(groups: QuotientGraph, rng: Generator) -> list[Candidate]:
    """Return a candidate level for each step of merging the groups at falling resolutions."""
    steps = [*mergers(groups, rng), (1e-300, groups.singletons())]
    return [
        (birth / death, entropy(groups, labels), labels)
        for (birth, labels), (death, _) in pairwise(steps)
    ]


def _absorbed(groups: QuotientGraph, unions: Ints) -> float:
    """Return the share of the weight between groups that lies inside ``unions``, minus chance."""
    between = groups.mass - groups.inside
    total, own = between.sum(), between @ between
    expected = (np.square(sums(unions, between)).sum() - own) / max(total**2 - own, 1e-300)
    return float(
        (groups.weight_inside(unions).sum() - groups.inside.sum()) / (total + 1e-300) - expected
    )


def _well_spaced(candidates: list[Candidate], recommended: float) -> list[Ints]:
    """Select the most persistent levels whose entropies are well apart, finest first.

    ``recommended`` is the entropy of the recommended level.
    """
    reach = max((abs(size - recommended) for _, size, _ in candidates), default=0)
    step, kept = max(reach / _MAX_LEVELS, _MIN_ENTROPY_STEP), dict[float, Ints]()
    for _, size, labels in sorted(candidates, key=lambda candidate: -candidate[0]):
        if all(abs(size - other) >= step for other in [recommended, *kept]):
            kept[size] = labels
    return [kept[size] for size in sorted(kept, reverse=True)]
