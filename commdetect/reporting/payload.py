"""Packs what the page's network needs into a fixed number of bytes. static/data.js unpacks it."""

from __future__ import annotations

import gzip
import json
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array, triu

from ..base.text import short
from ..plot.colours import INK, NEGATIVE, NEUTRAL, POSITIVE, community_colours
from ..plot.order import Floats, Indices, node_order, rank_within, sizes_of, strongest_in_rows
from ..plot.scene import MAX_ARRANGED, MAX_SLICES, Scene, community_scene, is_large, node_scene
from ..results.result import Result
from .tables import at_level

if TYPE_CHECKING:
    from ..resampling import Stability

_SHARE_FOR_NODES = 0.9
# Beyond these, a page is slow to open even if it is small.
_MAX_NODES = 400_000
_MAX_EDGES = 1_500_000
_MAX_LABEL = 200


@dataclass(frozen=True)
class Payload:
    """Three blocks of base64 text, each of gzipped JSON."""

    scenes: str
    nodes: str
    edges: str
    numbers: Indices
    """Each node's number in the blocks; -1 if it is left out."""
    remarks: list[str]
    """What the network leaves out, in sentences."""
    level_remarks: list[list[str]]


def pack(result: Result, stability: Stability | None, room: int) -> Payload:
    """Pack the network into ``room`` bytes, leaving out edges, then weak ties, then nodes."""
    graph, n = result.graph, len(result.nodes)
    if is_large(result):
        scenes = [community_scene(result, depth) for depth in range(len(result.levels))]
        # Neighbours then have near numbers, which compress to a fraction.
        order = node_order(result, len(result.levels) - 1)
    else:
        scenes, order = [node_scene(result)], np.arange(n)
    scene_block = _packed(_scene_data(result, scenes))
    room -= len(scene_block)

    remarks: list[str] = []
    node_room = _SHARE_FOR_NODES * room if is_large(result) else np.inf
    kept, node_block = _pack_nodes(result, stability, order, node_room, remarks)
    upper = triu(graph.adjacency[kept][:, kept], format="csr")
    upper.sort_indices()
    n_edges, edge_block = _fitted(
        lambda count: _edge_data(upper, count, graph.is_weighted or graph.is_signed),
        min(upper.nnz, _MAX_EDGES),
        room - len(node_block),
    )

    if n_edges < graph.n_edges:
        remarks.append(f"A node's links come from {n_edges:,} of the {graph.n_edges:,} edges.")
    if any(len(str(node)) > _MAX_LABEL for node in result.nodes):
        remarks.append(f"Labels of over {_MAX_LABEL} characters are shortened.")
    numbers = np.full(n, -1)
    numbers[kept] = np.arange(len(kept))
    by_level = [_left_out(scene, is_large(result)) for scene in scenes]
    by_level *= len(result.levels) // len(scenes)
    return Payload(scene_block, node_block, edge_block, numbers, remarks, by_level)


def _pack_nodes(
    result: Result, stability: Stability | None, order: Indices, room: float, remarks: list[str]
) -> tuple[Indices, str]:
    """Return the nodes that fit and their block, and add to ``remarks`` what is left out."""
    n, primary = len(order), result.best.primary
    if (
        n <= _MAX_NODES
        and len(block := _packed(_node_data(result, stability, order, True))) <= room
    ):
        return order, block
    remarks.append("To stay small, the page does not name a node's weak ties to other communities.")
    degrees = np.diff(result.graph.adjacency.indptr)
    standing = rank_within(primary, degrees) / sizes_of(result.best)[primary]
    priority = np.argsort(np.argsort(standing[order], kind="stable"))
    count, block = _fitted(
        lambda count: _node_data(result, stability, order[priority < count], False),
        min(n, _MAX_NODES),
        room,
    )
    if count < n:
        remarks.append(
            f"It holds {count:,} of the {n:,} nodes, the best connected of each community. The "
            "others cannot be seen or searched, but all figures count them."
        )
    return order[priority < count], block


