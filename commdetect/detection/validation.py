"""Checks, before a run, that the ranks and the input suit every component."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from ..base.errors import GraphError, OptionError
from ..data.graph import Graph
from ..data.views import Views
from ..plugin.contracts import Algorithm
from ..plugin.registry import components
from ..results.level import Level, counted
from .plan import Plan


def parse_ranks(ranks: Any) -> tuple[int, ...] | None:
    """Return ``ranks`` as a strictly decreasing tuple of positive integers, or None."""
    if ranks is None:
        return None
    ranks = ranks.tolist() if isinstance(ranks, np.ndarray) else ranks
    values = tuple(ranks) if isinstance(ranks, Iterable) else (ranks,)
    if not values or not all(isinstance(v, Integral) and not isinstance(v, bool) for v in values):
        raise OptionError(f"ranks={ranks!r} must be a whole number, or several, such as (8, 3).")
    if min(values) < 1:
        raise OptionError(f"ranks={ranks!r} must be 1 or more. Leave it out to have it chosen.")
    values = tuple(int(value) for value in values)
    if any(fine <= coarse for fine, coarse in pairwise(values)):
        remedy = tuple(sorted(set(values), reverse=True))
        raise OptionError(f"ranks={ranks!r} must fall from fine to coarse. Pass ranks={remedy}.")
    return values


def check_ranks(plan: Plan, ranks: tuple[int, ...] | None, data: Graph | Views) -> None:
    connected = int(np.count_nonzero(~data.isolated))
    limit = connected or data.n_nodes
    if ranks and ranks[0] > limit:
        which = "nodes" if limit == data.n_nodes else "nodes with edges"
        remedy = f"Pass {limit} or fewer, or leave ranks out." if limit else "Leave ranks out."
        raise OptionError(
            f"ranks asks for {ranks[0]} communities, but there are only {limit} {which}. {remedy}"
        )
    for part in plan.parts.values():
        if ranks and not part.takes_ranks:
            raise OptionError(
                f"The {part.kind} {part.name} chooses the number of communities itself, so it "
                f"cannot take ranks={ranks}. Leave ranks out, or use {_able(part, 'takes_ranks')}."
            )
        if not ranks and part.needs_ranks:
            raise OptionError(
                f"The {part.kind} {part.name} cannot choose the number of communities. "
                f"Pass ranks, or use {_able(part, 'needs_ranks', False)}."
            )


def unmet_ranks(
    ranks: tuple[int, ...] | None, levels: list[Level], data: Graph | Views
) -> list[str]:
    """Return a sentence for each level whose number of communities is not the one asked for."""
    notes = []
    for depth, rank in enumerate(ranks or ()):
        level, isolated = levels[depth], int(np.count_nonzero(data.isolated))
        found = level.n_communities - isolated
        main = int(level.primary.max(initial=-1)) + 1 - isolated
        if found != rank or main != rank:
            where = f" at level {depth}" if len(levels) > 1 else ""
            note = f"ranks asked for {rank:,}{where}, but the method found "
            note += counted(found, "community", "communities")
            note += " besides the isolated nodes" if isolated else ""
            notes.append(note + (f", and partition has {main:,} of them." if main < found else "."))
    return notes


def check_input(plan: Plan, data: Graph | Views) -> None:
    layers = {"": data} if isinstance(data, Graph) else _check_views(plan, data)
    for where, graph in layers.items():
        signed = graph.is_signed or graph.loops.min(initial=0) < 0
        for part in plan.parts.values():
            if signed and not part.signed:
                sources, targets, weights = graph.edges()
                at = np.flatnonzero(weights < 0)[0]
                edge = graph.nodes[sources[at]], graph.nodes[targets[at]]
                raise GraphError(
                    f"The {part.kind} {part.name} needs non-negative weights, but edge {edge!r}"
                    f"{where} has weight {weights[at]:g}. Use {_able(part, 'signed')}, or pass "
                    "weight=None to ignore the weights."
                )


def check_demands(plan: Plan, ranks: tuple[int, ...] | None) -> None:
    for option in plan.demands.given:
        ability = "takes_arcs" if option == "directed" else "takes_constraints"
        unable = [part for part in plan.fitters if not getattr(part, ability)]
        if unable:
            raise OptionError(
                f"The {unable[0].kind} {unable[0].name} cannot honour {option}. Leave it out, or "
                f"use {_able(unable[0], ability)}."
            )
        if ranks and option != "directed":
            raise OptionError(f"ranks and {option} may rule each other out. Pass only one of them.")


def about_input(plan: Plan, data: Graph | Views) -> list[str]:
    """Return what the user should know of how the method took direction and sides."""
    graphs = [data] if isinstance(data, Graph) else data.views
    notes, fitter = [], plan.fitters[0]
    if plan.demands.directed and any(graph.arcs is not None for graph in graphs):
        notes.append("The method itself used the direction of each edge.")
    if not fitter.takes_sides and any(graph.sides is not None for graph in graphs):
        notes.append(f"{fitter.name} does not know of sides, and took this as an ordinary graph.")
    return notes


def is_nearly_empty(graph: Graph) -> bool:
    """Say whether this is a questionnaire's network in which most items have no edge."""
    return graph.reverse_keyed is not None and 2 * graph.isolated.sum() > graph.n_nodes


def check_questionnaire(data: Graph | Views) -> None:
    if isinstance(data, Graph) and is_nearly_empty(data):
        raise GraphError(
            f"{data.isolated.sum()} of the {data.n_nodes} items have no edge, so this network says "
            "nothing of their communities. With few people, the lasso drops real edges too: "
            "estimate it again with gamma=0 (--gamma 0), which keeps weaker ones. If that is "
            "empty as well, the items are unrelated, or more people are needed."
        )


def _check_views(plan: Plan, data: Views) -> dict[str, Graph]:
    """Check that the method takes these views, and return the graphs among them."""
    fitter = plan.factorizer or plan.method
    if data.has_features and not fitter.features:
        raise GraphError(
            f"{fitter.name} takes no feature tables. Use {_able(plan.method, 'features')}."
        )
    if len(data.views) > 1 and not fitter.multiview:
        raise GraphError(
            f"{fitter.name} takes one graph, but got {len(data.views)} views. "
            f"Use {_able(plan.method, 'multiview')}."
        )
    return {f" of view {view.name!r}": data.layer(view) for view in data.views if view.is_graph}


def _able(part: Algorithm, ability: str, wanted: bool = True) -> str:
    """List the components that could stand in for ``part`` and have the ability."""
    kind = "method" if part.kind == "factorizer" else part.kind
    names = [name for name, other in components(kind).items() if getattr(other, ability) == wanted]
    return f"one of: {', '.join(names)}" if names else f"another {kind}"
