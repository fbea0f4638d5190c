"""Applies limits on size to a series, so that only a real change moves the cuts that they need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ...data.context import Earlier
from ...data.graph import Graph
from ...data.views import Views
from ...results.changes import Flows, rows_among
from ...results.level import Level
from ...results.result import Result
from ..continuation import earlier_levels
from ..job import Job


def without_limits(job: Job) -> Job:
    """Return the job without limits on size, whose arbitrary cuts would pass for changes."""
    demands = job.plan.demands.model_copy(update={"min_size": None, "max_size": None})
    return replace(job, plan=replace(job.plan, demands=demands))


def within_limits(
    fits: Iterable[Result], job_for: Callable[[Graph | Views], Job]
) -> Iterator[Result]:
    """Repeat with the limits each of the ``fits`` that were made without them."""
    last: tuple[Result, Level] | None = None
    for free in fits:
        job = job_for(free.data)
        if not (job.plan.demands.min_size or job.plan.demands.max_size):
            yield free
            continue
        limited = job.run(None if last is None else _earlier(*last, free.best))
        last = limited, free.best
        yield limited


def _earlier(limited: Result, free: Level, now: Level) -> Earlier:
    """A node has changed if its community without limits does not continue the one that it had."""
    rows = rows_among(free.nodes, now.nodes)
    has_moved = (
        Flows(free, now, rows).predecessors[now.primary] != np.append(free.primary, -1)[rows]
    )
    return earlier_levels(limited, rows, has_moved)
