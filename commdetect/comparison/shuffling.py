"""Reorders and renames the nodes for each seed, so that no method profits from either."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray
from pandas import RangeIndex

from ..base.rows import gather
from ..data.graph import Graph, kept_nodes
from ..data.views import Views
from ..results.level import Level
from ..results.truth import Truth


def random_order(n_nodes: int, seed: int) -> NDArray[np.intp]:
    """Return a node order that is shared by all methods, and independent of their randomness."""
    return np.random.default_rng(seed).spawn(1)[0].permutation(n_nodes)


def aliases(data: Graph | Views, seed: int) -> list[Hashable]:
    """Return new node labels in random order: integers that are neither positions nor labels.

    A method that relies on the user's labels then fails, instead of silently mixing up nodes.
    """
    features = [x for v in data.views for x in v.features or ()] if isinstance(data, Views) else []
    taken = {str(label).removesuffix(".0") for label in (*data.nodes, *features)}
    free = (number for number in count(data.n_nodes + 1) if str(number) not in taken)
    rng = np.random.default_rng(seed).spawn(2)[1]
    return rng.permutation(np.fromiter(islice(free, data.n_nodes), np.int64)).tolist()


def renamed(level: Level, data: Graph | Views) -> Level:
    """Return the level on ``data``, which has the same nodes in order, under any names."""
    names = dict(zip(level.nodes, data.nodes, strict=True)) if level.loadings else {}
    loadings = {
        title: table if isinstance(table.index, RangeIndex) else table.rename(index=names)
        for title, table in level.loadings.items()
    }
    return replace(level, nodes=data.nodes, data=data, loadings=loadings)


def reordered_truth(truth: Truth, rows: NDArray[np.intp]) -> Truth:
    return replace(
        truth,
        nodes=kept_nodes(truth.nodes, rows),
        labelled=truth.labelled[rows],
        cover=gather(truth.cover, rows),
        primary=truth.primary[rows],
        factor=gather(truth.factor, rows),
    )


def reordered_rows(level: Level, rows: NDArray[np.intp]) -> Level:
    """Return the level's tables in another order, without the nodes and the data."""
    return replace(
        level,
        nodes=[],
        data=None,
        memberships=gather(level.memberships, rows),
        cover=gather(level.cover, rows),
        primary=level.primary[rows],
        factor=gather(level.factor, rows),
        left_out=None if level.left_out is None else level.left_out[rows],
    )
