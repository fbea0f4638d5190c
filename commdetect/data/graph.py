"""The one graph type that components see."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csr_array, diags_array, triu

from ..base.errors import GraphError
from ..base.memory import ON_A_CLUSTER, without_collection
from ..base.rows import canonical, ratio

if TYPE_CHECKING:
    import igraph
    import networkx
    from pandas import DataFrame

# Scaled weights are rounded to this many bits, so that the result does not depend on their unit.
_WEIGHT_BITS = 32
# Scaled weights are at least this large, so that no edge underflows to 0.
_MIN_WEIGHT = 1e-60
# Indices are 32-bit, with a margin because kernels index a little past the last entry.
_MAX_ENTRIES = 2**31 - 2**16
_DIRECTED = "The graph is directed. Without directed=True, opposite arcs add up to one edge."
_FLIPPED = "The edges of reverse-keyed items had their signs flipped."

Selection: TypeAlias = NDArray[np.bool_] | NDArray[np.integer]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A weighted graph with the user's own node labels.

    Derive one graph from another with its methods or ``dataclasses.replace``, which keep the
    optional fields.
    """

    nodes: list[Hashable]
    adjacency: csr_array
    """Symmetric float64 weights, with sorted indices, no stored zeros and no diagonal."""
    loops: NDArray[np.float64]
    """The weight of each node's self-loop."""
    notes: tuple[str, ...] = ()
    """What conversion did to the input, such as summing the two directions of an edge."""
    arcs: csr_array | None = None
    """For directed input, the weight from each row's node to each column's, without loops."""
    sides: NDArray[np.bool_] | None = None
    """For a bipartite graph, marks the nodes of the second side."""
    attributes: DataFrame | None = None
    """The node attributes, with a column for each. Row i is ``nodes[i]``."""
    reverse_keyed: NDArray[np.bool_] | None = None
    """For a questionnaire's items, marks those whose edges had their signs flipped."""
    estimated_with: Mapping[str, Any] | None = None
    """For a network estimated from ratings, the options of :func:`partial_correlation_network`.

    The mapping is empty if the options are unknown, as for a network that was read from a file.
    """
    side_names: tuple[str, str] | None = None
    """What a table called the two sides, such as "userId" and "movieId"."""

    @classmethod
    def from_edges(
        cls,
        nodes: list[Hashable],
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool | NDArray[np.bool_] = False,
    ) -> Graph:
        """Build a graph, summing the edges that join the same pair.

        Parameters
        ----------
        nodes
            The labels.
        sources, targets
            The positions in ``nodes`` of each edge's ends.
        weights
            One for each edge; by default 1.
        directed
            Whether the edges, or which of them, are arcs. In ``arcs``, an undirected edge among
            directed ones has half of its weight each way.

        Returns
        -------
        Graph
        """
        n = len(nodes)
        tails, heads = np.asarray(sources, dtype=np.int32), np.asarray(targets, dtype=np.int32)
        values = np.ones(len(tails)) if weights is None else np.asarray(weights, dtype=np.float64)
        _require_finite(nodes, tails, heads, values)
        is_arc = np.broadcast_to(directed, len(tails))

        looped = tails == heads
        loops = np.bincount(tails[looped], values[looped], minlength=n).astype(np.float64)
        upper = _summed_pairs(np.minimum(tails, heads), np.maximum(tails, heads), values, n)
        # A loop is the first entry of its row. As a zero, it drops out of the sum below.
        with_loop = np.unique(tails[looped])
        upper.data[upper.indptr[with_loop]] = 0
        n_pairs, n_listed = upper.nnz - len(with_loop), len(tails) - np.count_nonzero(looped)
        require_countable(2 * n_pairs)

        if not (np.isfinite(upper.data).all() and np.isfinite(loops).all()):
            summed = (upper + diags_array(loops)).tocoo()
            _require_finite(nodes, summed.row, summed.col, summed.data)

        notes, arcs = [], None
        if np.any(directed):
            notes.append(_DIRECTED)
            tails, heads, values, is_arc = (x[~looped] for x in (tails, heads, values, is_arc))
            forward = np.where(is_arc, values, values / 2)
            backward = forward[~is_arc], (heads[~is_arc], tails[~is_arc])
            arcs = csr_array((forward, (tails, heads)), (n, n)) + csr_array(backward, (n, n))
        elif n_pairs < n_listed:
            notes.append(f"After summing parallel edges, {n_pairs:,} of {n_listed:,} remain.")
        return cls(nodes, upper + upper.T, loops, tuple(notes), arcs)

    @classmethod
    def edgeless(cls, nodes: list[Hashable]) -> Graph:
        """Return the graph that has these ``nodes`` and no edges."""
        return cls.from_edges(nodes, [], [])

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of joined pairs, without self-loops."""
        return int(self.adjacency.nnz // 2)

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """Each node's position."""
        return {node: position for position, node in enumerate(self.nodes)}

    @cached_property
    def _weight_range(self) -> tuple[float, float]:
        return weight_range(self.adjacency)

    @property
    def is_signed(self) -> bool:
        """Whether any edge has a negative weight."""
        return self._weight_range[0] < 0

    @property
    def is_weighted(self) -> bool:
        """Whether any two edges differ in weight."""
        return self._weight_range[0] != self._weight_range[1]

    @property
    def is_questionnaire(self) -> bool:
        """Whether this is a network of items from :func:`partial_correlation_network`."""
        return self.estimated_with is not None

    @property
    def attraction(self) -> csr_array:
        """The adjacency matrix without its negative edges."""
        return self.adjacency.maximum(0) if self.is_signed else self.adjacency

    @property
    def isolated(self) -> NDArray[np.bool_]:
        """Marks the nodes that have no edge to another node."""
        return np.diff(self.adjacency.indptr) == 0

    def edges(
        self, directed: bool = False
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """Return the sources, targets and weights of the edges, each once and self-loops last.

        Sources and targets are positions in ``nodes``.

        Parameters
        ----------
        directed
            Return the arcs instead, if the graph has any.
        """
        has_arcs = directed and self.arcs is not None
        listed = coo_array(self.arcs) if has_arcs else triu(self.adjacency, format="coo")
        looped = np.flatnonzero(self.loops)
        return (
            np.concatenate([listed.row, looped], dtype=np.int32),
            np.concatenate([listed.col, looped], dtype=np.int32),
            np.concatenate([listed.data, self.loops[looped]]),
        )

    def subset(self, kept: Selection) -> Graph:
        """Return the subgraph induced by some nodes.

        Parameters
        ----------
        kept
            A boolean mask of the nodes, or their positions in the order wanted.
        """
        if keeps_all(kept, self.n_nodes):
            return self
        nodes = kept_nodes(self.nodes, kept)
        return replace(
            self,
            nodes=nodes,
            adjacency=among(self.adjacency, kept),
            loops=self.loops[kept],
            arcs=None if self.arcs is None else among(self.arcs, kept),
            sides=None if self.sides is None else self.sides[kept],
            attributes=kept_rows(self.attributes, kept),
            reverse_keyed=None if self.reverse_keyed is None else self.reverse_keyed[kept],
        )

    def with_edges(self, adjacency: csr_array) -> Graph:
        """Return the graph with only some of its edges, and the arcs along those.

        Parameters
        ----------
        adjacency
            The symmetric weights of the edges to keep.
        """
        arcs = None if self.arcs is None else canonical(self.arcs.multiply(adjacency != 0))
        return replace(self, adjacency=adjacency, arcs=arcs)

    def unweighted(self) -> Graph:
        """Return the graph with weight 1 on each edge, self-loop and arc. Opposite arcs add up."""
        arcs = None if self.arcs is None else self.arcs.astype(bool).astype(np.float64)
        return replace(
            self,
            adjacency=canonical(self.adjacency.astype(bool) if arcs is None else arcs + arcs.T),
            loops=(self.loops != 0).astype(np.float64),
            arcs=arcs,
        )

    def with_signs_flipped(self, reverse_keyed: NDArray[np.bool_]) -> Graph:
        """Return the graph with the sign flipped on each edge that has one reverse-keyed end.

        Parameters
        ----------
        reverse_keyed
            A boolean mask of the nodes, such as items that are worded in the opposite direction.
        """
        earlier = False if self.reverse_keyed is None else self.reverse_keyed
        if not reverse_keyed.any():
            return replace(self, reverse_keyed=reverse_keyed ^ earlier)
        signs = diags_array(np.where(reverse_keyed, -1.0, 1.0))
        # The notes of an estimated network name its reverse-keyed items already.
        note = _FLIPPED if self.estimated_with else flipped_note(self.nodes, reverse_keyed)
        return replace(
            self,
            adjacency=canonical(signs @ self.adjacency @ signs),
            arcs=None if self.arcs is None else canonical(signs @ self.arcs @ signs),
            reverse_keyed=reverse_keyed ^ earlier,
            notes=(*self.notes, note),
        )

    def conductance(self, cover: csr_array) -> NDArray[np.float64]:
        """Return each community's cut weight over the smaller of its volume and the rest's.

        Negative edges are ignored.

        Parameters
        ----------
        cover
            Nodes × communities, with 1 for a member.

        Returns
        -------
        array
            NaN for a community that has no edge, or all of them.
        """
        outward = self.attraction.sum(axis=1)
        degrees = outward + 2 * self.loops.clip(min=0)
        cuts = outward @ cover - cover.multiply(self.attraction @ cover).sum(axis=0)
        return conductance_of(cuts, degrees, cover)

    def unit_scaled(self) -> Graph:
        """Return the graph with weights of mean magnitude 1, whatever their unit was."""
        old = self.adjacency
        if not old.nnz or (not self.is_weighted and old.data[0] == 1):
            return self
        largest = np.abs(old.data).max()
        adjacency = _relative(old, largest)
        mean = np.abs(adjacency.data).mean()
        adjacency.data /= mean
        arcs = None
        if self.arcs is not None:
            arcs = _relative(self.arcs, largest)
            arcs.data /= mean
        loops = _rounded(self.loops / largest) / mean
        return replace(self, adjacency=adjacency, loops=loops, arcs=arcs)

    def to_networkx(self, directed: bool = False) -> networkx.Graph:
        """Return a networkx graph with the same labels and a ``weight`` on each edge.

        Parameters
        ----------
        directed
            Return a DiGraph of the arcs, if the graph has any.
        """
        import networkx

        graph = networkx.DiGraph() if directed and self.arcs is not None else networkx.Graph()
        graph.add_nodes_from(self.nodes)
        add_edges(graph, *self.edges(directed))
        return graph

    def to_igraph(self, directed: bool = False) -> igraph.Graph:
        """Return an igraph graph whose vertex i is ``nodes[i]``, with a ``weight`` on each edge.

        Parameters
        ----------
        directed
            Return a directed graph of the arcs, if the graph has any.
        """
        import igraph

        sources, targets, weights = (part.tolist() for part in self.edges(directed))
        ends = list(zip(sources, targets, strict=True))
        graph = igraph.Graph(self.n_nodes, ends, directed=directed and self.arcs is not None)
        graph.es["weight"] = weights
        if self.nodes != list(range(self.n_nodes)):
            graph.vs["name"] = self.nodes
        return graph

    def __repr__(self) -> str:
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} edges>"


