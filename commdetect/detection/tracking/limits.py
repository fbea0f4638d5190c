"""Applies size limits to a series, keeping the splits that they force stable between windows."""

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
    """Return the job without size limits, whose arbitrary splits would look like real changes."""
    demands = job.plan.demands.model_copy(update={"min_size": None, "max_size": None})
    return replace(job, plan=replace(job.plan, demands=demands))


def within_limits(
    fits: Iterable[Result], job_for: Callable[[Graph | Views], Job]
) -> Iterator[Result]:
    """Run each of the unconstrained ``fits`` again with the size limits."""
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
    """Return the previous size-limited result as a start, with the nodes that moved since.

    A node has moved if its unconstrained community does not continue its previous one.
    """
    rows = rows_among(free.nodes, now.nodes)
    has_moved = (
        Flows(free, now, rows).predecessors[now.primary] != np.append(free.primary, -1)[rows]
    )
    return earlier_levels(limited, rows, has_moved)
