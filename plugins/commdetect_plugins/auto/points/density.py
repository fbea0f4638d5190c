"""Finds the clusters of points in few dimensions: the sets that a random walk is slow to leave."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from commdetect import Context, Neighbours, View, indicator, shares, strongest

from ...core.arrays import Floats, Ints, edges_of, sums
from ...core.grouping import compact
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ..conductance import normalized_cut
from .dendrogram import Union, dendrogram
from .rows import inverse_dimensions, kernel_graph, multiplicities, spacing
from .tendency import single_clouds

# The dendrogram starts from Leiden's communities, at a resolution of one for so many rows.
_ROWS_A_RESOLUTION = 48
# Densities and labels are smoothed by this many steps of a random walk.
_SMOOTHING = 3
# Chance adds to the log ratio of a set of n rows about this much over √n.
_SAMPLING_NOISE = 8
# Few edges cross any cut of a line, so there chance adds this much more than in a plane.
_LINE_NOISE = 2
# The log ratio compares the cut inside a set with the cut around it. This much beyond chance is a
# clear cluster, and more earns it no higher score.
_CLEAR_LOG_RATIO = 1.5
# Clusters that are not clear must have this much more than those found in single clouds.
_BEYOND_CLOUDS = 0.3
# Clusters are preferred to their union if they score this share as much.
_AS_GOOD = 0.9


def clusters(table: View, context: Context) -> tuple[QuotientGraph, Ints]:
    """Return the rows' graph, weighted by density, and the clusters that its bottlenecks give."""
    graph, labels, clarity = _candidates(table.neighbours, context)
    if _BEYOND_CLOUDS < clarity < _AS_GOOD * _CLEAR_LOG_RATIO:
        clouds = single_clouds(table, graph.singletons(), np.random.default_rng(0))
        clarity -= np.mean([_candidates(cloud, context)[2] for cloud in clouds])
    return graph, labels if clarity > _BEYOND_CLOUDS else np.zeros_like(labels)


def _candidates(rows: Neighbours, context: Context) -> tuple[QuotientGraph, Ints, float]:
    """Return the graph, its clearest clusters, and their mean log ratio beyond chance."""
    context.progress("Looking for valleys in the density", 0, None)
    # Chance leaves wide gaps on a line, which four times as many neighbours bridge. Among evenly
    # spaced rows it leaves none, and a narrower kernel sees thinner gaps.
    width = np.clip((2 * inverse_dimensions(rows, 2).mean()) ** 2, 0.4, 4)
    counts = multiplicities(rows)
    even, graph = (
        QuotientGraph.from_edges(edges_of(weights), False, context)
        for weights in _kernels(rows, width, counts)
    )
    # A higher resolution than 500 would only make the dendrogram slow.
    resolution = np.clip(counts.sum() / _ROWS_A_RESOLUTION / width, 1, 500)
    groups = Search(resolution, np.random.default_rng(0)).leiden(even)
    unions = dendrogram(graph.contracted(groups))
    chosen, score = _clearest(unions, *_sizes_and_noise(rows, width, counts, groups, unions))
    labels = np.full(groups.max() + 1, -1, dtype=np.int32)
    for number, union in enumerate(chosen):
        labels[union.groups] = number
    return (
        graph,
        _with_all_rows_labelled(labels[groups], graph.matrix, counts),
        score / counts.sum(),
    )


def _kernels(rows: Neighbours, width: float, counts: Floats) -> tuple[csr_array, csr_array]:
    """Return the kernel's weights, plain and by density. No width joins separate components."""
    wide = rows if width < 1.5 else replace(rows, count=round(rows.count * width))
    kernel, pieces = kernel_graph(wide, width), connected_components(rows.graph.adjacency)[1]
    kernel.data *= pieces.repeat(np.diff(kernel.indptr)) == pieces[kernel.indices]
    kernel.eliminate_zeros()
    return kernel, _by_density(kernel, spacing(wide, width), counts)


def _sizes_and_noise(
    rows: Neighbours, width: float, counts: Floats, groups: Ints, unions: list[Union]
) -> tuple[Floats, Floats]:
    """Return the number of rows in each union, and what chance adds to its log ratio."""
    # 0 in a plane and 1 on a line. A few rows measure it badly, so half is the table's mean.
    thinness = inverse_dimensions(rows).clip(max=1.5)
    totals = np.array([sums(groups, counts * x) for x in (1, thinness + thinness.mean() - 1)])
    sizes, thin = np.array([totals[:, union.groups].sum(axis=1) for union in unions]).T
    on_lines = _LINE_NOISE * thin.clip(0) / sizes / max(width, 1)
    return sizes, _SAMPLING_NOISE * np.sqrt(width / sizes) + on_lines


def _by_density(kernel: csr_array, spacings: Floats, counts: Floats) -> csr_array:
    """Weigh each edge by the density around it. Without that, valleys are as dense as peaks."""
    log_density, walk = 2 * np.log(counts / spacings), _walk(kernel, counts)
    for _ in range(_SMOOTHING):
        log_density = walk @ log_density
    root = diags_array(np.exp((log_density - np.median(log_density)).clip(-30, 30) / 2))
    return csr_array(root @ kernel @ root)


def _walk(weights: csr_array, counts: Floats) -> csr_array:
    """Return the chances of a step, which may lead to an equal row."""
    return shares(shares(weights) + diags_array((counts - 1) / 4))


def _clearest(unions: list[Union], sizes: Floats, noise: Floats) -> tuple[list[Union], float]:
    """Return the disjoint sets with the greatest sum of size × log ratio beyond noise, and that."""
    volume, leaving, gap = np.array([(x.volume, x.leaving, x.gap) for x in unions]).T
    whole, is_root = volume.copy(), np.ones(len(unions), dtype=bool)
    for at in reversed(range(len(unions))):
        whole[unions[at].children], is_root[unions[at].children] = whole[at], False
    # The spectral gap of a small group is unreliable, so it is capped at that of a uniform patch.
    ratio = 2 * np.minimum(gap, 0.3) / (normalized_cut(leaving, volume, whole) + 1e-300)
    # Each of several components is a clear cluster. A lone one only takes the unclustered rows.
    clarity = np.where(
        is_root, 1e-9 if is_root.sum() == 1 else _CLEAR_LOG_RATIO, np.log(ratio) - noise
    )
    best = sizes * clarity.clip(0, _CLEAR_LOG_RATIO)
    chosen = [[union] if score else [] for union, score in zip(unions, best, strict=True)]
    for at, union in enumerate(unions):
        if (below := best[union.children].sum()) > _AS_GOOD * best[at]:
            best[at] = max(below, best[at])
            chosen[at] = [each for child in union.children for each in chosen[child]]
    return [x for root in np.flatnonzero(is_root) for x in chosen[root]], best[is_root].sum()


def _with_all_rows_labelled(labels: Ints, weights: csr_array, counts: Floats) -> Ints:
    """Give the rows without a cluster that of their neighbours, and smooth the borders."""
    while (labels < 0).any():
        labels = np.where(labels < 0, strongest(weights @ indicator(labels)), labels)
    scores, walk = indicator(labels), _walk(weights, counts)
    for _ in range(_SMOOTHING):
        scores = walk @ scores
    compact(labels := strongest(scores))
    return labels
