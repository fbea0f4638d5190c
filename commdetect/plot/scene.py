"""A result as discs and lines: what both the network figure and the report's page draw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_array, diags_array, triu
from scipy.spatial.distance import cdist

from ..base.rows import shares, strongest
from ..base.threads import serial_blas
from ..data.graph import flipped_note
from ..data.views import Views
from ..results.result import Result
from .layout import beside, embed, path_lengths, spread, with_rest_in_rows
from .order import Floats, Indices, largest_first, rank_within, sizes_of

MAX_NODES = 2000
"""A result with more nodes is drawn as its community graph."""
MAX_ARRANGED = 5000
"""In a community graph, communities beyond this many stand in rows below the others."""
_MAX_EMBEDDED = 600
MAX_SLICES = 6
MAX_LINES = 6000
_LINES_A_COMMUNITY = 3


@dataclass(frozen=True, eq=False)
class Scene:
    """Discs, each a node or each a community, and the lines between them."""

    points: Floats
    radii: Floats
    ends: Indices
    """The two discs of each line. The weakest lines come first, to be drawn beneath."""
    weights: Floats
    """The weight of each line, between -1 and 1."""
    n_links: int
    """The number of linked pairs, drawn or not."""

    @property
    def widths(self) -> Floats:
        """The width of each line, in points."""
        thickest = np.clip(36 / np.sqrt(len(self.ends) + 1), 0.7, 4)
        return thickest * self._graded(0.1)

    @property
    def opacities(self) -> Floats:
        darkest = np.clip(16 / np.sqrt(len(self.ends) + 1), 0.25, 0.9)
        # Dashes are fainter than a line, and a weak negative edge must still be seen.
        return darkest * self._graded(np.where(self.weights < 0, 0.5, 0.3))

    def _graded(self, least: float | Floats) -> Floats:
        """Return for each line a share that rises from ``least`` with its magnitude."""
        magnitudes = np.abs(self.weights)
        mean = magnitudes.mean() if len(magnitudes) else 1
        if mean < 0.2:  # A few weights dwarf the rest.
            magnitudes = magnitudes ** (np.log(0.2) / np.log(mean))
        elif mean > 0.3:  # Nearly all are large, as in an unweighted graph.
            magnitudes = magnitudes * 0.3 / mean
        return least + (1 - least) * magnitudes


def is_large(result: Result) -> bool:
    return len(result.nodes) > MAX_NODES


def about_edges(result: Result) -> list[str]:
    """Return sentences on how the edges that are drawn differ from those that the user gave."""
    flipped = result.graph.reverse_keyed
    keyed = [flipped_note(result.nodes, flipped)] if flipped is not None and flipped.any() else []
    return [*keyed, *about_views(result)]


def about_views(result: Result) -> list[str]:
    data = result.data
    if isinstance(data, Views) and result.graph.n_edges:
        if not any(view.is_graph and data.layer(view).n_edges for view in data.views):
            return ["The data have no edges: here they join nodes with similar features."]
        if sum(view.is_graph for view in data.views) > 1:
            return ["Edges are summed over the views, each scaled to a mean weight of 1."]
    return []


@serial_blas()
def node_scene(result: Result, seed: int = 0) -> Scene:
    """Lay out the nodes, with a radius of 1. All levels shape the layout, and all share it."""
    rng, graph = np.random.default_rng(seed), result.graph
    placed = np.flatnonzero(~result.data.isolated)
    # Embedding takes cubic time, so embed a sample of landmarks and place the rest relative to it.
    landmarks = np.arange(len(placed))
    if len(placed) > _MAX_EMBEDDED:
        landmarks = np.sort(rng.choice(landmarks, _MAX_EMBEDDED, replace=False))
    apart = np.zeros((len(placed), len(landmarks)))
    for level in result.levels:
        roots = level.memberships[placed].sqrt()
        apart += np.clip(1 - (roots @ roots[landmarks].T).toarray(), 0, 1) / len(result.levels)
    paths = path_lengths(graph.attraction[placed][:, placed], landmarks)

    # Anchor each node at its communities' discs in the community graph. Path lengths then arrange
    # the nodes around their anchors.
    discs = community_scene(result, result.best_index, seed)
    pull = shares(result.memberships[placed].power(2))
    homes, room = pull @ discs.points, pull @ discs.radii
    # Spread out a small graph so that edges and names show, and pack a large one tightly.
    looseness = np.interp(len(placed), (25, 60, 150), (1.3, 1.05, 0.85))
    within = looseness * (room[landmarks] + room[:, None]) * (paths + 0.5 * apart)
    radii, fill = np.ones(graph.n_nodes), np.interp(len(placed), (30, 1000), (0.08, 0.2))
    distances, points = np.hypot(cdist(homes, homes[landmarks]), within), np.empty_like(homes)
    points[landmarks] = embed(distances[landmarks], rng)
    if len(others := np.setdiff1d(np.arange(len(placed)), landmarks)):
        points[others] = beside(points[landmarks], distances[others], rng)
    points = points @ orthogonal_procrustes(points, homes)[0] if len(placed) else points
    points = spread(points, radii[placed], fill=fill, gap=0.4 + looseness)
    lines = _lines(graph.adjacency, MAX_LINES, rng)
    return Scene(with_rest_in_rows(points, placed, radii), radii, *lines, graph.n_edges)


@serial_blas()
def community_scene(result: Result, depth: int, seed: int = 0, limit: int | None = None) -> Scene:
    """Lay out a level's communities, each with the square root of its size as its radius.

    With ``limit``, the discs are that many of the largest communities, largest first.
    """
    rng, level = np.random.default_rng(seed), result.levels[depth]
    shown: Indices = np.arange(level.n_communities)
    if limit is not None:
        shown = largest_first(sizes_of(level))[:limit]
    links = result.profiles(depth).links()[shown][:, shown]
    links = links - diags_array(links.diagonal())
    radii = np.sqrt(np.maximum(sizes_of(level)[shown], 1))

    linked = np.flatnonzero(np.diff(links.indptr))
    linked = linked[largest_first(radii[linked])[:MAX_ARRANGED]]
    core, rest = linked[:_MAX_EMBEDDED], linked[_MAX_EMBEDDED:]
    per_size = diags_array(1 / radii[core])
    paths = path_lengths(csr_array(per_size @ links[core][:, core].maximum(0) @ per_size))
    room = radii[core] / np.linalg.norm(radii[core])
    unrelated = 1 - 0.7 * _kinship(result, depth, shown[core])
    points = embed(paths**2 * unrelated + 2 * (room + room[:, None]), rng)

    # Embedding takes cubic time, so place each small community by its closest large one.
    hosts = strongest(csr_array(abs(links[rest][:, core]) @ per_size))
    rest, hosts = rest[hosts >= 0], hosts[hosts >= 0]
    guests = points[hosts] + rng.normal(size=(len(rest), 2)) * room[hosts, None] / 2
    placed = np.concatenate([core, rest])
    points = spread(np.vstack([points, guests]), radii[placed], fill=0.25, gap=1.15)

    among_placed = diags_array(np.isin(np.arange(len(shown)), placed).astype(np.float64))
    drawn = csr_array(among_placed @ links @ among_placed)
    lines = _lines(drawn, int(np.clip(_LINES_A_COMMUNITY * len(placed), 150, MAX_LINES / 2)), rng)
    return Scene(with_rest_in_rows(points, placed, radii), radii, *lines, links.nnz // 2)


def _kinship(result: Result, depth: int, communities: Indices) -> Floats:
    """Return for each pair of communities the share of the coarser levels that merge them."""
    kinship = np.zeros((len(communities), len(communities)))
    for below in result.levels[depth:-1]:
        communities = np.array(below.parents, dtype=np.int64)[communities]
        kinship += (communities == communities[:, None]) / (len(result.levels) - 1 - depth)
    return kinship


def _lines(links: csr_array, limit: int, rng: np.random.Generator) -> tuple[Indices, Floats]:
    """Choose every disc's strongest link, then every disc's second, and so on up to ``limit``."""
    upper = triu(links, format="coo")
    shuffled = rng.permutation(upper.nnz)  # Ties would otherwise favour the first nodes.
    ends, weights = np.column_stack([upper.row, upper.col])[shuffled], upper.data[shuffled]
    magnitudes = np.abs(weights)
    ranks = rank_within(ends.ravel(), np.repeat(magnitudes, 2)).reshape(-1, 2).min(axis=1)
    chosen = np.lexsort((-magnitudes, ranks))[:limit]
    chosen = chosen[np.argsort(magnitudes[chosen], kind="stable")]
    return ends[chosen], weights[chosen] / magnitudes.max(initial=0)
