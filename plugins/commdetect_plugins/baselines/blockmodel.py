"""Calls graph-tool, which pip cannot install and which therefore is no declared dependency."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from commdetect import Context, Factors, Graph, OptionError

if TYPE_CHECKING:
    from . import NestedBlockModel

_GENERATORS = threading.Lock()


def nested_block_model(options: NestedBlockModel, graph: Graph, context: Context) -> Factors:
    if find_spec("graph_tool") is None:
        raise OptionError(
            "sbm needs graph-tool, which pip cannot install. In a conda environment, run: "
            "conda install -c conda-forge graph-tool"
        )
    options.require_time(6e-6 * options.trials * graph.n_edges * np.log(graph.n_nodes) ** 2, graph)
    with warnings.catch_warnings(action="ignore"):  # It warns of each drawing library it lacks.
        import graph_tool.all as gt

    sources, targets, weights = graph.edges()
    network = gt.Graph(graph.n_nodes, directed=False)
    network.add_edge_list(np.column_stack([sources, targets]))
    model: dict[str, Any] = {"deg_corr": options.degree_corrected}
    if graph.is_weighted:
        covariate = network.new_edge_property("double", vals=weights)
        model |= {"recs": [covariate], "rec_types": ["real-exponential"]}

    states = []
    with _repeatable(gt, context):
        for done in range(options.trials):
            context.progress("Fitting the block model", done, options.trials)
            states.append(gt.minimize_nested_blockmodel_dl(network, state_args=model))
    best = min(states, key=lambda state: state.entropy())

    nested = (best.project_partition(depth, 0).a.copy() for depth in range(len(best.levels)))
    # The hierarchy repeats levels, and ends in one block.
    by_count = {len(np.unique(labels)): labels for labels in nested}
    levels = [labels for count, labels in by_count.items() if count > 1 or len(by_count) == 1]
    found = Factors.from_labels(*levels, best=0)
    return replace(found, details={"description_length": float(best.entropy())})


@contextmanager
def _repeatable(gt: Any, context: Context) -> Iterator[None]:
    """graph-tool draws from its own generator and numpy's global one, and its threads race."""
    with _GENERATORS, gt.openmp_context(nthreads=1):
        before = np.random.get_state()  # noqa: NPY002
        np.random.seed(context.seed())  # noqa: NPY002
        gt.seed_rng(context.seed() + 1)  # 0 would ask for a random seed.
        try:
            yield
        finally:
            np.random.set_state(before)  # noqa: NPY002
