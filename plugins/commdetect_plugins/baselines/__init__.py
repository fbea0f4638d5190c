"""Established partitioning algorithms, most of them run by their own libraries."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Method, hookimpl

from ..core.effort import CostlyMethod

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
    """How many times the algorithm runs, each time starting from its last partition."""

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


class Walktrap(CostlyMethod):
    """Walktrap (Pons and Latapy 2005) from igraph: merge nodes with similar random walks."""

    name = "walktrap"
    takes_ranks = True

    steps: int = Field(default=4, ge=1)
    """The length of the walks."""

    def run(self, data: Graph, context: Context) -> Factors:
        from commdetect import require_memory

        from .components import component_sizes
        from .dendrograms import cut_dendrogram

        nodes, edges = component_sizes(data)
        self.require_time(3e-9 * self.steps * float(nodes @ edges), data)
        require_memory(8 * float(nodes @ nodes), f"walktrap on {data.n_nodes:,} nodes", "Use auto.")
        return cut_dendrogram("walktrap", data, context, steps=self.steps)


class GreedyModularity(CostlyMethod):
    """Greedy merging (Clauset, Newman and Moore 2004) from igraph, by the gain in modularity."""

    name = "greedy-modularity"
    takes_ranks = True

    def run(self, data: Graph, context: Context) -> Factors:
        from .components import component_sizes
        from .dendrograms import cut_dendrogram

        nodes, edges = component_sizes(data)
        self.require_time(2e-9 * float(nodes @ edges), data, "Use fast-leiden")
        return cut_dendrogram("fastgreedy", data, context)


class GirvanNewman(CostlyMethod):
    """Girvan and Newman's method (2002) from igraph: remove the edges of highest betweenness."""

    name = "girvan-newman"
    takes_ranks = True

    def run(self, data: Graph, context: Context) -> Factors:
        from .components import component_sizes
        from .dendrograms import cut_dendrogram

        nodes, edges = component_sizes(data)
        # Each removal is followed by a search from every node.
        self.require_time(8e-9 * float(nodes @ edges) * data.n_edges, data)
        return cut_dendrogram("edge_betweenness", data, context)


class LeadingEigenvector(CostlyMethod):
    """Newman's bisections (2006), by the signs of the modularity matrix's leading eigenvector."""

    name = "leading-eigenvector"
    takes_ranks = True

    def run(self, data: Graph, context: Context) -> Factors:
        from .bisection import leading_eigenvector

        self.require_time(2e-7 * data.n_edges * data.n_nodes**0.5, data, "Use fast-leiden")
        return leading_eigenvector(data, context)


class LabelPropagation(Method):
    """Label propagation (Raghavan, Albert and Kumara 2007) from igraph."""

    name = "label-propagation"

    def run(self, data: Graph, context: Context) -> Factors:
        from .randomized import label_propagation

        return label_propagation(data, context)


class Spinglass(CostlyMethod):
    """Reichardt and Bornholdt's Potts model (2006) from igraph, by simulated annealing."""

    name = "spinglass"

    spins: int = Field(default=25, ge=2)
    """The maximum number of communities in each connected component."""
    resolution: float = Field(default=1.0, gt=0)
    """γ. Higher values give more and smaller communities."""
    cooling: float = Field(default=0.99, gt=0, lt=1)
    """The factor by which each step lowers the temperature. Lower is faster but less accurate."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .randomized import spinglass

        sweep = 3e-6 * (self.spins * data.n_nodes + data.n_edges)
        self.require_time(sweep / (1 - self.cooling), data, "Use fast-leiden")
        return spinglass(self, data, context)


class Fluid(Method):
    """Fluid communities (Parés et al. 2017) from igraph. It ignores edge weights."""

    name = "fluid"
    takes_ranks = True

    def run(self, data: Graph, context: Context) -> Factors:
        from .randomized import fluid

        return fluid(data, context)


class Spectral(CostlyMethod):
    """Spectral clustering (Ng, Jordan and Weiss 2001), regularized as by Qin and Rohe (2013).

    Without ranks, the Bethe Hessian counts the communities (Saade, Krzakala and Zdeborová 2014).
    """

    name = "spectral"
    takes_ranks = True

    regularization: float = Field(default=1.0, ge=0)
    """τ, as a multiple of the mean degree. It is added to each degree, so that the eigenvectors do
    not pick out dangling trees."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .spectral import spectral

        return spectral(self, data, context)


class ECG(Method):
    """Ensemble clustering (Poulin and Théberge 2019): reweight edges by many Louvain passes."""

    name = "ecg"

    ensemble_size: int = Field(default=16, ge=1)
    """The number of first passes of Louvain that vote on each edge."""
    min_weight: float = Field(default=0.05, gt=0, lt=1)
    """The weight of an edge without a vote, and of one outside the 2-core."""
    resolution: float = Field(default=1.0, gt=0)
    """Higher values give more and smaller communities."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .ensemble import ecg

        return ecg(self, data, context)


class NestedBlockModel(CostlyMethod):
    """The nested stochastic block model (Peixoto 2014) from graph-tool, which you must install."""

    name = "sbm"

    degree_corrected: bool = True
    """Model each node's degree, so that hubs do not form blocks of their own."""
    trials: int = Field(default=1, ge=1)
    """The number of attempts. The one with the shortest description is kept."""

    def run(self, data: Graph, context: Context) -> Factors:
        from .blockmodel import nested_block_model

        return nested_block_model(self, data, context)


@hookimpl
def commdetect_methods() -> list[type[Method]]:
    return [
        *(Louvain, Leiden, Infomap, Walktrap, GreedyModularity, GirvanNewman, LeadingEigenvector),
        *(LabelPropagation, Spinglass, Fluid, Spectral, ECG, NestedBlockModel),
    ]
