"""Brings an earlier result up to date where the graph has changed."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from commdetect import Context, Factors, StaleStart, indicator, strongest

from ...core.kernels import Ints, compact
from ...core.leiden import QuotientGraph, leiden

# A community whose edges changed by more than this share may have split, merged or dissolved.
_DISTURBED = 0.1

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


def _loose_nodes(network: QuotientGraph, labels: Ints, start: Factors) -> NDArray[np.bool_]:
    """Mark the new nodes, and those of disturbed communities."""
    changed = np.zeros(network.size) if start.changed is None else start.changed
    disturbed = np.bincount(labels + 1, changed) > _DISTURBED * np.bincount(
        labels + 1, network.mass
    )
    return (labels < 0) | disturbed[labels + 1]


def _regrouped(
    network: QuotientGraph,
    labels: Ints,
    loose: NDArray[np.bool_],
    resolution: float,
    rng: Generator,
) -> Ints:
    """Let the loose nodes join other communities or form new ones. The rest keep their labels."""
    if not loose.any():
        return labels
    rank = int(labels.max()) + 1
    groups = np.where(loose, rank + network.singletons(), labels).astype(np.int32)
    compact(groups)
    found = leiden(network.contracted(groups), resolution, rng)[groups]

    kept = np.where(loose, -1, labels)
    number = strongest((indicator(found).T @ indicator(kept, rank)).tocsr())
    founded = np.flatnonzero(number < 0)
    number[founded] = np.setdiff1d(np.arange(rank + len(founded)), kept)[: len(founded)]
    return np.where(loose, number[found], labels)
