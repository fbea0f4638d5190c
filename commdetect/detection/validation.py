"""Validates the ranks and the input before a run, and writes the notes about them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from ..base.errors import OptionError
from ..base.wording import counted
from ..data.graph import Graph
from ..data.views import Views
from ..results.level import Level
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
        raise OptionError(
            f"ranks={ranks!r} must decrease from fine to coarse. Pass ranks={remedy}."
        )
    return values


def parse_seed(seed: Any) -> int:
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise OptionError(f"seed={seed!r} must be a whole number from 0 up, or None for any.")
    return int(seed)


def check_ranks(ranks: tuple[int, ...] | None, data: Graph | Views) -> None:
    connected = int(np.count_nonzero(~data.isolated))
    limit = connected or data.n_nodes
    if ranks and ranks[0] > limit:
        which = "nodes" if limit == data.n_nodes else "nodes with edges"
        remedy = f"Pass {limit} or fewer, or leave ranks out." if limit else "Leave ranks out."
        raise OptionError(
            f"ranks asks for {ranks[0]} communities, but there are only {limit} {which}. {remedy}"
        )


def check_demands(plan: Plan, ranks: tuple[int, ...] | None) -> None:
    for option in plan.demands.given:
        if ranks and option != "directed":
            raise OptionError(f"ranks and {option} can conflict. Pass only one of them.")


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


def about_input(plan: Plan, data: Graph | Views) -> list[str]:
    """Return the notes about the input, and about how the method treated directions and sides."""
    graphs = [data] if isinstance(data, Graph) else data.views
    notes, fitter = list(data.notes), plan.fitters[0]
    if plan.demands.directed and any(graph.arcs is not None for graph in graphs):
        notes.append("The method used the direction of each edge.")
    if not fitter.takes_sides and any(graph.sides is not None for graph in graphs):
        notes.append(
            f"{fitter.name} does not model two-mode graphs, so it treated this as an ordinary "
            "graph."
        )
    return notes
