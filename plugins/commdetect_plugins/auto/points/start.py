"""The partitions from which the default method starts on one table.

All the work is done on the distinct rows, so neither their order nor their repeats matter.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from commdetect import (
    Constraints,
    Context,
    Factors,
    Neighbours,
    Verdict,
    View,
    Views,
    indicator,
)

from ...core.algebra import serial_blas
from ...core.arrays import Ints, edges_of, majority
from ...core.grouping import compact, connected_pieces
from ...core.quotient import QuotientGraph
from ..graph import start as on_graph
from ..graph.bottlenecks import cut_at_bottlenecks
from ..poisson.hierarchy import main_labels
from .classes import latent_classes
from .density import clusters
from .rows import (
    MAX_DIMENSIONS,
    MIN_ROWS,
    SPACING_RANK,
    has_piles,
    kernel_graph,
    linear_dimensions,
    multiplicities,
)
from .scale import scores_with
from .tendency import is_clustered
from .unrelated import without_unrelated_categories


def are_points(data: Views, context: Context) -> bool:
    """Say whether the data are one table that its distinct rows can stand for."""
    table, *others = data.views
    if others or table.is_graph or has_piles(table.neighbours):
        return False
    return len(table.neighbours.points) >= max(context.ranks or [2])


def are_answers(data: Views) -> bool:
    """Say whether the data are one table of categories, with too many piles for each to count."""
    table, *others = data.views
    if others or table.is_graph:
        return False
    return len(table.neighbours.points) >= MIN_ROWS and has_piles(table.neighbours)


@serial_blas()
def initialize(data: Views, context: Context, resolution: float | None) -> Factors:
    table, unrelated = without_unrelated_categories(data.views[0])
    if not unrelated or not are_points(reduced := replace(data, views=(table,)), context):
        return _from_rows(data, context, resolution)
    start = _from_rows(reduced, context, resolution)
    note = f"Left out as independent of all other columns: {', '.join(map(repr, unrelated))}."
    return replace(start, notes=(*start.notes, note))


def _from_rows(data: Views, context: Context, resolution: float | None) -> Factors:
    rows = data.views[0].neighbours
    rows.search(context)
    start = _free(data.views[0], replace(context, constraints=Constraints()), resolution)
    if context.constraints:  # Limits count nodes, and may have to part equal rows.
        return _on_nodes(data, main_labels(start.layers[0]), start.verdict, context)
    return with_rows(replace(start, pinned=True), rows.kinds)


@serial_blas()
def from_classes(data: Views, context: Context) -> Factors:
    labels = latent_classes(data.views[0].neighbours, context)
    return _on_nodes(data, labels, "structure" if labels.any() else "no structure", context)


def _on_nodes(data: Views, labels: Ints, verdict: Verdict | None, context: Context) -> Factors:
    """Start on the graph of all nodes, each with the label of its distinct row."""
    labels = np.append(labels, labels.max() + 1)[data.views[0].neighbours.kinds].astype(np.int32)
    start = on_graph.start_from(QuotientGraph.of(data.graph, context), labels, verdict)
    return replace(start, pinned=True)


def with_rows(factors: Factors, rows: np.ndarray) -> Factors:
    """Return the factors with these of their rows, and an empty one for each -1."""
    chosen = indicator(rows, factors.layers[0].factor.shape[0])
    return factors.map_layers(
        lambda layer: replace(layer, factor=chosen @ layer.factor, scores=chosen @ layer.strengths)
    )


def _free(table: View, context: Context, resolution: float | None) -> Factors:
    rows = table.neighbours
    if context.ranks or resolution:
        return on_graph.initialize(rows.graph, context, resolution, "raw")
    is_short = multiplicities(rows).sum() < MIN_ROWS
    if not is_short and linear_dimensions(rows.points) <= MAX_DIMENSIONS:
        graph, labels = clusters(table, context)
        return on_graph.start_from(graph, labels, "structure" if labels.any() else "no structure")
    score = partial(scores_with, [(rows.points, np.arange(len(rows.points), dtype=np.int32), 1.0)])
    scales = on_graph.Scales.of(rows.graph, context, score)
    labels = _with_clouds_whole(table, on_graph.recommended(scales), context)
    verdict: Verdict = "undecided" if is_short else "structure"
    start = on_graph.start_from(scales.graph, labels, verdict if labels.any() else "no structure")
    return scales.noted_in(start) if labels.any() else replace(start, resolution=scales.resolution)


def _with_clouds_whole(table: View, labels: Ints, context: Context) -> Ints:
    """Part the labels at the plain gaps, and join them in each part that is a single cloud."""
    graph = QuotientGraph.from_edges(edges_of(kernel_graph(table.neighbours)), False, context)
    parts = cut_at_bottlenecks(graph, graph.components(), context.rng)
    pieces = connected_pieces(graph.edges, labels * (parts.max() + 1) + parts)
    pieces = _without_slivers(table.neighbours, pieces, labels, parts)
    for part in np.flatnonzero(np.bincount(majority(pieces, parts)) > 1):
        members = graph.singletons()[parts == part]
        if not is_clustered(table, context, members):
            pieces[members] = pieces[members].min()
    compact(pieces)
    return pieces


def _without_slivers(rows: Neighbours, pieces: Ints, labels: Ints, parts: Ints) -> Ints:
    """Join each sliver to the piece of its part that holds most of its rows' neighbours.

    A gap seldom runs exactly along a community's border, so it cuts off a few rows. Such a sliver
    is a minority of its community, and too small for the kernel to tell it from its surroundings.
    """
    nearest = rows.nearest[1]
    sizes, community_sizes = np.bincount(pieces)[pieces], np.bincount(labels)[labels]
    is_sliver = (sizes <= SPACING_RANK) & (2 * sizes < community_sizes)
    can_join = ~is_sliver[nearest] & (parts[nearest] == parts[:, None])
    votes = np.where(is_sliver[:, None] & can_join, pieces[nearest], -1)
    chosen = majority(pieces.repeat(nearest.shape[1]), votes.ravel())[pieces]
    joined = np.where(chosen >= 0, chosen, pieces).astype(np.int32)
    compact(joined)
    return joined
