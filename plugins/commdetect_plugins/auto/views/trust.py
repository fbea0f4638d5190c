"""Tests each view on what it did not help to find, and turns that evidence into trust."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from commdetect import Context, Graph, View, Views

from ...core.arrays import Floats
from ...core.relations import counted_layers, weighted_sum
from .validation import Evidence, communities, halves, held_out, tally

SURE_Z = 4.0
"""Evidence of this many standard errors is beyond doubt."""
MIN_TRUST = 1e-3
"""A view without evidence keeps this much trust, to place the nodes that no other view has."""

# Evidence below this many standard errors earns a view no trust of its own.
_MIN_Z = 2.0


def evidence_for(data: Views, layers: Sequence[Graph], even: Floats, context: Context) -> Evidence:
    """Try a few weightings, and return the evidence under the one that predicts best."""
    if len(layers) == 1:
        return Evidence(np.zeros(1), np.zeros(1))
    # Faint views show only in their sum, while a clear one can drown in the sum of the others.
    pairs = zip(data.views, layers, strict=True)
    alone = Evidence.of(np.vstack([_alone(data, *pair, context) for pair in pairs]))
    favour = np.clip(alone.z / SURE_Z, 0.25, 1) ** 2
    starts = [even, even * favour] if np.ptp(favour) else [even]
    first = max((_together(data, layers, w, alone, context) for w in starts), key=_strength)
    second = _together(data, layers, weights_from(first, even)[0], alone, context)
    return max(first, second, key=_strength)


def _strength(evidence: Evidence) -> float:
    return float(evidence.z @ np.maximum(evidence.z, 0))


def weights_from(evidence: Evidence, even: Floats) -> tuple[Floats, Floats]:
    """Return each view's weight and trust. Where the evidence is thin, views are treated alike."""
    z, count = np.maximum(evidence.z, 0), len(even)
    if z.max() < _MIN_Z + np.log(count) ** 0.5:
        return even, np.ones(count)
    trust = np.maximum(1 - (_MIN_Z / np.maximum(z, _MIN_Z)) ** 2, MIN_TRUST)
    # With the contrast itself, the view that is fitted best would crowd the others out.
    return trust * np.sqrt(evidence.contrast + MIN_TRUST), trust


def _together(
    data: Views, layers: Sequence[Graph], weights: Floats, alone: Evidence, context: Context
) -> Evidence:
    """Test each view on the communities of the weighted sum."""
    is_graph = np.array([view.is_graph for view in data.views])
    evidence = against_the_others(layers, weights, ~is_graph, context)
    if is_graph.any():
        evidence = Evidence.of(held_out(layers, weights, communities, context)).where(
            is_graph, evidence
        )
    # Views with communities of their own are overruled only if the others agree and they do not.
    is_apart = (alone.z > SURE_Z) & (evidence.z < alone.z / 2)
    if not is_apart.any():
        return evidence

    def agree(group: np.ndarray) -> bool:
        return bool(against_the_others(layers, weights * group, group, context).z.max() > SURE_Z)

    has_allies = (is_apart & is_graph).sum() > 1 and agree(is_apart & is_graph)
    return evidence if not has_allies and agree(~is_apart) else alone.where(is_apart, evidence)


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


def against_the_others(
    layers: Sequence[Graph], weights: Floats, chosen: np.ndarray, context: Context
) -> Evidence:
    """Test each chosen view on the communities of all the other views."""
    tallies = np.zeros((len(layers), 2, 3))
    for view in np.flatnonzero(chosen).tolist():
        context.progress("Weighing the views", 0, None)
        others = weighted_sum(layers, weights * (np.arange(len(layers)) != view))
        tallies[view] = tally([layers[view]], communities(others, context.rng))
    return Evidence.of(tallies)
