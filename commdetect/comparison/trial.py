"""One run, as a worker does it."""

from __future__ import annotations

import pickle
import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..base.errors import CommdetectError, GraphError, OptionError, PluginError
from ..data.graph import Graph
from ..data.views import Views, graph_of
from ..detection.evaluation import evaluate
from ..detection.given import from_labels
from ..detection.pipeline import detect
from ..detection.validation import unmet_ranks
from ..execution import measured
from ..execution.tasks import pack
from ..plugin.contracts import Evaluator
from ..results.result import Result
from .variants import Call, is_component, parameters

_WARM_UP_EDGES, _WARM_UP_ROWS = 60, 30
_warmed_up: set[bytes] = set()
"""The methods that this worker has run, each with its options and its kind of input."""


class Trial(NamedTuple):
    call: Call
    seed: int
    evaluators: Mapping[str, Evaluator]
    keep: bool = False


def run_trial(pickled: bytes, trial: Trial) -> tuple[int, dict[str, float], list[str], Any]:
    """Return the number of communities, the scores, the notes, and any result to keep."""
    call, seed, evaluators, keep = trial
    # A method may change its input, so it gets one copy and the scoring another.
    own = pickle.loads(pickled)[0]
    own = graph_of(own) if call.summed else own
    _warm_up(call, own)
    found = _run(call, own, seed)
    data, truth = pickle.loads(pickled)
    result = _as_result(found, data, seed)

    scores, notes = {}, []
    for name, evaluator in evaluators.items():
        if truth is not None or not evaluator.needs_truth:
            try:
                (scores[name],) = evaluate(result, truth, [evaluator]).values()
            except CommdetectError as error:
                notes.append(f"No {name}: {error}")
    notes += unmet_ranks(call.ranks, result.levels, data) if is_component(call.method) else []
    # The client has the data already.
    kept = (
        replace(
            result, data=Graph.edgeless([]), levels=[replace(x, nodes=[]) for x in result.levels]
        )
        if keep
        else None
    )
    return result.best.n_communities, scores, notes, kept


def _warm_up(call: Call, data: Graph | Views) -> None:
    """Run a method once on a few of the nodes, so that its imports are not timed."""
    views = data if isinstance(data, Views) else Views.of(data)
    key = pack((call.method, call.options, bool(call.ranks), type(data), views.has_features))
    if key in _warmed_up:
        return
    _warmed_up.add(key)
    kept = np.zeros(data.n_nodes, dtype=bool)
    for view in views.views:
        if view.is_graph:
            sources, targets = view.matrix.nonzero()
            kept[sources[:_WARM_UP_EDGES]] = kept[targets[:_WARM_UP_EDGES]] = True
        else:
            kept[np.flatnonzero(view.present)[:_WARM_UP_ROWS]] = True
    small = replace(call, ranks=(2,)) if call.ranks else call
    # The real run reports what is wrong with the method.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        _run(small, deepcopy(data.subset(kept)), 0, warm_up=True)


def _run(call: Call, data: Graph | Views, seed: int, warm_up: bool = False) -> Any:
    # For methods that draw from the global generators, as igraph and much of cdlib do.
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if not is_component(call.method):
        return _call_function(call, data, seed, warm_up)
    with measured(warm_up=warm_up):
        return detect(
            data, call.method, ranks=call.ranks, seed=seed, n_jobs=1, progress=False, **call.options
        )


def _call_function(call: Call, data: Graph | Views, seed: int, warm_up: bool) -> Any:
    if isinstance(data, Views) and data.has_features:
        raise GraphError("A plain function takes a graph, but this data set has feature tables.")
    graph, accepted = graph_of(data).to_networkx(), parameters(call.method)
    options: dict[str, Any] = {"seed": seed} if "seed" in accepted else {}
    if call.ranks:
        options["ranks"] = call.ranks[0] if len(call.ranks) == 1 else call.ranks
    elif call.takes_ranks and accepted["ranks"].default is accepted["ranks"].empty:
        raise OptionError("This function needs the number of communities. Pass ranks.")
    with measured(warm_up=warm_up):
        found = call.method(graph, **options | dict(call.options))
        return list(found) if isinstance(found, Iterator) else found


def _as_result(found: Any, data: Graph | Views, seed: int) -> Result:
    """Return a method's answer as a result on the untouched data."""
    if isinstance(found, Result) and found.nodes == data.nodes:
        return replace(found, data=data)
    if isinstance(found, list) and not found:
        found = np.arange(data.n_nodes)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # Nodes that the graph lacks.
            return replace(from_labels(data, found), seed=seed)
    except (OptionError, UserWarning):
        raise PluginError(
            f"It returned {repr(found)[:80]}. Return groups of the graph's own nodes, "
            "or a dict from node to label."
        ) from None
