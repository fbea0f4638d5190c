"""Known communities, in whatever form the user has them, aligned with a result's nodes."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..base.errors import OptionError
from ..base.factors import Matrix, indicator
from ..base.memory import without_collection
from ..base.rows import canonical, gather, shares, strongest
from ..data.convert import node_labels, require_distinct
from ..data.foreign import by_node
from ..data.ids import NodeIndex, index_name, labelled_alike
from ..data.kinds import is_instance
from ..data.tabular.labels import NO_LABELS
from ..data.tabular.names import NODES, plain
from .level import Level
from .result import Result

_FORMS = (
    "Pass a list of groups of nodes, a dict or Series from node to label, a Result, "
    "an igraph clustering, or a nodes × communities matrix."
)


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """Known communities (a ground truth). They may overlap, and may leave nodes out."""

    nodes: list[Hashable]
    labelled: NDArray[np.bool_]
    """Whether each node has a known community. Only these nodes should be scored."""
    cover: csr_array
    """Nodes × communities; 1 where the node is a member."""
    primary: NDArray[np.int32]
    """Each node's main community; -1 if it has none, or belongs to several equally."""
    factor: Matrix
    """The matrix or model factor that was given; else each node split evenly over its groups."""
    graded: bool = False
    """Whether ``factor`` was given, and not derived from groups."""
    labels: list[Hashable] | None = None
    """The user's label for each column of ``cover``, or None."""
    modelled: bool = False
    """Whether ``factor`` is the fitted factor of another result."""

    @classmethod
    def of(cls, truth: Any, nodes: Any) -> Truth:
        """Return known communities as a Truth with a row for each node.

        Parameters
        ----------
        truth
            Any form that :func:`evaluate` takes.
        nodes
            The labels, in the order of the rows; or a Graph or Views, which know their sides too.
        """
        index = NodeIndex.of(nodes)
        nodes = index.nodes
        truth = _indexed_by_node(by_node(truth, nodes), index)
        own = _parsed(truth, nodes)
        if not own.labelled.any():
            raise OptionError(f"The truth labels no node. {_FORMS}")
        keys = nodes
        if isinstance(truth, Result):
            keys, theirs = labelled_alike([index, NodeIndex.of(truth)])
            own = replace(own, nodes=theirs)
        elif own.nodes != nodes or index_name(truth) is not None:
            own = replace(own, nodes=index.labels(own.nodes, index_name(truth)))
        if own.nodes != keys and set(keys).isdisjoint(own.nodes):
            # A text file has "7" where a typed table has 7.
            own = replace(own, nodes=index.labels_of(own.nodes, index.locate(own.nodes)))
        if own.nodes == keys:
            return replace(own, nodes=nodes)
        position = {node: at for at, node in enumerate(own.nodes) if own.labelled[at]}
        rows = np.array([position.get(node, -1) for node in keys], dtype=np.int32)
        found = rows >= 0
        if found.sum() < len(position):
            _report_unknown_nodes(list(position), keys)
        primary = np.where(found, own.primary[rows], -1).astype(np.int32)
        factor = gather(own.factor, rows)
        if not own.graded:
            factor = factor[:, factor.sum(axis=0) > 0]
        cover = canonical(gather(own.cover, rows))
        return cls(nodes, found, cover, primary, factor, own.graded, own.labels, own.modelled)

    @property
    def is_partition(self) -> bool:
        """Whether every labelled node has one main community."""
        return bool((self.primary[self.labelled] >= 0).all())

    def __repr__(self) -> str:
        return f"<Truth: {self.labelled.sum():,} of {len(self.nodes):,} nodes labelled>"


def _parsed(truth: Any, nodes: list[Hashable]) -> Truth:
    """Return the truth on its own nodes."""
    if isinstance(truth, Truth):
        return truth
    if isinstance(truth, Result | Level):
        level = truth.best if isinstance(truth, Result) else truth
        everyone = np.ones(len(level.nodes), dtype=bool)
        parts = level.nodes, everyone, level.cover, level.primary, level.factor
        return Truth(*parts, graded=True, modelled=True)
    is_matrix = issparse(truth) or (isinstance(truth, np.ndarray) and truth.ndim == 2)
    if is_matrix or is_instance(truth, "pandas", "DataFrame"):
        return _from_table(truth, nodes)
    return _from_collection(truth, nodes)