@without_collection()
def add_edges(graph: networkx.Graph, sources: Any, targets: Any, weights: Any) -> None:
    """Add edges by node position to an edgeless networkx graph, twice as fast as networkx does."""
    nodes, outward = list(graph), [row for _, row in graph.adjacency()]
    inward = outward
    if graph.is_directed():
        inward = [row for _, row in graph.reverse(copy=False).adjacency()]
    for u, v, weight in zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True):
        outward[u][nodes[v]] = inward[v][nodes[u]] = {"weight": weight}


def conductance_of(cuts: NDArray[Any], degrees: NDArray[Any], cover: csr_array) -> NDArray[Any]:
    """Return each community's cut weight over the smaller of its volume and the rest's."""
    volumes = degrees @ cover
    has_all = (degrees > 0) @ cover == np.count_nonzero(degrees)
    smaller = np.where(has_all, 0, np.minimum(volumes, degrees.sum() - volumes))
    return ratio(cuts.clip(min=0), smaller, np.nan)


def _summed_pairs(rows: Any, columns: Any, values: Any, n: int) -> csr_array:
    """Return the CSR matrix of these entries, with repeated pairs summed.

    Converting through CSC sorts the rows' indices faster than sorting them directly.
    """
    listed = coo_array((values, (rows, columns)), (n, n))
    listed.has_canonical_format = True  # Or scipy would sort each column, to sum repeated pairs.
    summed = listed.tocsc().tocsr()
    summed.sum_duplicates()
    return summed


