"""The node attributes that set each community apart."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betaln

from ..base.errors import GraphError, OptionError
from ..base.text import short
from ..data.foreign import by_node
from ..data.ids import NodeIndex
from ..data.node_tables import NodeTable

_FALSE_DISCOVERY_RATE = 0.05
# The minimum difference in shares. In a large graph, even trivial differences are significant.
_MIN_EFFECT = 0.1
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])


@dataclass(frozen=True)
class Trait:
    """An attribute value, or a range of values, that is over-represented in a community."""

    attribute: Hashable
    relation: str
    """How the attribute compares with ``value``: "=", ">" or "≤"."""
    value: Any
    inside: float
    """The share of the members that have the trait, among those whose value is not missing."""
    outside: float
    """The same share among the other nodes."""
    effect: float
    """``inside - outside``."""
    p_value: float
    """The one-sided p-value of Fisher's exact test, with the Benjamini-Hochberg correction."""

    @property
    def label(self) -> str:
        value = f"{self.value:.6g}" if isinstance(self.value, float) else short(self.value, 40)
        return f"{short(self.attribute)} {self.relation} {value}"

    def __str__(self) -> str:
        return (
            f"{self.label} ({self.inside:.0%} against {self.outside:.0%}, p = {self.p_value:.1g})"
        )


def attribute_table(given: Any, index: NodeIndex) -> pd.DataFrame:
    """Return the user's attributes with row i for node i."""
    given = by_node(given, index.nodes)
    if isinstance(given, Mapping):
        nested = all(isinstance(row, Mapping) for row in given.values())
        rows = list(given.values()) if nested else {"attribute": list(given.values())}
        given = pd.DataFrame(rows, index=pd.Index(list(given), tupleize_cols=False))
    if isinstance(given, pd.Series):
        given = given.to_frame("attribute" if given.name is None else given.name)
    if not isinstance(given, pd.DataFrame):
        raise OptionError(
            f"attributes cannot be a {type(given).__name__}. Pass a DataFrame or Series indexed "
            "by node, a dict from node to value, or names of the graph's own attributes."
        )
    try:
        table = NodeTable.of(given, index, "the attributes")
    except GraphError as error:
        raise OptionError(str(error)) from None
    for sentence in table.unmatched():
        warnings.warn(sentence, stacklevel=4)  # Points at the caller of summary().
    return table.by_node()


def find_traits(cover: csr_array, table: pd.DataFrame) -> list[tuple[Trait, ...]]:
    """Return each community's significant traits, the largest effect first."""
    tested = [_tested(cover, name, column) for name, column in table.items()]
    traits: list[list[Trait]] = [[] for _ in range(cover.shape[1])]
    if tested:
        found = pd.concat([rows for rows, _ in tested], ignore_index=True).sort_values("p_value")
        # The tests that were not worth computing count as p = 1.
        scaled = found["p_value"] * sum(n for _, n in tested) / np.arange(1, len(found) + 1)
        found["p_value"] = scaled[::-1].cummin()
        found = found[found["p_value"] <= _FALSE_DISCOVERY_RATE].sort_index()
        # Break ties for categories: a number may be no more than a row counter.
        found = found.sort_values(["effect", "ordered"], ascending=[False, True])
        # The ranges of one numeric attribute overlap, so keep only the best.
        found = found[~(found["ordered"] & found.duplicated(["community", "attribute"]))]
        columns = ["community", *(field.name for field in fields(Trait))]
        for community, *values in found[columns].itertuples(index=False):
            traits[community].append(Trait(*values))
    return [tuple(own) for own in traits]


