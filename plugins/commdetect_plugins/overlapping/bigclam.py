"""BigClam: nodes u and v are joined with probability 1 − (1 − ε) exp(−F_u · F_v), where F ≥ 0.

An edge of weight w counts w times in the log-likelihood. One that is lighter than the mean, which
is 1, also counts 1 − w times as a missing edge. Without weights, that is the paper's model.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, indicator, strongest

from ..core.arrays import Csr, Floats, Ints, arrays, sums
from ..core.compiling import kernel, step
from ..core.counting import at_each_rank
from ..core.descent import Descent, Trace
from .cliques import Cliques

if TYPE_CHECKING:
    from . import BigClam

Rows = tuple[Ints, Ints, Floats]
"""The sparse rows of F: each row's number of entries, and tables of their columns and values."""

# A row keeps its largest entries, so that neither time nor memory grows with the rank.
_MAX_ENTRIES = 32
# A step must gain this share of what the gradient promises (Armijo's rule).
_ARMIJO_SHARE = 0.05
_MAX_TRIALS = 12
_SECONDS_PER_EDGE = 2e-5
# Within a clique the gradient fades exponentially, so steps must be free to grow.
_LONGEST_STEP = 1e6


def bigclam(options: BigClam, graph: Graph, context: Context) -> Factors:
    traces: list[Trace] = []

    def fitted(part: Graph, rank: int) -> Layer:
        edges = Cliques.edges_of(part)
        options.require_time(edges.seconds_to_extend + _SECONDS_PER_EDGE * part.n_edges, graph)
        descent = Descent(options.max_iter, options.tol, context)
        factor, trace = _fit(part, _seeds(part, edges, rank, context), descent)
        traces.append(trace)
        # The paper's threshold: sharing the community makes an edge likelier than the background.
        is_member = (factor >= np.sqrt(_background(part))) + indicator(strongest(factor), rank)
        return Layer(factor, csr_array(factor * (is_member > 0)))

    found, trace = at_each_rank(graph, context, fitted), Trace.total(traces)
    return replace(found, loss=trace.loss, converged=trace.converged)


def _background(graph: Graph) -> float:
    """Return −log(1 − ε), where ε is the density of the graph."""
    return float(-np.log1p(-graph.adjacency.data.clip(max=1).sum() / graph.n_nodes**2))


def _seeds(graph: Graph, edges: Cliques, rank: int, context: Context) -> csr_array:
    """Return seed neighbourhoods of low conductance: local minima first, with centres apart."""
    n, adjacency = graph.n_nodes, graph.adjacency
    degrees = adjacency.sum(axis=1)
    inside = degrees.copy()
    for faces in edges.extensions(context):
        corners = np.column_stack([edges.nodes[faces[:, 2]], edges.nodes[faces[:, 0], 1]])
        inside += sums(corners.ravel(), edges.weights[faces].ravel(), n)
    volume = degrees + adjacency.sign() @ degrees
    conductance = (volume - 2 * inside) / np.minimum(volume, degrees.sum() - volume).clip(1e-9)

    conductance = conductance.round(9)
    least_nearby = np.minimum.reduceat(conductance[adjacency.indices], adjacency.indptr[:-1])
    order = np.lexsort([context.rng.random(n), conductance, conductance > least_nearby])
    is_free, centres = np.ones(n, dtype=bool), list[int]()
    for node in order.tolist():
        if is_free[node] and len(centres) < rank:
            centres.append(node)
            row = slice(*adjacency.indptr[node : node + 2])
            weights = adjacency.data[row]
            is_free[adjacency.indices[row][weights >= weights.mean()]] = False
    centres += context.rng.permutation(np.setdiff1d(order, centres))[: rank - len(centres)].tolist()
    return csr_array((adjacency[centres].minimum(1) + indicator(centres, n)).T)


def _fit(graph: Graph, start: csr_array, descent: Descent) -> tuple[csr_array, Trace]:
    (n, rank), edges = start.shape, arrays(graph.adjacency)
    width = min(rank, _MAX_ENTRIES)
    counts = np.diff(start.indptr).clip(max=width).astype(np.int32)
    columns, values = np.zeros((n, width), dtype=np.int32), np.zeros((n, width))
    owners, slots = np.nonzero(np.arange(width) < counts[:, None])
    taken = start.indptr[owners] + slots
    columns[owners, slots], values[owners, slots] = start.indices[taken], start.data[taken]

    rows, totals = (counts, columns, values), sums(start.indices[taken], start.data[taken], rank)
    background, steps = _background(graph), np.ones(n)
    empty = -np.log(-np.expm1(-background)) * edges[2].sum() / 2
    loss = negative_log_likelihood(graph, _matrix(rows, rank), background)

    def sweep() -> float:
        nonlocal loss
        order = descent.context.rng.permutation(n).astype(np.int32)
        scratch = np.zeros((3, rank)), np.empty(rank, dtype=np.int32)
        loss -= ascend(edges, order, rows, totals, steps, background, *scratch)
        return loss

    trace = descent.run(sweep, empty, "Fitting affiliations")
    return _matrix(rows, rank), trace