def weight_range(matrix: csr_array) -> tuple[float, float]:
    """Return the least and the greatest stored weight: NaN if any is, and 0 if there is none."""
    return (float(matrix.data.min()), float(matrix.data.max())) if matrix.nnz else (0.0, 0.0)


def require_countable(entries: int) -> None:
    """Raise if this many adjacency entries would overflow the 32-bit indices."""
    if entries > _MAX_ENTRIES:
        raise GraphError(
            f"The graph has {entries // 2:,} edges, and commdetect's 32-bit indices hold at most "
            f"{_MAX_ENTRIES // 2:,}. Drop the lightest edges. {ON_A_CLUSTER}"
        )


def label_order(nodes: list[Any]) -> NDArray[np.intp]:
    """Return the positions that sort the labels, or their given order if they cannot be sorted.

    Shorter strings come first, so that "9" precedes "10" just as 9 precedes 10.
    """
    try:
        is_sorted = sorted(nodes) == nodes
    except TypeError:
        return np.arange(len(nodes))
    order = np.arange(len(nodes))
    if not is_sorted:
        order = np.array(sorted(range(len(nodes)), key=nodes.__getitem__))
    if nodes and isinstance(nodes[0], str):
        order = order[np.argsort(np.fromiter(map(len, nodes), np.intp)[order], kind="stable")]
    return order


