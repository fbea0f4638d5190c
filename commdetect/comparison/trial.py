"""One run, as a worker does it."""

from __future__ import annotations

import pickle
import random
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import CommdetectError, one_line
from ..data.graph import Graph
from ..data.ids import NodeIndex, OwnLabels
from ..data.views import Views
from ..detection.demands import known_labels
from ..detection.evaluation import score
from ..detection.foreign import adapt, read_answer
from ..detection.given import given_result
from ..detection.pipeline import detect
from ..detection.validation import unmet_ranks
from ..execution import measured
from ..execution.tasks import pack
from ..plugin.contracts import Evaluator
from ..results.level import Level
from ..results.result import Result
from .shuffling import aliases, random_order, renamed, reordered_rows, reordered_truth
from .variants import Call, is_component

_NEEDS_ORDER = "It failed on renamed nodes, so it got their own names and order."
_NEEDS_NAMES = "It found nothing among renamed nodes, so it got their own names."
_SHUFFLED = "compare reordered and renamed the nodes. Details and notes refer to them in that form."
_WARM_UP_EDGES = 60
_WARM_UP_ROWS = 30
_warmed_up: set[bytes] = set()
"""The methods that this worker has run, each with its options and its kind of input."""


class Trial(NamedTuple):
    call: Call
    seed: int
    evaluators: Mapping[str, Evaluator]
    keep: bool = False
    shuffle: bool = True


class _Attempt(NamedTuple):
    result: Result
    data: Graph | Views
    """The nodes in the order of the result, under the user's names."""
    order: NDArray[np.intp] | None = None
    """The position of each of them in the user's data, if they were reordered."""
    has_aliases: bool = False
    notes: tuple[str, ...] = ()


def run_trial(pickled: bytes, trial: Trial) -> tuple[int, dict[str, float], list[str], Any]:
    """Return the number of communities, the scores, the notes, and any result to keep."""
    original, truth = pickle.loads(pickled)
    call, seed = trial.call, trial.seed
    _warm_up(call, original)
    if trial.shuffle:
        attempt = _run_shuffled(call, original, seed)
    else:
        attempt = _Attempt(_run(call, original, seed), original)
    result, data, notes = attempt.result, attempt.data, list(attempt.notes)

    level = renamed(result.best, data)
    if truth is not None and attempt.order is not None:
        truth = reordered_truth(truth, attempt.order)
    refit = partial(_refit, call, seed, attempt.has_aliases)
    scores = {}
    for name, evaluator in trial.evaluators.items():
        if truth is not None or not evaluator.needs_truth:
            try:
                scores[name] = score(evaluator, data, level, truth, refit)
            except CommdetectError as error:
                notes.append(f"No {name}: {error}")
    if not is_component(call.method):
        notes += adapt(call.method, call.options).notes(data)
    elif call.ranks:
        notes += unmet_ranks(call.ranks, result.levels, result.data)
    kept = _to_keep(attempt, call) if trial.keep else None
    return level.found_cover.shape[1], scores, notes, kept


def _run_shuffled(call: Call, original: Graph | Views, seed: int) -> _Attempt:
    """Run on reordered and renamed nodes, unless the method turns out to rely on their names.

    A function that looks up the new names in its own data either fails or gives a trivial result.
    """
    order = random_order(original.n_nodes, seed)
    data = original.subset(order)
    try:
        result = _run(*_with_aliases(call, data, seed), seed)
    except Exception:
        _reset_clock()
        return _Attempt(_run(call, original, seed), original, notes=(_NEEDS_ORDER,))
    if _is_trivial(result) and not is_component(call.method):
        _reset_clock()
        if not _is_trivial(named := _run(call, data, seed)):
            return _Attempt(named, data, order, notes=(_NEEDS_NAMES,))
    return _Attempt(result, data, order, has_aliases=True)


def _is_trivial(result: Result) -> bool:
    """Whether nodes have no community, or all have the same, or each has its own."""
    cover = result.best.found_cover
    return cover.nnz in (cover.shape[1], cover.shape[0] * cover.shape[1])


def _reset_clock() -> None:
    with measured(warm_up=True):
        pass


def _with_aliases(call: Call, data: Graph | Views, seed: int) -> tuple[Call, Graph | Views]:
    names = aliases(data, seed)
    if is_component(call.method) and (known := call.options.get("known")) is not None:
        alias = dict(zip(data.nodes, names, strict=True))
        own = known_labels(known, NodeIndex.of(data))
        known = OwnLabels((alias[node], label) for node, label in own.items())
        call = replace(call, options={**call.options, "known": known})
    return call, replace(data, nodes=names)


def _refit(call: Call, seed: int, has_aliases: bool, data: Graph | Views) -> Level:
    try:
        given = _with_aliases(call, data, seed) if has_aliases else (call, data)
        return renamed(_run(*given, seed, nullcontext).best, data)
    except Exception as error:
        raise CommdetectError(f"without the hidden edges, {one_line(error)}") from error


def _to_keep(attempt: _Attempt, call: Call) -> Result:
    """Return the result in the user's own order, without the data, which the client has."""
    result, data, order = attempt.result, attempt.data, attempt.order
    rows = np.arange(data.n_nodes) if order is None else np.argsort(order)
    levels = [reordered_rows(renamed(level, data), rows) for level in result.levels]
    if (mixing := levels[0].fitted_mixing) is not None:  # The first has a column for each node.
        levels[0] = replace(levels[0], fitted_mixing=mixing[:, rows])
    if known := result.options.get("known"):
        names = dict(zip(result.nodes, data.nodes, strict=True))
        known = OwnLabels((names[node], label) for node, label in known.items())
        result = replace(result, options={**result.options, "known": known})
    if order is not None:
        # A factorizer's state may depend on the order of the nodes, unless it sorts them.
        is_portable = any(part.kind == "factorizer" and part.sorted_nodes for part in call.parts)
        state = result.state if is_portable else None
        result = replace(result, state=state, notes=(*result.notes, _SHUFFLED))
    return replace(result, data=Graph.edgeless([]), levels=levels)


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
        _run(small, data.subset(kept), 0, partial(measured, warm_up=True))


def _run(
    call: Call,
    data: Graph | Views,
    seed: int,
    timed: Callable[[], AbstractContextManager[None]] = measured,
) -> Result:
    own = call.input(pickle.loads(pickle.dumps(data)))  # A method may change its input.
    # For methods that draw from the global generators, as igraph and much of cdlib do.
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if is_component(call.method):
        settings: dict[str, Any] = {"ranks": call.ranks, "seed": seed, **call.options}
        with timed():
            return detect(own, call.method, n_jobs=1, progress=False, **settings)
    work = adapt(call.method, call.options).prepare(own, call.ranks, seed)
    with timed():
        found = work()
    if isinstance(found, Result) and found.nodes == data.nodes:
        return found
    reading = {"weight": "weight", "layer": None}
    return replace(given_result(data, read_answer(found, data), reading), seed=seed)
