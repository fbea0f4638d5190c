"""The order of communities and nodes, which all pictures share."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.errors import OptionError
from ..results.level import Level
from ..results.result import Result

Indices: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]


def require_result(result: object) -> Result:
    if not isinstance(result, Result):
        raise OptionError(
            f"Figures and reports show a Result of commdetect.detect, not {type(result).__name__}."
        )
    return result


def depth_of(result: Result, level: int | None) -> int:
    """Return the index, from 0 up, of a level as the user named it."""
    return require_result(result).levels.index(result.level(level))


def sizes_of(level: Level) -> Indices:
    """Return the number of nodes that have each community as their main one."""
    return np.bincount(level.primary, minlength=level.n_communities)


def largest_first(values: Indices | Floats) -> Indices:
    return np.argsort(-values, kind="stable")


def rank_within(groups: Indices, values: Indices | Floats) -> Indices:
    """Return each entry's rank in its group: 0 for the largest value, and ties in order."""
    order = np.lexsort((-values, groups))
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def strongest_in_rows(matrix: csr_array, count: int) -> csr_array:
    """Return the matrix with only the ``count`` entries of largest magnitude in each row."""
    if np.diff(matrix.indptr).max(initial=0) <= count:
        return matrix
    entries = matrix.tocoo()
    kept = rank_within(entries.row, np.abs(entries.data)) < count
    return csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), matrix.shape)


def community_places(result: Result) -> list[Indices]:
    """Return each community's place in its level: beside its siblings, the largest first."""
    places: list[Indices] = []
    for level in reversed(result.levels):
        family = places[0][level.parents] if level.parents else np.zeros(level.n_communities)
        places.insert(0, np.argsort(np.lexsort((-sizes_of(level), family))))
    return places


def main_communities(result: Result, depth: int, limit: int) -> Indices:
    """Return the ``limit`` largest communities of a level, in the order of their places."""
    chosen = largest_first(sizes_of(result.levels[depth]))[:limit]
    return chosen[np.argsort(community_places(result)[depth][chosen])]


def node_order(result: Result, depth: int, *, nested: bool = True) -> Indices:
    """Return the nodes by community, by finer community if ``nested``, then by membership."""
    level, places = result.levels[depth], community_places(result)
    entries = level.memberships.tocoo()
    own = entries.col == level.primary[entries.row]
    share = np.bincount(entries.row[own], entries.data[own], minlength=len(level.nodes))
    keys = [places[at][result.levels[at].primary] for at in range(depth + 1)]
    return np.lexsort((-share, *(keys if nested else keys[-1:])))
