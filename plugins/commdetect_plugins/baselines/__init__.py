"""Established algorithms from their own libraries, behind the same Result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Method, hookimpl

if TYPE_CHECKING:
    from commdetect import Context, Factors, Graph, Views


class Louvain(Method):
    """Louvain from python-louvain, with a level for each of its passes."""

    name = "louvain"

    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .adapters import louvain

        return louvain(data, self.resolution, context)


class Leiden(Method):
    """Leiden from leidenalg. On several graphs it maximizes the sum of their modularities."""

    name = "leiden"
    multiview = True
    takes_sides = True
    takes_arcs = True

    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities."""
    n_iterations: int = Field(default=2, ge=1)
    """How many times the algorithm runs, each time from its last answer."""

    def run(self, data: Views, context: Context) -> Factors:
        from .adapters import leiden

        graphs = [data.layer(view) for view in data.views]
        return leiden(graphs, self.resolution, self.n_iterations, context)


class Infomap(Method):
    """Two-level Infomap from igraph: the partition that best compresses a random walk."""

    name = "infomap"
    takes_arcs = True

    trials: int = Field(default=10, ge=1)
    """The number of attempts. The one with the shortest code is kept."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .adapters import directed_infomap, infomap

        return (infomap if data.arcs is None else directed_infomap)(data, self.trials, context)


@hookimpl
def commdetect_methods() -> list[type[Method]]:
    return [Louvain, Leiden, Infomap]
