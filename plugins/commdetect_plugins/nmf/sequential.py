"""Fits MulNMF."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import issparse

from commdetect import Context, Factors, Graph

from ..core.algebra import column_norms, inverse, scaled, serial_blas, square
from ..core.descent import Descent, Trace
from ..core.outcome import finished
from ..core.warm import checked_drift
from .hierarchy import first_mixing, groupings, nested_scores, parent_shares
from .model import Model
from .problem import Problem
from .solvers import SOLVERS

if TYPE_CHECKING:
    from . import MulNMF


@serial_blas()
def fit(options: MulNMF, graph: Graph, start: Factors, context: Context) -> Factors:
    """Factorize the graph, then each factor in turn."""
    drift = checked_drift(graph, start, context)
    problem = Problem.of(graph, options.normalize)
    descent = Descent(options.max_iter, options.tol, context)
    traces: list[Trace] = []

    def factorized(target: Any, factor: Any, mixing: Any) -> tuple[Any, Any]:
        transposed = target.T.tocsr() if issparse(target) else target.T
        model = Model(target, [factor], [mixing], [1.0], [0.0], transposed=transposed)
        step = partial(model.sweep, SOLVERS[options.solver], context)
        traces.append(descent.run(step, square(target) / 2, f"Fitting layer {len(traces) + 1}"))
        return model.factors[0], model.mixings[0]

    factor = problem.first_factor(start.layers[0].strengths, options.solver == "fpgm")
    factor, mixing = factorized(problem.matrix, factor, factor)
    # Only the product of the two is fitted. Columns of equal length make U Uᵀ resemble it.
    lengths = np.sqrt(column_norms(mixing) * inverse(column_norms(factor)))
    factors, mixings = [scaled(factor, columns=lengths)], [scaled(mixing, columns=inverse(lengths))]
    scores, parts = problem.scores(factors[0]), []
    for grouping in groupings(graph, scores, start.layers[1:], context):
        mixing = first_mixing(factors[-1], grouping)
        factor, mixing = factorized(factors[-1], factors[-1] @ mixing, mixing)
        lengths = column_norms(mixing)
        factors.append(scaled(factor, columns=lengths))
        mixings.append(scaled(mixing, columns=inverse(lengths)))
        parts.append(parent_shares(mixings[-1], grouping))
    layers = problem.layers(factors, nested_scores(graph, scores, parts), mixings)
    found = finished(layers, Trace.total(traces), {}, graph, start, context)
    return replace(found, state={"drift": drift})
