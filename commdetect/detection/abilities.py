"""Checks that every component can do what a run asks, and names others that could."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.errors import CommdetectError, GraphError, OptionError
from ..data.graph import Graph
from ..data.views import Views
from ..plugin.contracts import Algorithm
from ..plugin.registry import components, configure
from .plan import Plan, make_plan


class _Refusal(NamedTuple):
    error: type[CommdetectError]
    part: Algorithm
    problem: str
    remedy: str
    """What the user can do, other than replace the component."""


def check_abilities(plan: Plan, data: Graph | Views, ranks: tuple[int, ...] | None) -> None:
    refusal = next(_refusals(plan, data, ranks), None)
    if refusal is None:
        return
    part, names = refusal.part, list(_alternatives(refusal.part, plan, data, ranks))
    others = f", or use one of: {', '.join(names)}" if names else ""
    raise refusal.error(f"The {part.kind} {part.name} {refusal.problem}. {refusal.remedy}{others}.")


def _alternatives(
    part: Algorithm, plan: Plan, data: Graph | Views, ranks: tuple[int, ...] | None
) -> Iterator[str]:
    """Yield the names of the components that could do this run in place of ``part``.

    A preset is checked by building its plan, since its stages depend on the data.
    """
    role = next((x for x in ("initializer", "assigner") if getattr(plan, x) is part), "method")
    for name, component in components(role).items():
        with suppress(CommdetectError):  # It may have an option without a default.
            if role == "method":
                other = make_plan(name, data, ranks, plan.demands.given)
            else:
                other = replace(plan, **{role: configure(component, {})})
            if not any(_refusals(other, data, ranks)):
                yield name


def _refusals(plan: Plan, data: Graph | Views, ranks: tuple[int, ...] | None) -> Iterator[_Refusal]:
    if isinstance(data, Views):
        yield from _of_views(plan.factorizer or plan.method, data)
    yield from _of_signs(plan, data)
    for option in plan.demands.given:
        for part in plan.fitters:
            if not (part.takes_arcs if option == "directed" else part.takes_constraints):
                yield _Refusal(OptionError, part, f"cannot honour {option}", "Leave it out")
    for part in plan.parts.values():
        if ranks and not part.takes_ranks:
            problem = f"chooses the number of communities itself, so it cannot take ranks={ranks}"
            yield _Refusal(OptionError, part, problem, "Leave ranks out")
        if not ranks and part.needs_ranks:
            problem = "cannot choose the number of communities"
            yield _Refusal(OptionError, part, problem, "Pass ranks")


def _of_views(fitter: Algorithm, data: Views) -> Iterator[_Refusal]:
    if data.has_features and not fitter.features:
        yield _Refusal(GraphError, fitter, "takes no feature tables", "Pass a graph alone")
    if len(data.views) > 1 and not fitter.multiview:
        problem = f"takes one graph, but got {len(data.views)} views"
        yield _Refusal(GraphError, fitter, problem, "Pass one of them")


def _of_signs(plan: Plan, data: Graph | Views) -> Iterator[_Refusal]:
    unable = [part for part in plan.parts.values() if not part.signed]
    if not unable:
        return
    if isinstance(data, Graph):
        layers = {"": data}
    else:
        layers = {f" of view {x.name!r}": data.layer(x) for x in data.views if x.is_graph}
    for where, graph in layers.items():
        if graph.is_signed or graph.loops.min(initial=0) < 0:
            sources, targets, weights = graph.edges()
            at = np.flatnonzero(weights < 0)[0]
            edge = graph.nodes[sources[at]], graph.nodes[targets[at]]
            problem = (
                f"needs non-negative weights, but edge {edge!r}{where} has weight {weights[at]:g}"
            )
            yield _Refusal(GraphError, unable[0], problem, "Pass weight=None to ignore the weights")
