"""The checks. Each takes a configured component, and raises if it finds a fault."""

from __future__ import annotations

import inspect
import math
import pickle
import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np

from ..base.errors import PluginError
from ..data.context import Constraints
from ..plugin.contracts import Algorithm, Assigner, Component, Dataset, Evaluator, Factorizer
from . import cases
from .calls import call, snapshot


def documentation(component: Component) -> None:
    _require(type(component).__doc__, "The class has no docstring.")
    if isinstance(component, Dataset):
        _require(component.credit, "The data set has no credit.")
    try:
        inspect.getsource(type(component))
    except (OSError, TypeError):
        return  # Options' docstrings are read from the source, which a REPL does not keep.
    for option, field in type(component).model_fields.items():
        _require(field.description, f"The option {option!r} has no docstring under it.")


def output(component: Component) -> None:
    """Check the types, shapes and finiteness of the output, by the host's own validation."""
    _require_answer(component, cases.plain(component))
    if isinstance(component, Factorizer):
        start = replace(cases.plain(component), description="a dense start", dense_start=True)
        call(component, start)


def awkward_graphs(component: Component) -> None:
    if not isinstance(component, Dataset):
        for case in cases.awkward(component):
            call(component, case)


def isolated_nodes(component: Component) -> None:
    """The host removes isolated nodes, but they still reach components in these three ways."""
    lonely = cases.planted()
    lonely.remove_edges_from(list(lonely.edges("n0")))
    if isinstance(component, Evaluator):
        _require_answer(component, cases.case(component, "an isolated node", lonely))
    if isinstance(component, Assigner | Factorizer):
        description = "a node with an empty row"
        call(component, replace(cases.plain(component), description=description, empty_row=True))
    if cases.takes_views(component):
        views = [cases.planted(1), lonely, cases.planted(2).subgraph(list(lonely)[:-1])]
        call(component, cases.case(component, "nodes isolated in or absent from a view", views))


def untouched_input(component: Component) -> None:
    changed = call(component, cases.plain(component)).changed_input
    _require(not changed, "It changed its input. Work on a copy.")


def seeds(component: Component) -> None:
    for build in (cases.plain, cases.ambiguous):
        first, second = (call(component, build(component), seed=7).output for _ in range(2))
        _require(first == second, "Equal seeds gave different answers. Use context.rng alone.")


def threads(component: Component) -> None:
    if isinstance(component, Algorithm):
        one, three = (call(component, cases.plain(component), n_jobs=n).output for n in (1, 3))
        _require(one == three, "The answer changed with context.n_jobs.")


def global_random_state(component: Component) -> None:
    # Draw first, to also catch a component that reseeds the global generators with a constant.
    saved: Any = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        random.random(), np.random.random()  # noqa: NPY002
        before = _random_states()
        call(component, cases.plain(component))
        _require(_random_states() == before, "It used random or numpy.random. Use context.rng.")
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])  # noqa: NPY002


def pickling(component: Component) -> None:
    """Parallel runs send a component to other processes, perhaps after it has been used."""
    copy = pickle.loads(cloudpickle.dumps(component))
    _require(dict(copy) == dict(component), "Its options changed on the way through pickle.")


def capabilities(component: Component) -> None:
    if isinstance(component, Algorithm):
        _require(
            component.takes_ranks or not component.needs_ranks, "needs_ranks requires takes_ranks."
        )
        _require(component.multiview or not component.features, "features requires multiview.")
        for case in cases.declared(component):
            call(component, case)
        if not isinstance(component, Assigner):
            _fitter_capabilities(component)
    if isinstance(component, Assigner | Evaluator) and not component.needs_graph:
        usual = call(component, cases.plain(component)).output
        blind = replace(cases.plain(component), description="no edges", with_graph=False)
        _require(call(component, blind).output == usual, "It reads edges. Set needs_graph = True.")
    if isinstance(component, Evaluator):
        _evaluator_capabilities(component)


def _fitter_capabilities(fitter: Algorithm) -> None:
    for feature, is_declared in ("arcs", fitter.takes_arcs), ("sides", fitter.takes_sides):
        pairs = cases.with_and_without(fitter, feature)
        changes = (call(fitter, given).output != call(fitter, bare).output for given, bare in pairs)
        problem = f"It sets takes_{feature}, but graph.{feature} never changes its result."
        _require(not is_declared or any(changes), problem)
    if fitter.takes_constraints:
        _require(not fitter.needs_ranks, "takes_constraints rules out needs_ranks.")
        for case in cases.constrained():
            wanted = case.demands.constraints(case.data.nodes)
            is_kept = _honours(call(fitter, case).labels, wanted)
            _require(is_kept, f"On {case.description}: the recommended layer breaks that.")


def _honours(labels: Any, wanted: Constraints) -> bool:
    sizes = np.unique(labels, return_counts=True)[1]
    if wanted.known is not None:
        given, found = wanted.known[wanted.known >= 0], labels[wanted.known >= 0]
        if not np.array_equal(given[:, None] == given, found[:, None] == found):
            return False
    return (wanted.min_size or 0) <= sizes.min() and sizes.max() <= (wanted.max_size or math.inf)


def _evaluator_capabilities(evaluator: Evaluator) -> None:
    plain = cases.plain(evaluator)
    if not evaluator.needs_truth:
        call(evaluator, replace(plain, description="no truth (needs_truth)", with_truth=False))
    good, bad = (call(evaluator, replace(plain, scrambled=each)).output for each in (False, True))
    _require(
        math.isclose(good, bad) or (good > bad) == evaluator.higher_is_better,
        f"The true groups score {good:g} and scrambled ones {bad:g}, "
        f"but higher_is_better is {evaluator.higher_is_better}.",
    )


def _require_answer(component: Component, case: cases.Case) -> None:
    answer = call(component, case).output
    if isinstance(component, Evaluator):
        _require(math.isfinite(answer), f"On {case.description}: the score is {answer}.")


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise PluginError(problem)


def _random_states() -> Any:
    return snapshot([random.getstate(), np.random.get_state()])  # noqa: NPY002


CHECKS: dict[str, Callable[[Component], None]] = {
    check.__name__: check
    for check in (
        *(documentation, output, awkward_graphs, isolated_nodes, untouched_input),
        *(seeds, threads, global_random_state, pickling, capabilities),
    )
}
