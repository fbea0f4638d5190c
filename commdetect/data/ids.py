"""Resolves the ids that a user gives to the nodes of a graph.

The two sides of a two-mode graph may share ids, as user 7 and film 7 do. The labels of the second
side then get a prefix, called a mark: the nodes are 7 and "target 7".
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import ContentError, GraphError
from .tabular import names
from .tabular.labels import appearance, as_text

SideNames = tuple[str, str]
MARKS = ("source ", "row "), ("target ", "column ")
"""The prefixes that mark an id as belonging to the first side, and to the second."""


class OwnLabels(dict[Hashable, Any]):
    """A dict whose keys are already the graph's own labels, so they need no resolving."""


class Found(NamedTuple):
    positions: NDArray[np.int32]
    """Each id's position among the nodes, or -1 if it is not a node."""
    sides: NDArray[np.bool_]
    """Marks the ids of the second side, whether or not the graph has them."""


@dataclass(frozen=True, eq=False)
class NodeIndex:
    """The labels of the nodes and, for two-mode data, their sides."""

    nodes: list[Hashable]
    sides: NDArray[np.bool_] | None = None
    side_names: SideNames | None = None

    @classmethod
    def of(cls, data: Any) -> NodeIndex:
        """Index a Graph, Views, a Result, or a list of labels."""
        data = getattr(data, "data", data) if hasattr(data, "levels") else data
        if isinstance(data, Iterable):
            nodes = list(data)
            return cls(nodes, _sides_by_marks(nodes))
        parts = [x for x in getattr(data, "views", [data]) if x.sides is not None]
        if not parts:
            return cls(data.nodes)
        sides = np.any([part.sides for part in parts], axis=0)
        if hasattr(data, "views") and (mark := cls(data.nodes, sides).mark):
            # Second-side nodes that are only in a table of features.
            sides |= _have_mark(data.nodes, mark)
        return cls(data.nodes, sides, parts[0].side_names)

    @classmethod
    def union(cls, parts: Sequence[NodeIndex]) -> NodeIndex:
        """Index the nodes of several graphs, under the labels from :func:`labelled_alike`."""
        labels = labelled_alike(parts)
        sides = dict(zip(chain(*labels), chain(*(x._sides for x in parts)), strict=True))
        if all(part.sides is None for part in parts):
            return cls(list(sides))
        side_names = next((part.side_names for part in parts if part.side_names), None)
        return cls(list(sides), np.array(list(sides.values()), dtype=bool), side_names)

    @cached_property
    def mark(self) -> str | None:
        """The prefix that ``both_sides`` put on every label of the second side, or None."""
        second = [] if self.sides is None else self.of_side(True)
        return next((x for x in MARKS[1] if second and _have_mark(second, x).all()), None)

    def of_side(self, side: bool) -> list[Hashable]:
        return list(compress(self.nodes, self._sides == side))

    def side_called(self, name: object) -> bool | None:
        """Return the side that a column's name stands for, as "movie_id" does for "movieId"."""
        if name is None or not (self.side_names or self.mark):
            return None
        for spelt in (str, _kind):
            own = list(map(spelt, self.side_names or ()))
            if own.count(spelt(name)) == 1:
                return own.index(spelt(name)) == 1
        return next((bool(at) for at, words in enumerate(MARKS) if f"{name} " in words), None)

    def count(self, ids: Iterable[Any]) -> int:
        """Count the distinct ids that are a node on either side."""
        return len(self.spellings.intersection(map(_spelling, ids)))

    @cached_property
    def spellings(self) -> set[str]:
        """Every text that a file may have for a node."""
        texts = {key for table in self._tables for key in table if isinstance(key, str)}
        if self.mark:
            texts.update(mark + as_text(node) for mark in MARKS[0] for node in self.of_side(False))
        return texts

    def locate(self, ids: Sequence[Any], side: bool | None = None, complete: bool = False) -> Found:
        """Find each id, by value or by its text. Raise if it is ambiguous which side they are on.

        Parameters
        ----------
        ids
            The ids. One with a mark, such as "target 7", is on the side that the mark names.
        side
            The side of the unmarked ids, if it is known.
        complete
            Whether every id must be a node, which rules out a side that lacks some.
        """
        first = self._on_side(ids, False)
        if self.sides is None:
            return Found(first, np.zeros(len(ids), dtype=bool))
        second = self._on_side(ids, True)
        says_first, says_second = (_have_mark(ids, marks) for marks in MARKS)
        # A real label may begin with such a word too, and then is on one side only.
        says_first &= (first >= 0) | (second < 0)
        says_second &= (second >= 0) | (first < 0)
        if side is None and (second[says_second] >= 0).any():
            # Marks are in use, as in a result's labels, so unmarked ids are on the first side.
            side = False
        if side is None and ((first >= 0) & (second >= 0)).any():
            side = self._evident_side(ids, (first, second), complete)
        sides = second >= 0 if side is None else np.full(len(ids), side)
        sides = (sides | says_second) & ~says_first
        return Found(np.where(sides, second, first), sides)

    def labels(self, ids: list[Any], name: object = None, complete: bool = False) -> list[Hashable]:
        """Return the node labels of the ids in a column called ``name``."""
        if self.sides is None:
            return ids
        return self.labels_of(ids, self.locate(ids, self.side_called(name), complete))

    def labels_of(self, ids: list[Any], found: Found, beside: Iterable[Any] = ()) -> list[Hashable]:
        """Return each id's node label.

        An unknown id gets a mark if it would clash with a node or with a label in ``beside``.
        """
        taken = {*self.nodes, *beside} if (found.positions < 0).any() else set()
        marks = MARKS[0][0], self.mark or MARKS[1][0]
        return [
            self.nodes[at] if at >= 0 else f"{marks[side]}{id}" if id in taken else id
            for id, at, side in zip(ids, *(each.tolist() for each in found), strict=True)
        ]

    def sided(self, ids: list[Any], id_names: Iterable[object]) -> NodeIndex:
        """Index the ids of a table or one-mode graph, with the labels and sides they have here."""
        called = {self.side_called(name) for name in id_names} - {None}
        positions, sides = self.locate(ids, called.pop() if len(called) == 1 else None)
        labels = [self.nodes[at] if at >= 0 else x for x, at in zip(ids, positions, strict=True)]
        return NodeIndex(labels, sides)

    def clashes_with(self, other: NodeIndex) -> bool:
        """Whether a label is on one side here, and on the opposite one there."""
        return any(not set(self.of_side(x)).isdisjoint(other.of_side(not x)) for x in (False, True))

    def require_same_kinds(self, other: NodeIndex) -> None:
        """Refuse sides with other names where ids are shared: tag 7 would pass for film 7."""
        ours, theirs = self.side_names, other.side_names
        if not (self.mark and ours and theirs) or any(map(_are_generic, (ours, theirs))):
            return
        if list(map(_kind, ours)) != list(map(_kind, theirs)):
            raise GraphError(
                f"Its sides are {theirs}, but another view's are {ours}. If they are the same "
                "kinds of node, give the columns the same names. If not, give each kind labels of "
                "its own, such as 'film 7' and 'tag 7'."
            )

    def own_labels(self, texts: list[Any], name: object) -> list[Hashable]:
        """Return a file's ids as node labels, with marks wherever their side could be ambiguous."""
        try:
            found = self.locate(texts, self.side_called(name))
        except GraphError as error:
            raise ContentError(str(error)) from None
        labels = self.labels_of(texts, found)
        if not self.mark or (found.positions[found.sides] >= 0).any():
            return labels
        return [f"source {x}" if self.position(x, True) >= 0 else x for x in labels]

    def joined(self, ids: list[Any], found: Found) -> NodeIndex:
        """Return the index with the ids that were not found as further nodes, each on its side."""
        is_new = found.positions < 0
        new = NodeIndex(list(compress(ids, is_new)), found.sides[is_new])
        if self.sides is None:
            return NodeIndex([*self.nodes, *new.nodes])
        ours, theirs = labelled_alike([self, new], are_two_kinds=True)
        return NodeIndex(ours + theirs, np.append(self.sides, new._sides), self.side_names)

    def _evident_side(self, ids: Sequence[Any], found: tuple[Any, Any], complete: bool) -> bool:
        """Return the side that has all these ids, and no others unless ``complete``; or raise."""
        fits = [
            at.min() >= 0 and (complete or len(np.unique(at)) == len(self.of_side(bool(side))))
            for side, at in enumerate(found)
        ]
        if fits[0] != fits[1]:
            return bool(fits[1])
        twin = ids[((found[0] >= 0) & (found[1] >= 0)).argmax()]
        first, second = self.side_names or ("source", "target")
        raise GraphError(
            f"Both sides of the graph have an id {twin!r}, so it is ambiguous. Name the column or "
            f"index of the ids {first!r} or {second!r}, or write each as 'source {twin}' for the "
            f"first side or 'target {twin}' for the second."
        )

    def position(self, id: Hashable, side: bool) -> int:
        """Return the position of the node with this id on this side, or -1."""
        table = self._tables[side]
        if id in table:
            return table[id]
        text = _spelling(id)
        return table.get(text, -1 if self.sides is None else table.get(bare(text, side), -1))

    def _on_side(self, ids: Sequence[Any], side: bool) -> NDArray[np.int32]:
        return np.array([self.position(id, side) for id in ids], dtype=np.int32)

    @cached_property
    def _tables(self) -> list[dict[Hashable, int]]:
        """For each side, a node's position by its label, its text, and that without a mark."""
        tables = []
        for side in (False, True):
            nodes, at = self.of_side(side), np.flatnonzero(self._sides == side).tolist()
            texts = list(map(_spelling, nodes))
            unmarked = [bare(text, side) for text in texts] if side and self.mark else []
            pairs = (zip(keys, at, strict=False) for keys in (unmarked, texts, nodes))
            tables.append(dict(chain(*pairs)))
        return tables

    @property
    def _sides(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.nodes), dtype=bool) if self.sides is None else self.sides


