"""The default method, and its stages for a graph, a table and several views."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from commdetect import Distributable, Factorizer, GraphError, Initializer, Preset, Stages, hookimpl

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from commdetect import (
        Context,
        Factors,
        Graph,
        Layer,
        Level,
        Partitions,
        Result,
        ShardedGraph,
        Views,
    )


class Auto(Preset):
    """Choose the scale, the levels and the overlap from the data.

    One graph gets the poisson factorizer; several views or any features get the joint one.
    """

    name = "auto"
    takes_sides = True
    takes_arcs = True
    takes_constraints = True
    signed = True
    multiview = True
    features = True

    def stages(self, data: Graph | Views) -> Stages:
        from commdetect import Views

        if not isinstance(data, Views) and data.is_questionnaire:
            _refuse_if_nearly_empty(data)
        if isinstance(data, Views) and len(data.views) > 1:
            return Stages("joint")
        is_table = isinstance(data, Views) and data.has_features
        return Stages("joint", "points") if is_table else Stages("poisson")


def _refuse_if_nearly_empty(network: Graph) -> None:
    isolated = int(network.isolated.sum())
    if 2 * isolated > network.n_nodes:
        raise GraphError(
            f"{isolated} of the {network.n_nodes} items have no edge, so this network says "
            "nothing of their communities. With few people, the lasso drops real edges too: "
            "estimate it again with gamma=0 (--gamma 0), which keeps weaker ones. If people "
            "skipped items, first keep them with missing='pairwise' (--missing pairwise). If that "
            "is empty as well, the items are unrelated, or more people are needed."
        )


class Multiscale(Initializer, Distributable):
    """Start from the resolution on which searches agree, then split at clear bottlenecks."""

    name = "multiscale"
    takes_sides = True
    takes_arcs = True
    takes_constraints = True
    sorted_nodes = True
    signed = True

    resolution: float | None = Field(default=None, gt=0)
    """Use this modularity resolution instead of choosing one. Unused when ranks are given."""

    def initialize(self, graph: Graph, context: Context) -> Factors:
        from .graph.start import initialize

        return initialize(graph, context, self.resolution)

    def run_sharded(self, graph: ShardedGraph, context: Context) -> Partitions:
        from .graph.sharded import partitions

        return partitions(graph, context, self.resolution)


class Poisson(Factorizer):
    """Fit edges as Poisson counts of U Uᵀ plus a background, with a learned prior on overlap."""

    name = "poisson"
    defers_levels = True
    takes_sides = True
    takes_arcs = True
    takes_constraints = True
    sorted_nodes = True
    signed = True
    default_assigner = "support"

    max_iter: int = Field(default=50, ge=1)
    """The most sweeps over the nodes for one level."""
    tol: float = Field(default=0.02, ge=0)
    """Stop once a sweep changes the memberships, or the loss, by less than this share."""

    def default_initializer(self, ranks: tuple[int, ...] | None) -> str:
        return "multiscale"

    def factorize(self, data: Graph, start: Factors, context: Context) -> Factors:
        from .poisson.hierarchy import factorize

        return factorize(data, start, context, self.max_iter, self.tol)

    def project(self, result: Result, level: Level, new: csr_array) -> Layer | None:
        from .poisson.projection import project

        return project(result, level, new)


class Layered(Initializer):
    """Weigh each view on held-out edges, then start as multiscale does on the weighted sum."""

    name = "layered"
    takes_constraints = True
    sorted_nodes = True
    signed = True
    multiview = True
    features = True

    resolution: float | None = Field(default=None, gt=0)
    """Use this modularity resolution instead of choosing one. Unused when ranks are given."""

    def initialize(self, graph: Any, context: Context) -> Factors:
        from .views.model import initialize

        return initialize(graph, context, self.resolution)


class Points(Layered):
    """Start from a table's clusters: by density, by evidence or as latent classes."""

    name = "points"


class Joint(Factorizer):
    """Fit one sparse factor to all views, with a learned rate for each view and community."""

    name = "joint"
    defers_levels = True
    takes_constraints = True
    sorted_nodes = True
    signed = True
    multiview = True
    features = True
    default_assigner = "support"

    max_iter: int = Field(default=50, ge=1)
    """The most sweeps over the nodes for one level."""
    tol: float = Field(default=0.02, ge=0)
    """Stop once a sweep improves the fit by less than this share."""

    def default_initializer(self, ranks: tuple[int, ...] | None) -> str:
        return "layered"

    def factorize(self, data: Views, start: Factors, context: Context) -> Factors:
        from .views.model import factorize

        return factorize(data, start, context, self.max_iter, self.tol)


@hookimpl
def commdetect_methods() -> list[type[Preset]]:
    return [Auto]


@hookimpl
def commdetect_initializers() -> list[type[Initializer]]:
    return [Multiscale, Layered, Points]


@hookimpl
def commdetect_factorizers() -> list[type[Factorizer]]:
    return [Poisson, Joint]
