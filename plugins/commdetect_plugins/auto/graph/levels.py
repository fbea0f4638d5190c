"""The levels below and above the recommended one."""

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
_MOST_LEVELS = 8
# Neighbouring levels differ at least by this entropy: that of halving a seventh of the graph.
_LEAST_STEP = 0.1
# A coarser level must take in this share of the weight between communities, beyond chance.
_LEAST_ABSORBED = 0.1

Candidate = tuple[float, float, Ints]
"""How long a level lasts, as a ratio of resolutions, its entropy, and its labels."""


def other_layers(
    graph: QuotientGraph, labels: Ints, rng: Generator
) -> tuple[Sequence[Layer], Sequence[Layer]]:
    """Return the finer and the coarser layers, which cover the scales at about even steps."""
    own = entropy(graph, labels)
    sides = _spread(_finer(graph, labels, rng), own), _coarser(graph, labels, own, rng)
    finer, coarser = (Factors.from_labels(*side).layers for side in sides)
    return finer, coarser


def levels_around(
    graph: QuotientGraph, labels: Ints, divisions: Sequence[Ints], rng: Generator
) -> tuple[list[Ints], list[Ints]]:
    """Like :func:`other_layers`, given the finer labels. It reads only contracted edges."""
    own, finer = entropy(graph, labels), [(np.inf, entropy(graph, x), x) for x in divisions]
    return _spread(finer, own), _coarser(graph, labels, own, rng)


def divided(inner: QuotientGraph, labels: Ints, rng: Generator) -> Ints | None:
    """Divide the communities where that beats noise, if any. ``inner`` has the edges in them."""
    parts = mended(inner, own_parts(inner, labels, rng), 1.0, labels)
    fit = fit_within(inner, labels, parts)
    is_divided = fit.beats_noise & (np.bincount(majority(parts, labels) + 1)[1:] > 1)
    if not is_divided.any():
        return None
    compact(labels := np.where(is_divided[labels], parts + len(is_divided), labels))
    return labels


def _finer(graph: QuotientGraph, labels: Ints, rng: Generator) -> list[Candidate]:
    """Divide each community while that beats noise. Unions of the parts fill the gaps."""
    found: list[Candidate] = []
    before, now = -np.inf, entropy(graph, labels)
    while now > before + _LEAST_STEP:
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
    """Return unions of the communities, up to the last that holds clearly more than chance."""
    groups = graph.contracted(labels)
    found = _unions(groups, rng)
    # Chance absorbs about 1 / √n, where n edges leave a community.
    leaving = (groups.total - groups.inside.sum()) / groups.size / weight_unit(graph.edges[2])
    least = min(_LEAST_ABSORBED, 2 / np.sqrt(max(leaving, 1)))
    while found and _absorbed(groups, found[-1][2]) < least:
        found.pop()
    return [unions.take(labels) for unions in _spread(found, recommended)]


def _unions(groups: QuotientGraph, rng: Generator) -> list[Candidate]:
    steps = [*mergers(groups, rng), (1e-300, groups.singletons())]
    return [
        (birth / death, entropy(groups, labels), labels)
        for (birth, labels), (death, _) in pairwise(steps)
    ]


def _absorbed(groups: QuotientGraph, unions: Ints) -> float:
    """Return the share of the weight between groups that their unions take in, less chance."""
    between = groups.mass - groups.inside
    total, own = between.sum(), between @ between
    expected = (np.square(sums(unions, between)).sum() - own) / max(total**2 - own, 1e-300)
    return float(
        (groups.weight_inside(unions).sum() - groups.inside.sum()) / (total + 1e-300) - expected
    )


def _spread(candidates: list[Candidate], recommended: float) -> list[Ints]:
    """Take the longest lasting levels that are not too like one another, finest first."""
    reach = max((abs(size - recommended) for _, size, _ in candidates), default=0)
    step, kept = max(reach / _MOST_LEVELS, _LEAST_STEP), dict[float, Ints]()
    for _, size, labels in sorted(candidates, key=lambda candidate: -candidate[0]):
        if all(abs(size - other) >= step for other in [recommended, *kept]):
            kept[size] = labels
    return [kept[size] for size in sorted(kept, reverse=True)]
