"""Weighs the views, refines the main communities, and fits overlap and nesting around them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from commdetect import Context, Factors, Graph, Layer, Views, indicator, shares, strongest

from ...core.arrays import Floats, Ints
from ..multiscale import multiscale
from ..poisson import hierarchy
from .blockmodel import BlockModel
from .relations import counted_layers, quotient, relations_of, weighted_sum
from .scale import Scales, block_gain
from .validation import Evidence, tally
from .weighing import NEGLIGIBLE, SURE_Z, weigh

# Levels of nearly the recommended rank would only repeat it.
_LEVELS_APART = 1.5
# Refinement is undone if it keeps less than this share of what the start explained.
_LEAST_KEPT = 0.9


@dataclass(frozen=True)
class ViewWeights:
    """The table of :func:`weigh`, which the initializer hands on so that it is made only once."""

    table: pd.DataFrame


def initialize(data: Views, context: Context) -> Factors:
    layers = counted_layers(data)
    table = weigh(data, layers, context)
    weights = table["weight"].to_numpy()
    graph = weighted_sum(layers, weights).unit_scaled()
    start = multiscale(graph, context, "raw")
    levels, best = [_main(layer) for layer in start.layers], start.best or 0
    scales = Scales(data, layers, weights, graph, context)
    if context.ranks:
        levels = levels if len(levels) > 1 else [scales.likeliest(levels[0])]
    elif (weights[~_graphs(data)] >= NEGLIGIBLE).any():
        chosen = scales.clearest(levels)
        apart = 1 if chosen is levels[best] else _LEVELS_APART
        finer = [level for level in levels if level.max() + 1 > apart * (chosen.max() + 1)]
        coarser = [level for level in levels if apart * (level.max() + 1) < chosen.max() + 1]
        levels, best = [*finer, chosen, *coarser], len(finer)
    elif start.verdict == "no structure" and _is_sure(data, table):
        # Held-out edges show communities that the modularity of the sum is too blunt to see.
        levels, best = [scales.at(1.0)], 0
    is_divided = levels[best].max() > _main(start.layers[start.best or 0]).max()
    verdict = "structure" if is_divided and start.verdict == "no structure" else start.verdict
    chosen_levels = Factors.from_labels(*levels, best=best)
    return replace(chosen_levels, verdict=verdict, state=ViewWeights(table))


def factorize(data: Views, start: Factors, context: Context, max_iter: int, tol: float) -> Factors:
    layers = counted_layers(data)
    # An earlier result, or another initializer, knows nothing of these views' weights.
    is_weighed = isinstance(start.state, ViewWeights)
    table = start.state.table if is_weighed else weigh(data, layers, context)
    weights = table["weight"].to_numpy()
    graph = weighted_sum(layers, weights).unit_scaled()
    if not is_weighed:
        start = hierarchy.factorize(graph, start, context, max_iter, tol, "raw")
        context = replace(context, warm=False)
    if not (relations := relations_of(layers)):
        return replace(start, details={"views": table}, state=None)

    best = start.best if start.best is not None else 0 if context.ranks else len(start.layers) - 1
    first, rank = _main(start.layers[best]), start.ranks[best]
    model = BlockModel.of(data, relations, weights, _say(data, layers, table, first))
    labels = model.refined(first, rank, context, max_iter) if _is_sure(data, table) else first
    # One outer rate does not suit views that split the nodes in different ways.
    if block_gain(layers, weights, labels) < _LEAST_KEPT * block_gain(layers, weights, first):
        labels = first
    # A given rank is kept, even where the model would rather have fewer communities.
    while context.ranks and (lost := np.isin(first, np.setdiff1d(first, labels))).any():
        labels[lost] = first[lost]

    levels = [*start.layers[:best], Layer(indicator(labels, rank)), *start.layers[best + 1 :]]
    start = replace(start, layers=levels, best=best)
    fitted = hierarchy.factorize(graph, start, context, max_iter, tol, "raw", pinned=True)
    return _described(fitted if context.ranks else _without_repeats(fitted, best), model, table)


def _is_sure(data: Views, table: pd.DataFrame) -> bool:
    """Say whether the graphs have the evidence to hold out against the prior on sizes."""
    z = table["z"].to_numpy()[_graphs(data)]
    return bool((z > SURE_Z).any() or z.sum() > SURE_Z * len(z) ** 0.5)


def _without_repeats(fitted: Factors, best: int) -> Factors:
    """Drop each level that fell in with its neighbour once it was nested."""
    counts = [len(np.unique(_main(layer))) for layer in fitted.layers]
    kept = [
        depth
        for depth, count in enumerate(counts)
        if depth == best or count != counts[depth + np.sign(best - depth)]
    ]
    return replace(fitted, layers=[fitted.layers[depth] for depth in kept], best=kept.index(best))


def _described(fitted: Factors, model: BlockModel, table: pd.DataFrame) -> Factors:
    ignored = ", ".join(repr(name) for name in table.index[table["weight"] < NEGLIGIBLE])
    note = f"These views show nothing of the communities, and have almost no weight: {ignored}."
    return replace(
        fitted,
        layers=[_with_loadings(layer, model, table) for layer in fitted.layers],
        details={"views": table},
        state=None,
        notes=[*fitted.notes, *([note] if ignored else [])],
    )


def _graphs(data: Views) -> np.ndarray:
    return np.array([view.is_graph for view in data.views])


def _main(layer: Layer) -> Ints:
    return strongest(shares(layer.strengths))


def _say(data: Views, layers: Sequence[Graph], table: pd.DataFrame, labels: Ints) -> Floats:
    """Return the share of each view's likelihood that counts.

    A row's nearest neighbours all rest on the same measurements, so they agree with each other
    more than they should. A table counts only as far as its contrast held up on unseen data.
    """
    apparent = Evidence.of(tally(layers, labels + 1)).contrast
    held_up = np.minimum(quotient(table["contrast"].to_numpy(), apparent), 1)
    return table["trust"].to_numpy() * np.where(_graphs(data), 1, held_up)


def _with_loadings(layer: Layer, model: BlockModel, table: pd.DataFrame) -> Layer:
    """Add each view's share of the weighted edges by which a community exceeds chance."""
    by_view = indicator([relation.view for relation in model.relations], len(table)).T
    carried = table[["weight"]].to_numpy() * (by_view @ model.excess(_main(layer), layer.rank))
    loadings = pd.DataFrame(quotient(carried, carried.sum(axis=0)), index=table.index)
    return replace(layer, loadings={"views": loadings})
