"""The options that apply to any method: direction, limits on size, and known labels."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from ..base.errors import GraphError, OptionError, first_few
from ..base.rows import canonical
from ..base.wording import counted
from ..data.context import Constraints
from ..data.foreign import by_node
from ..data.ids import NodeIndex, OwnLabels, index_name
from ..data.tabular.labels import NO_LABELS
from ..plugin.contracts import Component
from ..results.level import Level

CONSTRAINTS = ("min_size", "max_size", "known")
# scikit-learn gives an unlabelled sample -1, which a file has as text.
_UNLABELLED = {-1, "-1", "-1.0", *NO_LABELS}


class Demands(Component):
    """The options that apply to any method. A method that cannot honour one refuses to run."""

    kind = "option of"
    name = "detect"

    directed: bool = False
    min_size: int | None = Field(default=None, ge=1)
    max_size: int | None = Field(default=None, ge=1)
    known: dict[Any, Any] | None = None

    @field_validator("known", mode="plain")
    @classmethod
    def _as_own_labels(cls, known: Any) -> Any:
        return OwnLabels(known) if known else None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self if value}

    def constraints(self, nodes: list[Hashable]) -> Constraints:
        """Return the size limits and the known labels as numbers. Raise if they conflict."""
        if self.min_size and self.max_size and self.min_size > self.max_size:
            raise OptionError(f"min_size={self.min_size} is above max_size={self.max_size}.")
        known = None if self.known is None else _numbered(self.known, nodes)
        if known is not None and self.max_size:
            counts = np.bincount(known + 1)[1:]
            if counts.max() > self.max_size:
                raise OptionError(
                    f"{counts.max()} nodes are known to be {self._labels[counts.argmax()]!r}, "
                    f"which max_size={self.max_size} cannot hold. Raise max_size, or label fewer "
                    "nodes."
                )
        return Constraints(self.min_size, self.max_size, known)

    def named(
        self, level: Level, known: NDArray[np.int32] | None, earlier: Mapping[Hashable, Hashable]
    ) -> Level:
        """Return the level with each known label as the name of its community.

        An existing name that is not among the ``earlier`` known labels was set by the user, and is
        kept.
        """
        if known is None:
            return level
        holder = np.empty(known.max() + 1, dtype=np.intp)
        holder[known[known >= 0]] = level.primary[known >= 0]
        names = {level.ids[at]: str(label) for at, label in zip(holder, self._labels, strict=True)}
        labels = set(map(str, earlier.values()))
        by_hand = {at: name for at, name in level.given_names.items() if name not in labels}
        return replace(level, given_names={**level.given_names, **names, **by_hand})

    def capped(self, level: Level, rows: NDArray[np.int32]) -> Level:
        """Drop the weakest secondary members of the communities that exceed ``max_size``.

        Ties are broken by the nodes' ``rows`` in the model, so the order of the input does not
        matter.
        """
        if not self.max_size or np.bincount(level.cover.indices).max(initial=0) <= self.max_size:
            return level
        members = level.cover.tocoo()
        is_main = level.primary[members.row] == members.col
        strengths = level.memberships[members.row, members.col]
        order = np.lexsort((rows[members.row], -strengths, ~is_main, members.col))
        places = np.arange(len(order)) - np.searchsorted(members.col[order], members.col[order])
        members.data = members.data.copy()
        members.data[order[(places >= self.max_size) & ~is_main[order]]] = 0
        return replace(level, cover=canonical(members))

    def unmet(self, level: Level) -> list[str]:
        """Return a sentence for each limit on size that some community had to break."""
        sizes, notes = np.bincount(level.primary), []
        span = f"{self.min_size} " + (f"to {self.max_size}" if self.max_size else "or more")
        limits = (
            (
                sizes < (self.min_size or 0),
                f"below min_size={self.min_size}, in a connected component that cannot be divided "
                f"into communities of {span} nodes{' by the known labels' if self.known else ''}",
            ),
            (
                sizes > (self.max_size or np.inf),
                f"above max_size={self.max_size}, to hold known nodes without edges",
            ),
        )
        for broken, why in limits:
            if broken.any():
                firsts = np.unique(level.primary, return_index=True)[1][broken]
                holders = first_few((repr(level.nodes[at]) for at in firsts), 5)
                count = counted(len(firsts), "community is", "communities are")
                notes.append(f"{count} {why}: see the nodes {holders}.")
        return notes

    @property
    def _labels(self) -> list[Hashable]:
        return list(dict.fromkeys((self.known or {}).values()))


def known_labels(known: Any, index: NodeIndex) -> OwnLabels:
    """Return the user's dict or Series by the graph's own labels, without the unlabelled nodes."""
    if isinstance(known, OwnLabels):
        return known
    known = by_node(known, index.nodes)
    if not hasattr(known, "items"):
        raise OptionError("known must be a dict or Series from nodes to labels.")
    import pandas as pd

    given = dict(known.items())
    if not all(isinstance(label, Hashable) for label in given.values()):
        raise OptionError("In known, give each node one label, such as a text or a number.")
    try:
        nodes = index.labels(list(given), index_name(known), complete=True)
    except GraphError as error:
        raise OptionError(f"In known: {error}") from None
    if {label for label in given.values() if not pd.isna(label)} == {-1, 1}:
        warnings.warn("In known, -1 means no label. If it is a class, rename it.", stacklevel=2)
    pairs = zip(nodes, given.values(), strict=True)
    return OwnLabels((node, x) for node, x in pairs if not (pd.isna(x) or x in _UNLABELLED))


def _numbered(known: Mapping[Hashable, Hashable], nodes: list[Hashable]) -> NDArray[np.int32]:
    number = {label: at for at, label in enumerate(dict.fromkeys(known.values()))}
    numbers = np.array([number[known[node]] if node in known else -1 for node in nodes], np.int32)
    if np.count_nonzero(numbers >= 0) < len(known):
        unknown = first_few(map(repr, known.keys() - set(nodes)), 3)
        raise OptionError(
            f"known has nodes that the graph lacks: {unknown}. The graph's are like "
            f"{nodes[:3]}. Use the same labels, of the same type, or leave those nodes out."
        )
    return numbers
