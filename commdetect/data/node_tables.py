"""Lines up a user's table of attributes with the nodes of a graph."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..base.errors import GraphError, first_few
from ..base.wording import counted
from .attributes import SCALARS, merged
from .dtypes import plain_frame
from .edges import EdgeTable
from .foreign import as_pandas
from .graph import Graph
from .ids import Found, NodeIndex
from .tabular import names
from .views import Views

Data = TypeVar("Data", bound=Graph | Views)
_VALUES = SCALARS | time | timedelta | pd.Interval | pd.Period
_TAGS = list | tuple | set | frozenset | np.ndarray


@dataclass(frozen=True, eq=False)
class NodeTable:
    """The rows of a table, and the node that each is about."""

    index: NodeIndex
    ids: list[Hashable]
    found: Found
    columns: pd.DataFrame
    """A row for each id."""

    @classmethod
    def of(cls, table: Any, index: NodeIndex, what: str = "nodes=") -> NodeTable:
        """Match the rows with the nodes. ``what`` names the table in error messages."""
        table = as_pandas(table)
        if not isinstance(table, pd.DataFrame):
            raise GraphError(
                f"{what} takes a DataFrame with one row for each node, not {type(table).__name__}."
            )
        at = id_column(table, index, what)
        labels = table.index if at is None else pd.Index(table.iloc[:, at], tupleize_cols=False)
        has_id = ~labels.to_flat_index().isna()
        columns = table.iloc[has_id, [x for x in range(table.shape[1]) if x != at]]
        columns = columns.drop(columns="", errors="ignore")  # Row numbers, as in a file.
        ids = labels[has_id].tolist()
        try:
            found = index.locate(ids, index.side_called(labels.name))
        except GraphError as error:
            raise GraphError(f"In {what}: {error}") from None
        repeats = labels[has_id].duplicated()
        repeats |= pd.Index(found.positions).duplicated() & (found.positions >= 0)
        if repeats.any():
            raise GraphError(f"In {what}, {ids[repeats.argmax()]!r} has several rows. Keep one.")
        return cls(
            index, ids, found, plain_frame(columns.reset_index(drop=True)).rename(columns=str)
        )

    def by_node(self) -> pd.DataFrame:
        """Return the columns with row i for node i. Rows that match no node are dropped."""
        return self._at(self.found.positions, len(self.index.nodes))

    def unmatched(self, fate: str = "left out") -> list[str]:
        """Return a sentence about the rows that match no node, if there are any."""
        unknown = [repr(self.ids[at]) for at in np.flatnonzero(self.found.positions < 0)]
        if not unknown:
            return []
        match, were = ("matches", "was") if len(unknown) == 1 else ("match", "were")
        return [
            f"{len(unknown):,} of {counted(len(self.ids), 'row')} of the attributes {match} no "
            f"node, and {were} {fate}: {first_few(unknown, 3)}."
        ]

    def describe(self, data: Data) -> Data:
        """Return the data, whose nodes are among those of the index, with these attributes too."""
        return self.describe_each([data])[0]

    def describe_each(self, series: list[Data]) -> list[Data]:
        """As :meth:`describe`, for several graphs at once."""
        table, notes = _savable(self.by_node())
        notes += self.unmatched()
        position = {node: at for at, node in enumerate(self.index.nodes)}
        described = []
        for data in series:
            own = table.iloc[[position[node] for node in data.nodes]].reset_index(drop=True)
            attributes = merged(data.attributes, own)
            described.append(replace(data, attributes=attributes, notes=(*data.notes, *notes)))
        return described

    def add_to(self, edges: EdgeTable) -> None:
        """Give the edges these attributes. A row that matches no node is a node without edges."""
        index = self.index.joined(self.ids, self.found)
        is_new = self.found.positions < 0
        rows = np.where(is_new, len(edges.nodes) + np.cumsum(is_new) - 1, self.found.positions)
        table, notes = _savable(self._at(rows, len(index.nodes)))
        edges.add_attributes(index.nodes, index.sides, table)
        edges.notes += notes + self.unmatched("added without edges")

    def _at(self, rows: np.ndarray, n_nodes: int) -> pd.DataFrame:
        return self.columns[rows >= 0].set_axis(rows[rows >= 0]).reindex(pd.RangeIndex(n_nodes))


def id_column(
    table: pd.DataFrame, index: NodeIndex, what: str, has_index: bool = True
) -> int | None:
    """Return the position of the column that matches most nodes, or None for the table's index.

    Columns with names such as "id" are tried first, since a column of ages can match numbered nodes
    too.
    """

    def ids(at: int | None) -> Any:
        return table.index if at is None else table.iloc[:, at]

    header = list(enumerate(map(str, table.columns)))
    own = None if has_index else 0
    sided = [at for at, name in header if index.side_called(name) is not None]
    serial = [at for at, name in header if names.is_id_name(name)]
    sided, serial = (
        [at for at in some if ids(at).dropna().astype(str).is_unique] for some in (sided, serial)
    )
    named = [at for at, name in header if names.plain(name) in names.NODES]
    title = table.index.name if has_index else table.columns[0]
    likely: Sequence[int | None]
    if title is not None and names.plain(str(title)) not in names.ROW_NUMBERS:
        likely = [own, *named]
    else:  # Row numbers may match as many numbered nodes as the ids do.
        is_count = has_index and isinstance(table.index, pd.RangeIndex)
        likely = named if is_count else [*named, *(at for at in serial if at != own), own]
    for choices in sided, likely, [*serial, own, *range(len(header))]:
        counts = [index.count(ids(at).tolist()) for at in choices]
        if any(counts):
            return choices[counts.index(max(counts))]
    raise GraphError(
        f"Neither the index of {what} nor any column has a node such as "
        f"{next(iter(index.nodes), None)!r}. Label its rows as the edges label their ends."
    )


def _savable(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Drop the columns of objects that cannot be saved with a result, and return a note on them."""
    is_kept = [
        column.dtype != object or _are_values(column.dropna()) for _, column in table.items()
    ]
    lost = [repr(name) for name, kept in zip(table, is_kept, strict=True) if not kept]
    note = f"Attributes that are not text, numbers, dates or tags were left out: {', '.join(lost)}."
    return table.loc[:, is_kept], [note] if lost else []


def _are_values(column: pd.Series) -> bool:
    kinds = set(map(type, column))
    if any(issubclass(kind, _TAGS) for kind in kinds):
        kinds = set(map(type, column.explode().dropna()))
    return all(issubclass(kind, _VALUES) for kind in kinds)
