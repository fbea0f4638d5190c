"""Steps from a partition to finer and to coarser ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from .arrays import Ints, sums
from .leiden import HASTY, MANY_ENTRIES, ROUGH, STEP, Search
from .quotient import QuotientGraph


def own_parts(inner: QuotientGraph, homes: Ints, rng: Generator) -> Ints:
    """Divide each community in ``homes`` by Louvain, as if it were a graph of its own.

    ``inner`` has only the edges inside the communities.
    """
    # With these masses, one search treats each community as a graph of its own.
    scale = np.maximum(sums(homes, inner.mass), 1e-300)[homes] ** -0.5
    own = replace(inner, mass=inner.mass * scale, total=1.0).leaning(inner.lean)
    tolerance = HASTY if inner.entries > MANY_ENTRIES else ROUGH / 5
    # Lower the resolution by 0.01% to break ties. All partitions of a complete bipartite graph
    # have equal modularity, and this keeps it whole.
    return Search(1 - 1e-4, rng, tolerance).louvain(own)[-1]


def mergers(groups: QuotientGraph, rng: Generator) -> Iterator[tuple[float, Ints]]:
    """Merge the groups as the resolution falls, until no positive edge is left between them.

    Yields each resolution at which some merge, and the labels of the groups after that.
    """
    labels, resolution = groups.singletons(), np.inf
    while groups.edges[2].max(initial=0) > 0:
        resolution = min(resolution, groups.highest_density() * groups.total) / STEP
        merged = Search(resolution, rng).moved(groups)
        if merged.max() + 1 < groups.size:
            labels, groups = merged[labels], groups.contracted(merged)
            yield resolution, labels
