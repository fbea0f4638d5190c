"""Averages a table's rows over the links, which cancels noise and keeps what the two share."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from commdetect import View, ratio

from ...core.arrays import Floats
from ...core.relations import with_points

# Each step takes this share of a row from its neighbours, as personalized PageRank does.
_REACH = 0.8
# After so many steps, five sixths of PageRank's weight have arrived.
_STEPS = 8
# Smoothing leaves next to nothing on the axes beyond these.
_MOST_AXES = 64
# So many nodes are enough to measure a mean degree by.
_SAMPLE = 500
# Linked nodes now share their noise, so a row must reach beyond its own neighbours in the graph.
_NEIGHBOURS = 40
# From this many columns on, a row's direction says more than its length.
_MANY_COLUMNS = 10


def independent_links(links: csr_array) -> float:
    """Return the mean number of a node's neighbours, less those that others repeat (Burt)."""
    marked = (links > 0).astype(np.float64)
    linked = np.flatnonzero(np.diff(marked.indptr))
    sample = marked[linked[:: 1 + len(linked) // _SAMPLE]]
    degrees = sample.sum(axis=1)
    return float(np.mean(degrees - (sample @ marked * sample).sum(axis=1) / degrees))


def smoothed(view: View, links: csr_array) -> View:
    """Return the view with smoothed rows, on axes that count by how much of them is left."""
    from sklearn.preprocessing import normalize

    is_wide = view.points.shape[1] >= _MANY_COLUMNS

    def centred(rows: Floats) -> Floats:
        return normalize(rows - rows.mean(axis=0)) if is_wide else rows - rows.mean(axis=0)

    # The last column is smoothed too, and so gives the weight of each node's average.
    own = np.zeros((links.shape[0], view.points.shape[1] + 1))
    own[view.present, :-1], own[view.present, -1] = centred(view.points), 1
    looped = links / links.data.mean() + eye_array(len(own))
    damping = diags_array(looped.sum(axis=1) ** -0.5)
    step, rows = csr_array(_REACH * damping @ looped @ damping), own
    for _ in range(_STEPS):
        rows = step @ rows + (1 - _REACH) * own
    rows = centred(ratio(rows[:, :-1], rows[:, -1:])[view.present])
    axes, spreads, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    table = np.zeros((len(own), min(len(spreads), _MOST_AXES)))
    table[view.present] = (axes * spreads**2)[:, :_MOST_AXES]
    view = replace(view, n_neighbors=view.n_neighbors or min(_NEIGHBOURS, int(np.sqrt(len(rows)))))
    return with_points(view, table, view.present, "cosine" if is_wide else "euclidean")
