"""Learns how much each view tells about the communities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from commdetect import Context, Graph, View, Views, ratio

from ...core.algebra import serial_blas
from ...core.arrays import Flags, Floats
from ...core.relations import (
    EDGES_A_ROW,
    counted_layer,
    counted_layers,
    graph_with,
    weighted_sum,
)
from ..points.tendency import is_clustered
from .smoothing import independent_links, smoothed
from .trust import MIN_TRUST, SURE_Z, against_the_others, evidence_for, weights_from
from .validation import Evidence, communities, held_out, tally

NEGLIGIBLE = 0.01
"""A view with less than this share of the largest weight barely affects the communities."""

# A table is smoothed if the links keep to its communities by this many standard errors.
_TIED_Z = 3.0
# A smoothed table has at most this many times the weight of the links.
_MAX_ODDS = 1.5
# Smoothing makes the rows of a clique alike, so their own nearest rows count this much as well.
_UNSMOOTHED = 0.5


@dataclass(frozen=True)
class Weighed:
    """The views as they enter the sum. The initializer hands this on, so it is made only once."""

    views: Sequence[View]
    layers: Sequence[Graph]
    weights: Floats
    trust: Floats
    evidence: Evidence
    is_smoothed: bool = False
    """Whether the tables were smoothed, and so hold what the links know as well."""
    is_cloud: bool = False
    """Whether there are only tables, and none shows more than a single cloud."""

    @property
    def is_graph(self) -> Flags:
        return np.array([view.is_graph for view in self.views])

    @cached_property
    def graph(self) -> Graph:
        return weighted_sum(self.layers, self.weights).unit_scaled()

    @cached_property
    def parts(self) -> Floats:
        """Each view's share of the attraction in the sum."""
        masses = self.weights * [layer.attraction.sum() for layer in self.layers]
        return ratio(masses, masses.sum())

    @property
    def is_sure(self) -> bool:
        """Whether the graphs have communities beyond doubt."""
        z = self.evidence.z[self.is_graph]
        return bool((z > SURE_Z).any() or z.sum() > SURE_Z * len(z) ** 0.5)

    def without(self, views: Flags) -> Weighed:
        """Return the weights with almost none for these views."""
        kept = np.where(views, MIN_TRUST, 1)
        return replace(self, weights=self.weights * kept, trust=self.trust * kept)

    def to_frame(self) -> pd.DataFrame:
        """Return each view's ``weight`` (the largest is 1), ``trust``, ``contrast`` and ``z``."""
        names = [view.name for view in self.views]
        columns = {"weight": self.weights, "trust": self.trust / self.trust.max()}
        return pd.DataFrame(
            columns | vars(self.evidence),
            index=pd.Index(names, name="view", dtype=object, tupleize_cols=False),
        )


@serial_blas()
def weigh(data: Views, context: Context, must_divide: bool) -> Weighed:
    """Weigh the views. With ``must_divide``, a table counts even if it is a single cloud."""
    layers = counted_layers(data)
    found = _with_smoothed_tables(data, layers, context) or _side_by_side(data, layers, context)
    if not (found.is_smoothed or context.ranks):
        found = _without_a_stray_table(found, context)
    if not (found.is_smoothed or must_divide):
        found = _without_clouds(found, context)
    return _with_idle_tables_cut(replace(found, weights=ratio(found.weights, found.weights.max())))


def _side_by_side(data: Views, layers: Sequence[Graph], context: Context) -> Weighed:
    # Noise grows with the root of the number of edges, so this makes it equal in all views.
    even = ratio(np.ones(len(layers)), np.sqrt([abs(g.adjacency).sum() for g in layers]), fill=1.0)
    evidence = evidence_for(data, layers, even, context)
    weights, trust = weights_from(evidence, even)
    return Weighed(data.views, layers, ratio(weights, weights.max()), trust, evidence)