def _from_table(table: Any, nodes: list[Hashable]) -> Truth:
    if is_instance(table, "pandas", "DataFrame"):
        return _from_frame(table, nodes)
    if isinstance(table, np.ndarray) and table.shape[1] == 1 and _holds_labels(table):
        return _from_items(table.ravel().tolist(), nodes)
    return _from_matrix(table, nodes)


def _from_collection(truth: Any, nodes: list[Hashable]) -> Truth:
    if isinstance(truth, Mapping):
        _refuse_named_groups(truth, nodes)
    if isinstance(truth, Mapping) or is_instance(truth, "pandas", "Series"):
        return _from_labels(truth.items())
    if is_instance(truth, "igraph", "Clustering") or is_instance(truth, "igraph", "Cover"):
        names = node_labels(truth.graph) if hasattr(truth, "graph") else range(truth.n)
        return _from_pairs((names[at], group) for group, ats in enumerate(truth) for at in ats)
    if not _is_collection(truth):
        hint = (
            "Read a file with commdetect.read_truth. " if isinstance(truth, str | PathLike) else ""
        )
        raise OptionError(f"truth={truth!r} holds no communities. {hint}{_FORMS}")
    return _from_items(truth, nodes)


def _from_items(truth: Any, nodes: list[Hashable]) -> Truth:
    """Read groups of nodes, or a label for each node in order."""
    items = truth.tolist() if isinstance(truth, np.ndarray) else list(truth)
    if all(map(_is_collection, items)):
        return _from_groups(items, nodes)
    if len(items) != len(nodes) or isinstance(truth, set | frozenset):
        raise OptionError(
            f"The truth's {len(items):,} items are neither groups of nodes nor a sequence with "
            f"a label for each of the {len(nodes):,} nodes. {_FORMS}"
        )
    return _from_labels(zip(nodes, items, strict=True))


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _holds_labels(column: NDArray[Any]) -> bool:
    return column.dtype.kind != "f" or not (column % 1 > 0).any()


def _from_groups(groups: list[Any], nodes: list[Hashable]) -> Truth:
    """Build a truth from groups of nodes. A list of lists may also be a membership matrix."""
    widths = {len(group) if isinstance(group, list | tuple) else 0 for group in groups}
    is_table = len(groups) > 2 and len(widths) == 1 and min(widths) > 1
    if is_table and len(groups) == len(nodes):
        cells = (cell for group in groups for cell in group)
        if all(isinstance(cell, Real) and 0 <= float(cell) <= 1 for cell in cells):
            return _from_matrix(np.array(groups), nodes)
    truth = _from_pairs((node, at) for at, group in enumerate(groups) for node in group)
    if is_table and widths == {2}:
        firsts, seconds = map(set, zip(*groups, strict=True))
        if len(firsts) == len(groups) > len(seconds):
            raise OptionError(
                f"The truth seems to hold (node, label) pairs, such as {groups[0]!r}. "
                "Pass dict(truth), or if they are communities, make each a set."
            )
    return truth


@without_collection()
def _from_labels(labels: Iterable[tuple[Hashable, Any]]) -> Truth:
    from pandas import isna

    labels = list(labels)
    if {type(value) for _, value in labels} <= {int, str}:  # A fast path for the usual labels.
        return _from_pairs(pair for pair in labels if pair[1] not in NO_LABELS)
    return _from_pairs(
        (node, label)
        for node, value in labels
        for label in (value if _is_collection(value) else [value])
        if isna(label) is not True and label not in NO_LABELS
    )


def _from_pairs(pairs: Iterable[tuple[Hashable, Hashable]]) -> Truth:
    """Build a truth from (node, community) pairs."""
    row_of: dict[Hashable, int] = {}
    column_of: dict[Hashable, int] = {}
    rows, columns = [], []
    try:
        for node, community in pairs:
            rows.append(row_of.setdefault(node, len(row_of)))
            columns.append(column_of.setdefault(community, len(column_of)))
    except TypeError as error:
        raise OptionError(f"The truth is nested too deeply ({error}). {_FORMS}") from None
    if not rows:
        raise OptionError(f"The truth labels no node. {_FORMS}")
    cover = canonical(csr_array((np.ones(len(rows)), (rows, columns))).astype(bool))
    everyone = np.ones(len(row_of), dtype=bool)
    return Truth(
        list(row_of), everyone, cover, _sole_strongest(cover), shares(cover), labels=list(column_of)
    )


