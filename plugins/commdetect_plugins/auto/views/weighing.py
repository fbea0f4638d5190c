"""Learns how much each view knows of the communities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from commdetect import Context, Graph, View, Views

from ...core.algebra import serial_blas
from ...core.arrays import Flags, Floats
from .relations import (
    EDGES_A_ROW,
    counted_layer,
    counted_layers,
    graph_with,
    quotient,
    weighted_sum,
)
from .smoothing import independent_links, smoothed
from .tendency import is_clustered
from .validation import Evidence, communities, halves, held_out, tally

NEGLIGIBLE = 0.01
"""A view with less than this share of the largest weight has no real say."""
SURE_Z = 4.0
"""Evidence of this many standard errors is beyond doubt."""

# Evidence below this many standard errors earns a view no trust of its own.
_LEAST_Z = 2.0
# A view without evidence keeps this much trust, to place the nodes that no other view has.
_LEAST_TRUST = 1e-3
_MIXTURE_STEPS = 30
# A table is smoothed if the links keep to its communities by this many standard errors.
_TIED_Z = 3.0
# A smoothed table has at most this many times the weight of the links.
_MOST_ODDS = 1.5
_MUCH = 0.25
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
        return quotient(masses, masses.sum())

    @property
    def follows_tables(self) -> bool:
        """Whether so much of the sum is nearest rows that a model of random edges misleads."""
        return bool(self.parts[~self.is_graph].sum() > _MUCH)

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
    if not (found.is_smoothed or must_divide):
        found = _without_clouds(found, context)
    return replace(found, weights=quotient(found.weights, found.weights.max()))


def _side_by_side(data: Views, layers: Sequence[Graph], context: Context) -> Weighed:
    # Noise grows with the root of the number of edges, so this gives every view the same say.
    even = quotient(np.ones(len(layers)), np.sqrt([abs(g.adjacency).sum() for g in layers]))
    evidence = _evidence(data, layers, even, context)
    weights, trust = _weights(evidence, even)
    return Weighed(data.views, layers, quotient(weights, weights.max()), trust, evidence)


def _without_clouds(found: Weighed, context: Context) -> Weighed:
    """Set aside each table that has no clusters of its own, unless other views bear it out."""
    is_used = found.weights >= NEGLIGIBLE * found.weights.max()
    is_cloud = is_used & ~found.is_graph & (found.evidence.z < _TIED_Z)
    for at in np.flatnonzero(is_cloud).tolist():
        is_cloud[at] = not is_clustered(found.views[at], context)
    if (is_cloud == is_used).all():
        return replace(found, is_cloud=True)
    kept = np.where(is_cloud, _LEAST_TRUST, 1)
    return replace(found, weights=found.weights * kept, trust=found.trust * kept)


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
    odds = np.minimum(np.maximum(ties.z / max(own.z[0], 1), scarcity) ** 2, _MOST_ODDS)
    is_tied = ties.z >= _TIED_Z

    views, layers = list(data.views), list(layers)
    for at in np.array(tables)[is_tied].tolist():
        context.progress("Smoothing the tables", 0, None)
        inside, _, total = tally([layers[at]], found[at])[0, 0]
        views[at] = smoothed(views[at], links.attraction, 1 - inside / total)
        edges = counted_layer(data, views[at]).adjacency + _UNSMOOTHED * layers[at].adjacency
        layers[at] = graph_with(links, edges * quotient(links.attraction.sum(), edges.sum()))

    def merged(of_graphs: Floats, of_tables: Floats) -> Floats:
        values = np.zeros(len(views))
        values[graphs], values[tables] = of_graphs, of_tables
        return values

    shown = among.evidence if len(graphs) > 1 else own
    return Weighed(
        views,
        layers,
        merged(among.weights, np.where(is_tied, odds, _LEAST_TRUST)),
        merged(among.trust, np.where(is_tied, 1, _LEAST_TRUST)),
        Evidence(merged(shown.contrast, ties.contrast), merged(shown.z, ties.z)),
        is_smoothed=True,
    )


def _evidence(data: Views, layers: Sequence[Graph], even: Floats, context: Context) -> Evidence:
    """Try a few weightings, and return the evidence under the one that predicts best."""
    if len(layers) == 1:
        return Evidence(np.zeros(1), np.zeros(1))
    # Faint views show only in their sum, while a clear one can drown in the sum of the others.
    pairs = zip(data.views, layers, strict=True)
    alone = Evidence.of(np.vstack([_alone(data, *pair, context) for pair in pairs]))
    favour = np.clip(alone.z / SURE_Z, 0.25, 1) ** 2
    starts = [even, even * favour] if np.ptp(favour) else [even]
    first = max((_together(data, layers, w, alone, context) for w in starts), key=_strength)
    second = _together(data, layers, _weights(first, even)[0], alone, context)
    return max(first, second, key=_strength)


def _strength(evidence: Evidence) -> float:
    return float(evidence.z @ np.maximum(evidence.z, 0))


def _weights(evidence: Evidence, even: Floats) -> tuple[Floats, Floats]:
    """Return each view's weight and trust. Where the evidence is thin, views are treated alike."""
    z, count = np.maximum(evidence.z, 0), len(even)
    if z.max() < _LEAST_Z + np.log(count) ** 0.5 and evidence.z.sum() < SURE_Z * count**0.5:
        return even, np.ones(count)
    own = 1 - (_LEAST_Z / np.maximum(z, _LEAST_Z)) ** 2
    trust = np.maximum(np.maximum(own, _chance_of_signal(evidence.z)), _LEAST_TRUST)
    precision = z**2 / (z**2 + SURE_Z**2)
    usual = np.average(evidence.contrast, weights=trust)
    contrast = precision * evidence.contrast + (1 - precision) * usual
    # With the contrast itself, the view that is fitted best would crowd the others out.
    return trust * np.sqrt(contrast), trust