def _without_clouds(found: Weighed, context: Context) -> Weighed:
    """Set aside each table that has no clusters of its own, unless other views confirm them."""
    is_used = found.weights >= NEGLIGIBLE * found.weights.max()
    is_cloud = is_used & ~found.is_graph & (found.evidence.z < _TIED_Z)
    for at in np.flatnonzero(is_cloud).tolist():
        is_cloud[at] = not is_clustered(found.views[at], context)
    if (is_cloud == is_used).all():
        return replace(found, is_cloud=True)
    return found.without(is_cloud)


def _without_a_stray_table(found: Weighed, context: Context) -> Weighed:
    """Set aside a lone table that has nothing to do with the graphs' sure communities."""
    is_table = ~found.is_graph
    if is_table.sum() != 1 or not found.is_sure:
        return found
    z = against_the_others(found.layers, found.weights, is_table, context).z
    return found.without(is_table & (z < _TIED_Z))


def _with_idle_tables_cut(found: Weighed) -> Weighed:
    """Keep a negligible table's edges only at nodes that have no other edge.

    However faint, its other edges would join components that the graphs keep apart.
    """
    is_idle = ~found.is_graph & (found.weights < NEGLIGIBLE)
    if not is_idle.any() or is_idle.all():
        return found
    is_alone, layers = (
        weighted_sum(found.layers, found.weights * ~is_idle).isolated,
        [*found.layers],
    )
    for at in np.flatnonzero(is_idle).tolist():
        edges = layers[at].adjacency.tocoo()
        kept = is_alone[edges.row] | is_alone[edges.col]
        cut = csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), edges.shape)
        layers[at] = graph_with(layers[at], cut)
    return replace(found, layers=layers)


def _with_smoothed_tables(data: Views, layers: Sequence[Graph], context: Context) -> Weighed | None:
    """Smooth the tables whose communities the links keep to. Return None if there are none.

    Such a table weighs as much, beside the links, as it predicts them beside their own communities.
    Few links, or links that come in cliques, predict one another whatever the communities are. So
    the table weighs more where a node has few independent ones.
    """
    graphs = [at for at, view in enumerate(data.views) if view.is_graph]
    tables = [at for at, view in enumerate(data.views) if not view.is_graph and layers[at].n_edges]
    if not tables or not any(layers[at].attraction.nnz for at in graphs):
        return None
    only_graphs = Views(data.nodes, tuple(data.views[at] for at in graphs))
    among = _side_by_side(only_graphs, [layers[at] for at in graphs], context)
    links = weighted_sum(among.layers, among.weights)
    found = {at: communities(layers[at], context.rng) for at in tables}
    ties = Evidence.of(np.vstack([tally([links], found[at]) for at in tables]))
    if ties.z.max() < _TIED_Z or not links.attraction.nnz:
        return None
    own = Evidence.of(held_out([links], np.ones(1), communities, context))
    scarcity = EDGES_A_ROW / independent_links(links.attraction) * np.minimum(ties.contrast, 1)
    odds = np.minimum(np.maximum(ties.z / max(own.z[0], 1), scarcity) ** 2, _MAX_ODDS)
    is_tied = ties.z >= _TIED_Z

    views, layers = list(data.views), list(layers)
    for at in np.array(tables)[is_tied].tolist():
        context.progress("Smoothing the tables", 0, None)
        views[at] = smoothed(views[at], links.attraction)
        edges = counted_layer(data, views[at]).adjacency + _UNSMOOTHED * layers[at].adjacency
        layers[at] = graph_with(links, edges * ratio(links.attraction.sum(), edges.sum()))

    def merged(of_graphs: Floats, of_tables: Floats) -> Floats:
        values = np.zeros(len(views))
        values[graphs], values[tables] = of_graphs, of_tables
        return values

    shown = among.evidence if len(graphs) > 1 else own
    return Weighed(
        views,
        layers,
        merged(among.weights, np.where(is_tied, odds, MIN_TRUST)),
        merged(among.trust, np.where(is_tied, 1, MIN_TRUST)),
        Evidence(merged(shown.contrast, ties.contrast), merged(shown.z, ties.z)),
        is_smoothed=True,
    )
