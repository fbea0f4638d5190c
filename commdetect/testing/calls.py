"""Calls a component of any kind as the host would, and records what went in and came out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from ..base.errors import GraphError, OptionError, PluginError
from ..base.factors import Factors, Layer, indicator
from ..base.rows import gather, shares, strongest
from ..data.alignment import as_data
from ..data.context import Context
from ..data.graph import Graph
from ..data.kinds import is_instance
from ..data.views import graph_of
from ..detection.assembly import assemble
from ..detection.fitting import input_for
from ..detection.local import local_community
from ..detection.pipeline import detect
from ..detection.tracking.fits import fit_each
from ..detection.tracking.windows import Window
from ..plugin.contracts import (
    Assessor,
    Assigner,
    Component,
    Evaluator,
    Expander,
    Factorizer,
    Initializer,
    Method,
    Preset,
    Smoother,
)
from ..plugin.datasets import load_dataset
from ..plugin.guard import blaming, checked_factors, checked_matrix, checked_score
from ..plugin.registry import components, configure, resolve
from ..results.level import Level
from ..results.result import Result
from ..results.truth import Truth
from .cases import Case, groups


@dataclass(frozen=True)
class Outcome:
    """What one call did. Equal outputs have equal snapshots."""

    output: Any
    changed_input: bool = False
    labels: Any = None
    """Each node's main community in the recommended layer, where there are layers."""


def call(component: Component, case: Case, seed: int = 0, n_jobs: int = 1) -> Outcome:
    """Run the component on the case, or raise a :class:`PluginError` that describes the case."""
    constraints = case.demands.constraints(case.data.nodes)
    context = Context(case.ranks, np.random.default_rng(seed), n_jobs, constraints=constraints)
    try:
        function, inputs = _prepare(component, case, context)
        before = snapshot(inputs)
        with blaming(component):
            output = function(*inputs)
    except (GraphError, OptionError, PluginError) as error:
        if case.may_refuse and not isinstance(error, PluginError):
            return Outcome(None)
        where = "" if component.kind == "dataset" else f"On {case.description}: "
        raise PluginError(f"{where}{error}") from error
    changed = snapshot(inputs) != before
    if isinstance(output, Result):
        return Outcome(snapshot(output.levels), changed, output.best.primary)
    if isinstance(output, Factors):
        best = output.layers[output.best_index(case.ranks)]
        return Outcome(snapshot(output.layers), changed, strongest(shares(best.strengths)))
    return Outcome(snapshot(output), changed)


