"""Two-mode data: a matrix whose rows and columns are different nodes."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Bipartite:
    """Marks a numpy, scipy or pandas matrix as the weights between two kinds of node.

    The rows are one side, such as users, and the columns the other, such as items. A DataFrame's
    labels name the nodes. Otherwise n rows are nodes 0 to n − 1, and the columns follow from n.

    Examples
    --------
    >>> import numpy as np, commdetect
    >>> graph = commdetect.as_graph(Bipartite(np.array([[1, 0, 2], [0, 1, 0]])))
    >>> graph.sides.tolist()
    [False, False, True, True, True]
    """

    matrix: Any


def both_sides(first: list[Any], second: list[Any], word: str) -> list[Hashable]:
    """Return the labels of two sides. If they share any, ``word`` goes before the second's."""
    if not set(first).isdisjoint(second):
        return both_sides(first, [f"{word} {label}" for label in second], word)
    return [*first, *second]


def is_marked(first: list[Any], second: list[Any], word: str) -> bool:
    """Say whether ``both_sides`` has put ``word`` before the labels of the second side."""
    if not second or not all(str(label).startswith(f"{word} ") for label in second):
        return False
    return not set(map(str, first)).isdisjoint(map(plain_label, second))


def plain_label(label: Hashable) -> str:
    """Return a label of the second side as text, without the word that ``both_sides`` adds."""
    return str(label).removeprefix("column ").removeprefix("target ")