def _left_out(scene: Scene, of_communities: bool) -> list[str]:
    remarks = []
    if len(scene.ends) < scene.n_links:
        what = "links between communities" if of_communities else "edges"
        shown = f"{len(scene.ends):,} of the {scene.n_links:,} {what}"
        remarks.append(f"Lines show {shown}, taking each disc's strongest first.")
    if of_communities and len(scene.radii) > MAX_ARRANGED:
        remarks.append(f"Communities beyond the {MAX_ARRANGED:,} largest stand in rows, by size.")
    return remarks


def _fitted(build: Callable[[int], object], count: int, room: float) -> tuple[int, str]:
    """Return about the largest count whose block fits the room, and that block."""
    while len(block := _packed(build(count))) > room and count:
        count = int(count * 0.95 * max(room, 0) / len(block))
    return count, block


def _packed(data: object) -> str:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)
    return b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()


def _scene_data(result: Result, scenes: list[Scene]) -> dict[str, Any]:
    return {
        "ofCommunities": is_large(result),
        "colours": {"ink": INK, "neutral": NEUTRAL, "positive": POSITIVE, "negative": NEGATIVE},
        "levels": [
            {"colours": colours, "members": np.bincount(level.cover.indices)}
            for level, colours in zip(result.levels, community_colours(result), strict=True)
        ],
        "scenes": [
            {
                "x": scene.points[:, 0].round(2),
                "y": -scene.points[:, 1].round(2),  # A canvas counts downwards.
                "radii": scene.radii.round(2),
                "ends": scene.ends,
                "widths": scene.widths.round(1),
                "opacities": scene.opacities.round(2),
                "negative": scene.weights < 0,
            }
            for scene in scenes
        ],
    }


def _node_data(
    result: Result, stability: Stability | None, kept: Indices, weak_ties: bool
) -> dict[str, Any]:
    levels = []
    for depth, level in enumerate(result.levels):
        ties = level.memberships if weak_ties else level.memberships.multiply(level.cover)
        slices = strongest_in_rows(ties[kept], MAX_SLICES).tocoo()
        order = np.lexsort((-slices.data, slices.row))
        rows, communities = slices.row[order], slices.col[order]
        kept_place = None
        if stability is not None:
            kept_place = _percent(
                at_level(stability.nodes, depth)["same_community"].to_numpy()[kept]
            )
        levels.append(
            {
                "primary": level.primary[kept],
                "counts": np.bincount(rows, minlength=len(kept)),
                "communities": communities,
                "percents": _percent(slices.data[order]),
                "member": level.cover[kept[rows], communities].astype(int) if len(rows) else [],
                "keptPlace": kept_place,
            }
        )
    return {
        "labels": [short(result.nodes[at], _MAX_LABEL) for at in kept.tolist()],
        "degrees": np.diff(result.graph.adjacency.indptr)[kept],
        "levels": levels,
    }


def _edge_data(upper: csr_array, count: int, weighted: bool) -> dict[str, Any]:
    """Return the ``count`` strongest edges, each target as a step from the one before."""
    edges = upper.tocoo()
    # Ties, which are all there is without weights, go round the nodes.
    turn = np.arange(upper.nnz) - upper.indptr[edges.row]
    chosen = np.sort(np.lexsort((turn, -np.abs(edges.data)))[:count])
    sources, targets = edges.row[chosen], edges.col[chosen]
    first = np.diff(sources, prepend=-1) > 0
    return {
        "counts": np.bincount(sources, minlength=upper.shape[0]),
        "steps": targets - np.where(first, sources, np.roll(targets, 1)),
        "weights": [float(f"{w:.3g}") for w in edges.data[chosen].tolist()] if weighted else None,
    }


def _percent(shares: Floats) -> Indices:
    return np.rint(100 * shares).astype(np.int64)
