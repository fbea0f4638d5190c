"""Runs every method on every data set with every seed."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.atomic import FilePath, require_writable
from ..base.errors import CommdetectError, OptionError
from ..base.progress import progress_bar
from ..data.context import count_jobs
from ..data.tabular.names import DEFAULT_WEIGHT
from ..detection.evaluation import choose_evaluators
from ..detection.validation import parse_ranks
from ..execution import Job, execute
from ..execution.tasks import pack
from .cases import Case, load_cases
from .exports import export, to_latex, write_text
from .runs import Record, Run, require_free_names, tidy
from .statistics import choose_method, metrics_of
from .store import Store
from .trial import Trial, run_trial
from .variants import Call, Variant, load_variants

TABLE = "comparison.csv"
USUAL_METHODS = ("auto", "leiden", "louvain")
_SHOWN = ("seeds", "shuffle", "ranks", "weight", "timeout")


class Comparison:
    """The checked and loaded arguments of :func:`compare`. Nothing runs before :meth:`run`."""

    def __init__(
        self,
        datasets: Any,
        methods: Any = USUAL_METHODS,
        seeds: Any = 3,
        metrics: Any = None,
        ranks: Any = None,
        weight: str | None = DEFAULT_WEIGHT,
        timeout: Any = None,
        out: FilePath | None = None,
        n_jobs: int | None = None,
        scheduler: Any = None,
        keep: bool = False,
        shuffle: bool = True,
        against: str | None = None,
        paper: FilePath | None = None,
    ) -> None:
        if timeout is not None and not (isinstance(timeout, Real) and float(timeout) > 0):
            raise OptionError(f"timeout={timeout!r} must be a number of seconds above 0.")
        if isinstance(ranks, str) and ranks != "truth":
            raise OptionError(f"ranks={ranks!r} must be a number, several numbers, or 'truth'.")
        self.ranks = ranks if isinstance(ranks, str) else parse_ranks(ranks)
        self.seeds, self.weight, self.keep = _parse_seeds(seeds), weight, bool(keep)
        self.timeout = None if timeout is None else float(timeout)
        self.n_jobs, self.scheduler = count_jobs(n_jobs), scheduler
        self.out = None if out is None else Path(out).expanduser()
        self.variants = load_variants(methods)
        self.against = choose_method([variant.label for variant in self.variants], against)
        self.shuffle = bool(shuffle)
        self.paper = None if paper is None else Path(paper).expanduser()
        asked = None if metrics is None else choose_evaluators(metrics)
        self.cases = load_cases(datasets, weight)
        self.evaluators = choose_evaluators(_usual_metrics(self.cases)) if asked is None else asked
        require_free_names(self.evaluators)
        self._require_truth()
        self._runs = self._plan()
        self._store = None
        if self.out is not None:
            self._store = Store(self.out, self.timeout)
            require_writable(self.out / TABLE, self.files)
        if self.paper:
            require_writable(self.paper, self.files)

    @property
    def files(self) -> list[Path]:
        """The files that the data came from."""
        return [file for case in self.cases for file in case.files]

    def run(self, progress: bool | None = None) -> pd.DataFrame:
        possible = [run for run in self._runs if run.record is None]
        if self._store is not None:
            for run in possible:
                run.record = self._store.get(run)
        missing = [run for run in possible if run.record is None]
        self._execute(missing, progress)

        frame = tidy(self._runs, self.evaluators)
        frame.attrs["reused"] = len(possible) - len(missing)
        frame.attrs["against"] = self.against
        frame.attrs["settings"] = {
            "datasets": "; ".join(case.label for case in self.cases),
            "methods": "; ".join(variant.label for variant in self.variants),
            "metrics": ", ".join(self.evaluators),
            **{name: str(getattr(self, name)) for name in _SHOWN},
        }
        if self.out is not None:
            export(frame, self.out / TABLE)
        if self.paper:
            tables = (to_latex(frame, metric, layout="paper") for metric in metrics_of(frame))
            write_text("\n".join(tables), self.paper)
        return frame

    def _require_truth(self) -> None:
        if any(case.truth is not None for case in self.cases):
            return
        need_truth = [name for name, evaluator in self.evaluators.items() if evaluator.needs_truth]
        if self.ranks == "truth":
            need_truth.append("ranks='truth'")
        if need_truth:
            raise OptionError(
                f"{need_truth[0]} needs known communities, and no data set has any. Pass "
                "(graph, truth), or --truth FILE."
            )

    def _plan(self) -> list[Run]:
        calls = {variant.label: self._calls(variant) for variant in self.variants}
        return [
            Run(case, variant, Trial(call, seed, self.evaluators, self.keep, self.shuffle), record)
            for position, case in enumerate(self.cases)
            for variant in self.variants
            for call, record in [calls[variant.label][position]]
            for seed in self.seeds
        ]

    def _calls(self, variant: Variant) -> list[tuple[Call, Record | None]]:
        """Configure a method for each data set. Raise if its options suit none of them."""
        calls: list[tuple[Call, Record | None]] = []
        refusals = []
        for case in self.cases:
            ranks = parse_ranks(case.true_count) if isinstance(self.ranks, str) else self.ranks
            try:
                calls.append((variant.call(case, ranks), None))
            except CommdetectError as error:
                takes = getattr(variant.method, "takes_ranks", False)
                calls.append((Call(variant.method, {}, None, takes), Record("error", str(error))))
                if isinstance(error, OptionError):
                    refusals.append(error)
        if len(refusals) == len(self.cases):
            raise refusals[0]
        return calls

    def _execute(self, runs: list[Run], progress: bool | None) -> None:
        trials: dict[Case, list[Trial]] = {}
        for run in runs:
            trials.setdefault(run.case, []).append(run.trial)
        jobs = [Job(run_trial, pack((c.data, c.truth)), items) for c, items in trials.items()]
        outcomes = execute(jobs, n_jobs=self.n_jobs, scheduler=self.scheduler, timeout=self.timeout)
        done, total = len(self._runs) - len(runs), len(self._runs)
        with closing(outcomes), progress_bar(progress) as report:
            report(f"Comparing {done}/{total}", done, total)
            for position, outcome in outcomes:
                runs[position].finish(outcome)
                if self._store is not None:
                    self._store.put(runs[position])
                done += 1
                report(f"Comparing {done}/{total}", done, total)


def _parse_seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, Integral):
        seeds_given: list[Any] = list(range(int(seeds)))
    else:
        seeds_given = list(seeds) if isinstance(seeds, Iterable) else []
    whole = all(isinstance(seed, Integral) and int(seed) >= 0 for seed in seeds_given)
    if not (seeds_given and whole and len(set(seeds_given)) == len(seeds_given)):
        raise OptionError(
            f"seeds={seeds!r} must be a count from 1 up, or distinct whole numbers from 0 up."
        )
    return [int(seed) for seed in seeds_given]


def _usual_metrics(cases: list[Case]) -> list[str]:
    truths = [case.truth for case in cases if case.truth is not None]
    if not truths:
        return ["modularity", "conductance"]
    # The first metric is the main one. For covers it is onmi, since ami ignores shared nodes.
    main = ["ami", "onmi"] if all(truth.is_partition for truth in truths) else ["onmi", "ami"]
    return [*main, "f1", "modularity"]
