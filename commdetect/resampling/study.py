"""Refits a result to resampled data, many times."""

from __future__ import annotations

import inspect
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import GraphError, OptionError
from ..base.progress import progress_bar
from ..data.foreign import as_pandas
from ..data.kinds import is_instance
from ..data.tabular.frames import is_edge_table, names_edges
from ..detection.pipeline import detect
from ..detection.plan import make_plan
from ..execution import map_tasks
from ..ratings.matrix import is_correlation_matrix
from ..ratings.network import Estimate, estimate, partial_correlation_network
from ..results.result import GIVEN, INPUT_OPTIONS, Result
from .draws import Edges, People
from .refit import Experiment, refit
from .summary import Stability
from .tables import edge_table, summarize

_KEEP = 0.8
_NETWORK_OPTIONS = list(inspect.signature(partial_correlation_network).parameters)[1:]


def stability(
    data: Any,
    runs: int = 100,
    *,
    method: Any = None,
    keep: float | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Stability:
    """Find communities, and measure how often they recur when the data are resampled.

    Parameters
    ----------
    data
        Ratings (a DataFrame or array with people as rows), whose people are drawn with replacement;
        a correlation matrix with ``n``, from which people are simulated; or anything that
        :func:`detect` takes or returns, from which edges are dropped at random. A DataFrame of
        numbers is read as edges only if it has two columns, or its header or ``source`` and
        ``target`` say so.
    runs
        The number of resamples.
    method
        As for :func:`detect`.
    keep
        The share of the edges that a resample of a graph keeps; by default 0.8.
    seed
        The random seed. The same seed gives the same result with any number of workers. None draws
        a new seed.
    n_jobs, scheduler
        The number of local processes (by default all cores), or a Dask address or client.
    progress
        Whether long runs show a bar. By default they do on a terminal.
    **options
        Those of :func:`detect`, and for ratings those of :func:`partial_correlation_network`.

    Returns
    -------
    Stability
        The result on all of the data, and how often its communities recurred.

    Examples
    --------
    >>> import networkx as nx
    >>> stability(nx.ring_of_cliques(4, 8), runs=10, n_jobs=1).score > 0.9
    True
    """
    require_runs("runs", runs, 100)
    if keep is not None and not (isinstance(keep, Real) and 0 < keep < 1):
        raise OptionError(f"keep={keep!r} must lie between 0 and 1, such as {_KEEP}.")
    if "start" in options:
        raise OptionError(
            "Runs from the same start would look stable whatever the data. Leave start out."
        )

    data = as_pandas(data)
    if _is_ratings(data, options):
        if keep is not None:
            raise OptionError("keep is for the edges of a graph, and these are ratings. Omit it.")
        data = estimate(data, **network_options(options))
    if isinstance(data, Result):
        if data.method == GIVEN:
            raise OptionError("These communities have no method to refit. Pass the graph instead.")
        if method is not None or options or seed != 0:
            raise OptionError(
                "A result is refitted with its own method, options and seed. To use others, pass "
                "the graph in its place."
            )
        result, method, options = data, data.method, data.stage_options
    else:
        graph = data.network if isinstance(data, Estimate) else data
        result = detect(graph, method, seed=seed, n_jobs=n_jobs, progress=progress, **options)
        options = {k: v for k, v in options.items() if k not in (*INPUT_OPTIONS, "nodes")}
    if not result.nodes:
        raise GraphError("The graph has no nodes, so there is nothing to resample.")

    ranks = result.options["ranks"]
    ranks = tuple(ranks) if ranks else None
    draws: People | Edges = Edges(result.data, keep or _KEEP)
    plan = make_plan(result.method if method is None else method, result.data, ranks, options)
    if isinstance(data, Estimate):
        signed = all(part.signed for part in plan.parts.values())
        facts = data.network.graph
        marked = np.array([item in facts["reverse_keyed"] for item in result.nodes])
        draws = People(
            data.source, facts["gamma"], marked, result.options["weight"] is not None, signed
        )
    experiment = Experiment(
        draws,
        plan,
        ranks,
        result.seed,
        result.levels,
        result.as_found().best_index,
        ~result.data.isolated,
    )
    with progress_bar(progress) as report:
        done = map_tasks(
            refit,
            experiment,
            range(runs),
            n_jobs=n_jobs,
            scheduler=scheduler,
            report=report,
            description="Resampling",
        )
    summary = summarize(result, experiment, done)
    if isinstance(data, Estimate):
        summary = replace(summary, edges=edge_table(data.network, done))
    if is_instance(data, "networkx", "Graph") and "correlations" in data.graph:
        hint = "This network was estimated from ratings: pass those instead to resample people."
        summary = replace(summary, notes=(*summary.notes, hint))
    return summary.attached()


def require_runs(name: str, count: Any, usual: int) -> None:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 2:
        raise OptionError(f"{name}={count!r} must be a whole number from 2 up, such as {usual}.")


def network_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove those of :func:`partial_correlation_network` from the options, and return them."""
    return {name: options.pop(name) for name in _NETWORK_OPTIONS if name in options}


def _is_ratings(data: Any, options: dict[str, Any]) -> bool:
    """Tell ratings and correlations from an adjacency matrix, which is square."""
    if not isinstance(data, pd.DataFrame | np.ndarray) or data.ndim != 2:
        return False
    if names_edges(data) or "source" in options or "bipartite" in options:
        return False
    if data.shape[1] == 2 and is_edge_table(data):  # Two items would have no communities.
        return False
    # Two columns of labels and one of weights would leave no two items.
    n_numeric = pd.DataFrame(data[:1]).select_dtypes(["number", "bool", "category"]).shape[1]
    if (
        isinstance(data, pd.DataFrame)
        and data.shape[1] <= 3
        and n_numeric < 2
        and "scale" not in options
    ):
        return False
    if data.shape[0] != data.shape[1] or options.get("n") is not None:
        return True
    # A matrix of zeros and ones with self-loops is a graph all the same.
    table = pd.DataFrame(data)
    return not table.isin([0, 1]).all(axis=None) and is_correlation_matrix(table)
