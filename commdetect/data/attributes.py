"""Node attributes, as the table that a graph carries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from .graph import Graph

REVERSE_KEYED = "reverse_keyed"
"""A node with this attribute set to true has the signs of its edges flipped."""
ESTIMATED_BY = "estimated_by"
"""A graph whose nodes have this attribute set to ``ESTIMATOR`` was estimated from a questionnaire.
It is a node attribute because some file formats drop graph attributes."""
ESTIMATOR = "partial_correlation_network"
SIDE = "bipartite"

Columns = dict[str, list[Any]]
"""A value for each node or edge, by name. None stands for no value."""

_MAX_RARE = 100
SCALARS = str | Real | np.bool_ | date | None
_SECOND_SIDE = {0: False, 1: True, "0": False, "1": True, "false": False, "true": True}


def as_columns(records: Sequence[Mapping[Any, Any]], defaults: Mapping[Any, Any]) -> Columns:
    """Turn a dict for each node or edge into columns.

    Of the rare attributes (in under a tenth of the records), only the 100 most common are kept.
    Otherwise, records that each have their own attribute would need quadratic memory.
    """
    counts = Counter(chain(chain.from_iterable(records), defaults))
    rare = [name for name, count in counts.most_common() if 10 * count < len(records)]
    dropped = set(rare[_MAX_RARE:])
    columns = {}
    for name in counts:
        if name not in dropped:
            default = defaults.get(name)
            columns[str(name)] = [record.get(name, default) for record in records]
    return columns


def attribute_table(columns: Columns) -> DataFrame | None:
    """Return the columns of text, numbers and dates, which every export can hold."""
    marks = {REVERSE_KEYED, ESTIMATED_BY} if declares_questionnaire(columns) else {REVERSE_KEYED}
    if not columns.keys() - marks:
        return None
    import pandas as pd

    kept = {}
    for name, values in columns.items():
        kinds = set(map(type, values))
        if name not in marks and all(issubclass(x, SCALARS | type(pd.NA)) for x in kinds):
            has_na = type(pd.NA) in kinds
            kept[name] = [None if x is pd.NA else x for x in values] if has_na else values
    return pd.DataFrame(kept) if kept else None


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


def merged(own: DataFrame | None, given: DataFrame | None) -> DataFrame | None:
    """Return the columns of both tables. If a name is in both, ``given`` wins."""
    if given is None or not given.shape[1]:
        return own
    return given if own is None else own.drop(columns=given.columns, errors="ignore").join(given)
