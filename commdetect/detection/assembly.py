"""Turns a layer and its assignment into a :class:`Level` that has a place for every node."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..base.factors import Layer, indicator
from ..base.rows import canonical, gather, shares, strongest
from ..data.graph import Graph, kept_nodes, label_order
from ..data.views import Views, graph_of
from ..results.level import Level

# The score given to a membership that the assigner chose although the model scores it 0.
_MIN_SCORE = 1e-9


def assemble(
    data: Graph | Views,
    rows: NDArray[np.integer],
    layer: Layer,
    scores: csr_array,
    cover: csr_array,
    known: NDArray[np.int32] | None = None,
    main: NDArray[np.int32] | None = None,
) -> Level:
    """Build a level for all nodes of ``data``, from a layer that was fitted to some of them.

    ``rows`` has each node's row in the layer, or -1. ``scores`` has rows that sum to 1, and
    ``cover`` marks the memberships that were assigned. ``main`` has each row's main community: by
    default, the first of its strongest.

    A node without a community joins the nodes with the same ``known`` label, or else its
    neighbours.
    """
    is_all, cover = cover is scores, _with_data(cover, np.ones(cover.nnz))
    members = scores if is_all else canonical(scores.multiply(cover))
    if members.nnz < cover.nnz:
        scores = shares(scores.maximum(cover * _MIN_SCORE))
        members = canonical(scores.multiply(cover))
    primary = np.append(strongest(members) if main is None else main, np.int32(-1)).take(rows)

    unplaced = primary < 0
    kept = np.where(unplaced, -1, rows) if unplaced.any() else rows
    scores, cover = gather(scores, kept), gather(cover, kept)
    if unplaced.any():
        graph = graph_of(data, needed=bool((rows[unplaced] >= 0).any()))
        primary = _follow_neighbours(graph, primary, layer.rank)
        if known is not None:
            primary = _follow_labels(known, primary, unplaced)
        width = max(layer.rank, int(primary.max()) + 1)
        placed = indicator(np.where(unplaced, primary, -1), width)
        scores, cover = _widened(scores, width) + placed, _widened(cover, width) + placed

    columns = np.arange(cover.shape[1], dtype=np.int32)
    columns[layer.rank :] = -1
    level = Level(
        data.nodes,
        scores,
        cover,
        primary,
        gather(layer.factor, rows),
        columns,
        loadings=layer.loadings,
        relative_error=layer.relative_error,
        left_out=None if layer.left_out is None else np.append(layer.left_out, True).take(rows),
        fitted_mixing=layer.mixing,
        fitted_columns=None if layer.mixing is None else np.arange(layer.rank),
        data=data,
    )
    return renumbered(level, in_use(primary, cover))


def main_communities(strengths: csr_array, data: Graph | Views) -> NDArray[np.int32]:
    """Return each node's strongest community, whatever the order of the columns; -1 for none.

    Among equally strong ones, that is the one to which it has the most edge weight, then the
    smallest, then the one with the earliest members.
    """
    main = strongest(strengths)
    several = np.flatnonzero(np.diff(strengths.indptr) > 1)
    if not len(several):
        return main
    entries = strengths[several].tocoo()
    nodes, columns = several[entries.row], entries.col
    is_tied = entries.data == strengths[nodes, main[nodes]]
    if is_tied.sum() == len(several):
        return main
    nodes, columns = nodes[is_tied], columns[is_tied]
    members = strengths.astype(bool).tocsc()
    weights = csr_array(graph_of(data).adjacency[several] @ members)[entries.row[is_tied], columns]
    groups = [group.tolist() for group in np.split(members.indices, members.indptr[1:-1])]
    precedence = np.argsort(sorted(range(len(groups)), key=lambda c: (len(groups[c]), groups[c])))
    order = np.lexsort((precedence[columns], -weights, nodes))
    main[several] = columns[order[np.searchsorted(nodes[order], several)]]
    return main


def in_use(primary: NDArray[np.int32], cover: csr_array) -> NDArray[np.intp]:
    """Return the communities that are some node's main one, then the others that have members."""
    is_main = np.bincount(primary, minlength=cover.shape[1]) > 0
    is_used = np.bincount(cover.indices, minlength=cover.shape[1]) > 0
    return np.concatenate([np.flatnonzero(is_main), np.flatnonzero(is_used & ~is_main)])


def renumbered(level: Level, order: NDArray[np.integer]) -> Level:
    """Return the level with community ``order[i]`` as number i, and the others dropped."""
    if np.array_equal(order, np.arange(level.n_communities)):
        return level
    number = np.empty(level.n_communities, dtype=np.int32)
    number[order] = np.arange(len(order))
    old_columns = level.columns[order]
    in_model = old_columns >= 0
    unused = np.setdiff1d(np.arange(level.factor.shape[1]), old_columns)
    moved = np.concatenate([old_columns[in_model], unused])
    return replace(
        level,
        memberships=shares(level.memberships[:, order]),
        cover=canonical(level.cover[:, order]),
        primary=number[level.primary],
        factor=level.factor[:, moved],
        fitted_columns=None if level.fitted_columns is None else level.fitted_columns[moved],
        columns=np.where(in_model, np.cumsum(in_model) - 1, -1).astype(np.int32),
        loadings={
            name: table.iloc[:, moved].set_axis(table.columns, axis=1)
            for name, table in level.loadings.items()
        },
    )


def linked(levels: list[Level]) -> list[Level]:
    """Give each community the parent that holds most of its nodes."""
    children = []
    for fine, coarse in pairwise(levels):
        parents = strongest(canonical(fine.main_members().T @ indicator(coarse.primary)))
        children.append(replace(fine, parents=parents.tolist()))
    return children + levels[-1:]


def _follow_neighbours(graph: Graph, primary: NDArray[np.int32], rank: int) -> NDArray[np.int32]:
    """Spread labels outwards to unplaced nodes; a component with none gets a new label."""
    attraction, primary = graph.attraction, primary.copy()
    frontier = np.flatnonzero(primary < 0)
    while len(frontier):
        edges = attraction[frontier].tocoo()
        known = primary[edges.col] >= 0
        votes = csr_array(
            (edges.data[known], (edges.row[known], primary[edges.col[known]])),
            shape=(len(frontier), rank),
        )
        primary[frontier] = strongest(votes)
        reached = edges.col[primary[frontier[edges.row]] >= 0]
        frontier = np.unique(reached[primary[reached] < 0])
    left = np.flatnonzero(primary < 0)
    if len(left):
        left = left[label_order(kept_nodes(graph.nodes, left))]  # Independent of input order.
        primary[left] = rank + connected_components(attraction[left][:, left], directed=False)[1]
    return primary


def _follow_labels(
    known: NDArray[np.int32], primary: NDArray[np.int32], unplaced: NDArray[np.bool_]
) -> NDArray[np.int32]:
    """Put each unplaced node that has a ``known`` label with the other nodes of that label."""
    home = np.empty(known.max() + 2, dtype=np.int32)
    for chosen in (unplaced, ~unplaced):
        home[known[chosen]] = primary[chosen]
    return np.where(unplaced & (known >= 0), home[known], primary)


def _with_data(matrix: csr_array, data: NDArray[np.float64]) -> csr_array:
    return csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)


def _widened(matrix: csr_array, width: int) -> csr_array:
    return csr_array((matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], width))
