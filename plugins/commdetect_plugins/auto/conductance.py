"""The two terms of the bottleneck ratio, which measures how well separated a set of nodes is.

The ratio is the set's spectral gap (how hard it is to bisect) over its normalized cut (how strongly
it is tied to the rest). It has no unit and needs no resolution. It is at most about 4 for a region
of a line or a plane, and large for a clique, a star or a random block, however small or light that
is compared with the rest (Kannan, Vempala and Vetta 2004).
"""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats


def normalized_cut(leaving: Floats, volume: Floats, whole: Floats) -> Floats:
    """Return each set's cut weight, divided by the cut weight expected by chance.

    ``leaving`` is the cut weight, ``volume`` the set's total strength, and ``whole`` the total
    strength of the graph or community that contains the set.
    """
    return leaving * (1 / volume + 1 / np.maximum(whole - volume, 1e-9 * whole))


def spectral_gap(weights: Floats, volumes: Floats) -> Floats:
    """Return the second smallest eigenvalue of each set's normalized Laplacian.

    Each set is given as a graph of its parts: ``weights`` is sets × parts × parts, and ``volumes``
    sets × parts. The gap is a lower bound on the normalized cut of any bisection that splits no
    part.
    """
    laplacian = weights.sum(axis=-1)[..., None] * np.eye(volumes.shape[-1]) - weights
    laplacian /= np.sqrt(volumes[..., None] * volumes[..., None, :])
    return np.linalg.eigvalsh(laplacian)[..., 1].clip(min=1e-15)
