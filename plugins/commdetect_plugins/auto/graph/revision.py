"""Brings an earlier result up to date where the graph has changed."""

from __future__ import annotations

import numpy as np

from commdetect import Factors, StaleStart

from ...core.arrays import Flags, Floats, Ints, majority, sums
from ...core.grouping import compact
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from .bottlenecks import cut_at_bottlenecks
from .chance import is_beyond_doubt
from .consensus import without_arbitrary_cuts
from .survey import BATCHES, batch_size

# A community whose edge weight changed by more than this share may have split, merged or dissolved.
# Small changes add up unnoticed, so a full search is due once twice this share of the whole graph
# has changed.
_MAX_CHANGE = 0.1


def revised(graph: QuotientGraph, labels: Ints, start: Factors, drift: float) -> tuple[Ints, float]:
    """Update the earlier ``labels`` around the changes, and return them with the new ``drift``.

    ``drift`` is the share of the graph's weight that has changed since the last full search.

    Raises :class:`StaleStart` to ask for a full search: if too much has changed, if the user's
    number of communities is no longer met, or if the graph has changed and its communities are not
    clearly above chance.
    """
    context = graph.context
    changed = np.zeros(graph.size) if start.changed is None else start.changed
    drift += changed.sum() / (graph.total or 1.0)
    loose = _loose_nodes(graph, labels, changed)
    if drift > 2 * _MAX_CHANGE or loose.mean() > 0.5:
        raise StaleStart
    updated = _regrouped(graph, labels, loose, start.resolution or 1.0) if loose.any() else labels
    if context.ranks:
        if not len(np.unique(updated[labels >= 0])) == updated.max() + 1 == context.ranks[0]:
            raise StaleStart
        return updated, drift
    if start.verdict and changed.any():
        modularity = graph.modularity(updated)
        if start.verdict != "structure" or not is_beyond_doubt(graph, modularity, 1.0):
            raise StaleStart
    # Many small changes can pull a community apart, so each one that changed at all is tested.
    is_changed = (sums(updated, changed) > 0)[updated]
    cut = cut_at_bottlenecks(graph, updated, context.rng, is_changed)
    return _numbered_like(cut, updated), drift


def _loose_nodes(graph: QuotientGraph, labels: Ints, changed: Floats) -> Flags:
    """Mark the nodes to reassign: new ones, and those of much changed or merging communities."""
    groups, change = graph.contracted(labels + 1), sums(labels + 1, changed)
    is_loose = change > _MAX_CHANGE * groups.mass
    # Two changed communities may have merged if their normalized cut is over half of chance.
    pairs = groups.matrix.tocoo()
    ends = np.array([pairs.row, pairs.col])
    cuts = (pairs.data / (groups.inside[ends].clip(min=1e-300) + pairs.data.clip(min=0))).sum(
        axis=0
    )
    is_loose[pairs.row[(cuts > 0.5) & (change[ends] > 0).all(axis=0)]] = True
    return (labels < 0) | is_loose[labels + 1]


def _regrouped(graph: QuotientGraph, labels: Ints, loose: Flags, resolution: float) -> Ints:
    """Let the loose nodes join other communities or form new ones. The rest keep their labels."""
    groups = np.where(loose, labels.max() + 1 + graph.singletons(), labels).astype(np.int32)
    count, contracted = compact(groups), graph.contracted(groups)
    copies = BATCHES * batch_size(contracted)
    searches = Search(resolution, graph.context.rng).leiden(contracted.repeated(copies))
    first, *others = searches.reshape(copies, count)[:, groups]
    compact(first := first.copy())
    found = without_arbitrary_cuts(first, np.array(others))
    kept = np.where(loose, -1, labels)
    return np.where(loose, _numbered_like(found, kept), labels)


def _numbered_like(new: Ints, old: Ints) -> Ints:
    """Renumber ``new``, giving each ``old`` label to the community with most of its nodes.

    The other communities get unused labels.
    """
    compact(new := new.copy())
    number = np.full(new.max() + 2, -1, dtype=np.int32)
    heirs = majority(old, new)
    number[heirs] = np.arange(len(heirs))
    founded = np.flatnonzero(number[:-1] < 0)
    number[founded] = np.setdiff1d(np.arange(len(heirs) + len(founded)), old)[: len(founded)]
    return number[new]
