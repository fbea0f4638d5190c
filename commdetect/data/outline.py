"""What a result keeps of a graph whose edges stayed on a cluster."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.errors import GraphError
from .graph import Graph


@dataclass(frozen=True, eq=False)
class Tally:
    """The statistics that the workers computed for the summary of one level."""

    strengths: NDArray[np.float32]
    """Each node's weight to its own community."""
    density: NDArray[np.float64]
    conductance: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outline(Graph):
    """A graph without its adjacency matrix. Reading it raises, so it is not mistaken for empty."""

    adjacency: csr_array = field(init=False)
    degrees: NDArray[np.int32]
    tallies: list[Tally]
    """One for each of the result's levels."""

    @property
    def n_edges(self) -> int:
        return int(self.degrees.sum(dtype=np.int64) // 2)

    @property
    def isolated(self) -> NDArray[np.bool_]:
        return self.degrees == 0

    if not TYPE_CHECKING:  # Otherwise mypy would accept any misspelt attribute.

        def __getattr__(self, name: str) -> Any:
            if name == "adjacency":
                raise edges_needed("This")
            raise AttributeError(name)


def edges_needed(purpose: str) -> GraphError:
    return GraphError(
        f"{purpose} needs the edges, which stayed on the cluster. A result from there has its "
        "levels, summary, save, and export as a table or JSON. For more, run detect without a "
        "scheduler on a part that fits one machine, such as one community's edges."
    )
