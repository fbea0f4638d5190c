"""Follows communities through a series of graphs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...base.errors import OptionError
from ...base.progress import progress_bar
from ...base.rows import canonical, gather
from ...base.wording import counted
from ...data.graph import Graph
from ...data.ids import OwnLabels
from ...data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from ...data.tabular.roles import EdgeOptions
from ...data.views import Views
from ...plugin.registry import configure, resolve
from ...results.changes import Event, rows_among
from ...results.level import Level
from ...results.result import Result
from ...results.timeline import Timeline
from ..assembly import in_use, linked, renumbered
from ..continuation import continued
from ..demands import known_labels
from ..job import Job
from .events import merges_and_splits, settled
from .fits import fit_each
from .limits import within_limits, without_limits
from .windows import Timing, Window, cut, index_of


def track(
    series: Any,
    method: Any = None,
    *,
    time: Hashable = None,
    window: Any = None,
    time_format: str | None = None,
    time_unit: str | None = None,
    memory: float = 0.8,
    smoother: Any = "fading",
    weight: str | None = DEFAULT_WEIGHT,
    layer: str | None = DEFAULT_LAYER,
    source: str | None = None,
    target: str | None = None,
    bipartite: bool | None = None,
    nodes: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Timeline:
    """Follow communities over time, with persistent ids and events such as merges and splits.

    Parameters
    ----------
    series
        A list of whatever :func:`detect` takes, a dict of those by time, or a DataFrame of edges
        with a column of times.
    method, weight, layer, source, target, bipartite, nodes, progress
        As for :func:`detect`.
    time
        The column of times: numbers, dates or text. By default one called time or date.
    window
        The length of a window: a number, or text such as "1h", "1W" or "1M". By default each
        distinct time is a window. Windows without edges are skipped.
    time_format
        How to read ambiguous dates: "day-first", "month-first", or codes such as "%d.%m.%Y".
    time_unit
        The unit of numeric times: "ns", "us", "ms", "s", "min", "h", "D" or "W".
    memory
        The decay factor, from 0 to 1: the weight of a window relative to the one after it. A node's
        earlier edges are dropped once it has changed community. With 0, the communities of each
        window are found from its own edges alone.
    smoother
        How each window is combined with the others: a :class:`Smoother`'s name, class or instance.
    **options
        Any other option of :func:`detect`. A node in ``known`` need only be in some window.

    Returns
    -------
    Timeline
        A result for each window, and the events.

    Examples
    --------
    >>> import networkx as nx
    >>> track([nx.ring_of_cliques(3, 6), nx.ring_of_cliques(4, 6)]).events
       step  time event before after
    0     1     1  born     ()  (3,)
    """
    if not (isinstance(memory, Real) and 0 <= memory <= 1):
        raise OptionError(f"memory={memory!r} must be a number from 0 to 1.")
    if "start" in options:
        raise OptionError("track starts from the first window. Put earlier graphs in the series.")
    smoother = configure(*resolve("smoother", smoother))
    directed = options.get("directed") or None
    reading = EdgeOptions(source, target, weight, layer, directed=directed, bipartite=bipartite)
    windows = cut(series, Timing(time, window, time_format, time_unit), nodes, reading)
    job_for = _jobs(windows, method, options)
    fits = fit_each(
        windows, smoother, float(memory), lambda data: without_limits(job_for(data)).run()
    )
    fits = within_limits(fits, job_for)

    results, regroupings, present = [], [], []
    recent: list[Result] = []
    with progress_bar(progress) as report:
        for each, fit in zip(windows, fits, strict=True):
            if recent:
                carried = rows_among(recent[-1].nodes, fit.nodes)
                fit = replace(
                    fit, levels=continued(fit.levels, fit.best_index, recent[-1], carried)
                )
            recent = [*recent[-2:], fit]
            regroupings.append(merges_and_splits([x.best for x in recent], each.data.nodes))
            results.append(_within(fit, each.data))
            present.append(_main_ids(results[-1].best, 1) & _main_ids(fit.best, 2))
            report("Tracking", len(results), len(windows))

    times = [each.time for each in windows]
    events = [(step, times[step], *event) for step, event in settled(regroupings, present)]
    return Timeline(results, times, pd.DataFrame(events, columns=["step", "time", *Event._fields]))


def _jobs(windows: list[Window], method: Any, options: dict[str, Any]) -> Callable[..., Job]:
    """Return a function that makes a graph's Job, with ``known`` restricted to its nodes.

    Nodes that are in no window stay in ``known``, so that the job reports them as an error.
    """
    job_for: Callable[..., Job] = partial(Job.of, method=method, progress=False, **options)
    known = options.get("known")
    if known is None or not hasattr(known, "items"):
        return job_for
    pairs = list(known_labels(known, index_of(windows)).items())
    places = {node: at for at, (node, _) in enumerate(pairs)}
    everyone = {node for window in windows for node in window.data.nodes}
    unknown = [at for node, at in places.items() if node not in everyone]

    def job_with_known(data: Graph | Views) -> Job:
        own = [places[node] for node in data.nodes if node in places]
        return job_for(data, known=OwnLabels(pairs[at] for at in sorted(own + unknown)))

    return job_with_known


def _main_ids(level: Level, least: int) -> set[int]:
    """Return the ids of the communities that are the main one of ``least`` nodes or more."""
    return {level.ids[at] for at in np.flatnonzero(np.bincount(level.primary) >= least)}


def _within(fit: Result, data: Graph | Views) -> Result:
    """Return the result for the window's own nodes and edges."""
    levels, rows = [], rows_among(fit.nodes, data.nodes)
    for level in fit.levels:
        own = replace(
            level,
            nodes=data.nodes,
            data=data,
            memberships=level.memberships[rows],
            cover=canonical(level.cover[rows]),
            primary=level.primary[rows],
            factor=gather(level.factor, rows),
            left_out=None if level.left_out is None else level.left_out[rows],
            fitted_mixing=None,  # It describes the smoothed graph, which has other nodes.
            ids_used=level.unused_id,
        )
        order = in_use(own.primary, own.cover)
        ids = np.array(level.ids, dtype=np.int64)[order]
        levels.append(replace(renumbered(own, order), lasting_ids=ids))
    notes = (*fit.notes, *_shortfalls(fit, levels))
    return replace(fit, data=data, levels=linked(levels), notes=notes)


def _shortfalls(fit: Result, levels: list[Level]) -> Iterator[str]:
    """Yield a note for each demand that the smoothed graph meets but the window does not."""
    why = "applies to all remembered nodes, and this window lacks some"
    has_edges = ~fit.data.isolated
    is_here = has_edges & (rows_among(levels[0].nodes, fit.nodes) >= 0)
    for depth, rank in enumerate(fit.options["ranks"] or ()):
        whole, own = (len(np.unique(fit.levels[depth].primary[x])) for x in (has_edges, is_here))
        if own < whole:
            where = f" at level {depth}" if len(levels) > 1 else ""
            found = counted(own, "community", "communities")
            yield f"ranks {why}: it has {found}{where}, not {rank:,}."
    if least := fit.options.get("min_size"):
        primary = fit.best.primary
        sizes = np.bincount(primary[is_here], minlength=primary.max() + 1)
        if n_short := int(np.sum((sizes > 0) & (sizes < least) & (np.bincount(primary) >= least))):
            short = counted(n_short, "community is", "communities are")
            yield f"min_size={least} {why}: {short} smaller here."
