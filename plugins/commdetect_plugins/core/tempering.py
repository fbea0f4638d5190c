"""Keeps a few very heavy edges from outweighing all the others."""

import numpy as np

from .arrays import Floats


def tempered(sizes: Floats, median: float) -> Floats:
    """Return log(1 + size / median): nearly linear below the median, and logarithmic above."""
    return np.log1p(sizes / median)
