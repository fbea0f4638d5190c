"""Makes a Result of communities that were found elsewhere."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import hstack

from ..base.errors import OptionError, first_few
from ..base.factors import Layer, indicator
from ..base.rows import canonical, shares
from ..base.wording import counted
from ..data.foreign import is_foreign
from ..data.graph import Graph
from ..data.kinds import is_instance
from ..data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from ..data.views import Views
from ..results.level import Level
from ..results.result import GIVEN, Result
from ..results.truth import Truth
from .assembly import assemble, in_use, main_communities
from .reading import read_input


def from_labels(
    graph: Any,
    labels: Any,
    *,
    weight: str | None = DEFAULT_WEIGHT,
    layer: str | None = DEFAULT_LAYER,
    source: Hashable = None,
    target: Hashable = None,
    columns: str | Sequence[str] | None = None,
    bipartite: bool | None = None,
    nodes: Any = None,
) -> Result:
    """Make a Result of any partition or cover, to score, summarize, draw or continue from.

    Parameters
    ----------
    graph, weight, layer, source, target, columns, bipartite, nodes
        As for :func:`detect`.
    labels
        Groups of nodes; a dict or Series from a node to its label or labels; a label for each
        node in order; an igraph or cdlib clustering; or a nodes × communities matrix. Whole
        numbers from 0 up become the communities' ids, and other labels their names. A node without
        a label gets a community of its own, which metrics for overlapping communities ignore.

    Returns
    -------
    Result
        One level, with exactly these communities.

    Examples
    --------
    >>> import networkx as nx
    >>> from_labels(nx.path_graph(3), ["left", "left", "right"]).summary()["name"].tolist()
    ['left', 'right']
    """
    ends: dict[str, Any] = {
        "source": source,
        "target": target,
        "columns": columns,
        "bipartite": bipartite,
    }
    data, reading = read_input(graph, None, weight, layer, nodes, **ends)
    try:
        known = Truth.of(unwrapped(labels), data)
    except OptionError as error:
        raise OptionError(f"Cannot read the labels as known communities. {error}") from None
    return given_result(data, known, reading)


def given_result(data: Graph | Views, known: Truth, reading: Mapping[str, Any]) -> Result:
    """Return these communities as a result. ``reading`` has the options that read the data."""
    level, notes = _level_of(data, known), data.notes
    if left_out := [data.nodes[at] for at in np.flatnonzero(np.diff(known.cover.indptr) == 0)]:
        who = counted(
            len(left_out), "node has no label and stands", "nodes have no label and stand"
        )
        notes += (f"{who} alone: {first_few(left_out, 5)}.",)
    options = {"ranks": None, **reading}
    return Result(data, [level], 0, GIVEN, options, 0, [], converged=True, notes=notes)


def _level_of(data: Graph | Views, known: Truth) -> Level:
    labels: list[Any] = known.labels or list(range(known.cover.shape[1]))
    numbered = all(map(_is_whole, labels))
    own = np.array(labels, dtype=np.int64) if numbered else np.arange(len(labels))
    # Unlabelled nodes stay alone, since placing them would change the partition that was given.
    alone = np.diff(known.cover.indptr) == 0
    singletons = indicator(np.where(alone, np.cumsum(alone) - 1, -1))
    ids = np.concatenate([own, own.max(initial=-1) + 1 + np.arange(alone.sum())])
    strengths = hstack([known.factor if known.graded else known.cover, singletons], format="csr")

    # assemble() drops empty communities and puts last those that are no node's main one. Doing the
    # same here first keeps the ids aligned.
    order = np.argsort(ids)
    strengths = canonical(strengths[:, order])
    main = main_communities(strengths, data)
    kept = in_use(main, strengths)
    number = np.empty(len(ids), dtype=np.int32)
    number[kept] = np.arange(len(kept))
    strengths, rows = canonical(strengths[:, kept]), np.arange(data.n_nodes)
    level = assemble(data, rows, Layer(strengths), shares(strengths), strengths, main=number[main])
    names = {} if numbered else dict(enumerate(map(str, labels)))
    left_out = alone if alone.any() else None
    return replace(level, lasting_ids=ids[order][kept], given_names=names, left_out=left_out)


def _is_whole(label: Hashable) -> bool:
    whole = isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer())
    return whole and not isinstance(label, bool) and 0 <= float(label) < 2**53  # type: ignore[arg-type]


def unwrapped(found: Any) -> Any:
    """Return another tool's answer in a form that ``Truth`` reads."""
    if isinstance(found, Result | Level):
        return (found.best if isinstance(found, Result) else found).found_communities
    if not (is_instance(found, "pandas", "DataFrame") or is_foreign(found)):
        found = getattr(found, "communities", found)  # As in cdlib's NodeClustering.
    if any(is_instance(found, "igraph", kind) for kind in ("VertexClustering", "VertexCover")):
        vertices = found.graph.vs
        if "_nx_name" in vertices.attributes():  # Where Graph.from_networkx keeps the labels.
            return [set(vertices[members]["_nx_name"]) for members in found]
    return found