def _matrix(rows: Rows, rank: int) -> csr_array:
    counts, columns, values = rows
    used = np.arange(columns.shape[1]) < counts[:, None]
    starts = np.append(0, counts.cumsum())
    return csr_array((values[used], columns[used], starts), (len(counts), rank)).sorted_indices()


def negative_log_likelihood(graph: Graph, factor: csr_array, background: float) -> float:
    """Return the loss, without the constant that the background adds for missing edges."""
    edges, totals = graph.adjacency.tocoo(), factor.sum(axis=0)
    rates = (factor[edges.row] * factor[edges.col]).sum(axis=1)
    present = edges.data @ np.log(-np.expm1(-rates - background))
    missing = totals @ totals - factor.data @ factor.data - edges.data.clip(max=1) @ rates
    return float(missing - present) / 2


@step
def _rate(rows: Rows, node: int, dense: Floats) -> float:
    counts, columns, values = rows
    rate = 0.0
    for slot in range(counts[node]):
        rate += values[node, slot] * dense[columns[node, slot]]
    return rate


@kernel
def ascend(
    edges: Csr,
    order: Ints,
    rows: Rows,
    totals: Floats,
    steps: Floats,
    background: float,
    scratch: Floats,
    listed: Ints,
) -> float:
    """Take a projected gradient step on each row of F in turn, and return the likelihood gained.

    Only the communities of a node and of its neighbours are ``listed``: no other can rise from 0.
    ``totals`` has the sums of F's columns, and ``steps`` each row's next step size.
    """
    starts, neighbours, weights = edges
    counts, columns, values = rows
    own, slope, trial, gained = scratch[0], scratch[1], scratch[2], 0.0
    for node in order:
        count, before = counts[node], 0.0
        for slot in range(count):
            listed[slot] = columns[node, slot]
            own[listed[slot]] = values[node, slot]
            totals[listed[slot]] -= values[node, slot]
        for at in range(starts[node], starts[node + 1]):
            other, weight = neighbours[at], weights[at]
            rate = _rate(rows, other, own)
            chance = 1 - np.exp(-rate - background)
            before += weight * np.log(chance) + min(weight, 1.0) * rate
            pull = weight * (1 - chance) / chance + min(weight, 1.0)
            for slot in range(counts[other]):
                column, push = columns[other, slot], pull * values[other, slot]
                if own[column] == 0 and slope[column] == 0 and push > 0:
                    listed[count] = column
                    count += 1
                slope[column] += push
        for column in listed[:count]:
            # An unexplained edge has a huge gradient, which arcsinh keeps from dominating.
            slope[column] = np.arcsinh(slope[column] - totals[column])
            before -= own[column] * totals[column]

        for _ in range(_MAX_TRIALS):
            for column in listed[:count]:
                trial[column] = max(own[column] + steps[node] * slope[column], 0.0)
            _keep_largest(trial, listed[:count], columns.shape[1])
            gain, promised = -before, 0.0
            for column in listed[:count]:
                gain -= trial[column] * totals[column]
                promised += (trial[column] - own[column]) * slope[column]
            for at in range(starts[node], starts[node + 1]):
                rate = _rate(rows, neighbours[at], trial)
                gain += weights[at] * np.log(1 - np.exp(-rate - background))
                gain += min(weights[at], 1.0) * rate
            if gain >= _ARMIJO_SHARE * abs(promised) - 1e-12:
                for column in listed[:count]:
                    own[column] = trial[column]
                gained += gain
                steps[node] = min(1.5 * steps[node], _LONGEST_STEP)
                break
            steps[node] = max(0.4 * steps[node], 1 / _LONGEST_STEP)

        counts[node] = 0
        for column in listed[:count]:
            if own[column] > 0:
                columns[node, counts[node]], values[node, counts[node]] = column, own[column]
                counts[node] += 1
                totals[column] += own[column]
            own[column] = slope[column] = trial[column] = 0
    return gained


@step
def _keep_largest(row: Floats, listed: Ints, most: int) -> None:
    excess = -most
    for column in listed:
        excess += row[column] > 0
    for _ in range(excess):
        least, place = np.inf, 0
        for column in listed:
            if 0 < row[column] < least:
                least, place = row[column], column
        row[place] = 0
