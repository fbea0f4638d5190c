"""What else is known of the nodes, as the table that a graph carries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from datetime import date
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..base.errors import GraphError
from .kinds import is_instance
from .tabular import names
from .tabular.labels import as_text

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from .graph import Graph

REVERSE_KEYED = "reverse_keyed"
"""A node with this attribute set to true has the signs of its edges flipped."""
ESTIMATED_BY = "estimated_by"
"""Nodes with this attribute set to ``ESTIMATOR`` are a questionnaire's. Unlike the attributes of
a graph, those of its nodes survive every format of file."""
ESTIMATOR = "partial_correlation_network"
SIDE = "bipartite"

Columns = dict[str, list[Any]]
"""A value for each node or edge, by name. None stands for no value."""

_MOST_RARE = 100
_SCALARS = str | Real | np.bool_ | date | None
_SECOND_SIDE = {0: False, 1: True, "0": False, "1": True, "false": False, "true": True}


def as_columns(records: Sequence[Mapping[Any, Any]], defaults: Mapping[Any, Any]) -> Columns:
    """Turn a dict for each node or edge into columns.

    Of the attributes that under a tenth of the records have, only the commonest are kept: a
    different one in each record would fill a square table.
    """
    counts = Counter(chain(chain.from_iterable(records), defaults))
    rare = [name for name, count in counts.most_common() if 10 * count < len(records)]
    dropped = set(rare[_MOST_RARE:])
    columns = {}
    for name in counts:
        if name not in dropped:
            default = defaults.get(name)
            columns[str(name)] = [record.get(name, default) for record in records]
    return columns


def attribute_table(columns: Columns) -> DataFrame | None:
    """Return the columns of text, numbers and dates, which every export can hold."""
    marks = {REVERSE_KEYED, ESTIMATED_BY} if declares_questionnaire(columns) else {REVERSE_KEYED}
    kept = {
        name: values
        for name, values in columns.items()
        if name not in marks and all(issubclass(x, _SCALARS) for x in set(map(type, values)))
    }
    if not kept:
        return None
    import pandas as pd

    return pd.DataFrame(kept)


def declares_questionnaire(columns: Columns) -> bool:
    return any(isinstance(x, str) and x == ESTIMATOR for x in columns.get(ESTIMATED_BY, []))


def exported(table: DataFrame | None, graph: Graph | None) -> Columns:
    """Return the attributes, and the graph's kind, as columns that each have one plain type."""
    columns = {} if table is None else {str(name): _plain(each) for name, each in table.items()}
    if graph is not None and graph.is_questionnaire:
        columns[ESTIMATED_BY] = [ESTIMATOR] * graph.n_nodes
    if graph is not None and graph.sides is not None:
        return {SIDE: graph.sides.astype(int).tolist()} | columns
    return columns


def _plain(column: Series) -> list[Any]:
    values = column.dropna().infer_objects()
    found = values.tolist() if values.dtype.kind in "biuf" else list(map(str, values))
    return list(map(dict(zip(values.index, found, strict=True)).get, column.index))


def declared_sides(columns: Columns, ends: NDArray[np.int32]) -> NDArray[np.bool_] | None:
    """Return the sides in networkx's ``bipartite`` or igraph's ``type``, if all edges join them."""
    for name in (SIDE, "type"):
        values = columns.get(name)
        if not values or not all(isinstance(x, str | Real | np.bool_) for x in values):
            continue
        kinds = list(dict.fromkeys(values))
        is_second = [_SECOND_SIDE.get(x.lower() if isinstance(x, str) else x) for x in kinds]
        if len(kinds) == 2 and (name == SIDE or None not in is_second):
            second = kinds[0] if is_second == [True, False] else kinds[1]
            sides = np.array([value == second for value in values], dtype=bool)
            if (sides[ends[:, 0]] != sides[ends[:, 1]]).all():
                return sides
    return None


def joined(nodes: list[Hashable], table: Any) -> tuple[list[Hashable], Columns]:
    """Return the nodes, then any that only ``table`` has, and its columns in that order."""
    if not is_instance(table, "pandas", "DataFrame"):
        raise GraphError(f"nodes= takes a DataFrame with a row a node, not {type(table).__name__}.")
    position = {as_text(node): at for at, node in enumerate(nodes)}
    labels, table = _split_off_labels(table, position)
    if labels.duplicated().any():
        repeated = labels[labels.duplicated()].tolist()[0]
        raise GraphError(f"In nodes=, {repeated!r} has several rows. Keep one.")
    extra = [label for label in labels.tolist() if as_text(label) not in position]
    position.update((as_text(label), at) for at, label in enumerate(extra, len(nodes)))
    rows = [position[as_text(label)] for label in labels.tolist()]
    table = table.set_axis(rows).reindex(range(len(nodes) + len(extra)))
    table = table.astype(object).where(table.notna(), None)
    return [*nodes, *extra], {str(name): column.tolist() for name, column in table.items()}


def attributes_for(nodes: list[Hashable], table: DataFrame) -> DataFrame:
    """Return the table with row i for ``nodes[i]``. Rows of other nodes are dropped."""
    import pandas as pd

    if table.index.tolist() == nodes and not any(names.plain(str(x)) in names.NODES for x in table):
        return table.reset_index(drop=True)
    return pd.DataFrame(joined(nodes, table)[1]).iloc[: len(nodes)]


def _split_off_labels(table: DataFrame, nodes: Mapping[str, int]) -> tuple[Any, DataFrame]:
    """Take the index or column with most of the nodes, from those made for labels if possible."""
    index: list[tuple[Any, list[Any]]] = [(table.index, [])]
    columns = [(column, [name]) for name, column in table.items()]
    likely = [each for each in columns if names.plain(str(each[1][0])) in names.NODES]
    is_count = is_instance(table.index, "pandas", "RangeIndex")
    for choices in (likely if is_count else index + likely), index + columns:
        matches = [len(nodes.keys() & map(as_text, labels.tolist())) for labels, _ in choices]
        if any(matches):
            labels, used = choices[matches.index(max(matches))]
            return labels, table.drop(columns=used)
    raise GraphError(
        f"Neither the index of nodes= nor any column has a node such as {next(iter(nodes))!r}. "
        "Label its rows as the edges label their ends."
    )
