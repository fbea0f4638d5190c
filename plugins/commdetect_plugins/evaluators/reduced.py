"""Reduced mutual information, with the encoding of Jerdee, Kirkley and Newman.

Labels are encoded with a Dirichlet-multinomial model. The cost of the contingency table is thus
included, so splitting into many small communities does not raise the score.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from commdetect import indicator

from .partitions import Integers

# The range of the Dirichlet concentration in the authors' package, clustering-mi.
_MIN_CONCENTRATION = 1e-4
_MAX_CONCENTRATION = 1e4


def reduced_mutual_information(known: Integers, found: Integers) -> float:
    """Return the reduced mutual information, normalized by that of ``known`` with itself.

    It is 0 if the known labels hold no information.
    """
    known = np.unique(known, return_inverse=True)[1]
    sizes, table = np.bincount(known), indicator(found).T @ indicator(known)
    alone = _cost(sizes, np.array([len(known)]), len(sizes))
    most = alone - _cost(sizes, sizes, len(sizes))
    if len(sizes) in (1, len(known)) or most <= 0:
        return 0.0
    return (alone - _cost(table.data, np.bincount(found), len(sizes))) / most


def _cost(cells: Integers, groups: Integers, n_labels: int) -> float:
    """Return the code length of the labels given their groups, in nats.

    ``cells`` counts the nodes of each label in each group, and ``groups`` has the groups' sizes.
    The Dirichlet concentration is chosen to minimize the length. Empty cells cost nothing.
    """
    cell_sizes, cell_counts = np.unique(cells, return_counts=True)
    group_sizes, group_counts = np.unique(groups, return_counts=True)

    def cost(log_concentration: float) -> float:
        each = np.exp(log_concentration)
        totals = gammaln(group_sizes + n_labels * each) - gammaln(n_labels * each)
        return group_counts @ totals - cell_counts @ (gammaln(cell_sizes + each) - gammaln(each))

    bounds = np.log([_MIN_CONCENTRATION, _MAX_CONCENTRATION])
    return float(min(minimize_scalar(cost, bounds=bounds).fun, *map(cost, bounds)))
