"""Scores a result against its graph, and against known communities."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import nan
from typing import Any

from ..base.errors import OptionError
from ..base.rows import canonical
from ..data.graph import Graph
from ..data.views import Views, graph_of
from ..plugin.contracts import Component, Evaluator
from ..plugin.foreign import imported, is_foreign
from ..plugin.guard import blaming, checked_matrix, checked_score
from ..plugin.registry import components, configure, resolve
from ..results.level import Level
from ..results.result import Result
from ..results.truth import Truth
from .foreign import as_evaluator
from .pipeline import detect

Refit = Callable[[Graph | Views], Level | None]
"""Runs the method that is being scored on other data; None if it cannot be run again."""


def evaluate(
    result: Result, truth: Any = None, metrics: Any = None, level: int | None = None
) -> dict[str, float]:
    """Return the scores of one level of a result, by name.

    Parameters
    ----------
    result
        What :func:`detect` returned.
    truth
        Known communities: a list of groups of nodes; a dict or Series from a node to its label or
        labels; a label for each of ``result.nodes``; a Result or Level; an igraph clustering or
        cover; or a nodes × communities matrix. Nodes that it leaves out are not scored.
    metrics
        Names from ``commdetect plugins``, evaluators or functions, or a dict of them by label.
        By default, those that suit the input.
    level
        An index into ``result.levels``. By default the recommended level.

    Examples
    --------
    >>> import commdetect, networkx as nx
    >>> result = commdetect.detect(nx.barbell_graph(4, 0), "leiden")
    >>> evaluate(result, truth=[{0, 1, 2, 3}, {4, 5, 6, 7}], metrics=["ari", "f1"])
    {'ari': 1.0, 'f1': 1.0}
    """
    if not isinstance(result, Result):
        raise OptionError(f"evaluate needs a Result from detect, not a {type(result).__name__}.")
    chosen = result.level(level)
    known = None if truth is None else Truth.of(truth, result.data)
    evaluators = _usual_evaluators(result, known) if metrics is None else choose_evaluators(metrics)
    for name, evaluator in evaluators.items():
        if evaluator.needs_truth and known is None:
            raise OptionError(f"{name} compares with known communities. Pass a truth.")
    refit = partial(_refit, result, chosen)
    return {
        name: score(each, result.data, chosen, known, refit) for name, each in evaluators.items()
    }


def choose_evaluators(metrics: Any) -> dict[str, Evaluator]:
    """Return configured evaluators by name, from one metric, several, or a dict by label."""
    if isinstance(metrics, Mapping):
        return {str(label): _evaluator(metric) for label, metric in metrics.items()}
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str | Component)
    chosen: dict[str, Evaluator] = {}
    for metric in metrics if several else [metrics]:
        evaluator = _evaluator(metric)
        name = metric if isinstance(metric, str) and "." not in metric else evaluator.name
        if chosen.setdefault(name, evaluator) != evaluator:
            raise OptionError(f"metrics has two versions of {name}. Label them in a dict.")
    return chosen


def _evaluator(metric: Any) -> Evaluator:
    metric = imported("evaluator", metric)
    if is_foreign(metric) and callable(metric):
        return as_evaluator(metric)
    return configure(*resolve("evaluator", metric))


def _usual_evaluators(result: Result, truth: Truth | None) -> dict[str, Evaluator]:
    usual = {}
    for name, component in components("evaluator").items():
        assert issubclass(component, Evaluator)
        if truth is not None or not component.needs_truth:
            with blaming(component):
                if component.by_default(result.graph, truth):
                    usual[name] = configure(component, {})
    return dict(sorted(usual.items(), key=lambda item: not item[1].needs_truth))


def score(
    evaluator: Evaluator, data: Graph | Views, level: Level, truth: Truth | None, refit: Refit
) -> float:
    graph = graph_of(data, needed=evaluator.needs_graph)
    if evaluator.needs_sides and graph.sides is None:
        return nan
    if evaluator.holds_out:
        has_edges = isinstance(data, Graph) or any(
            v.is_graph and v.adjacency.nnz for v in data.views
        )
        unseen = refit(_without_held_out(evaluator, data)) if has_edges else None
        if unseen is None:
            return nan
        level = unseen
    with blaming(evaluator):
        return checked_score(evaluator, evaluator.score(level, graph, truth))


def _without_held_out(evaluator: Evaluator, data: Graph | Views) -> Graph | Views:
    """Hide the evaluator's edges in every layer."""
    whole = graph_of(data)
    with blaming(evaluator):
        marked = evaluator.held_out(whole)
    hidden = checked_matrix(evaluator, marked, "held-out edges", whole.adjacency.shape) != 0

    def thinned(graph: Graph) -> Graph:
        return graph.with_edges(canonical(graph.adjacency - graph.adjacency.multiply(hidden)))

    return thinned(data) if isinstance(data, Graph) else data.with_graphs(thinned)


def _refit(result: Result, level: Level, data: Graph | Views) -> Level | None:
    """Repeat a result's run on other data, and return the level that corresponds to ``level``."""
    if result.method not in components("method"):
        warnings.warn(
            "A score on held-out edges runs the method again, but this result's method is not "
            "registered. Pass the method or its function to commdetect.compare instead.",
            stacklevel=5,
        )
        return None
    ranks, options = result.options["ranks"], result.stage_options
    again = detect(data, result.method, ranks=ranks, seed=result.seed, progress=False, **options)
    if level is result.best:
        return again.best
    return min(again.levels, key=lambda other: abs(other.n_communities - level.n_communities))
