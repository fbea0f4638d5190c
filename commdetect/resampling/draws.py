"""Resamples the data: people for ratings, and edges or cells for graphs and tables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse, triu

from ..base.rows import canonical
from ..data.convert import one_graph
from ..data.graph import Graph
from ..data.views import View, Views

if TYPE_CHECKING:
    from ..ratings.matrix import GivenMatrix
    from ..ratings.survey import Survey


class Draw(NamedTuple):
    data: Graph | Views
    remarks: list[str]
    """Notes on any repairs that the resample needed."""
    weights: NDArray[np.float64]
    """For people, the partial correlation of each pair of items, with the raw items' signs."""


@dataclass(frozen=True, eq=False)
class People:
    """Bootstraps the people, and estimates their network again, including the choice of penalty."""

    source: Survey | GivenMatrix
    gamma: float | None
    reverse_keyed: NDArray[np.bool_]
    """From all of the data: how an item is worded does not depend on who answers it."""
    weighted: bool
    signed: bool
    """Whether the method takes negative edges, which a resample may have though the data do not."""

    def draw(self, rng: np.random.Generator) -> Draw:
        return self.network_of(self.source.resampled(rng))

    def network_of(self, source: Survey | GivenMatrix) -> Draw:
        """Estimate a network, repairing degenerate data instead of raising."""
        from ..ratings.matrix import positive_definite
        from ..ratings.network import fit

        observed, remarks = source.correlations(), []
        if np.isnan(observed).any():
            remarks.append("an item did not vary, so its correlations were taken as 0")
            observed = np.nan_to_num(observed)
            np.fill_diagonal(observed, 1)
        correlations = positive_definite(observed)
        if correlations is not observed:
            remarks.append("the correlation matrix was not positive definite, and was repaired")
        partial, _ = fit(correlations, source.n, self.gamma)
        graph = replace(one_graph(partial), nodes=source.items, estimated_with={})
        graph = graph.with_signs_flipped(self.reverse_keyed)
        if not self.weighted:
            graph = graph.unweighted()
        if 2 * graph.isolated.sum() > graph.n_nodes:
            remarks.append("most items had no edge")
        if graph.is_signed and not self.signed:
            remarks.append("negative edges were dropped, since the method takes none")
            graph = graph.with_edges(graph.attraction)
        return Draw(graph, remarks, partial[np.triu_indices(len(partial), 1)])


@dataclass(frozen=True, eq=False)
class Edges:
    """Keeps each edge, and each cell of a feature table, with probability ``keep``.

    Drawing with replacement would double some edges, and a method that weighs evidence would take
    those for structure.
    """

    data: Graph | Views
    keep: float

    def draw(self, rng: np.random.Generator) -> Draw:
        data = self.data
        if isinstance(data, Graph):
            data = self._thinned(data, rng)
        else:
            data = replace(data, views=tuple(self._view(data, view, rng) for view in data.views))
        return Draw(data, [], np.zeros(0))

    def _view(self, data: Views, view: View, rng: np.random.Generator) -> View:
        if view.is_graph:
            return View.of(view.name, self._thinned(data.layer(view), rng), view.present)
        # Distances cannot be missing, so hide cells of their embedding.
        if view.metric == "precomputed":
            cells = np.zeros((len(view.present), view.points.shape[1]))
            names: list[Any] = list(range(cells.shape[1]))
            # Without a rotation, one hidden cell could take most of a row's position.
            cells[view.present] = view.points @ np.linalg.qr(rng.normal(size=[len(names)] * 2))[0]
            view = replace(view, matrix=cells, features=names, metric="euclidean", scale=False)
        if issparse(view.matrix):
            return replace(view, matrix=self._entries(view.matrix, rng))
        hidden = (rng.random(view.matrix.shape) >= self.keep) & view.present[:, None]
        table = np.where(hidden, np.nan, view.matrix)
        present = view.present & ~np.isnan(table).all(axis=1)
        return replace(view, matrix=np.where(present[:, None], table, 0), present=present)

    def _thinned(self, graph: Graph, rng: np.random.Generator) -> Graph:
        upper = self._entries(triu(graph.adjacency), rng)
        return graph.with_edges(canonical(upper + upper.T))

    def _entries(self, matrix: Any, rng: np.random.Generator) -> csr_array:
        kept = canonical(matrix)
        kept.data[rng.random(kept.nnz) >= self.keep] = 0
        kept.eliminate_zeros()
        return kept
