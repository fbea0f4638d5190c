"""Carries an earlier result over to a changed graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.errors import GraphError, OptionError
from ..base.factors import Factors, Layer, indicator
from ..base.matching import greedy_matching
from ..base.rows import gather
from ..data.context import Earlier
from ..data.graph import Graph
from ..data.ids import OwnLabels
from ..data.views import Views
from ..plugin.contracts import Preset
from ..results.changes import Flows, rows_before
from ..results.level import Level
from ..results.result import Result
from .assembly import renumbered
from .demands import CONSTRAINTS, Demands
from .plan import STAGES, Plan, make_plan
from .validation import parse_ranks

# A change of less than this share of a node's weight is a rounding error.
_ROUNDING = 1e-9


def rows_in(earlier: Result, data: Graph | Views) -> NDArray[np.int32]:
    """Return each node's position in the earlier result, or -1 for a new node."""
    rows = rows_before(earlier.data, data)
    if len(rows) and rows.max() < 0:
        raise GraphError(
            f"The start has none of this graph's nodes, such as {data.nodes[0]!r}; it has "
            f"{earlier.nodes[:3]}. Use the same labels in both, or leave start out."
        )
    return rows


def continued_ranks(
    start: Result, ranks: tuple[int, ...] | None, options: dict[str, Any]
) -> tuple[int, ...] | None:
    """Return the ranks that were given, or else those that ``start`` was given."""
    if any(options.get(name) is not None for name in CONSTRAINTS):
        return ranks
    fitted = _fitted_ranks(start)
    if ranks not in (None, fitted):
        raise OptionError(
            f"ranks={ranks} differs from the start's {fitted}. Leave one of them out."
        )
    if start.options["ranks"] and any(level.edited for level in start.levels):
        return tuple(sorted(set(fitted), reverse=True))
    return ranks or parse_ranks(start.options["ranks"])


def _fitted_ranks(result: Result) -> tuple[int, ...]:
    return tuple(level.factor.shape[1] for level in result.levels)


def inherited_options(earlier: Result, data: Graph | Views) -> dict[str, Any]:
    """Return the earlier result's options, for use on the new ``data``.

    If a preset would choose other stages for this data, its earlier choices are dropped.
    """
    options, ranks = earlier.stage_options, earlier.options["ranks"]
    used = make_plan(earlier.method, earlier.data, ranks, options)
    if "known" in options:
        rows = rows_before(earlier.data, data)
        now = {earlier.nodes[at]: x for at, x in zip(rows, data.nodes, strict=True) if at >= 0}
        options["known"] = OwnLabels((now[x], y) for x, y in options["known"].items() if x in now)
    preset = used.method
    if not isinstance(preset, Preset) or preset.stages(data) == preset.stages(earlier.data):
        return options
    usual = make_plan(earlier.method, earlier.data, ranks, dict(preset))
    for role in STAGES:
        part, usual_part = getattr(used, role), getattr(usual, role)
        if part is not None and type(part) is type(usual_part):
            del options[role]
            for option, value in part:
                if value == getattr(usual_part, option):
                    options.pop(f"{role}__{option}" if f"{role}__{option}" in options else option)
    return options


def suits(earlier: Result, ranks: tuple[int, ...] | None, options: Mapping[str, Any]) -> bool:
    """Say whether the earlier model can be the start of this run.

    It cannot if it is empty, if ``options`` change the resolution or remove a constraint, or if its
    ranks are out of order or differ from ``ranks``.
    """
    before = earlier.options
    is_rescaled = options.get("resolution", before.get("resolution")) != before.get("resolution")
    is_freed = any(
        name in before and options.get(name, before[name]) is None for name in CONSTRAINTS
    )
    # A split or merge can leave a level with no more communities than the next.
    fitted = _fitted_ranks(earlier)
    is_unordered = fitted != (ranks or tuple(sorted(fitted, reverse=True)))
    return bool(earlier.best.factor.shape[1]) and not (is_rescaled or is_freed or is_unordered)


