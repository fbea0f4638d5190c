"""Places the rows of a table so that the distance between two tells how alike they are."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, issparse

from ..base.memory import require_memory
from ..base.rows import by_blocks, ratio
from .distances import classical_scaling, require_distances, with_least_stress
from .distinct import varied_columns
from .nearest import nearest_among

Metric = Literal["euclidean", "cosine", "correlation", "manhattan", "precomputed"]
Points = NDArray[np.float64]

# A wider table of mostly zeros is compared on this many singular vectors, and distances are
# turned into as many coordinates.
_TOPICS = 64
# Columns whose ranges are within this ratio are taken to share a unit.
_ALIKE = 4
# A step between a column's sorted values is a gap if it is this many times the median step.
_GAP = 20
# Principal components correlate by less than this, which is rounding.
_UNCORRELATED = 1e-4
# After rows were dropped or normalized, their means still lie within this many spreads of zero,
_CENTRED = 0.5
# and their spreads still fall with their position, by at least this rank correlation.
_FALLING = -0.7
# Fewer columns than this fall in order by chance.
_MIN_FALLING = 5
# Enough rows to measure a column's quantiles and steps by, and to take missing values from.
_SAMPLE = 2000
# A cell is an outlier if it lies this many times the span of the middle 90% outside that span.
_OUTLYING = 3
# A column with fewer values marks kinds of row, and the gaps between those are real.
_MIN_VALUES = 5
# A step between rounded values counts for no more than the distance to this nearest row.
_STEP_NEIGHBOUR = 4
# A shorter row has no direction.
_ROUNDING_ERROR = 2e-15


@dataclass(frozen=True, eq=False)
class Space:
    """What was learned from a table, so that new rows are placed as its own were."""

    metric: Metric
    columns: NDArray[np.intp]
    """The columns that count. The other fields have an entry for each of these."""
    factors: Points
    """What each column is multiplied by."""
    means: Points | None = None
    """None in a table of mostly zeros, where 0 stands for a missing value."""
    is_centred: bool = False
    topics: Points | None = None
    """Columns × singular vectors."""
    donors: Points | None = None
    """Complete rows, scaled. A missing value is that of the nearest, or without any the mean."""
    power: int = 2
    """That which turns precomputed distances into squared ones."""
    anchors: Points | None = None
    """The points that the columns stand for, if precomputed distances are not Euclidean."""

    @classmethod
    def of(cls, table: Any, metric: Metric | None, scale: bool | None, is_mixed: bool) -> Space:
        """Learn from distinct rows. A table with categories ``is_mixed``, however many zeros."""
        if metric == "precomputed":
            unit = _inverse(table.max()) or 1.0
            columns, power, means, axes, anchors = classical_scaling(table * unit, _TOPICS)
            units = np.full(len(columns), unit)
            return cls(metric, columns, units, means, topics=axes, power=power, anchors=anchors)
        # A constant column changes no distance, but it does change an angle.
        asks_angles = metric in ("cosine", "correlation")
        columns = np.arange(table.shape[1]) if asks_angles else varied_columns(table)
        table = _selected(table, columns)
        is_sparse = not is_mixed and 4 * _count_nonzero(table) < np.prod(table.shape)
        if is_sparse and metric in (None, "cosine", "euclidean"):
            return cls._of_counts(_zero_filled(table), columns, metric, scale is not False)
        table = dense(table)
        is_usual = _usual_cells(table)
        # Masked reductions are slow, and most tables need no mask.
        where: Any = True if is_usual.all() else is_usual
        means = ratio(table.sum(axis=0, where=where), is_usual.sum(axis=0))
        highest = table.max(axis=0, where=where, initial=-np.inf)
        ranges = (highest - table.min(axis=0, where=where, initial=np.inf)).clip(min=0)
        if scale is None and not is_mixed:
            cells = table if where is True else np.where(is_usual, table, means)
            if len(columns) > 1 and _have_length_one(cells):
                metric, scale = metric or "cosine", False
            else:
                scale = not _share_a_unit(_selected(cells, np.flatnonzero(ranges > 0)))
        scale = scale is not False
        metric = metric or "euclidean"
        factors = (
            _inverse(ranges) if scale else np.full(len(columns), _inverse(ranges.max()) or 1.0)
        )
        is_centred = scale or metric in ("euclidean", "manhattan")
        complete = np.flatnonzero(~np.isnan(table).any(axis=1))

        def scaled(rows: NDArray[np.intp]) -> Points:
            return _bounded(table[rows] - means * is_centred, factors)

        sample = scaled(_sample(complete))
        if (steps := _rounding_steps(sample)).any():
            factors *= _step_shrinkage(steps, scaled(complete), sample)
        donors = scaled(_sample(complete)) if 2 * len(complete) > len(table) else None
        return cls(metric, columns, factors, means, is_centred, donors=donors)

    @classmethod
    def _of_counts(
        cls, table: csr_array, columns: NDArray[np.intp], metric: Metric | None, scale: bool
    ) -> Space:
        from sklearn.utils.extmath import randomized_svd

        height, width = table.shape
        peaks, uses = abs(table).max(axis=0).toarray(), np.bincount(table.indices, minlength=width)
        rarity = 1 + np.log(height / np.maximum(uses, 1))
        factors = rarity * _inverse(peaks) if scale else np.full(width, _inverse(peaks.max()))
        space = cls(metric or "cosine", columns, factors)
        if width <= _TOPICS:
            return space
        topics = randomized_svd(space._scaled(table), min(_TOPICS, height), random_state=0)[2]
        return replace(space, topics=topics.T)

    def place(self, rows: Any) -> Points:
        """Return dense points. Under cosine and correlation they have length 1, or are all zero."""
        if self.metric == "precomputed":
            require_distances(_selected(rows, self.columns))
        return self._placed(rows) if issparse(rows) else by_blocks(self._placed, rows)

    def _placed(self, rows: Any) -> Points:
        points = self._scaled(_selected(rows, self.columns))
        if self.anchors is not None:
            distances = np.sqrt((points + self.means).clip(min=0))
            return with_least_stress(points @ self.topics, distances, self.anchors)
        return dense(points) if self.topics is None else self._normalized(points @ self.topics)

    def _scaled(self, rows: Any) -> Any:
        if self.metric == "precomputed":
            return (rows * self.factors) ** self.power - self.means
        if self.means is None:
            counts = _zero_filled(rows)
            counts.data = _bounded(counts.data, self.factors[counts.indices])
            return self._normalized(counts)
        is_missing = np.isnan(cells := dense(rows))
        cells = np.where(is_missing, self.means, cells)
        cells = _bounded(cells - self.means * self.is_centred, self.factors)
        if self.donors is not None:
            _fill_from(self.donors, cells, is_missing)
        if self.metric == "correlation":
            cells -= cells.mean(axis=1, keepdims=True)
        return self._normalized(cells)

    def _normalized(self, points: Any) -> Any:
        if not self.is_angular:
            return points
        if issparse(points):
            return diags_array(_inverse(np.sqrt(points.power(2).sum(axis=1)))) @ points
        lengths = np.sqrt(np.vecdot(points, points))
        return points / np.where(lengths > _ROUNDING_ERROR, lengths, 1)[:, None]

    @property
    def is_sparse(self) -> bool:
        return self.means is None

    @property
    def is_angular(self) -> bool:
        return self.metric in ("cosine", "correlation")


def _selected(table: Any, columns: NDArray[np.intp]) -> Any:
    return table if len(columns) == table.shape[1] else table[:, columns]


def _count_nonzero(table: Any) -> int:
    return int(table.count_nonzero() if issparse(table) else np.count_nonzero(table))


def _sample(rows: NDArray[Any]) -> NDArray[Any]:
    return rows[:: 1 + len(rows) // _SAMPLE]


def _bounded(cells: Points, factors: Points) -> Points:
    """Scale the cells. An outlier is far enough at a million ranges, and then cannot overflow."""
    with np.errstate(over="ignore"):
        return np.clip(cells * factors, -1e6, 1e6)


def _usual_cells(table: Points) -> NDArray[np.bool_]:
    """Mark all but missing cells and far outliers. One code such as 9999 would flatten a column."""
    sample = np.sort(_sample(table), axis=0)  # NaN sorts last.
    places = np.outer([0.05, 0.95], (~np.isnan(sample)).sum(axis=0) - 1).round().astype(int)
    low, high = np.take_along_axis(sample, places, axis=0)
    reach = _OUTLYING * (high - low)
    low, high = np.where(high > low, [low - reach, high + reach], [[-np.inf], [np.inf]])
    return by_blocks(lambda block: (block >= low) & (block <= high), table)


def _rounding_steps(sample: Points) -> Points:
    """Return the usual step between the values of each rounded column, and 0 for the others."""
    steps = np.zeros(sample.shape[1])
    for at, column in enumerate(sample.T):
        if _MIN_VALUES <= len(values := np.unique(column)) < len(column) / 2:
            steps[at] = np.median(np.diff(values))
    return steps


def _step_shrinkage(steps: Points, points: Points, sample: Points) -> Points:
    """Return what each rounded column is multiplied by, so that its steps make no gaps.

    Beside a continuous column, the rows with one rounded value lie on a line of their own.
    """
    radius = np.median(nearest_among(points, sample[::10], _STEP_NEIGHBOUR + 1)[0][:, -1])
    return np.divide(radius, steps, out=np.ones(len(steps)), where=(steps > radius) & (radius > 0))


def _fill_from(donors: Points, cells: Points, is_missing: NDArray[np.bool_]) -> None:
    """Take missing cells from the nearest donors. Means would pile up and pass for a cluster."""
    lacking = np.flatnonzero(is_missing.any(axis=1))
    for first in range(0, len(lacking), _SAMPLE):
        rows = lacking[first : first + _SAMPLE]
        is_known = ~is_missing[rows]
        # The squared distance over the known cells, less a term that is the same for all donors.
        distances = is_known @ np.square(donors).T - 2 * (cells[rows] * is_known) @ donors.T
        cells[rows] = np.where(is_known, cells[rows], donors[distances.argmin(axis=1)])


def _have_length_one(cells: Points) -> bool:
    is_bounded = cells.min() >= -1 and cells.max() <= 1
    return bool(is_bounded and np.allclose(np.vecdot(cells, cells), 1, 1e-2))


def _share_a_unit(cells: Points) -> bool:
    """Say whether the columns have like ranges, or are components whose spreads carry meaning."""
    ranges = np.ptp(cells, axis=0)
    if not len(ranges) or any(x.max() <= _ALIKE * x.min() for x in (ranges, _peak_widths(cells))):
        return True
    cells = cells / ranges
    means, spreads = cells.mean(axis=0), cells.std(axis=0)
    if np.median(np.abs(means) / spreads) > _CENTRED:
        return False
    places = np.argsort(np.argsort(spreads * ranges))
    if len(places) >= _MIN_FALLING and np.corrcoef(places, np.sort(places))[0, 1] < _FALLING:
        return True
    widest = np.corrcoef(cells[:, np.argsort(places)[-_TOPICS:]].T)
    return bool(np.abs(np.triu(widest, 1)).max() < _UNCORRELATED)


def _peak_widths(cells: Points) -> Points:
    """Return each column's usual range between two gaps. Its whole range grows with the gaps."""
    values = np.sort(_sample(cells), axis=0)
    steps = np.diff(values, axis=0)
    widths = []
    for own, is_gap in zip(steps.T, (steps > _GAP * np.median(steps, axis=0)).T, strict=True):
        peak = is_gap.cumsum()
        widths.append(np.median(np.bincount(peak, own * ~is_gap)[peak]) or np.nan)
    return np.array(widths)


def _zero_filled(table: Any) -> csr_array:
    filled = csr_array(table, copy=True)
    filled.data = np.nan_to_num(filled.data)
    filled.eliminate_zeros()
    return filled


def dense(table: Any) -> Points:
    if not issparse(table):
        return table
    remedy = "Keep fewer columns, or use the default metric."
    require_memory(24 * table.shape[0] * table.shape[1], "Comparing the table's rows", remedy)
    return table.toarray()


def _inverse(sizes: Any) -> Any:
    return 1 / np.where(sizes > 1e-300, sizes, np.inf)
