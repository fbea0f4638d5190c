"""Finds the community around some nodes, and leaves the rest of the graph alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.errors import OptionError
from ..data.alignment import as_data
from ..data.graph import Graph
from ..data.ids import NodeIndex
from ..data.tabular.names import DEFAULT_WEIGHT
from ..data.views import Views, graph_of
from ..plugin.guard import blaming, checked_members
from ..plugin.registry import configure, resolve

DEFAULT_EXPANDER = "growth"


def local_community(
    graph: Any,
    nodes: Any,
    expander: Any = DEFAULT_EXPANDER,
    *,
    weight: str | None = DEFAULT_WEIGHT,
    **options: Any,
) -> set[Hashable]:
    """Find the community around some nodes, without partitioning the whole graph.

    The time that a query takes depends on the size of the community.

    Parameters
    ----------
    graph, weight
        As for :func:`detect`. For many queries, convert the graph once with :func:`as_graph`.
    nodes
        A node, or several that you know to belong together.
    expander
        A name from ``commdetect plugins``, or an :class:`Expander`.
    **options
        Those of the expander. The default one stops at ``max_size=2000`` nodes.

    Returns
    -------
    set
        The members, with all of ``nodes`` among them.

    Examples
    --------
    >>> import networkx as nx
    >>> local_community(nx.barbell_graph(4, 0), [1])
    {0, 1, 2, 3}
    """
    component, preset = resolve("expander", expander)
    configured = configure(component, preset | options)
    # Converting again would make a copy, which lacks what earlier queries have cached.
    is_ready = isinstance(graph, Graph | Views) and weight == DEFAULT_WEIGHT
    whole = graph_of(graph if is_ready else as_data(graph, weight))
    seeds = _positions(whole, nodes)
    with blaming(configured):
        found = configured.expand(whole, seeds.copy())
    members = checked_members(configured, found, whole.n_nodes)
    return {whole.nodes[at] for at in np.union1d(seeds, members).tolist()}


def _positions(graph: Graph, nodes: Any) -> NDArray[np.int32]:
    is_one = isinstance(nodes, str) or not isinstance(nodes, Iterable)
    is_label = isinstance(nodes, tuple | frozenset) and nodes in graph.index
    given = [nodes] if is_one or is_label else list(nodes)
    if not given or not all(isinstance(node, Hashable) for node in given):
        raise OptionError(f"nodes={nodes!r} must list one or more nodes, like {graph.nodes[:1]}.")
    found = np.array([graph.index.get(node, -1) for node in given], dtype=np.int32)
    if found.min() < 0:  # Only then is it worth indexing the labels by their text.
        found = NodeIndex.of(graph).locate(given).positions
    if found.min() < 0:
        raise OptionError(
            f"The graph has no node {given[found.argmin()]!r}. Its own are like {graph.nodes[:3]}."
        )
    return np.unique(found)
