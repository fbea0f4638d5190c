"""Decides whether an earlier result can be refitted to a changed graph."""

from __future__ import annotations

import numpy as np

from commdetect import Context, Factors, Graph, StaleStart, ratio, shares, strongest

from .arrays import sums

# A community whose edges have changed by more than this share may have split or merged.
_MAX_DRIFT = 0.1


def checked_drift(graph: Graph, start: Factors, context: Context) -> float:
    """Return the largest share of a community's weight that changed, summed over the refits.

    A refit moves the borders of communities, but cannot found, split or merge one. This raises
    :class:`StaleStart` wherever the graph may call for that.
    """
    if not context.warm or start.changed is None:
        return 0.0
    layer, weights = start.layers[start.best_index(context.ranks)], abs(graph.adjacency)
    labels = strongest(shares(layer.strengths))
    is_new, degrees = labels < 0, weights.sum(axis=1)
    changed, volumes = (sums(labels + 1, x)[1:] for x in (start.changed, degrees))
    # Less change than one node's edges reshapes no community, however small it is.
    drift = ratio(changed, np.maximum(volumes, degrees.mean() / _MAX_DRIFT)).max(initial=0)
    drift += (start.state or {}).get("drift", 0.0)

    new_nodes_cohere = (weights @ is_new > weights @ ~is_new)[is_new].any()
    lacks_a_rank = context.ranks and np.count_nonzero(volumes) < layer.rank
    if drift > _MAX_DRIFT or new_nodes_cohere or lacks_a_rank:
        raise StaleStart
    return float(drift)
