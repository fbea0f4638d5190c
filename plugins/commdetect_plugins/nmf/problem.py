"""The matrix that is factorized, and the way from a start to factors and back to layers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from commdetect import Graph, Layer, require_memory, shares

from ..core.algebra import (
    column_norms,
    cross,
    dense,
    hardened,
    inner,
    inverse,
    scaled,
    square,
    with_loops,
)
from ..core.arrays import Floats

# Beyond these, a row's few non-zero entries cost less than BLAS on all of them.
_MAX_DENSE_RANK = 64
_MAX_DENSE_ENTRIES = 1_000_000
_FPGM_COPIES = 12


@dataclass(frozen=True)
class Problem:
    """``matrix[i, j]`` is the weight of edge (i, j) over ``units[i] * units[j]``."""

    matrix: csr_array
    units: Floats
    degrees: Floats
    """Each node's total absolute weight in the graph."""

    @classmethod
    def of(cls, graph: Graph, normalize: bool) -> Problem:
        matrix = with_loops(graph)
        degrees = abs(matrix).sum(axis=1)
        units = np.ones(graph.n_nodes)
        if normalize:
            # Adding the mean degree keeps tiny components from claiming communities first.
            units = np.sqrt((degrees / degrees.mean() + 1) / 2)
            matrix = scaled(matrix, inverse(units), inverse(units))
        return cls(matrix, units, degrees)

    @property
    def scale(self) -> float:
        """The mean degree. After normalising, no eigenvalue is more than twice as large."""
        return float(self.degrees.mean())

    def first_factor(self, strengths: Any, needs_dense: bool) -> Any:
        """Return a factor with these memberships, at the scale that fits the matrix best."""
        n, rank = strengths.shape
        if needs_dense:
            require_memory(
                8 * _FPGM_COPIES * n * rank,
                f"The solver fpgm, with dense factors of {n:,} nodes by {rank:,} communities,",
                "Use solver='cd', which keeps them sparse.",
            )
        members = shares(strengths)
        if needs_dense or (rank <= _MAX_DENSE_RANK and n * rank <= _MAX_DENSE_ENTRIES):
            members = dense(members)
        elif members.nnz > self.matrix.nnz:
            members = hardened(members)
        factor = scaled(members, rows=self.degrees * inverse(self.units))
        factor = scaled(factor, columns=inverse(column_norms(factor)))
        # A community without inner edges still needs a column from which to grow.
        heights = np.maximum((factor * (self.matrix @ factor)).sum(axis=0), 0.01 * self.scale)
        factor = scaled(factor, columns=np.sqrt(heights))
        explained = abs(inner(factor, self.matrix @ factor))
        ratio = explained / (square(cross(factor, factor)) or 1.0)
        return factor * np.sqrt(ratio or 1.0)

    def restored(self, factor: Any) -> Any:
        """Return the factor in the graph's own units."""
        return scaled(factor, rows=self.units)

    def layers(self, factors: list[Any], scores: list[Any], mixings: list[Any]) -> list[Layer]:
        """Return the layers in the graph's own units. ``mixings`` are the paper's Vᵀ."""
        mixings = [self.restored(mixings[0]), *mixings[1:]]
        return list(map(Layer, map(self.restored, factors), scores, (x.T for x in mixings)))

    def scores(self, factor: Any) -> Any:
        """Return the edge weight that each community explains at each node."""
        factor = self.restored(factor)
        return scaled(factor, columns=factor.sum(axis=0))
