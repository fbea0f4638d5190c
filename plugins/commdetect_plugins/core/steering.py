"""Makes communities honour known labels and limits on size."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, diags_array

from commdetect import Constraints, Context, indicator, shares, strongest

from .arrays import Ints, entries_of, majority, sums
from .balancing import at_least
from .grouping import compact
from .keeping import continued
from .packing import at_most
from .parents import hierarchy
from .quotient import QuotientGraph

# Known labels propagate for this many steps, enough to cross almost any community.
_STEPS = 12
# To keep the scores sparse, a node drops labels below this share of its strongest.
_MIN_LABEL_SHARE = 0.02
# It also keeps at most this many, or a hub would pass every label to all its neighbours.
_MAX_LABELS = 24


def steered_levels(graph: QuotientGraph, labels: Ints, context: Context) -> list[Ints]:
    """Return strictly nested levels, finest first. The finest meets ``context.constraints``.

    It stays close to ``labels``, the communities that were found without constraints. Unless some
    labels are known, coarser levels follow, in which no community has more than 20 children.
    """
    wanted = context.constraints
    if wanted.known is not None and wanted.known.max() >= 0:
        labels = _with_known(graph, labels, wanted.known)
    finest = _steered(graph, labels, wanted, context.rng)
    if wanted.known is not None:
        return [finest]
    return hierarchy(graph, finest, labels, wanted.earlier, context.rng)


def _steered(graph: QuotientGraph, labels: Ints, wanted: Constraints, rng: Generator) -> Ints:
    """Enforce the size limits on labels that already agree with the known ones."""
    units, is_known = graph.singletons(), np.zeros(graph.size, dtype=bool)
    if wanted.known is not None:
        # From here on, the nodes that share a known label are contracted into one.
        units = np.where(wanted.known < 0, units, graph.size + wanted.known)
        compact(units)
        graph, labels = graph.contracted(units), majority(units, labels)
        is_known = sums(units, wanted.known >= 0) > 0
    least, most = wanted.min_size, min(wanted.max_size or len(units), len(units))

    if wanted.earlier is None:
        labels = at_most(graph, labels, most, rng, least)
    else:
        earlier = majority(units, wanted.earlier.levels[0])
        changed = sums(units, wanted.earlier.changed) > 0
        labels = continued(graph, labels, earlier, changed, is_known, most, rng)
    if least:
        labels = at_least(graph, labels, is_known, least, most, rng)
    labels = labels.take(units)
    compact(labels)
    return labels


def _with_known(graph: QuotientGraph, labels: Ints, known: Ints) -> Ints:
    """Propagate the known labels within the communities that have any. Others are unchanged."""
    is_reached = (np.bincount(labels, known >= 0) > 0)[labels]
    edges, seeds = graph.matrix.maximum(0), indicator(known)
    inner = graph.within(np.where(is_reached, labels, -1)).matrix.maximum(0)
    # Edges inside a community count double.
    walk = shares(edges + inner) * (is_reached & (known < 0))[:, None]
    walk = csr_array(walk + diags_array(1.0 * (known >= 0)))
    scores = seeds
    for _ in range(_STEPS):
        scores = csr_array(walk @ scores)
        peaks = np.maximum.reduceat(np.append(scores.data, 0), scores.indptr[:-1])
        scores.data[scores.data < _MIN_LABEL_SHARE * np.repeat(peaks, np.diff(scores.indptr))] = 0
        scores = _leading(scores)
    # A community's own known nodes vote too, which settles nodes that no label reached.
    own = _leading(shares(indicator(labels).T @ seeds))[labels]
    spread = strongest(shares(shares(scores) + own * (known < 0)[:, None] / 2))
    found = np.where(spread < 0, seeds.shape[1] + labels, spread).astype(np.int32)
    compact(found)
    return found


def _leading(scores: csr_array) -> csr_array:
    """Return the scores with only each row's largest ones, and without zeros."""
    scores.eliminate_zeros()
    crowded = np.flatnonzero(np.diff(scores.indptr) > _MAX_LABELS)
    rows, entries = entries_of(scores.indptr, crowded)
    entries = entries[np.lexsort((scores.indices[entries], -scores.data[entries], rows))]
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    scores.data[entries[places >= _MAX_LABELS]] = 0
    scores.eliminate_zeros()
    return scores
