"""One call of :func:`detect`: checks its arguments, then runs from scratch or from a start."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..base.errors import ConvergenceWarning, OptionError
from ..base.factors import Factors
from ..base.progress import progress_bar
from ..data.context import Context, Earlier, count_jobs
from ..data.graph import Graph
from ..data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from ..data.views import Views
from ..results.level import Level
from ..results.result import GIVEN, INPUT_OPTIONS, Result
from ..results.scales import effective_counts, nearest
from .abilities import check_abilities
from .assembly import linked
from .continuation import (
    continued,
    continued_ranks,
    inherited_options,
    levels_to_keep,
    rows_in,
    starting_factors,
    suits,
)
from .fitting import Fitting
from .plan import Plan, make_plan
from .reading import read_input
from .validation import (
    about_input,
    check_demands,
    check_ranks,
    parse_ranks,
    parse_seed,
    unmet_ranks,
)

DEFAULT_METHOD = "auto"
_CONTINUED = "Continued from an earlier result: to repeat this run, pass that as start."
VERDICTS = {
    "no structure": (
        "No structure was found: the graph is no more modular than a randomly rewired copy."
    ),
    "undecided": (
        "The graph is too small to test against chance; stability shows how firm these are."
    ),
}


@dataclass(frozen=True)
class Job:
    """The converted data, and the components and settings that are to run on them."""

    data: Graph | Views
    plan: Plan
    ranks: tuple[int, ...] | None
    seed: int
    n_jobs: int
    progress: bool | None
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options that converted the input, which the result records."""

    @classmethod
    def of(
        cls,
        graph: Any,
        method: Any,
        start: Result | None = None,
        *,
        ranks: Any = None,
        weight: str | None = DEFAULT_WEIGHT,
        layer: str | None = DEFAULT_LAYER,
        nodes: Any = None,
        seed: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> Job:
        """Check the arguments of :func:`detect`. Those left out default to the ``start``'s."""
        ranks, seed, n_jobs = parse_ranks(ranks), parse_seed(seed), count_jobs(n_jobs)
        ends = {x: options.pop(x) for x in INPUT_OPTIONS if x in options}
        inherits = method is None and start is not None and start.method != GIVEN
        if start is not None:
            ranks = continued_ranks(start, ranks, options)
            if inherits:
                options = {"directed": start.options.get("directed"), **options}
        directed = options.get("directed")
        data, reading = read_input(graph, start, weight, layer, nodes, directed, **ends)
        if start is not None and inherits:
            method, options = start.method, {**inherited_options(start, data), **options}

        plan = make_plan(DEFAULT_METHOD if method is None else method, data, ranks, options)
        check_demands(plan, ranks)
        check_ranks(ranks, data)
        check_abilities(plan, data, ranks)
        return cls(data, plan, ranks, seed, n_jobs, progress, reading)

    def run(self, earlier: Earlier | None = None) -> Result:
        """Fit a new model. Under constraints, it keeps what it can of the ``earlier`` levels."""
        with self._fitting(earlier) as fitting:
            factors = fitting.factors()
            levels = [fitting.level(layer) for layer in factors.layers]
        result = self._result(fitting, factors, levels)
        if factors.other_layers is not None:
            result._defer_levels(partial(_all_levels, fitting, factors, replace(result.best)))
        return result

    def run_from(self, start: Result, options: Mapping[str, Any]) -> Result:
        """Update the model of ``start``, or fit a new one if the user's ``options`` rule it out.

        Communities keep their numbers, ids and names either way.
        """
        plan, data = self.plan, self.data
        if plan.initializer is None and not getattr(plan.method, "takes_start", False):
            raise OptionError(
                f"{plan.name} cannot continue from an earlier result. Leave start out."
            )
        own = start.as_found()
        rows, is_usable = rows_in(own, data), suits(own, self.ranks, options)
        earlier = levels_to_keep(own, plan.demands, data, rows) if is_usable else None
        with self._fitting(earlier) as fitting:
            model = starting_factors(own, plan, data, rows, fitting.active) if is_usable else None
            factors = fitting.factors(model).completed()
            levels = [fitting.level(layer) for layer in factors.layers]
        best = factors.best_index(self.ranks)
        if is_usable and start is not own:  # The user chose a level.
            wanted = effective_counts(start.data, [start.best])[0]
            best = nearest(effective_counts(data, levels), wanted)
        levels = continued(levels, best, start, rows)
        result = self._result(fitting, factors, levels, start.options.get("known"), [_CONTINUED])
        return result.at_level(best)

    @contextmanager
    def _fitting(self, earlier: Earlier | None) -> Iterator[Fitting]:
        with progress_bar(self.progress) as report:
            context = Context(self.ranks, np.random.default_rng(self.seed), self.n_jobs, report)
            with context.keeping_threads():
                yield Fitting.of(self.plan, self.data, context, earlier)

    def _result(
        self,
        fitting: Fitting,
        factors: Factors,
        levels: list[Level],
        earlier_known: Mapping[Hashable, Hashable] | None = None,
        notes: Sequence[str] = (),
    ) -> Result:
        plan, best = self.plan, factors.best_index(self.ranks)
        named = plan.demands.named(levels[best], fitting.known, earlier_known or {})
        levels = [*levels[:best], plan.demands.capped(named, fitting.rows), *levels[best + 1 :]]
        if not factors.converged:
            message = f"{plan.name} stopped before it converged. Raise its iteration limit."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)  # The caller of detect.
        return Result(
            data=self.data,
            levels=linked(levels),
            best_index=best,
            method=plan.name,
            options={"ranks": self.ranks, **self.reading, **plan.options()},
            seed=self.seed,
            loss_history=[float(loss) for loss in factors.loss],
            converged=bool(factors.converged),
            notes=(
                *about_input(plan, self.data),
                *notes,
                *([VERDICTS[factors.verdict]] if factors.verdict in VERDICTS else []),
                *factors.notes,
                *unmet_ranks(self.ranks, levels, self.data),
                *plan.demands.unmet(levels[best]),
            ),
            details=dict(factors.details),
            resolution=None if factors.resolution is None else float(factors.resolution),
            verdict=factors.verdict,
            state=factors.state,
            scales=factors.scales,
        )


def _all_levels(fitting: Fitting, factors: Factors, best: Level) -> tuple[list[Level], int]:
    """Compute the deferred levels. Return all levels, and the index of the recommended one."""
    with fitting.context.keeping_threads():
        whole = factors.completed()
    levels = [
        best if depth == whole.best else fitting.level(layer)
        for depth, layer in enumerate(whole.layers)
    ]
    return linked(levels), whole.best_index(None)
