"""Fits DSSNMF and DSNMF."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import matmul
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, OptionError

from ..core.algebra import (
    column_norms,
    cross,
    hardened,
    inverse,
    like,
    near_largest,
    scaled,
    serial_blas,
    square,
)
from ..core.descent import Descent, Trace
from ..core.outcome import finished
from ..core.warm import checked_drift
from . import DSNMF, DSSNMF
from .hierarchy import first_mixing, groupings, nested_scores, parent_shares
from .model import Model
from .problem import Problem
from .solvers import SOLVERS

_PRUNE_BELOW = 0.25
# Balancing divides by errors that can be zero, so it stays within this factor of the fixed weights.
_BALANCE_RANGE = 1e3
# A column this short models a ten-thousandth of one mean edge weight.
_VANISHED = 0.01


@serial_blas()
def fit(
    options: DSNMF, beta: float, p: float, graph: Graph, start: Factors, context: Context
) -> Factors:
    """Fit the first layer alone, stack the others on it, and fit them all together."""
    drift = checked_drift(graph, start, context)
    problem = Problem.of(graph, options.normalize)
    descent = Descent(options.max_iter, options.tol, context)

    def first_layer(factor: Any, support: Any = None) -> Model:
        gamma = options.symmetry * problem.scale
        return Model(problem.matrix, [factor], [factor], [1.0], [gamma], beta, p, support=support)

    def descend(model: Model, task: str, added: float = 0.0) -> Trace:
        step = partial(model.sweep, SOLVERS[options.solver], context)
        return descent.run(step, square(problem.matrix) / 2 + added, task)

    model = first_layer(problem.first_factor(start.layers[0].strengths, options.solver == "fpgm"))
    trace = descend(model, "Fitting the first layer")
    details: dict[str, Any] = {"first_layer_loss": trace.loss}

    parents = groupings(graph, problem.scores(model.factors[0]), start.layers[1:], context)
    for grouping in parents:
        model.mixings.append(first_mixing(model.factors[0], grouping))
        model.factors.append(model.factors[-1] @ model.mixings[-1])
        model.layer_weights.append(options.coupling * problem.scale)
        model.symmetry_weights.append(options.symmetry)
    if options.weights == "balanced":
        balance(model)
    if parents or options.weights == "balanced":
        trace = descend(model, "Fitting all layers", added=model.loss() - trace.loss[-1])
    details |= {"lambda": model.layer_weights, "gamma": model.symmetry_weights}

    factors, parts = model.factors, list(map(parent_shares, model.mixings[1:], parents))
    mixings = model.mixings
    if options.refit:
        support = like(factors[0], near_largest(problem.scores(factors[0]), _PRUNE_BELOW).sign())
        model = first_layer(factors[0] * support, support)
        refit = descend(model, "Refitting")
        details["refit_loss"] = refit.loss
        trace = Trace(trace.loss, trace.converged and refit.converged)
        parts = list(map(hardened, parts))
        factors = list(accumulate(parts, matmul, initial=model.factors[0]))
        mixings = [model.mixings[0], *map(_best_mixing, factors, factors[1:], parts)]

    scores = nested_scores(graph, problem.scores(factors[0]), parts)
    layers = problem.layers(factors, scores, mixings)
    # Without a positive edge, factors of zero are the right fit whatever the penalty.
    notes = _about_vanished(factors, beta) if beta and graph.attraction.nnz else []
    found = finished(layers, trace, details, graph, start, context)
    return replace(found, notes=(*found.notes, *notes), state={"drift": drift})


def _about_vanished(factors: list[Any], beta: float) -> list[str]:
    """Return a sentence for each layer that lost columns to the penalty; raise if none is left.

    What remains of such a column is a trace of the start, and would pass for a community.
    """
    vanished = [column_norms(factor) < _VANISHED for factor in factors]
    # With no more than the default penalty, the cause is a start that explains no edge.
    if vanished[0].all() and beta > DSSNMF().beta:
        raise OptionError(
            f"beta={beta:g} shrinks every membership to zero, so no communities are left. Lower "
            "it, or pass beta=0 for no penalty."
        )
    return [
        f"With beta={beta:g}, {gone.sum():,} of the {len(gone):,} columns of the factor at level "
        f"{depth} shrank to zero, so the model does not support those communities."
        for depth, gone in enumerate(vanished)
        if gone.any()
    ]


def balance(model: Model) -> None:
    """Set γ so that a layer's two errors are equal, and λ so that all layers' errors are."""
    misfits, asymmetries, _ = zip(*model.errors(), strict=True)

    def balanced(fixed: float, wanted: float, error: float) -> float:
        ratio = wanted / error if error else fixed
        return float(np.clip(ratio, fixed / _BALANCE_RANGE, fixed * _BALANCE_RANGE))

    model.symmetry_weights = list(map(balanced, model.symmetry_weights, misfits, asymmetries))
    model.layer_weights = list(
        map(balanced, model.layer_weights, misfits[:1] * len(misfits), misfits)
    )


def _best_mixing(fine: Any, coarse: Any, grouping: csr_array) -> Any:
    """Return the least-squares mixing in which each fine column draws on its parent alone."""
    overlaps = grouping.multiply(cross(fine, coarse))
    return like(fine, scaled(overlaps, columns=inverse(column_norms(coarse) ** 2)))
