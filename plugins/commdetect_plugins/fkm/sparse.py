"""Fuzzy c-means at a high rank, where a row may belong only to its few nearest centroids."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Layer, kernel

from ..core.algebra import cross, hardened, inner, inverse, row_chunks, scaled, square
from ..core.arrays import Csr, Floats, Ints, arrays
from .memberships import reweigh

NEAREST = 4
# A smaller weight moves no centroid, but would fill its column.
_MIN_WEIGHT = 1e-3


class SparseClusters:
    """Fuzzy memberships of the rows of a symmetric matrix. Time and memory follow the edges."""

    def __init__(self, rows: csr_array, start: csr_array, fuzzifier: float) -> None:
        self.rows, self.fuzzifier, self._shape = rows, fuzzifier, start.shape
        start = start if start.nnz <= NEAREST * start.shape[0] else hardened(start)
        self.weights = start.power(fuzzifier)
        self._lengths = rows.power(2).sum(axis=1)
        self._nearest = np.zeros((start.shape[0], NEAREST), dtype=np.int32)
        self._shares = np.zeros(self._nearest.shape)

    def centroids(self) -> csr_array:
        """Return each cluster's weighted mean row, as a column."""
        return scaled(self.rows @ self.weights, columns=inverse(self.weights.sum(axis=0)))

    def step(self, context: Context) -> float:
        """Move the centroids, then the memberships, and return the loss."""
        centroids, weights = arrays(self.centroids()), np.zeros(self._nearest.shape)
        lengths = np.bincount(centroids[1], centroids[2] ** 2, self._shape[1])

        def update(part: slice) -> float:
            distances = nearest(arrays(self.rows[part]), centroids, lengths, self._nearest[part])
            distances += self._lengths[part, None]
            return reweigh(distances, self.fuzzifier, self._shares[part], weights[part])

        loss = sum(context.map(update, row_chunks(len(weights))))
        self.weights = self._as_matrix(np.where(weights < _MIN_WEIGHT, 0, weights))
        return loss

    def layer(self) -> Layer:
        centroids, total = self.centroids(), square(self.rows)
        members = self._as_matrix(self._shares)
        model = inner(cross(members, members), cross(centroids, centroids))
        error = max(total - 2 * inner(self.rows @ members, centroids) + model, 0.0)
        return Layer(centroids, members, relative_error=float(np.sqrt(error / total)))

    def _as_matrix(self, values: Floats) -> csr_array:
        rows, slots = np.nonzero((values > 0) & (self._nearest >= 0))
        return csr_array((values[rows, slots], (rows, self._nearest[rows, slots])), self._shape)


@kernel
def nearest(rows: Csr, centroids: Csr, lengths: Floats, found: Ints) -> Floats:
    """Find each row's nearest among the centroids that share a column with it, or else -1.

    Returns their squared distances less the row's squared length, in rising order. No weight may
    be negative.
    """
    starts, columns, values = rows
    centroid_starts, centroid_columns, centroid_values = centroids
    distances = np.full(found.shape, 1e300)
    products, touched = np.zeros(len(lengths)), np.empty(len(lengths) + 1, np.int32)
    found[:] = -1
    for i in range(len(found)):
        count = 0
        for at in range(starts[i], starts[i + 1]):
            for other in range(centroid_starts[columns[at]], centroid_starts[columns[at] + 1]):
                j = centroid_columns[other]
                touched[count] = j
                count += products[j] == 0
                products[j] += max(values[at] * centroid_values[other], 1e-300)
        for j in touched[:count]:
            distance, slot, products[j] = lengths[j] - 2 * products[j], found.shape[1], 0
            while slot and distance < distances[i, slot - 1]:
                slot -= 1
                if slot + 1 < found.shape[1]:
                    distances[i, slot + 1], found[i, slot + 1] = distances[i, slot], found[i, slot]
            if slot < found.shape[1]:
                distances[i, slot], found[i, slot] = distance, j
    return distances