def _prepare(
    component: Component, case: Case, context: Context
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """Return a function that calls the component and validates its output, and its inputs."""
    data = case.data.unit_scaled()
    graph = graph_of(data) if case.with_graph else Graph.edgeless(data.nodes)

    def layers_of(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *inputs: checked_factors(
            component, method(*inputs, context), data.n_nodes, case.ranks
        ).completed()

    match component:
        case Initializer():
            return layers_of(component.initialize), (input_for(component, data),)
        case Factorizer():
            start = _start(component, case)
            return layers_of(component.factorize), (input_for(component, data), start)
        case Method():
            return layers_of(component.run), (input_for(component, data),)
        case Preset():
            return lambda given: _detect(component, given, case, context), (data,)
        case Assigner():
            return lambda *given: _cover(component, context, *given), (_scores(case), graph)
        case Smoother():
            series = graph, graph.subset(np.arange(1, graph.n_nodes)), graph
            return lambda *given: _smoothed(component, given), series
        case Assessor():
            return lambda level: _assessed(component, level), (_level(case),)
        case Expander():
            return lambda given: local_community(given, given.nodes[:1], component), (graph,)
        case Evaluator():
            truth = Truth.of(groups(data.n_nodes), data.nodes) if case.with_truth else None
            inputs = _level(case), graph, truth
            return lambda *given: _scored(component, *given), inputs
    return lambda: _sample(component), ()


def _scored(evaluator: Evaluator, level: Any, graph: Any, truth: Truth | None) -> float:
    if evaluator.holds_out:
        checked_matrix(
            evaluator, evaluator.held_out(graph), "held-out edges", graph.adjacency.shape
        )
    return checked_score(evaluator, evaluator.score(level, graph, truth))


def _start(factorizer: Factorizer, case: Case) -> Factors | None:
    name = factorizer.default_initializer(case.ranks)
    if name is None:
        return None
    initializer, data = configure(*resolve("initializer", name)), case.data.unit_scaled()
    context = Context(case.ranks, constraints=case.demands.constraints(data.nodes))
    if context.constraints and not initializer.takes_constraints:
        # The host would make the user choose one that does.
        able = (x for x in components("initializer").values() if getattr(x, "takes_constraints", 0))
        initializer = configure(next(able), {})
    start = initializer.initialize(input_for(initializer, data), context)
    start = checked_factors(initializer, start, data.n_nodes, case.ranks).completed()
    if case.deferred_start:
        whole = Layer(indicator(np.zeros(data.n_nodes)))
        return Factors([start.layers[start.best or 0]], other_layers=lambda: ([], [whole]))
    if not (case.dense_start or case.empty_row):
        return start
    factors = [_without_first_row(csr_array(layer.factor), case) for layer in start.layers]
    return Factors([Layer(each.toarray() if case.dense_start else each) for each in factors])


def _without_first_row(matrix: csr_array, case: Case) -> Any:
    rows = np.arange(matrix.shape[0])
    return gather(matrix, np.where(rows == 0, -1, rows) if case.empty_row else rows)


def _scores(case: Case) -> csr_array:
    """Return memberships that favour each node's group, with a near tie in every fourth row."""
    labels = groups(case.data.n_nodes)
    if case.scrambled:
        labels = np.arange(len(labels)) % (labels.max() + 1)
    second = indicator((labels + 1) % (labels.max() + 1)).toarray()
    second *= np.resize([0.9, 0.0, 0.3, 0.05], len(labels))[:, None]
    return _without_first_row(shares(indicator(labels) + second), case)


def _level(case: Case) -> Any:
    scores = _scores(case)
    cover = csr_array(scores > 0.4)
    return assemble(case.data, np.arange(scores.shape[0]), Layer(scores), scores, cover)


def _detect(preset: Preset, data: Any, case: Case, context: Context) -> Result:
    options = {"ranks": case.ranks, "seed": context.seed(), **case.demands.given}
    return detect(data, preset, n_jobs=context.n_jobs, **options)


def _cover(assigner: Assigner, context: Context, scores: csr_array, graph: Any) -> Any:
    cover = assigner.assign(scores, graph, context)
    return checked_matrix(assigner, cover, "an assignment", scores.shape)


def _smoothed(smoother: Smoother, series: tuple[Graph, ...]) -> list[Any]:
    windows = [Window(step, graph) for step, graph in enumerate(series)]
    return [fit.data for fit in fit_each(windows, smoother, 0.8, detect)]


def _assessed(assessor: Assessor, level: Level) -> list[Any]:
    found = level.assessment(assessor)
    return [found.confidence, found.stability, found.p_values, found.resolution]


def _sample(dataset: Component) -> Any:
    sample = load_dataset(dataset)
    data = as_data(sample.graph)
    known = [truth for truth in (sample.truth, *sample.coarser_truths) if truth is not None]
    return data, [Truth.of(truth, data.nodes).cover for truth in known]


def snapshot(value: Any) -> Any:
    """Return a deep copy in plain Python, which ``==`` can compare."""
    if is_dataclass(value):
        return [snapshot(getattr(value, field.name)) for field in fields(value)]
    if issparse(value):
        tidy = csr_array(value).sorted_indices()
        return tidy.shape, snapshot([tidy.indptr.tolist(), tidy.indices.tolist(), tidy.data])
    if isinstance(value, np.ndarray) or is_instance(value, "pandas", "DataFrame"):
        cells = np.asarray(value)
        return value.shape, repr(cells.tolist()) if cells.dtype.kind == "O" else cells.tobytes()
    if isinstance(value, dict):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [snapshot(item) for item in value]
    return value
