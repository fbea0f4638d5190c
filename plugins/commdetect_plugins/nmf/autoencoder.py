"""Fits DANMF: min ‖A − Ψ Hᵀ‖² + ‖H − A Ψ‖² + λ tr(Hᵀ L H), where Ψ = U₁ … U_p.

All factors are non-negative, L is the Laplacian of A, and H is the paper's V_pᵀ.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from operator import matmul
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, require_memory

from ..core.algebra import column_norms, inverse, near_largest, serial_blas, square, with_loops
from ..core.arrays import Floats
from ..core.counting import ESTIMATED, on_all_nodes, ranks_and_nodes
from ..core.descent import Descent
from .model import Model
from .solvers import coordinate_descent
from .spectral import nndsvd

if TYPE_CHECKING:
    from . import DANMF

# With one rank k, the hidden layer has this many times k columns, but not many more than k.
_WIDENING, _MAX_EXTRA = 4, 128
_PRETRAINING_TOLERANCE = 0.01
_TINY = 1e-12


@serial_blas()
def fit(options: DANMF, graph: Graph, context: Context) -> Factors:
    finest, kept = ranks_and_nodes(graph, context)[0]
    ranks = context.ranks or (finest,)
    part, widths = graph.subset(kept), ranks
    if len(ranks) == 1:
        widths = (min(_WIDENING * ranks[0], ranks[0] + _MAX_EXTRA, part.n_nodes), *ranks)
    entries = part.n_nodes * widths[0]
    work = 2e-8 * entries * widths[0] + 1e-7 * part.adjacency.nnz * widths[0]
    options.require_time(work, graph, "Use dssnmf")
    require_memory(8 * 8 * entries, f"danmf with {widths[0]:,} dense columns", "Use dssnmf.")

    adjacency = with_loops(part)
    pretraining = Descent(options.max_iter, _PRETRAINING_TOLERANCE, context)
    model = Autoencoder(adjacency, options.smoothing, *_pretrained(part, widths, pretraining))
    descent = Descent(options.max_iter, options.tol, context)
    trace = descent.run(model.sweep, square(adjacency), "Fitting all layers")
    codes = model.codes()[-len(ranks) :]
    layers = [on_all_nodes(Layer(code, near_largest(code, options.ratio)), kept) for code in codes]
    return Factors(
        layers, None, trace.loss, trace.converged, notes=[] if context.ranks else [ESTIMATED]
    )


def _pretrained(
    graph: Graph, widths: tuple[int, ...], descent: Descent
) -> tuple[list[Floats], Floats]:
    """Factorize the graph, then each code in turn. Return the bases U and the last code."""
    target, bases, context = with_loops(graph), [], descent.context
    for depth, width in enumerate(widths):
        if depth:
            code, basis = _singular_parts(target, width)
        else:
            code = basis = np.array(nndsvd(graph, replace(context, ranks=(width,)))[0].factor)
        model = Model(target, [code], [basis], [1.0], [0.0], transposed=target.T if depth else None)
        step = partial(model.sweep, coordinate_descent, context)
        descent.run(step, square(target) / 2, f"Fitting layer {depth + 1}")
        # With bases of unit length, the decoder's transpose is nearly the encoder already.
        lengths = column_norms(model.mixings[0])
        bases.append(model.mixings[0] * inverse(lengths))
        target = model.factors[0] * lengths
    return bases, target


def _singular_parts(matrix: Floats, rank: int) -> tuple[Floats, Floats]:
    """Return the larger sign's part of each leading pair of singular vectors, as NNDSVD does."""
    right = np.linalg.eigh(matrix.T @ matrix)[1][:, ::-1][:, :rank]
    left = matrix @ right
    above, below = (
        column_norms((x * left).clip(0)) * column_norms((x * right).clip(0)) for x in (1, -1)
    )
    signs = np.where(above >= below, 1, -1)
    return (signs * left).clip(0), np.ascontiguousarray((signs * right).clip(0))


@dataclass
class Autoencoder:
    adjacency: csr_array
    smoothing: float
    bases: list[Floats]
    code: Floats

    def sweep(self) -> float:
        """Make the paper's multiplicative update of each U and then of H, and return the loss."""
        adjacency, code, bases = self.adjacency, self.code, self.bases
        pull, gram = adjacency @ code, code.T @ code
        # What follows each U in the product Ψ.
        tails = [*accumulate(bases[:0:-1], lambda a, b: b @ a, initial=np.eye(len(gram)))][::-1]
        head = None
        for basis, tail in zip(bases, tails, strict=True):
            decoder = basis @ tail if head is None else head @ (basis @ tail)
            gain, cost = 2 * pull, decoder @ gram + adjacency @ (adjacency @ decoder)
            if head is not None:
                gain, cost = head.T @ gain, head.T @ cost
            basis *= (gain @ tail.T) / (cost @ tail.T + _TINY)
            head = basis if head is None else head @ basis

        assert head is not None
        encoded, decoder_gram = adjacency @ head, head.T @ head
        degrees = adjacency.sum(axis=1)[:, None]
        cost = code @ decoder_gram + code + self.smoothing * degrees * code
        code *= (2 * encoded + self.smoothing * pull) / (cost + _TINY)

        misfit = square(adjacency) - 2 * np.vdot(code, encoded)
        misfit += np.vdot(decoder_gram, code.T @ code)
        roughness = np.vdot(code, degrees * code - adjacency @ code)
        return float(misfit + square(code - encoded) + self.smoothing * roughness)

    def codes(self) -> list[Floats]:
        """Return the memberships at each layer, finest first. Hidden ones are the encoder's."""
        hidden = accumulate(self.bases[:-1], matmul, initial=self.adjacency)
        return [*list(hidden)[1:], self.code]
