"""Packs a result for its page. static/data.js unpacks it."""

from __future__ import annotations

import gzip
import json
from base64 import b64encode
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from ..base.text import short_labels
from ..data.attributes import exported
from ..data.graph import Graph
from ..plot.colours import INK, NEGATIVE, NEUTRAL, POSITIVE, community_colours
from ..plot.order import Indices, node_order
from ..plot.scene import MAX_LINES, is_large, node_scene
from ..results.result import Result
from .tables import at_level, level_table, level_tables, negative_edges
from .trust import page_trust, percent

if TYPE_CHECKING:
    from ..resampling import Stability

# Beyond this, a page is slow to open. Nodes and members have no limit.
MAX_EDGES = 5_000_000
_MIN_WEAK_TIE = 0.005
_SEVEN_DIGITS = np.uint64(0xFFFF_FFFF_FF00_0000)


def about_omissions(result: Result) -> list[str]:
    """Return sentences on the edges that the page does not draw or hold."""
    total = result.graph.n_edges
    if total > MAX_EDGES:
        return [f"The page holds the strongest {MAX_EDGES:,} of the {total:,} edges."]
    if total > MAX_LINES and not is_large(result):
        return [f"Lines show {MAX_LINES:,} of the {total:,} edges, each node's strongest first."]
    return []


def contents(result: Result, stability: Stability | None, confidence: bool) -> dict[str, Any]:
    """Return all that the page's script shows."""
    graph, large = result.graph, is_large(result)
    # Number the nodes by community, so that neighbours have close numbers and compress well.
    order = node_order(result, len(result.levels) - 1) if large else np.arange(graph.n_nodes)
    numbers = np.argsort(order)
    labels = [str(graph.nodes[at]) for at in order.tolist()]
    briefs = enumerate(zip(short_labels(labels), labels, strict=True))
    levels = [
        _memberships(result, depth, order)
        | {
            "colours": colours,
            "keptPlace": None if stability is None else _kept_place(stability, depth)[order],
            "trust": page_trust(result, depth, order) if confidence else None,
            "tables": level_tables(result, stability, depth, numbers, confidence),
        }
        for depth, colours in enumerate(community_colours(result))
    ]
    return {
        "colours": {"ink": INK, "neutral": NEUTRAL, "positive": POSITIVE, "negative": NEGATIVE},
        "labels": labels,
        "briefs": {at: brief for at, (brief, label) in briefs if brief != label},
        "reversed": None if graph.reverse_keyed is None else graph.reverse_keyed[order],
        "attributes": _attributes(result, order),
        "degrees": np.diff(graph.adjacency.indptr)[order],
        "edges": _edges(graph, numbers),
        "layout": None if large else _layout(result),
        "levels": levels,
        "tables": {
            "negative-edges": negative_edges(graph, numbers),
            "levels": level_table(result) if confidence else None,
        },
    }


def packed(content: object) -> str:
    """Return base64 of gzip of: a line of JSON, then the bytes of the arrays that it refers to.

    Arrays are byte-shuffled (the first byte of every item, then the second), which compresses far
    better.
    """
    planes = bytearray()

    def referred(array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype.kind == "f":
            array = (array.astype("<f8").view("<u8") & _SEVEN_DIGITS).view("<f8")
        else:
            smallest = np.min_scalar_type(int(array.max(initial=0)))
            array = array.astype(smallest.newbyteorder("<"))
        reference = {"$": [len(planes), len(array), array.itemsize]}
        planes.extend(array.view(np.uint8).reshape(-1, array.itemsize).T.tobytes())
        return reference

    header = json.dumps(content, separators=(",", ":"), allow_nan=False, default=referred)
    return b64encode(gzip.compress(f"{header}\n".encode() + planes, 3, mtime=0)).decode()


def _memberships(result: Result, depth: int, order: Indices) -> dict[str, Any]:
    """Return each node's memberships.

    ``places`` is the node's rank in the community, from 1, or 0 if it is not a member.
    """
    profiles = result.profiles(depth)
    level, sizes = profiles.level, profiles.sizes
    ranks = np.empty(level.cover.nnz)
    ranks[profiles.standing] = (
        1 + np.arange(len(ranks)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    )
    by_node = csr_array((ranks, level.cover.indices, level.cover.indptr), level.cover.shape)
    ties = level.memberships[order].tocoo()
    places = by_node[order[ties.row], ties.col].astype(np.int64)
    kept = (places > 0) | (ties.data >= _MIN_WEAK_TIE)
    return {
        "primary": level.primary[order],
        "counts": np.bincount(ties.row[kept], minlength=len(order)),
        "communities": ties.col[kept],
        "percents": percent(ties.data[kept]),
        "places": places[kept],
        "sizes": sizes,
        "names": profiles.names,
        "parents": level.parents,
    }


def _attributes(result: Result, order: Indices) -> list[dict[str, Any]]:
    """Return each attribute's distinct values as text, and which of them each node has."""
    found = []
    for name, values in exported(result.data.attributes, None).items():
        places: dict[str, int] = {}
        texts = ("" if x is None else f"{x:.15g}" if type(x) is float else str(x) for x in values)
        codes = np.array([places.setdefault(text, len(places)) for text in texts])
        found.append({"name": name, "texts": list(places), "codes": codes[order]})
    return found


def _kept_place(stability: Stability, depth: int) -> Indices:
    return percent(at_level(stability.nodes, depth)["same_community"].to_numpy())


def _layout(result: Result) -> dict[str, Any]:
    scene = node_scene(result)
    return {
        "x": scene.points[:, 0].round(2),
        "y": -scene.points[:, 1].round(2),  # A canvas counts downwards.
        "radii": scene.radii,
        "sources": scene.ends[:, 0],
        "targets": scene.ends[:, 1],
        "widths": scene.widths.round(1),
        "opacities": scene.opacities.round(2),
        "negative": scene.weights < 0,
    }


def _edges(graph: Graph, numbers: Indices) -> dict[str, Any]:
    """Return the strongest edges, sorted by their lower end, with the targets delta-encoded."""
    once = triu(graph.adjacency, format="coo")
    ends = np.sort([numbers[once.row], numbers[once.col]], axis=0)
    upper = csr_array((once.data, tuple(ends)), shape=once.shape)
    edges = upper.tocoo()
    sources, targets, weights = edges.row, edges.col, edges.data
    if upper.nnz > MAX_EDGES:
        # Break ties round-robin over the nodes. Without weights, all edges tie.
        turn = np.arange(upper.nnz) - upper.indptr[sources]
        chosen = np.sort(np.lexsort((turn, -np.abs(weights)))[:MAX_EDGES])
        sources, targets, weights = sources[chosen], targets[chosen], weights[chosen]
    first = np.diff(sources, prepend=-1) > 0
    return {
        "counts": np.bincount(sources, minlength=graph.n_nodes),
        "steps": targets - np.where(first, sources, np.roll(targets, 1)),
        "weights": weights if graph.is_weighted or graph.is_signed else None,
    }