def _chance_of_signal(z: Floats) -> Floats:
    """Fit z as a mixture of N(0, 1) and N(μ, 1), so that many faint views vouch for each other."""
    chance = np.ones(len(z))
    for _ in range(_MIXTURE_STEPS):
        mean = max(np.average(z, weights=chance), 0)
        odds = (chance.sum() + 1) / (len(z) - chance.sum() + 1)
        chance = expit(np.log(odds) + mean * z - mean**2 / 2)
    return chance


def _together(
    data: Views, layers: Sequence[Graph], weights: Floats, alone: Evidence, context: Context
) -> Evidence:
    """Test each view on the communities of the weighted sum."""
    is_graph = np.array([view.is_graph for view in data.views])
    evidence = _against_the_others(layers, weights, ~is_graph, context)
    if is_graph.any():
        evidence = Evidence.of(held_out(layers, weights, communities, context)).where(
            is_graph, evidence
        )
    # A view with communities all its own is overruled only by views that bear one another out.
    is_apart = (alone.z > SURE_Z) & (evidence.z < alone.z / 2)
    if not is_apart.any():
        return evidence
    rest = _against_the_others(layers, weights * ~is_apart, ~is_apart, context)
    return evidence if rest.z.max() > SURE_Z else alone.where(is_apart, evidence)


def _alone(data: Views, view: View, layer: Graph, context: Context) -> Floats:
    """Tally a view against communities that were found in another part of it."""
    if view.is_graph:
        tallies = [held_out([layer], np.ones(1), how, context) for how in (communities, halves)]
        return max(tallies, key=lambda found: Evidence.of(found).z[0])
    # Neighbours of neighbours are close in any table, so columns are held out instead of edges.
    width = view.matrix.shape[1]
    if width < 2:
        return np.zeros((1, 2, 3))
    columns = np.array_split(context.rng.permutation(width), 2)
    parts = tuple(replace(view, matrix=view.matrix[:, half]) for half in columns)
    seen, unseen = counted_layers(Views(data.nodes, parts))
    return tally([unseen], communities(seen, context.rng))


def _against_the_others(
    layers: Sequence[Graph], weights: Floats, chosen: np.ndarray, context: Context
) -> Evidence:
    """Test each chosen view on the communities of all the other views."""
    tallies = np.zeros((len(layers), 2, 3))
    for view in np.flatnonzero(chosen).tolist():
        context.progress("Weighing the views", 0, None)
        others = weighted_sum(layers, weights * (np.arange(len(layers)) != view))
        tallies[view] = tally([layers[view]], communities(others, context.rng))
    return Evidence.of(tallies)
