"""Brings an earlier result up to date where the graph has changed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from commdetect import Context, Factors, StaleStart, indicator, strongest

from ...core.arrays import Flags, Ints, sums
from ...core.evidence import BlockModelEvidence
from ...core.grouping import compact
from ...core.leiden import ROUGH, Search
from ...core.quotient import QuotientGraph
from ..cuts import cut_weight

# A community whose edges changed by more than this share may have split, merged or dissolved.
_DISTURBED = 0.1
# A community has come apart if its own modularity at this resolution splits it, and the parts are
# joined by less than this share of the weight that leaves it, which counts as at least 3%.
_OWN_RESOLUTION, _LOOSE, _LEAST_LEAVING = 0.5, 0.5, 0.03

MOST_DRIFT = 2 * _DISTURBED
"""Small changes add up unnoticed, so after this much the search starts afresh."""


def changed_share(network: QuotientGraph, start: Factors) -> float:
    """Return the share of the weight that has changed since the earlier result."""
    changed = 0.0 if start.changed is None else start.changed.sum() / (network.mass.sum() or 1.0)
    return float(changed)


def revised(network: QuotientGraph, labels: Ints, start: Factors, context: Context) -> Ints:
    """Return the labels brought up to date, unless only a full search will do."""
    loose = _loose_nodes(network, labels, start)
    if loose.mean() > 0.5:
        raise StaleStart
    updated = _regrouped(network, labels, loose, start.resolution or 1.0, context.rng)
    if context.ranks:
        with_old_nodes = np.unique(updated[labels >= 0])
        if not len(with_old_nodes) == updated.max() + 1 == context.ranks[0]:
            raise StaleStart
        return updated
    # Many small changes can pull a community apart, so each one that changed at all is tested.
    is_changed = np.bincount(updated, start.changed) > 0
    parts = _split(network, updated, is_changed, context.rng)
    return _numbered_like(parts, updated)


def _split(network: QuotientGraph, labels: Ints, chosen: Flags, rng: Generator) -> Ints:
    """Give new labels to the parts of each chosen community that has come apart."""
    inner = network.within(np.where(chosen[labels], labels, -1))
    # With these masses, one search maximises each community's own modularity.
    scale = np.maximum(sums(labels, inner.mass), 1e-12)[labels] ** -0.5
    skew = inner.skew * scale if len(inner.skew) else inner.skew
    own = replace(inner, mass=inner.mass * scale, skew=skew, total=1.0)
    parts = Search(_OWN_RESOLUTION, rng, ROUGH * np.mean(chosen[labels])).leiden(own)
    fit = BlockModelEvidence(inner, labels)(parts)
    is_loose = cut_weight(network, inner, labels, fit, _LEAST_LEAVING) < _LOOSE
    is_split = (fit.evidence > 1e-6) & is_loose
    return np.where(is_split[labels], parts + len(chosen), labels)


def _numbered_like(parts: Ints, labels: Ints) -> Ints:
    """Give each community's label to one of its parts, and the next free labels to the others."""
    is_new = parts != labels
    if not is_new.any():
        return labels
    heir = np.empty(labels.max() + 1, dtype=np.int32)
    heir[labels] = parts
    is_new &= parts != heir[labels]
    numbered = labels.copy()
    numbered[is_new] = len(heir) + np.unique(parts[is_new], return_inverse=True)[1]
    return numbered


def _loose_nodes(network: QuotientGraph, labels: Ints, start: Factors) -> Flags:
    """Mark the new nodes, and those of disturbed communities."""
    changed = np.zeros(network.size) if start.changed is None else start.changed
    disturbed = np.bincount(labels + 1, changed) > _DISTURBED * np.bincount(
        labels + 1, network.mass
    )
    return (labels < 0) | disturbed[labels + 1]


def _regrouped(
    network: QuotientGraph,
    labels: Ints,
    loose: Flags,
    resolution: float,
    rng: Generator,
) -> Ints:
    """Let the loose nodes join other communities or form new ones. The rest keep their labels."""
    if not loose.any():
        return labels
    rank = int(labels.max()) + 1
    groups = np.where(loose, rank + network.singletons(), labels).astype(np.int32)
    compact(groups)
    found = Search(resolution, rng).leiden(network.contracted(groups))[groups]

    kept = np.where(loose, -1, labels)
    number = strongest((indicator(found).T @ indicator(kept, rank)).tocsr())
    founded = np.flatnonzero(number < 0)
    number[founded] = np.setdiff1d(np.arange(rank + len(founded)), kept)[: len(founded)]
    return np.where(loose, number[found], labels)
