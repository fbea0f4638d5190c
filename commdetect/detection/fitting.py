"""Runs a plan's stages on the nodes that have edges, and turns what they return into levels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import is_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.errors import StaleStart
from ..base.factors import Factors, Layer, indicator
from ..base.rows import canonical, shares
from ..data.context import Context, Earlier
from ..data.graph import Graph, label_order
from ..data.views import Views, graph_of
from ..plugin.contracts import Algorithm, Initializer, Method
from ..plugin.guard import blaming, checked_factors, checked_matrix
from ..results.level import Level
from .assembly import assemble, main_communities
from .plan import Plan, make_plan


def _fitted_nodes(plan: Plan, data: Graph | Views) -> NDArray[np.intp]:
    """Return the positions of the nodes that have edges, in the order in which they are fitted."""
    is_sorted = all(part.sorted_nodes for part in plan.fitters)
    order = label_order(data.nodes) if is_sorted else np.arange(data.n_nodes)
    return order[~data.isolated[order]]


def input_for(component: Algorithm, data: Graph | Views) -> Any:
    """Return the data in the form that the component declares."""
    if not component.multiview:
        return graph_of(data)
    return data if isinstance(data, Views) else Views.of(data)


@dataclass(frozen=True)
class Fitting:
    """One run of a plan."""

    plan: Plan
    data: Graph | Views
    core: Graph | Views
    """What the components see: the data without isolated nodes, and with scaled weights."""
    active: NDArray[np.intp]
    """The position in the data of each node of the core."""
    rows: NDArray[np.int32]
    """Each node's position in the core, or -1."""
    known: NDArray[np.int32] | None
    """The user's known label for each node of the data, or -1."""
    context: Context

    @classmethod
    def of(
        cls, plan: Plan, data: Graph | Views, context: Context, earlier: Earlier | None = None
    ) -> Fitting:
        """Prepare a run on the nodes that have edges, with the constraints that the plan has."""
        active = _fitted_nodes(plan, data)
        rows = np.full(data.n_nodes, -1, dtype=np.int32)
        rows[active] = np.arange(len(active))
        is_used = {"arcs": plan.demands.directed, "sides": plan.fitters[0].takes_sides}
        core = without(data, [name for name in is_used if not is_used[name]])
        core = core.subset(active).unit_scaled()
        whole = plan.demands.constraints(data.nodes)
        own = replace(whole, known=None if whole.known is None else whole.known[active])
        if earlier is not None:
            levels = [labels[active] for labels in earlier.levels]
            own = replace(own, earlier=Earlier(levels, earlier.changed[active]))
        return cls(plan, data, core, active, rows, whole.known, replace(context, constraints=own))

    def factors(self, start: Factors | None = None) -> Factors:
        """Fit the model from ``start``, or from scratch if there is none or it proves stale."""
        if not self.core.n_nodes:
            return Factors([Layer(canonical((0, 0)))] * len(self.context.ranks or [1]))
        if start is not None:
            try:
                warm = replace(self.context, warm=True)
                return self._for_all_nodes(_fit(self.plan, self.core, start, warm))
            except StaleStart:
                pass
        return self._for_all_nodes(_best_fit(self.plan, self.core, self.context))

    def _for_all_nodes(self, factors: Factors) -> Factors:
        """Expand the first layer's mixing matrix from the core's nodes to all of the data's."""
        first, *others = factors.layers
        if first.mixing is None:
            return factors
        mixing = first.mixing @ indicator(self.rows, self.core.n_nodes).T
        return replace(factors, layers=[replace(first, mixing=mixing), *others])

    def level(self, layer: Layer) -> Level:
        """Assign the nodes to the layer's communities, including those outside the core."""
        scores = cover = shares(layer.strengths)
        if (assigner := self.plan.assigner) is not None and self.core.n_nodes:
            graph = graph_of(self.core, needed=assigner.needs_graph)
            with blaming(assigner):
                given = shares(abs(layer.factor)) if assigner.reads_factor else scores
                cover = assigner.assign(given, graph, self.context)
            cover = canonical(checked_matrix(assigner, cover, "an assignment", scores.shape))
        main = main_communities(scores, self.core) if assigner is None else None
        return assemble(self.data, self.rows, layer, scores, cover, self.known, main)


def without(data: Any, unused: list[str]) -> Any:
    """Return the graph, or each view, with the ``unused`` fields set to None.

    If they are None already, the same object is returned, which keeps its cached properties.
    """
    if isinstance(data, Views):
        views = tuple(without(view, unused) for view in data.views)
        return data if all(map(is_, views, data.views)) else replace(data, views=views)
    blanks = {name: None for name in unused if getattr(data, name) is not None}
    return replace(data, **blanks) if blanks else data


def _initialize(initializer: Algorithm, data: Graph | Views, context: Context) -> Factors:
    if isinstance(initializer, Initializer):
        with blaming(initializer):
            start = initializer.initialize(input_for(initializer, data), context)
        return checked_factors(initializer, start, data.n_nodes, context.ranks)
    found = _best_fit(make_plan(initializer, data, context.ranks, {}), data, context).completed()
    # A model's own factor and state mean nothing to another model.
    return Factors([Layer(layer.strengths) for layer in found.layers], found.best)


def _best_fit(plan: Plan, data: Graph | Views, context: Context) -> Factors:
    """Fit from as many starts as the factorizer asks for, and keep the least loss."""
    best = _fit(plan, data, None, context)
    if plan.factorizer is None or not len(best.loss) or (count := plan.factorizer.n_starts()) < 2:
        return best
    best = best.completed()
    recommended, losses = best.best_index(context.ranks), [float(best.loss[-1])]
    # More columns always lower the loss, so the first fit sets the ranks for the others.
    if all(part.takes_ranks for part in plan.fitters) and len(set(best.ranks)) == len(best.ranks):
        context = replace(context, ranks=best.ranks)
    for _ in range(count - 1):
        other = _fit(plan, data, None, context).completed()
        if other.ranks == best.ranks:
            losses.append(float(other.loss[-1]))
            best = other if other.loss[-1] < best.loss[-1] else best
    return replace(best, best=recommended, details={**best.details, "restart_losses": losses})


def _fit(plan: Plan, data: Graph | Views, start: Factors | None, context: Context) -> Factors:
    if start is None and plan.initializer is not None:
        start = _initialize(plan.initializer, data, context)
    fitter = plan.factorizer or plan.method
    if start is not None and not (plan.factorizer and plan.factorizer.defers_levels):
        start = start.completed()
    with blaming(fitter):
        if plan.factorizer is not None:
            factors = plan.factorizer.factorize(input_for(fitter, data), start, context)
        else:
            assert isinstance(fitter, Method)
            own = input_for(fitter, data)
            factors = (
                fitter.run(own, context) if start is None else fitter.update(own, start, context)
            )
    return checked_factors(fitter, factors, data.n_nodes, context.ranks)