def _tested(cover: csr_array, name: Hashable, column: pd.Series) -> tuple[pd.DataFrame, int]:
    """Return the promising pairs of a community and a value, and the number of all pairs."""
    column = (column.explode() if column.dtype == object else column).dropna().infer_objects()
    if column.dtype == object:
        column = column.map(lambda value: value if isinstance(value, Hashable) else str(value))
    ordered = column.dtype.kind in "iufmM" and column.nunique() > 2
    relations, values, marks = _marks(column, ordered, cover.shape[0])
    known = np.bincount(column.index.to_numpy(np.int64), minlength=cover.shape[0]) > 0
    n, sizes, totals = known.sum(), known @ cover, marks.sum(axis=0)

    pairs = (cover.T @ marks).tocoo()
    hits, size, total = pairs.data, sizes[pairs.row], totals[pairs.col]
    inside, outside = hits / size, (total - hits) / np.maximum(n - size, 1)
    promising = (inside - outside >= _MIN_EFFECT) & (hits > 1) & (size < n)
    rows = pd.DataFrame(
        {"community": pairs.row, "mark": pairs.col, "hits": hits, "size": size, "total": total}
        | {"inside": inside, "outside": outside, "effect": inside - outside}
    )[promising].sort_values("mark", kind="stable")
    tables = rows[["hits", "size", "total"]].drop_duplicates()
    tables["p_value"] = _hypergeometric_tail(n, *tables.to_numpy().T)
    rows = rows.merge(tables[tables["p_value"] <= _FALSE_DISCOVERY_RATE])
    rows["attribute"] = pd.Series([name] * len(rows), dtype=object)
    for field, of_mark in ("relation", relations), ("value", values):
        rows[field] = pd.Series([of_mark[at] for at in rows["mark"].tolist()], dtype=object)
    return rows.assign(ordered=ordered), len(values) * int(np.count_nonzero(sizes > 1))


def _hypergeometric_tail(n: int, hits: Any, size: Any, total: Any) -> NDArray[np.float64]:
    """Return P(X >= hits) for a hypergeometric X, where ``hits`` is above the mean.

    The terms are summed here because scipy.stats is slow to import.
    """
    misses, others, neither = size - hits, total - hits, n - size - total + hits
    first = np.exp(_log_choose(total, hits) + _log_choose(n - total, misses) - _log_choose(n, size))
    term, tail, at, more = first, first.copy(), np.arange(len(first)), 0
    while len(at):
        term = term * (misses[at] - more) * (others[at] - more)
        more += 1
        term /= (hits[at] + more) * (neither[at] + more)
        tail[at] += term
        counts = term > 1e-16 * tail[at]
        term, at = term[counts], at[counts]
    return tail


def _log_choose(n: Any, k: Any) -> Any:
    return -np.log1p(n) - betaln(n - k + 1, k + 1)


def _marks(column: pd.Series, ordered: bool, n: int) -> tuple[list[str], list[Any], csr_array]:
    """Return the relations and values to test, and a nodes × tests matrix of who meets each."""
    codes, distinct = pd.factorize(column, sort=ordered)
    nodes, counts = column.index.to_numpy(np.int64), np.bincount(codes)
    repeated = np.flatnonzero(counts > 1)
    relations, tested = ["="] * len(repeated), repeated.tolist()
    rows, columns = (
        [nodes[counts[codes] > 1]],
        [np.searchsorted(repeated, codes[counts[codes] > 1])],
    )
    for relation, cut, meets in _ranges(codes, counts) if ordered else ():
        rows.append(nodes[meets])
        columns.append(np.full(len(rows[-1]), len(tested)))
        relations.append(relation)
        tested.append(cut)
    entries = np.concatenate(rows), np.concatenate(columns)
    marks = csr_array((np.ones(len(entries[0]), dtype=bool), entries), shape=(n, len(tested)))
    return relations, distinct[tested].tolist(), marks.astype(np.float64)


def _ranges(
    codes: NDArray[np.intp], counts: NDArray[np.intp]
) -> Iterator[tuple[str, int, NDArray[np.bool_]]]:
    """Yield the ranges below and above a few quantiles.

    Unlike a test of means, a test of the counts in a range is exact for any skew or ties.
    """
    cuts = np.searchsorted(np.cumsum(counts), _QUANTILES * len(codes))
    for cut in np.unique(np.minimum(cuts, len(counts) - 2)).tolist():
        yield "≤", cut, codes <= cut
        yield ">", cut, codes > cut
