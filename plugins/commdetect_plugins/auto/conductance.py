"""The two sides of a bottleneck ratio: how easily a set of nodes is cut, and how easily left.

The ratio has no unit and needs no resolution. It is at most about 4 for a patch of a line or a
plane, and large for a clique, a star or a block, however small or light that is beside the rest
(Kannan, Vempala and Vetta 2004).
"""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats


def normalized_cut(leaving: Floats, volume: Floats, whole: Floats) -> Floats:
    """Return the weight that leaves each set over what chance would let leave it."""
    return leaving * (1 / volume + 1 / np.maximum(whole - volume, 1e-9 * whole))


def spectral_gap(weights: Floats, volumes: Floats) -> Floats:
    """Return a bound from below on the normalized cut of any bisection that keeps parts whole.

    ``weights`` is sets × parts × parts, and ``volumes`` sets × parts.
    """
    laplacian = weights.sum(axis=-1)[..., None] * np.eye(volumes.shape[-1]) - weights
    laplacian /= np.sqrt(volumes[..., None] * volumes[..., None, :])
    return np.linalg.eigvalsh(laplacian)[..., 1].clip(min=1e-15)
