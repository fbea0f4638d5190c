"""Puts the weights of all windows on one scale, and flattens weights that are mostly noise."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..core.arrays import Ints
from ..core.weighting import tempered
from .edges import at_ends, has_edges, with_weights

# Weights grow only logarithmically beyond this many medians, or an outlier would never fade.
_HEAVY = 10


def damped(arcs: csr_array, neighbour: csr_array, labels: Ints) -> csr_array:
    """Return a window's weights, raised to a power from 0 to 1, with a mean size of 1.

    The power is their signal-to-noise ratio, where signal is what the neighbouring window's weights
    or this window's communities explain. Weights that are mostly noise, such as the lengths of
    meetings, tend to 1, and the smoothed weight then counts the windows in which a pair has an
    edge. That count says little in a dense graph, so the power is at least the window's density.
    """
    sizes = np.abs(arcs.data)
    if not len(sizes) or not np.ptp(sizes):
        return with_weights(arcs, np.sign(arcs.data))
    repeated = (abs(x).multiply(y != 0).data for x, y in ((arcs, neighbour), (neighbour, arcs)))
    signal = max(
        _explained(*map(np.log, repeated)),
        _explained(np.log(sizes), np.equal(*at_ends(arcs, labels))),
    )
    density = arcs.nnz / int(has_edges(arcs).sum()) ** 2
    power = max(signal / max(1 - signal, signal), density)
    sizes = tempered(sizes, _HEAVY * float(np.median(sizes))) ** power
    return with_weights(arcs, np.copysign(sizes / sizes.mean(), arcs.data))


def _explained(values: NDArray[Any], predictor: NDArray[Any]) -> float:
    """Return the share of the variance that the predictor explains: the adjusted R²."""
    if len(values) < 3 or values.min() == values.max() or predictor.min() == predictor.max():
        return 0.0
    unexplained = 1 - np.corrcoef(values, predictor)[0, 1] ** 2
    return max(float(1 - unexplained * (len(values) - 1) / (len(values) - 2)), 0.0)
