"""Published methods for overlapping communities, written from their papers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Method, hookimpl

from ..core.effort import CostlyMethod

if TYPE_CHECKING:
    from commdetect import Context, Factors, Graph


class SLPA(Method):
    """SLPA: speaker-listener label propagation with overlap (Xie, Szymanski and Liu 2011)."""

    name = "slpa"

    rounds: int = Field(default=100, ge=1)
    """T, the number of times that each node listens to its neighbours."""
    threshold: float = Field(default=0.1, gt=0, le=1)
    """r, the share of a node's memory that a label needs to be kept. Above 0.5 nothing overlaps."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .slpa import slpa

        return slpa(data, self.rounds, self.threshold, context)


class BigClam(CostlyMethod):
    """BigClam (Yang and Leskovec 2013): each shared community makes an edge more likely."""

    name = "bigclam"
    takes_ranks = True

    max_iter: int = Field(default=500, ge=1)
    """The maximum number of sweeps over the nodes."""
    tol: float = Field(default=1e-3, ge=0)
    """Stop once a sweep gains less than this share of the loss, or of its total gain if smaller."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .bigclam import bigclam

        return bigclam(self, data, context)


class EgoSplitting(CostlyMethod):
    """Ego-splitting (Epasto, Lattanzi and Paes Leme 2017): partition copies of the nodes.

    A node has a copy for each connected group of its neighbours, and Leiden divides the copies.
    """

    name = "ego-splitting"

    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities."""
    smallest: int = Field(default=3, ge=1)
    """Communities with fewer nodes are dropped. Each edge that is in no triangle forms one of 2
    nodes."""
    ratio: float = Field(default=0.5, ge=0, le=1)
    """The share of a node's strongest membership that another must reach. The paper uses 0."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .personas import ego_splitting

        return ego_splitting(self, data, context)


class CliquePercolation(CostlyMethod):
    """Clique percolation (Palla, Derényi, Farkas and Vicsek 2005): chains of adjacent k-cliques."""

    name = "clique-percolation"

    k: int = Field(default=4, ge=3)
    """The size of the cliques. Two are adjacent if they share all but one node."""
    min_intensity: float = Field(default=0.0, ge=0)
    """The minimum geometric mean of a clique's weights, relative to the mean weight of the graph
    (Farkas et al. 2007)."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .percolation import clique_percolation

        return clique_percolation(self, data, context)


@hookimpl
def commdetect_methods() -> list[type[Method]]:
    return [SLPA, BigClam, EgoSplitting, CliquePercolation]