def keeps_all(kept: Selection, count: int) -> bool:
    """Say whether the selection keeps all ``count`` nodes, in their order."""
    return bool(kept.all()) if kept.dtype == bool else np.array_equal(kept, np.arange(count))


def kept_nodes(nodes: list[Hashable], kept: Selection) -> list[Hashable]:
    return [nodes[position] for position in np.arange(len(nodes))[kept].tolist()]


def among(matrix: csr_array, kept: Selection) -> csr_array:
    """Return the ``kept`` rows and columns of a square matrix."""
    rows, places = matrix[kept], np.full(matrix.shape[0], -1, dtype=np.int32)
    places[kept] = np.arange(rows.shape[0])
    columns = places.take(rows.indices)
    if columns.min(initial=0) < 0:
        return canonical(rows[:, kept])
    # Only empty columns are dropped, such as those of isolated nodes, so just renumber the rest.
    renumbered = csr_array((rows.data, columns, rows.indptr), shape=(rows.shape[0],) * 2)
    renumbered.sort_indices()
    return renumbered


def kept_rows(attributes: DataFrame | None, kept: Selection) -> DataFrame | None:
    return None if attributes is None else attributes.iloc[kept].reset_index(drop=True)


def flipped_note(nodes: list[Hashable], reverse_keyed: NDArray[np.bool_]) -> str:
    names = ", ".join(str(nodes[position]) for position in np.flatnonzero(reverse_keyed))
    return f"Reverse-keyed nodes had the signs of their edges flipped: {names}."


def _require_finite(nodes: list[Hashable], tails: Any, heads: Any, weights: Any) -> None:
    bad = ~np.isfinite(weights)
    if bad.any():
        at = bad.argmax()
        raise bad_weight(nodes[tails[at]], nodes[heads[at]], float(weights[at]))


def bad_weight(source: Hashable, target: Hashable, weight: object) -> GraphError:
    return GraphError(
        f"Weights must be finite numbers, but edge ({source!r}, {target!r}) has weight "
        f"{weight!r}. Correct it, or pass weight=None to ignore the weights."
    )


def _relative(matrix: csr_array, largest: float) -> csr_array:
    weights = _rounded(matrix.data / largest)
    # An edge that is negligible beside the largest is still an edge.
    weights = np.copysign(np.maximum(np.abs(weights), _MIN_WEIGHT), matrix.data)
    return csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2.0**_WEIGHT_BITS), exponent - _WEIGHT_BITS)