def index_name(table: Any) -> Hashable:
    """Return what a Series or DataFrame calls its ids, and None for anything else."""
    return getattr(getattr(table, "index", None), "name", None)


def bare(label: Hashable, side: bool = True) -> Any:
    """Return a label without the mark of its side."""
    is_marked = isinstance(label, str) and label.startswith(MARKS[side])
    return str(label).partition(" ")[2] if is_marked else label


def labelled_alike(parts: Sequence[NodeIndex], are_two_kinds: bool = False) -> list[list[Hashable]]:
    """Return each graph's labels, with marks in all of the graphs if any of them needs marks.

    Equal labels on opposite sides of two graphs are two nodes only if the sides ``are_two_kinds``,
    or if all graphs give them the same specific names, such as user and film.
    """
    mark = next((part.mark for part in parts if part.mark), None)
    named = {part.side_names for part in parts if part.side_names}
    if len(named) == 1 and not _are_generic(next(iter(named))):
        are_two_kinds = True
    if mark is None and are_two_kinds:
        firsts = set(chain.from_iterable(part.of_side(False) for part in parts))
        mark = None if all(firsts.isdisjoint(x.of_side(True)) for x in parts) else MARKS[1][0]
    if mark is None:
        return [part.nodes for part in parts]
    for first, second in named:
        if any(_kind(first) == _kind(other[1]) != _kind(second) for other in named):
            raise GraphError(
                f"{first!r} is the first side of one graph and the second of another, so their "
                "ids cannot be matched. Put the columns in the same order, or give each kind of "
                "node labels of its own, such as 'user 7' and 'item 7'."
            )
    return [
        [f"{mark}{bare(x)}" if side else x for x, side in zip(part.nodes, part._sides, strict=True)]
        for part in parts
    ]


def _are_generic(side_names: SideNames) -> bool:
    """Whether the sides have names such as source and target, or 0 and 1, that describe nothing."""
    return names.names_ends(side_names) or all(map(str.isdigit, side_names))


def _spelling(label: object) -> str:
    return appearance(as_text(label).strip())


def _kind(name: object) -> str:
    """Return what "movieId", "Movies" and Neo4j's ":END_ID(Movie)" have in common."""
    return names.plain(names.id_space(str(name)) or str(name)).removesuffix("s")


def _have_mark(labels: Sequence[Any], marks: str | tuple[str, ...]) -> NDArray[np.bool_]:
    return np.array([isinstance(x, str) and x.startswith(marks) for x in labels], dtype=bool)


def _sides_by_marks(nodes: list[Hashable]) -> NDArray[np.bool_] | None:
    """Infer the sides from labels alone, which needs a pair such as 7 and "target 7"."""
    sides = _have_mark(nodes, MARKS[1])
    twins = set(map(bare, compress(nodes, sides)))
    return sides if twins and not twins.isdisjoint(map(as_text, compress(nodes, ~sides))) else None
