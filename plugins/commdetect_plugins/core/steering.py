"""Makes communities honour known labels and limits on size."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array, diags_array

from commdetect import Constraints, Context, indicator, shares, strongest

from .arrays import Ints, sums
from .grouping import compact
from .leiden import ROUGH, Search
from .quotient import QuotientGraph

# Labels spread for this many steps, and a node passes on none that is weaker than this share.
_STEPS, _FAINT = 12, 0.02
# So low a resolution keeps as much weight inside as the limit allows, and breaks ties by mass.
_PACKING, _PACKING_ITERATIONS = 0.5, 3
_FULL = 2**29


def steered_levels(graph: QuotientGraph, labels: Ints, context: Context) -> list[Ints]:
    """Return the steered labels, and above them the free ones if a limit on size has cut those."""
    wanted = context.constraints
    found = _steered(graph, labels, wanted, context.rng)
    if not wanted.max_size or wanted.known is not None:
        return [found]
    above = strongest(csr_array(indicator(found).T @ indicator(labels)))
    return [found, above.take(found)] if compact(above) < len(above) else [found]


def _steered(graph: QuotientGraph, labels: Ints, wanted: Constraints, rng: Generator) -> Ints:
    """Return labels that meet the constraints, and otherwise stay close to these."""
    groups, tags = graph.singletons(), np.full(graph.size, -1, dtype=np.int32)
    if wanted.known is not None and wanted.known.max() >= 0:
        labels = _with_known(graph, labels, wanted.known)
        # From here on, the nodes that have one label move as one.
        groups = np.where(wanted.known < 0, groups, graph.size + wanted.known)
        count = compact(groups)
        graph, labels, tags = (
            graph.contracted(groups),
            *(_by(groups, count, x) for x in (labels, wanted.known)),
        )
    if wanted.max_size:
        labels = _at_most(graph, labels, wanted.max_size, bool(wanted.min_size), rng)
    if wanted.min_size:
        labels = _at_least(graph, labels, tags, wanted.min_size, wanted.max_size or np.inf)
    labels = labels.take(groups)
    compact(labels)
    return labels


def _by(groups: Ints, count: int, values: Ints) -> Ints:
    of_group = np.empty(count, dtype=np.int32)
    of_group[groups] = values
    return of_group


def _with_known(graph: QuotientGraph, labels: Ints, known: Ints) -> Ints:
    """Spread the known labels through the communities that have any. The others stay."""
    is_reached = (np.bincount(labels, known >= 0) > 0)[labels]
    edges, seeds = graph.matrix.maximum(0), indicator(known)
    inner = graph.within(np.where(is_reached, labels, -1)).matrix.maximum(0)
    # Edges inside a community count double.
    walk = shares(edges + inner) * (is_reached & (known < 0))[:, None]
    walk = csr_array(walk + diags_array(1.0 * (known >= 0)))
    scores = seeds
    for _ in range(_STEPS):
        scores = csr_array(walk @ scores)
        peaks = np.maximum.reduceat(np.append(scores.data, 0), scores.indptr[:-1])
        scores.data[scores.data < _FAINT * np.repeat(peaks, np.diff(scores.indptr))] = 0
        scores.eliminate_zeros()
    # A community's own known nodes vote too, which settles nodes that no label reached.
    own = shares(indicator(labels).T @ seeds)[labels]
    spread = strongest(shares(shares(scores) + own * (known < 0)[:, None] / 2))
    found = np.where(spread < 0, seeds.shape[1] + labels, spread).astype(np.int32)
    compact(found)
    return found


def _at_most(
    graph: QuotientGraph, labels: Ints, largest: int, evenly: bool, rng: Generator
) -> Ints:
    """Cut each community that is too large into parts that hold all the weight that they can.

    Parts that are cut ``evenly`` leave room in which the leftovers can join them.
    """
    sizes = sums(labels, graph.sizes)
    is_large = (sizes > largest)[labels]
    if not is_large.any():
        return labels
    # A search has one limit, so a node is as large as its share of its own community's.
    limits = np.ceil(sizes / np.ceil(sizes / largest)) if evenly else np.full(len(sizes), largest)
    loads = np.minimum(graph.sizes * (_FULL // (limits + 1) + 1)[labels], _FULL).astype(np.int32)
    inner = replace(graph.within(np.where(is_large, labels, -1)), sizes=loads)
    search, parts = Search(_PACKING, rng, ROUGH / 5, largest=_FULL), None
    for _ in range(_PACKING_ITERATIONS):
        parts = search.leiden(inner, parts)
    labels = np.where(is_large, parts + labels.max() + 1, labels)
    compact(labels)
    return labels


def _at_least(graph: QuotientGraph, labels: Ints, tags: Ints, least: int, most: float) -> Ints:
    """Let each small community join the neighbour that modularity likes best, while one may."""
    groups = graph.contracted(labels)
    parents, tag = groups.singletons(), np.full(groups.size, -1, dtype=np.int32)
    np.maximum.at(tag, labels, tags)
    while True:
        links = coo_array(groups.matrix)
        small, other = links.row, links.col
        allowed = (groups.sizes[small] < least) & (
            groups.sizes[small] + groups.sizes[other] <= most
        )
        allowed &= (links.data > 0) & ((tag[small] < 0) | (tag[other] < 0))
        if not allowed.any():
            return parents.take(labels)
        small, other = small[allowed], other[allowed]
        gains = links.data[allowed] - groups.price(1.0) * groups.mass[small] * groups.mass[other]
        best = strongest(csr_array((gains, (small, other)), links.shape))
        merged = _matched(best, groups.sizes, tag, most)
        count = compact(merged)
        tags, tag = tag, np.full(count, -1, dtype=np.int32)
        np.maximum.at(tag, merged, tags)
        parents, groups = merged[parents], groups.contracted(merged)


def _matched(best: Ints, sizes: Ints, tags: Ints, most: float) -> Ints:
    """Make the merges, the smallest community's first, that the earlier ones leave possible."""
    home, size, tag = list(range(len(best))), sizes.tolist(), tags.tolist()
    has_taken = [False] * len(best)
    movers = np.flatnonzero(best >= 0)
    for small in movers[np.argsort(sizes[movers], kind="stable")].tolist():
        other = home[best[small]]
        if (
            not has_taken[small]
            and size[small] + size[other] <= most
            and min(tag[small], tag[other]) < 0
        ):
            home[small], has_taken[other] = other, True
            size[other], tag[other] = size[other] + size[small], max(tag[small], tag[other])
    return np.array(home, dtype=np.int32)
