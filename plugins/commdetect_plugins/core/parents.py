"""Builds the levels above a constrained partition, limiting each parent's number of children."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from commdetect import Earlier

from .arrays import Ints, majority, sums
from .keeping import continued
from .packing import at_most, packed
from .quotient import QuotientGraph

# About as many children as a person, or a prompt that summarises them, can take in.
_MAX_CHILDREN = 20


def hierarchy(
    graph: QuotientGraph, finest: Ints, labels: Ints, earlier: Earlier | None, rng: Generator
) -> list[Ints]:
    """Return nested levels: ``finest``, its unions within ``labels``, then unions of those.

    A community keeps its ``earlier`` parent unless most of its nodes have changed.
    """
    levels, children, homes = [finest], _children(graph, finest), majority(finest, labels)
    kept = list(earlier.levels[1:]) if earlier else []
    while True:
        if earlier and kept:
            before, none = majority(levels[-1], kept.pop(0)), np.zeros(children.size, dtype=bool)
            changed = 2 * sums(levels[-1], earlier.changed) > np.bincount(levels[-1])
            parents = continued(children, homes, before, changed, none, _MAX_CHILDREN, rng)
            if parents.max() + 1 == children.size:
                continue
        else:
            parents = at_most(children, homes, _MAX_CHILDREN, rng)
        if parents.max() + 1 == children.size:
            components = children.components()
            limits, everyone = np.full(children.size, _MAX_CHILDREN), np.ones(children.size, bool)
            parents = homes = packed(children, components, limits, everyone, rng)
            # Stop if nothing merged, or if the level would be just the connected components.
            if parents.max() in (components.max(), children.size - 1):
                return levels
        levels.append(parents.take(levels[-1]))
        children, homes = _children(children, parents), majority(parents, homes)


def _children(graph: QuotientGraph, labels: Ints) -> QuotientGraph:
    """Return the graph of the communities, in which each counts as a single node."""
    groups = graph.contracted(labels)
    return replace(groups, sizes=np.ones(groups.size, dtype=np.int32), inside=np.zeros(groups.size))
