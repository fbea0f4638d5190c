"""One call of :func:`detect` with a scheduler."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import dask
import distributed
import numpy as np

from ..base.errors import CommdetectError, OptionError, PluginError
from ..base.progress import progress_bar
from ..base.wording import counted
from ..data.context import Context, count_jobs
from ..data.graph import Graph
from ..data.outline import Outline
from ..data.sharded import Partitions, Session, Shard
from ..data.tabular.roles import EdgeOptions
from ..detection.demands import Demands
from ..detection.job import DEFAULT_METHOD, VERDICTS, Job
from ..detection.plan import Plan, make_plan
from ..detection.validation import parse_seed
from ..execution.cluster import checked_client
from ..plugin.contracts import Distributable, Preset
from ..plugin.guard import blaming, checked_partitions
from ..plugin.registry import components
from ..results.result import Result
from .building import sharded
from .levels import levels_of, tally
from .table import Rows, open_frame, roles_in

# A table of this many rows takes the client a few seconds and a few hundred megabytes.
_LOCAL_EDGES = 2_000_000
_ENDS = ("source", "target")
_READING = (*_ENDS, "weight", "layer", "columns", "bipartite")
_LOCAL_ONLY = ("ranks", "start", "nodes", "neighbors_key", *Demands.model_fields)
_ONE_MACHINE = "Leave it out, or leave scheduler out to run on one machine."


def detect_on_cluster(
    edges: Any,
    method: Any,
    scheduler: Any,
    *,
    seed: int | None,
    n_jobs: int | None,
    progress: bool | None,
    **options: Any,
) -> Result:
    """Take the arguments of :func:`detect`. The same options are refused at any size."""
    reading = {name: options.pop(name) for name in _READING}
    if reading["bipartite"]:
        raise OptionError(f"bipartite does not work on a cluster. {_ONE_MACHINE}")
    for name in _LOCAL_ONLY:
        if (value := options.pop(name, None)) is not None and value is not False:
            raise OptionError(f"{name} does not work on a cluster. {_ONE_MACHINE}")
    plan, runner = _plan(DEFAULT_METHOD if method is None else method, options)
    seed, n_jobs = parse_seed(seed), count_jobs(n_jobs)
    local_edges = max(int(dask.config.get("commdetect.local-edges", _LOCAL_EDGES)), 1)
    ends: dict[str, Any] = {x: str(reading[x]) for x in _ENDS if reading[x] is not None}
    frame = open_frame(edges, edge_options := EdgeOptions(**reading | ends))

    with _session(scheduler) as session, progress_bar(progress) as report:
        report("Reading the edges", 0, None)
        roles = roles_in(session, frame, edge_options)
        rows = Rows.of(session, frame, roles)
        if (n_rows := sum(rows.counts)) > local_edges:
            report("Sharding the edges", 0, None)
            context = Context(rng=np.random.default_rng(seed), progress=report)
            result = _run(session, rows, local_edges, runner, context)
            result = replace(result, method=plan.name, seed=seed)
        else:
            table = rows.gathered(session)
    if n_rows <= local_edges:
        result = Job.of(table, method, seed=seed, n_jobs=n_jobs, progress=progress, **options).run()
    return _recorded(result, reading, roles.notes)


def _recorded(result: Result, reading: Mapping[str, Any], notes: tuple[str, ...]) -> Result:
    """Add how the table was read. ``replace`` would fit the deferred levels."""
    given = {name: value for name, value in reading.items() if value is not None}
    if not isinstance(given.get("columns", ""), str):
        given["columns"] = ",".join(given["columns"])
    given |= {"weight": reading["weight"] and str(reading["weight"]), "layer": None}
    vars(result).update(options={**result.options, **given}, notes=(*notes, *result.notes))
    return result


def _plan(method: Any, options: Mapping[str, Any]) -> tuple[Plan, Distributable]:
    """Return the plan and the part of it that runs: the method, or a preset's initializer."""
    plan, usual = (make_plan(method, Graph.edgeless([]), None, given) for given in (options, {}))
    runner = usual.initializer if isinstance(usual.method, Preset) else usual.method
    if not isinstance(runner, Distributable):
        able = [name for name, x in components("method").items() if issubclass(x, Distributable)]
        raise OptionError(
            f"{plan.name} cannot run on a cluster. Leave scheduler out, or use one of: "
            f"{', '.join([DEFAULT_METHOD, *able])}."
        )
    own, defaults = type(runner).model_fields, usual.options()
    refused = [
        x for x, value in plan.options().items() if x not in own and value != defaults.get(x)
    ]
    chosen = plan.initializer if isinstance(plan.method, Preset) else plan.method
    refused += [x for x in runner.local_options if getattr(chosen, x, None) != own[x].default]
    if refused or not isinstance(chosen, Distributable):
        raise OptionError(f"{refused[0]} does not work on a cluster. {_ONE_MACHINE}")
    return plan, chosen


@contextmanager
def _session(scheduler: Any) -> Iterator[Session]:
    with checked_client(scheduler) as (client, _), closing(Session(client)) as session:
        try:
            yield session
        except (distributed.KilledWorker, CancelledError, PluginError) as error:
            cause = error.__cause__ if isinstance(error, PluginError) else error
            if isinstance(cause, distributed.KilledWorker):
                raise CommdetectError(
                    "Each Dask worker that took one of the tasks died, most likely for lack of "
                    "memory. Give the workers more, or the table smaller partitions."
                ) from cause
            if isinstance(cause, CancelledError):
                raise CommdetectError(f"The Dask cluster gave up the work: {cause}") from cause
            raise


def _run(
    session: Session, rows: Rows, local_edges: int, runner: Distributable, context: Context
) -> Result:
    graph, ids = sharded(session, rows, local_edges)
    degrees = graph.per_node(Shard.degrees)
    if degrees.any():
        with blaming(runner):
            found = checked_partitions(runner, runner.run_sharded(graph, context), graph.n_nodes)
    else:
        found = Partitions([np.arange(graph.n_nodes, dtype=np.int32)], 0)

    context.progress("Summarizing", 0, None)
    tallies, modularities = zip(*(tally(graph, labels) for labels in found.levels), strict=True)
    notes = []
    if 0 < rows.n_unweighted < sum(rows.counts):
        notes.append(f"Weight 1 was given to {counted(rows.n_unweighted, 'edge')} without one.")
    loops = graph.per_node(Shard.self_loops) * rows.heaviest
    data = Outline(ids.to_pylist(), loops, tuple(notes), degrees=degrees, tallies=list(tallies))
    notes.append(f"The {counted(data.n_edges, 'edge')} stayed on the cluster.")
    notes += [VERDICTS[found.verdict]] if found.verdict in VERDICTS else []
    return Result(
        data=data,
        levels=levels_of(data, found.levels),
        best_index=found.best,
        method=runner.name,
        options={"ranks": None, **dict(runner)},
        seed=0,
        loss_history=[],
        converged=True,
        notes=(*notes, *found.notes),
        details={"modularity": list(modularities)},
        resolution=found.resolution,
        verdict=found.verdict,
    )