def starting_factors(
    earlier: Result,
    plan: Plan,
    data: Graph | Views,
    rows: NDArray[np.int32],
    active: NDArray[np.intp],
) -> Factors:
    """Return the earlier model for the active nodes of ``data``. New nodes have all-zero rows."""
    layers = []
    for level in earlier.levels:
        to_columns = indicator(level.columns, level.factor.shape[1])
        scores = gather(level.memberships, rows[active]) @ to_columns
        layers.append(Layer(gather(level.factor, rows[active]), scores, loadings=level.loadings))
    is_own = plan.fitter_name == earlier.options.get("factorizer", earlier.method)
    changed = _changed_weight(_weights(earlier.data), _weights(data), rows)
    return Factors(
        layers,
        best=earlier.best_index,
        changed=changed[active],
        resolution=earlier.resolution,
        verdict=earlier.verdict,
        state=earlier.state if is_own else None,
    )


def levels_to_keep(
    earlier: Result, demands: Demands, data: Graph | Views, rows: NDArray[np.int32]
) -> Earlier | None:
    """Return the earlier communities, if they were found under the same constraints as now."""
    before, known = earlier.options, demands.known or {}
    if not any(name in demands.given for name in CONSTRAINTS):
        return None
    if (before.get("min_size"), before.get("max_size")) != (demands.min_size, demands.max_size):
        return None
    relabelled = {node for node, _ in known.items() ^ (before.get("known") or {}).items()}
    if relabelled.intersection(earlier.nodes, data.nodes):
        return None
    # The weights are not scaled here, since one new edge changes the scale of all.
    weights = _weights(data, scaled=False)
    change = _changed_weight(_weights(earlier.data, scaled=False), weights, rows)
    return earlier_levels(earlier, rows, change > _ROUNDING * abs(weights).sum(axis=1))


def earlier_levels(earlier: Result, rows: NDArray[np.int32], changed: NDArray[np.bool_]) -> Earlier:
    """Return the communities of the nodes that had these ``rows`` in the earlier result."""
    levels = earlier.levels[earlier.best_index :]
    return Earlier([np.append(x.primary, np.int32(-1))[rows] for x in levels], changed | (rows < 0))


def _changed_weight(
    before: csr_array, after: csr_array, rows: NDArray[np.int32]
) -> NDArray[np.float64]:
    """Return the weight that each node of the later graph has gained or lost."""
    lost = np.zeros(len(rows))
    if not np.array_equal(rows, np.arange(before.shape[0])):
        with_all = gather(before, rows)
        before = gather(with_all.T, rows)
        lost = abs(with_all).sum(axis=1) - abs(before).sum(axis=1)
    return abs(after - before).sum(axis=1) + np.maximum(lost, 0)


def _weights(data: Graph | Views, scaled: bool = True) -> csr_array:
    """Return the summed adjacency of all views. A table counts as its nearest-neighbour graph."""
    layers = [data] if isinstance(data, Graph) else map(data.layer, data.views)
    first, *others = ((layer.unit_scaled() if scaled else layer).adjacency for layer in layers)
    return sum(others, first)


def continued(
    levels: list[Level], best: int, earlier: Result, rows: NDArray[np.int32]
) -> list[Level]:
    """Return the levels with the numbers, ids and names of the earlier result's communities."""
    # The number of levels may have changed, so they are paired around the recommended ones.
    paired = dict(enumerate(earlier.levels, best - earlier.best_index))
    used = max(max(x.ids_used_at_any_level, x.unused_id) for x in earlier.levels)
    carried = []
    for depth, level in enumerate(levels):
        if depth in paired:
            level = _keep_numbers(level, paired[depth], rows)
            level = Flows(paired[depth], level, rows).with_ids()
        else:
            level = replace(level, lasting_ids=used + np.arange(level.n_communities))
        carried.append(level)
    carried[best] = replace(carried[best], ids_used_at_any_level=used)
    return carried


def _keep_numbers(level: Level, earlier: Level, rows: NDArray[np.int32]) -> Level:
    """Give each community the number of the earlier one that it shares most nodes with.

    Numbers have no gaps, so a vanished community's number goes to a new community, or else to the
    one with the highest number.
    """
    n_main = int(level.primary.max(initial=-1)) + 1
    before = np.append(earlier.primary, -1)[rows]
    shared = (indicator(level.primary).T @ indicator(before, earlier.n_communities)).tocoo()
    largest_first = np.argsort(-shared.data, kind="stable")
    pairs = largest_first[shared.col[largest_first] < n_main]

    order = greedy_matching(shared.col[pairs], shared.row[pairs], n_main)
    order[order < 0] = np.setdiff1d(np.arange(n_main), order)
    numbers = np.concatenate([order, np.arange(n_main, level.n_communities)])
    return replace(renumbered(level, numbers), parents=None)
