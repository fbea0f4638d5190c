"""The data that initializers, factorizers and assigners pass to one another."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

if TYPE_CHECKING:
    from pandas import DataFrame

Matrix: TypeAlias = NDArray[Any] | csr_array
"""A dense numpy array, or a sparse one in CSR format."""
Verdict: TypeAlias = Literal["structure", "no structure", "undecided"]
"""What a test against chance found: "structure", "no structure" or "undecided".

It is undecided on a graph too small to tell.
"""
Weighting: TypeAlias = Literal["raw", "capped", "tempered", "unsigned", "ignored"]
"""How the default method transformed the weights, as in ``result.details["weights"]``.

"raw" leaves them as they are, and "capped" clips the heaviest 1%. "tempered" takes log(1 + weight /
median), and "unsigned" does that to their magnitudes. "ignored" keeps only their signs.
"""


@dataclass(frozen=True, eq=False)
class Layer:
    """One level of a model, before nodes are assigned."""

    factor: Matrix
    """The model's own nodes × rank matrix, dense or sparse."""
    scores: Matrix | None = None
    """Non-negative membership strengths of the same shape, if they differ from the factor."""
    mixing: Matrix | None = None
    """V in ``previous factor ≈ factor @ V``. For the first layer, the graph is that factor."""
    loadings: Mapping[str, DataFrame] = field(default_factory=dict)
    """Tables with one column per column of the factor. The host reorders both together."""
    relative_error: float | None = None
    """‖data − model‖ / ‖data‖, for a model other than ``factor @ factor.T``."""
    left_out: NDArray[np.bool_] | None = None
    """Marks the nodes that are in no community, and have a column of their own for that reason."""

    @property
    def rank(self) -> int:
        """The number of columns of the factor."""
        return int(self.factor.shape[1])

    @property
    def strengths(self) -> Matrix:
        """The scores, or the factor where there are none."""
        return self.factor if self.scores is None else self.scores


@dataclass(frozen=True, eq=False)
class Factors:
    """The layers of a model, finest first, with diagnostics."""

    layers: Sequence[Layer]
    best: int | None = None
    """The recommended layer. By default the finest if ranks were given, else the coarsest."""
    loss: Sequence[float] = ()
    """The objective after each iteration."""
    converged: bool = True
    """If False, the host warns that the iteration limit was reached."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Diagnostics for people: numbers, text, arrays and DataFrames, or lists and dicts of those."""
    notes: Sequence[str] = ()
    """Sentences for the user, shown with the result."""
    changed: NDArray[np.float64] | None = None
    """In a start from an earlier result: the weight that changed at each node."""
    resolution: float | None = None
    """The resolution of modularity at which the recommended layer was found, if known."""
    scales: NDArray[np.float64] | None = None
    """If the scale was chosen, a row for each candidate: its resolution, the
    :func:`effective_count` of its communities, and its score, which is not negative."""
    verdict: Verdict | None = None
    """What a test against chance found, if there was one. The host tells the user."""
    searched: bool = False
    """In a start: the layers come from a full search, so a factorizer need not search again."""
    pinned: bool = False
    """In a start: every node should keep its main community in the recommended layer."""
    weighting: Weighting | None = None
    """In a start: how the initializer transformed the weights, so a factorizer can do the same."""
    state: Any = None
    """What the component needs to continue from this result, in the types ``details`` allows.

    It is saved as ``result.state``. A later start brings it back, but only to the same component.
    """

    other_layers: Callable[[], tuple[Sequence[Layer], Sequence[Layer]]] | None = None
    """A function that returns the finer and the coarser layers, called when they are first used.

    If it is set, ``layers`` has only the recommended layer.
    """

    def best_index(self, ranks: Sequence[int] | None) -> int:
        """Return ``best``, or by default the finest layer's index with ranks, else the coarsest's.

        Parameters
        ----------
        ranks
            The user's numbers of communities, as in ``context.ranks``.
        """
        if self.best is not None:
            return int(self.best)
        return 0 if ranks else len(self.layers) - 1

    def map_layers(self, change: Callable[[Layer], Layer]) -> Factors:
        """Return the factors with a change made to each layer. Deferred ones stay deferred.

        Parameters
        ----------
        change
            Returns the layer that takes the place of the one it is given.
        """

        def others() -> tuple[Sequence[Layer], Sequence[Layer]]:
            finer, coarser = deferred() if deferred else ([], [])
            return [*map(change, finer)], [*map(change, coarser)]

        deferred = self.other_layers
        return replace(self, layers=[*map(change, self.layers)], other_layers=deferred and others)

    def completed(self) -> Factors:
        """Return the factors with the layers that ``other_layers`` defers computed and included."""
        if self.other_layers is None:
            return self
        finer, coarser = self.other_layers()
        layers = [*finer, *self.layers, *coarser]
        return replace(self, layers=layers, best=len(finer), other_layers=None)

    @classmethod
    def from_labels(cls, *levels: ArrayLike, best: int | None = None) -> Factors:
        """Build layers from each node's community label at each level, finest first.

        Parameters
        ----------
        *levels
            An integer label for each node, at each level.
        best
            The index of the recommended level.

        Returns
        -------
        Factors
            A layer for each level.
        """
        dense = (_without_gaps(np.asarray(labels)) for labels in levels)
        return cls([Layer(indicator(labels)) for labels in dense], best=best)

    @property
    def ranks(self) -> tuple[int, ...]:
        """The rank of each layer, finest first."""
        return tuple(layer.rank for layer in self.layers)


def _without_gaps(labels: NDArray[Any]) -> NDArray[np.integer]:
    if labels.dtype.kind == "i" and len(labels) and 0 <= labels.min() <= labels.max() < len(labels):
        return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1).take(labels)  # No sorting.
    return np.unique(labels, return_inverse=True)[1]


def indicator(labels: ArrayLike, width: int | None = None) -> csr_array:
    """Return the sparse matrix with a 1 at (i, labels[i]); a negative label gives an empty row.

    Parameters
    ----------
    labels
        An integer for each row.
    width
        The number of columns. By default as many as the labels need.

    Examples
    --------
    >>> indicator([1, -1, 0]).toarray().tolist()
    [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]]
    """
    columns = np.asarray(labels, dtype=np.int32)
    known = columns >= 0
    starts = np.zeros(len(columns) + 1, dtype=np.int32)
    np.cumsum(known, out=starts[1:])
    shape = len(columns), int(columns.max(initial=-1)) + 1 if width is None else width
    return csr_array((np.ones(starts[-1]), columns[known], starts), shape=shape)
