"""Weighs the views, refines the main communities, and fits overlap and nesting around them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from commdetect import Context, Factors, Layer, StaleStart, Views, indicator, ratio

from ...core.arrays import Floats, Ints
from ...core.quotient import QuotientGraph
from ...core.relations import relations_of
from ..graph import start as on_graph
from ..graph.scale import scores_of_network
from ..points import start as on_points
from ..points.scale import scores_with
from ..poisson import hierarchy
from ..poisson.hierarchy import main_labels
from .blockmodel import BlockModel
from .crossing import MIN_KEPT, block_gain, crossed_graphs, likeliest
from .validation import Evidence, tally
from .weighing import NEGLIGIBLE, Weighed, weigh


def initialize(data: Views, context: Context, resolution: float | None) -> Factors:
    if on_points.are_points(data, context):
        return on_points.initialize(data, context, resolution)
    is_told = bool(context.ranks or resolution)
    if not is_told and on_points.are_answers(data):
        return on_points.from_classes(data, context)
    for view in data.views:
        if not view.is_graph and len(view.neighbours.points) > 1:
            view.neighbours.search(context)  # Where a graph asks for them, it has no threads.
    weighed = weigh(data, context, must_divide=is_told or bool(context.constraints))
    graph = weighed.graph
    if weighed.is_cloud and not graph.n_edges:  # All rows are equal.
        return on_graph.start_from(
            QuotientGraph.of(graph, context), np.zeros(graph.n_nodes, np.int32), "no structure"
        )
    if is_told or not graph.attraction.nnz:
        start = on_graph.initialize(graph, context, resolution, "raw")
        if context.ranks and len(context.ranks) == 1:
            labels = likeliest(main_labels(start.layers[0]), weighed, context)
            start = replace(start, layers=Factors.from_labels(labels).layers)
        return replace(start, state=weighed)
    tables = [
        (view.points, np.flatnonzero(view.present), part)
        for view, part, weight in zip(weighed.views, weighed.parts, weighed.weights, strict=True)
        if not view.is_graph and part and weight >= NEGLIGIBLE
    ]
    score = partial(scores_with, tables) if tables else scores_of_network
    scales = on_graph.Scales.of(graph, context, score)
    if tables:  # Nearest rows beat any shuffled copy, so they have had a test of their own.
        scales = scales.judged("no structure" if weighed.is_cloud else "structure")
    scales = scales.tested()
    if weighed.is_sure and (scales.verdict == "no structure" or not scales.has_evidence):
        # Held-out edges show communities that are too faint for the test, or to choose a scale by.
        start = on_graph.initialize(graph, context, 1.0, "raw")
        start = replace(start, verdict="structure", pinned=bool(context.constraints))
    else:
        start = on_graph.from_scales(scales)
    found = main_labels(start.layers[start.best_index(None)])
    if (crossed := crossed_graphs(found, weighed, context)) is not None:
        # Pinned, since refinement has one outer rate for a view, which does not suit such cells.
        start = replace(on_graph.start_from(scales.graph, crossed, "structure"), pinned=True)
    return replace(start, state=weighed)


def factorize(data: Views, start: Factors, context: Context, max_iter: int, tol: float) -> Factors:
    if context.warm:
        raise StaleStart  # Any change to a view can change the weights of all.
    if start.pinned and not context.constraints and on_points.are_points(data, context):
        rows = data.views[0].neighbours
        distinct = Views.of(rows.graph, data.views[0].name)
        fitted = factorize(
            distinct, on_points.with_rows(start, rows.firsts), context, max_iter, tol
        )
        return on_points.with_rows(fitted, rows.kinds)

    start = replace(start, weighting="raw")
    weighed = start.state if isinstance(start.state, Weighed) else weigh(data, context, True)
    if not (start.pinned or start.state is weighed):  # Another initializer knew no such weights.
        start = hierarchy.factorize(weighed.graph, start, context, max_iter, tol)
    if not (relations := relations_of(weighed.layers)):
        return replace(start, details={"views": weighed.to_frame()}, state=None)

    best = start.best_index(context.ranks)
    labels, rank = main_labels(start.layers[best]), start.ranks[best]
    model = BlockModel.of(data, relations, weighed.weights, _likelihood_weights(weighed, labels))
    if weighed.is_sure and not (start.pinned or weighed.is_smoothed):
        labels = _refined(labels, rank, model, weighed, context, max_iter)
    levels = [*start.layers[:best], Layer(indicator(labels, rank)), *start.layers[best + 1 :]]
    start = replace(start, layers=levels, best=best, searched=True, pinned=True, weighting="raw")
    fitted = hierarchy.factorize(weighed.graph, start, context, max_iter, tol)
    return _described(fitted, model, weighed.to_frame())


def _refined(
    first: Ints, rank: int, model: BlockModel, weighed: Weighed, context: Context, max_iter: int
) -> Ints:
    labels = model.refined(first, rank, context, max_iter)
    before, after = (block_gain(weighed.layers, weighed.weights, own) for own in (first, labels))
    # One outer rate does not suit views that split the nodes in different ways.
    if after < MIN_KEPT * before:
        return first
    # A given rank is kept, even where the model would rather have fewer communities.
    while context.ranks and (lost := np.isin(first, np.setdiff1d(first, labels))).any():
        labels[lost] = first[lost]
    return labels


def _described(fitted: Factors, model: BlockModel, table: pd.DataFrame) -> Factors:
    ignored = ", ".join(repr(name) for name in table.index[table["weight"] < NEGLIGIBLE])
    note = f"These views show nothing of the communities, and have almost no weight: {ignored}."
    return replace(
        fitted.map_layers(lambda layer: _with_loadings(layer, model, table)),
        details={"views": table},
        state=None,
        notes=[*fitted.notes, *([note] if ignored else [])],
    )


def _likelihood_weights(weighed: Weighed, labels: Ints) -> Floats:
    """Return the share of each view's likelihood that counts.

    A row's nearest neighbours all rest on the same measurements, so they agree with each other
    more than they should. A table counts only as far as its contrast held up on unseen data.
    """
    apparent = Evidence.of(tally(weighed.layers, labels + 1)).contrast
    held_up = np.minimum(weighed.evidence.contrast / np.where(apparent > 0, apparent, 1), 1)
    return weighed.trust / weighed.trust.max() * np.where(weighed.is_graph, 1, held_up)


def _with_loadings(layer: Layer, model: BlockModel, table: pd.DataFrame) -> Layer:
    """Add each view's share of the weighted edges by which a community exceeds chance."""
    by_view = indicator([relation.view for relation in model.relations], len(table)).T
    carried = table[["weight"]].to_numpy() * (
        by_view @ model.excess(main_labels(layer), layer.rank)
    )
    loadings = pd.DataFrame(ratio(carried, carried.sum(axis=0)), index=table.index)
    return replace(layer, loadings={"views": loadings})