def _from_frame(frame: Any, nodes: list[Hashable]) -> Truth:
    if frame.shape[1] == 1:
        return _from_labels(frame.iloc[:, 0].items())
    truth = _from_matrix(frame.to_numpy(), require_distinct(frame.index.tolist(), "row label"))
    return replace(truth, labels=frame.columns.tolist())


def _indexed_by_node(truth: Any, index: NodeIndex) -> Any:
    """Return a frame of nodes and their labels as a Series, and anything else as it is."""
    if not is_instance(truth, "pandas", "DataFrame") or truth.shape[1] == 1:
        return truth
    listing = [name for name, column in truth.items() if _lists_nodes(column, index)]
    listing = [name for name in listing if plain(str(name)) in NODES] or listing
    if not listing:
        return truth
    labels = truth.set_index(listing[0])
    if len(listing) == labels.shape[1] == 1 and _holds_labels(labels.to_numpy()):
        return labels.iloc[:, 0]
    raise OptionError(
        f"The truth's column {listing[0]!r} holds nodes, not membership strengths. Pass it with "
        f"one column of labels, or a Series: truth.set_index({listing[0]!r})[label_column]."
    )


def _lists_nodes(column: Any, index: NodeIndex) -> bool:
    if column.name == "node":
        return True
    if column.dtype.kind in "bf":
        return False
    return index.count(column.tolist()) > max(2, min(len(column), len(index.nodes)) / 2)


def _from_matrix(matrix: Any, nodes: list[Hashable]) -> Truth:
    if matrix.ndim != 2 or matrix.shape[0] != len(nodes) or matrix.shape[1] < 1:
        raise OptionError(
            f"A truth matrix needs a row for each of the {len(nodes):,} nodes and a column for "
            f"each community, but has shape {matrix.shape}. {_FORMS}"
        )
    try:
        factor = canonical(matrix.astype(np.float64))
    except (TypeError, ValueError) as error:
        raise OptionError(f"A truth matrix must hold numbers ({error}). {_FORMS}") from None
    entries = factor.tocoo()
    bad = ~np.isfinite(entries.data) | (entries.data < 0)
    if bad.any():
        at = bad.argmax()
        raise OptionError(
            f"The truth gives node {nodes[entries.row[at]]!r} the strength {entries.data[at]:g}. "
            "Make every strength a finite number from 0 up."
        )
    cover, primary = canonical(factor.astype(bool)), _sole_strongest(factor)
    return Truth(nodes, np.diff(cover.indptr) > 0, cover, primary, factor, graded=True)


def _sole_strongest(matrix: csr_array) -> NDArray[np.int32]:
    """Return the column of each row's largest entry, or -1 for a tie or an empty row."""
    first = strongest(matrix)
    rest = matrix - matrix.multiply(indicator(first, matrix.shape[1]))
    tied = rest.max(axis=1).toarray() == matrix.max(axis=1).toarray()
    return np.where(tied, -1, first).astype(np.int32)


def _refuse_named_groups(truth: Mapping[Any, Any], nodes: list[Hashable]) -> None:
    """Refuse {community: members}, which can be misread as {node: labels} if nodes are numbers."""
    if not all(map(_is_collection, truth.values())):
        return
    inside = {item for value in truth.values() for item in value if isinstance(item, Hashable)}
    if len(inside.intersection(nodes)) > 2 * len(truth):
        raise OptionError(
            "A dict as the truth must map each node to its labels, but this one seems to map "
            "each community to its nodes. Pass list(truth.values())."
        )


def _report_unknown_nodes(named: list[Hashable], nodes: list[Hashable]) -> None:
    known = set(nodes)
    unknown = [node for node in named if node not in known]
    if len(unknown) < len(named):
        warnings.warn(
            f"The graph lacks {len(unknown):,} of the truth's {len(named):,} nodes, such as "
            f"{unknown[0]!r}. They are not scored.",
            stacklevel=4,
        )
        return
    raise OptionError(
        f"No node of the truth is in the graph: the truth has {named[:3]!r} "
        f"and the graph has {nodes[:3]!r}. Use the same labels."
    )
