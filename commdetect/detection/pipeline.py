"""The main job: a graph in, levels of communities out."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from ..base.errors import ConvergenceWarning, OptionError
from ..base.factors import Factors
from ..base.progress import progress_bar
from ..data.context import Context, count_jobs
from ..data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from ..results.level import Level
from ..results.result import GIVEN, Result
from .abilities import check_abilities
from .assembly import linked
from .continuation import continued, inherited_options, rows_in, starting_factors, suits
from .demands import CONSTRAINTS
from .fitting import Fitting, fitted_nodes
from .plan import make_plan
from .reading import read_input
from .validation import (
    about_input,
    check_demands,
    check_questionnaire,
    check_ranks,
    parse_ranks,
    unmet_ranks,
)

_CONTINUED = "Continued from an earlier result: to repeat this run, pass that as start."
_VERDICTS = {
    "no structure": (
        "No structure was found: the graph is no more modular than a randomly rewired copy."
    ),
    "undecided": (
        "The graph is too small to test against chance; stability shows how firm these are."
    ),
}


def detect(
    graph: Any,
    method: Any = None,
    *,
    ranks: Any = None,
    weight: str | None = DEFAULT_WEIGHT,
    layer: str | None = DEFAULT_LAYER,
    source: Hashable = None,
    target: Hashable = None,
    columns: str | Sequence[str] | None = None,
    bipartite: bool | None = None,
    nodes: Any = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    start: Result | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Find nested, overlapping, soft communities.

    Parameters
    ----------
    graph
        Whatever :func:`as_graph` takes: a networkx or igraph graph, a table of edges or a matrix.
        Or a list or dict of views: graphs and :class:`Features` tables. It is never changed.
    method
        A name from ``commdetect plugins``, or a component. By default "auto", or with ``start``
        the method and options of that result.
    ranks
        The number of communities, or a falling sequence with one number a level. By default they
        are chosen from the data. Isolated nodes are further communities of their own.
    weight
        The edge attribute or column that holds weights. None ignores the weights.
    layer
        An edge attribute or column that splits the edges into views. By default only a table's
        column of that name does. None ignores it.
    source, target, columns, bipartite
        For a table of edges, as in :func:`read_graph`.
    nodes
        A table of the nodes' attributes.
    seed
        Equal seeds give equal results. None draws one, which the result records.
    n_jobs
        The number of threads; by default all cores. It does not change the answer.
    start
        An earlier result to continue from. Communities keep their ids and names, and ``ranks``,
        ``weight``, ``layer`` and the columns of the ends default to that result's.
    progress
        Whether long runs show a bar. By default they do on a terminal.
    **options
        ``directed=True`` uses the direction of each edge. ``min_size`` and ``max_size`` bound the
        communities, and ``known`` maps some nodes to labels, which keep them together or apart.
        ``initializer``, ``factorizer`` and ``assigner`` replace a stage, and any method can be
        the initializer. Any other option goes to the stage that declares it;
        where two do, write ``initializer__max_iter``.

    Returns
    -------
    Result
        The levels of communities, and how they were found.

    Examples
    --------
    >>> import networkx as nx
    >>> detect(nx.barbell_graph(4, 0)).communities
    [{0, 1, 2, 3}, {4, 5, 6, 7}]
    """
    if start is not None and not isinstance(start, Result):
        raise OptionError(f"start must be an earlier Result, not {type(start).__name__}.")
    ranks, seed, n_jobs = parse_ranks(ranks), _parse_seed(seed), count_jobs(n_jobs)
    inherits = method is None and start is not None and start.method != GIVEN
    if start is not None:
        ranks = _continued_ranks(start, ranks, options)
        if inherits:
            options = {"directed": start.options.get("directed"), **options}

    ends = {"source": source, "target": target, "columns": columns, "bipartite": bipartite}
    data, reading = read_input(graph, start, weight, layer, nodes, options.get("directed"), **ends)
    if start is not None and inherits:
        method, options = start.method, {**inherited_options(start, data), **options}
    plan = make_plan("auto" if method is None else method, data, ranks, options)
    if plan.name == "auto":  # A named method gives its own answer, however poor.
        check_questionnaire(data)
    check_demands(plan, ranks)
    check_ranks(ranks, data)
    check_abilities(plan, data, ranks)
    if start is not None and plan.initializer is None:
        raise OptionError(f"{plan.name} cannot continue from an earlier result. Leave start out.")

    active = fitted_nodes(plan, data)
    earlier_rows = None if start is None else rows_in(start, data)
    with progress_bar(progress) as report:
        context = Context(ranks, np.random.default_rng(seed), n_jobs, report)
        fitting, given = Fitting.of(plan, data, active, context), None
        if start is not None and earlier_rows is not None and suits(start, options):
            given = starting_factors(start, plan, data, earlier_rows, active)
        factors = fitting.factors(given, len(ranks or [1]))
        factors = factors if start is None else factors.completed()
        levels = [fitting.level(layer) for layer in factors.layers]

    usual_best = 0 if ranks else len(levels) - 1
    best = usual_best if factors.best is None else int(factors.best)
    if start is not None and earlier_rows is not None:
        levels = continued(levels, best, start, earlier_rows)
    earlier_known = start.options.get("known") if start else None
    levels[best] = plan.demands.named(levels[best], fitting.known, earlier_known or {})
    levels[best] = plan.demands.capped(levels[best])
    if not factors.converged:
        message = f"{plan.name} stopped before it converged. Raise its iteration limit."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)

    result = Result(
        data=data,
        levels=linked(levels),
        best_index=best,
        method=plan.name,
        options={"ranks": ranks, **reading, **plan.options()},
        seed=seed,
        loss_history=[float(loss) for loss in factors.loss],
        converged=bool(factors.converged),
        notes=(
            *about_input(plan, data),
            *([] if start is None else [_CONTINUED]),
            *_notes(factors),
            *unmet_ranks(ranks, levels, data),
            *plan.demands.unmet(levels[best]),
        ),
        details=dict(factors.details),
        resolution=None if factors.resolution is None else float(factors.resolution),
        verdict=factors.verdict,
        state=factors.state,
    )
    if factors.other_layers is not None:
        result._defer_levels(partial(_all_levels, fitting, factors, replace(result.best)))
    return result


def _all_levels(fitting: Fitting, factors: Factors, best: Level) -> tuple[list[Level], int]:
    """Return the recommended level among the others, and its index."""
    whole = factors.completed()
    levels = [
        best if depth == whole.best else fitting.level(layer)
        for depth, layer in enumerate(whole.layers)
    ]
    return linked(levels), int(whole.best or 0)


def _notes(factors: Factors) -> list[str]:
    said = [_VERDICTS[factors.verdict]] if factors.verdict in _VERDICTS else []
    return [*said, *factors.notes]


def _parse_seed(seed: Any) -> int:
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise OptionError(f"seed={seed!r} must be a whole number from 0 up, or None for any.")
    return int(seed)


def _continued_ranks(
    start: Result, ranks: tuple[int, ...] | None, options: dict[str, Any]
) -> tuple[int, ...] | None:
    if any(options.get(name) is not None for name in CONSTRAINTS):
        return ranks
    fitted = tuple(level.factor.shape[1] for level in start.levels)
    if ranks not in (None, fitted):
        raise OptionError(
            f"ranks={ranks} differs from the start's {fitted}. Leave one of them out."
        )
    return ranks or parse_ranks(start.options["ranks"])
