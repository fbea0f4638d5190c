"""The entry point, :func:`detect`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from ..base.errors import OptionError
from ..base.memory import suggesting_a_cluster
from ..data.tabular.names import DEFAULT_LAYER, DEFAULT_WEIGHT
from ..results.result import Result
from .job import Job


def detect(
    graph: Any,
    method: Any = None,
    *,
    ranks: Any = None,
    weight: str | None = DEFAULT_WEIGHT,
    layer: str | None = DEFAULT_LAYER,
    source: Hashable = None,
    target: Hashable = None,
    columns: str | Sequence[str] | None = None,
    bipartite: bool | None = None,
    nodes: Any = None,
    neighbors_key: str | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    start: Result | None = None,
    progress: bool | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Result:
    """Find nested, overlapping, soft communities.

    Parameters
    ----------
    graph
        Whatever :func:`as_graph` takes: a networkx or igraph graph, a table of edges or a matrix.
        Or a list or dict of views: graphs and :class:`Features` tables. It is never changed.
    method
        A name from ``commdetect plugins``, a component, a function, or another library's
        estimator. By default "auto", or with ``start`` the method and options of that result.
    ranks
        The number of communities, or a decreasing sequence with one number for each level. By
        default they are chosen from the data. Each isolated node is a community of its own, in
        addition to these.
    weight
        The edge attribute or column that holds weights. None ignores the weights.
    layer
        An edge attribute or column that splits the edges into views. By default, a table's column
        called "layer" is used, and no attribute of a graph is. None ignores layers.
    source, target, columns, bipartite
        For a table of edges, as in :func:`read_graph`.
    nodes
        A table of the nodes' attributes.
    neighbors_key
        Which of an AnnData's graphs to use, as in scanpy.
    seed
        The random seed. The same seed gives the same result. None draws a new seed, which the
        result records.
    n_jobs
        The number of threads; by default all cores. It does not change the answer.
    start
        An earlier result to continue from. Communities keep their ids and names, and ``ranks``,
        ``weight``, ``layer`` and the source and target columns default to that result's.
    progress
        Whether long runs show a bar. By default they do on a terminal.
    scheduler
        A Dask scheduler's address, or a client, for a graph too large for one machine. ``graph``
        is then a Dask DataFrame of edges, or the path of Parquet files.
    **options
        ``directed=True`` uses the direction of each edge. ``min_size`` and ``max_size`` limit the
        sizes of the communities. ``known`` maps some nodes to labels: nodes with the same label
        stay together, and nodes with different labels stay apart. ``initializer``, ``factorizer``
        and ``assigner`` replace a stage, and any method can be the initializer. Any other option
        goes to the stage that declares it; where two do, write ``initializer__max_iter``.

    Returns
    -------
    Result
        The levels of communities, and how they were found.

    Examples
    --------
    >>> import networkx as nx
    >>> detect(nx.barbell_graph(4, 0)).communities
    [{0, 1, 2, 3}, {4, 5, 6, 7}]
    """
    if start is not None and not isinstance(start, Result):
        raise OptionError(f"start must be an earlier Result, not {type(start).__name__}.")
    arguments: dict[str, Any] = dict(
        ranks=ranks,
        weight=weight,
        layer=layer,
        source=source,
        target=target,
        columns=columns,
        bipartite=bipartite,
        nodes=nodes,
        neighbors_key=neighbors_key,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
        **options,
    )
    if scheduler is not None:
        from ..sharding.job import detect_on_cluster

        return detect_on_cluster(graph, method, scheduler, start=start, **arguments)
    with suggesting_a_cluster():
        job = Job.of(graph, method, start, **arguments)
        return job.run() if start is None else job.run_from(start, options)
