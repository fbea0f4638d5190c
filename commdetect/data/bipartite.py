"""Two-mode data: a matrix whose rows and columns are different nodes."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from .foreign import as_pandas, is_foreign
from .tabular import names


@dataclass(frozen=True, eq=False)
class Bipartite:
    """Marks a numpy, scipy or pandas matrix as the weights between two kinds of node.

    The rows are one side, such as users, and the columns the other, such as items. A DataFrame's
    labels name the nodes. Otherwise n rows are nodes 0 to n − 1, and the columns follow from n.
    A missing entry, as in a pivot table, means that there is no edge.

    Examples
    --------
    >>> import numpy as np, commdetect
    >>> graph = commdetect.as_graph(Bipartite(np.array([[1, 0, 2], [0, 1, 0]])))
    >>> graph.sides.tolist()
    [False, False, True, True, True]
    """

    matrix: Any

    def __post_init__(self) -> None:
        if is_foreign(self.matrix):
            object.__setattr__(self, "matrix", _with_row_labels(as_pandas(self.matrix)))


def _with_row_labels(table: Any) -> Any:
    """Make the first column the index if it holds row labels, as in libraries without an index."""
    if table.ndim != 2 or table.empty or table.index.name is not None:
        return table
    first, *others = map(str, table.columns)
    is_named = names.is_id_name(first) or names.plain(first) in names.NODES
    heads_numbers = not first.isdecimal() and all(map(str.isdecimal, others))
    has_labels = is_named or heads_numbers or table.dtypes.iloc[0].kind not in "biuf"
    return table.set_index(table.columns[0]) if has_labels else table


def both_sides(first: list[Any], second: list[Any], word: str) -> list[Hashable]:
    """Return the labels of both sides.

    If any are shared, prefix the second side's with ``word``.
    """
    if not set(first).isdisjoint(second):
        return both_sides(first, [f"{word} {label}" for label in second], word)
    return [*first, *second]
