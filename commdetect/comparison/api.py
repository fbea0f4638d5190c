"""The entry point of a comparison, :func:`compare`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..base.atomic import FilePath
from .exports import to_text
from .running import Comparison
from .study import is_study, read_study

_UNSET: Any = object()


def compare(
    datasets: Any,
    methods: Any = None,
    *,
    seeds: int | Iterable[int] | None = None,
    metrics: Any = None,
    ranks: Any = None,
    weight: str | None = _UNSET,
    timeout: float | None = None,
    out: FilePath | None = None,
    keep: bool | None = None,
    shuffle: bool | None = None,
    against: str | None = None,
    paper: FilePath | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Run methods on data sets, print a summary, and return a table with a row for each run.

    Parameters
    ----------
    datasets
        A list, or a dict by label, of: names from ``commdetect datasets``, files, folders,
        whatever :func:`detect` takes, and ``(graph, truth)`` pairs. Or the path of a TOML file
        with these arguments, which those given here override.
    methods
        A list, or a dict by label, of: names, components, functions from a networkx graph to its
        communities, and other libraries' estimators. By default auto, leiden and louvain. A method
        or a named data set takes options as ``"dssnmf(beta=0.5)"`` or
        ``("dssnmf", {"beta": 0.5})``; a list of values runs each of them, as in a grid search.
    seeds
        How many seeds, by default 3, or the seeds themselves.
    metrics
        Names, evaluators or functions, or a dict of them by label. By default ami, onmi and f1
        where there is a truth, and modularity.
    ranks
        The number of communities, passed to each method that accepts it, or "truth" for each data
        set's true number. By default the methods choose it.
    weight
        The edge attribute that holds weights, by default "weight". None ignores the weights.
    timeout
        The time limit of one run in seconds, not counting imports and compilation.
    out
        A folder that caches finished runs, so that repeating the call runs only the missing ones.
    keep
        Whether to add the column ``result``, with each run's :class:`Result`.
    shuffle
        Whether each seed also reorders and renames the nodes, as it does by default.
    against
        The label of the method that the others are tested against. By default the first.
    paper
        A LaTeX file to write, with a table of methods by data sets for each metric.
    n_jobs
        The number of worker processes; by default all cores. Each run has one thread.
    scheduler
        A Dask scheduler's address, or a client, to use in place of this machine.
    progress
        Whether to show a bar. By default on a terminal.
    quiet
        Print nothing.
    """
    given = {"methods": methods, "seeds": seeds, "metrics": metrics, "ranks": ranks, "keep": keep}
    given |= {"timeout": timeout, "out": out, "n_jobs": n_jobs, "scheduler": scheduler}
    given |= {"shuffle": shuffle, "against": against, "paper": paper}
    settings = read_study(datasets) if is_study(datasets) else {"datasets": datasets}
    settings |= {name: value for name, value in given.items() if value is not None}
    settings |= {} if weight is _UNSET else {"weight": weight}
    frame = Comparison(**settings).run(progress=False if quiet and not progress else progress)
    if not quiet:
        print(to_text(frame))
    return frame
