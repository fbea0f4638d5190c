"""Splits and merges the communities of a result. The others keep their ids and names."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, issparse

from ..base.errors import OptionError, first_few
from ..base.factors import Matrix, indicator
from ..base.rows import canonical, gather, shares, strongest
from ..data.outline import Outline, edges_needed
from ..results.level import Level
from ..results.result import Result
from .assembly import in_use, linked
from .pipeline import detect

Ints = NDArray[np.integer]
Move = Callable[[Ints, Ints], Ints]
"""Maps the node and community of each membership to the community that it moves to."""

# Two secondary memberships can sum to more than the main one when their communities merge. The sum
# is then capped at this fraction of the main one.
_SECONDARY_CAP = 0.99
_MAX_NAMED = 8


def split(result: Result, community: int, level: Level, options: Mapping[str, Any]) -> Result:
    """Split a community by running :func:`detect` on it. Finer levels are split to stay nested."""
    is_member = level.primary == level.number_of(community)
    parts = _parts(result, is_member, options)
    if parts.max() < 1:
        note = f"Community {community} was left whole, as nothing was found to divide it."
        can_be_forced = np.count_nonzero(parts == 0) > 1 and options["ranks"] is None
        remedy = " To split it anyway, pass ranks=2 (--ranks 2)." if can_be_forced else ""
        warnings.warn(note + remedy, stacklevel=3)
        return replace(result, notes=(*result.notes, note))

    # Other nodes may have a membership in it. That goes to the part they have most weight to.
    nearest_part = strongest(canonical(result.graph.attraction @ indicator(parts))).clip(min=0)
    parts = np.where(is_member, parts.clip(min=0), nearest_part)
    depth, levels = result.levels.index(level), list(result.levels)
    levels[: depth + 1] = [_cut(each, is_member, parts) for each in levels[: depth + 1]]
    numbers = first_few(np.unique(levels[depth].primary[is_member]), _MAX_NAMED)
    return _edited(result, levels, depth, f"community {community} was split into {numbers}")


def merge(result: Result, communities: Iterable[int], level: Level) -> Result:
    """Join communities, and at each coarser level gather them under the parent of the largest."""
    if isinstance(result.data, Outline):  # Its summary would be that of the old communities.
        raise edges_needed("Merging")
    is_list = isinstance(communities, Iterable) and not isinstance(communities, str)
    numbers = np.unique([level.number_of(each) for each in communities] if is_list else [])
    if len(numbers) < 2:
        raise OptionError(
            f"merge needs two or more different communities, such as [0, 1], not {communities!r}."
        )
    sizes = np.bincount(level.primary, minlength=level.n_communities)
    largest = ancestor = numbers[sizes[numbers].argmax()]
    is_member = np.isin(level.primary, numbers)
    depth, levels = result.levels.index(level), list(result.levels)
    levels[depth] = _joined(level, numbers, largest)
    for above in range(depth + 1, len(levels)):
        ancestor = (result.levels[above - 1].parents or [])[ancestor]
        levels[above] = _gathered(levels[above], is_member, ancestor)
    change = f"communities {first_few(numbers, _MAX_NAMED)} were merged"
    return _edited(result, levels, depth, change)


def _parts(result: Result, is_member: NDArray[np.bool_], options: Mapping[str, Any]) -> Ints:
    """Return each node's part, largest first; -1 unless it has an edge inside the community."""
    rows = np.flatnonzero(is_member)
    rows = rows[~result.data.subset(rows).isolated]
    ranks = options["ranks"]
    if ranks is not None and not (isinstance(ranks, Integral) and int(ranks) > 1):
        raise OptionError(f"ranks={ranks!r} must be the number of parts, from 2 up.")
    parts = np.full(len(is_member), -1)
    if len(rows) > 1:
        inherited = {"seed": result.seed}
        if options["method"] is None and result.options.get("directed"):
            inherited["directed"] = True
        found = detect(result.data.subset(rows), **{**inherited, **options}).best.primary
        parts[rows] = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
    return parts


def _cut(level: Level, is_member: NDArray[np.bool_], parts: Ints) -> Level:
    """Split each community that spans several parts. Its largest piece keeps its number."""
    count = level.n_communities
    sizes = indicator(level.primary[is_member], count).T @ indicator(parts[is_member])
    pieces = canonical(sizes).tocoo()
    is_new = pieces.col != strongest(canonical(sizes))[pieces.row]
    if not is_new.any():
        return level
    origins, new = pieces.row[is_new], count + np.arange(is_new.sum())
    numbers = csr_array((new, (origins, pieces.col[is_new])), pieces.shape)

    def move(nodes: Ints, communities: Ints) -> Ints:
        piece = numbers[communities, parts[nodes]]
        return np.where(piece > 0, piece, communities)

    ids, names = np.append(level.ids, level.unused_id + new - count), dict(level.given_names)
    for origin in np.unique(origins).tolist():
        if name := names.get(level.ids[origin]):
            family = ids[[origin, *new[origins == origin]]].tolist()
            names |= {lasting: f"{name} ({place})" for place, lasting in enumerate(family, 1)}
    return _moved(level, move, ids, names)


def _joined(level: Level, numbers: Ints, largest: int) -> Level:
    """Merge these communities. The union gets their lowest number, and the largest one's id."""
    target, ids = np.arange(level.n_communities), np.array(level.ids)
    target[numbers], ids[numbers[0]] = numbers[0], ids[largest]
    names = dict(level.given_names)
    if given := [names[level.ids[at]] for at in numbers if level.ids[at] in names]:
        names[level.ids[largest]] = " + ".join(dict.fromkeys(given))
    return _moved(level, lambda _, communities: target[communities], ids, names)


def _gathered(level: Level, is_member: NDArray[np.bool_], parent: int) -> Level:
    """Make ``parent`` the main community of all these nodes."""
    if (level.primary[is_member] == parent).all():
        return level

    def move(nodes: Ints, communities: Ints) -> Ints:
        return np.where(
            is_member[nodes] & (communities == level.primary[nodes]), parent, communities
        )

    return _moved(level, move, np.array(level.ids), level.given_names)


def _moved(level: Level, move: Move, ids: Ints, names: Mapping[int, str]) -> Level:
    """Return the level with its memberships moved among communities that have these ``ids``."""
    n_nodes = len(level.nodes)

    def carried(table: Matrix) -> csr_array:
        old = coo_array(table)
        return csr_array((old.data, (old.row, move(old.row, old.col))), (n_nodes, len(ids)))

    primary, cover = move(np.arange(n_nodes), level.primary), carried(level.cover)
    order = _numbering(primary, cover)
    number = np.full(len(ids), -1, dtype=np.int32)
    number[order] = np.arange(len(order))

    # New communities × the model's columns: the share of the members that came from each.
    members, to_columns = level.cover.tocoo(), indicator(level.columns, level.factor.shape[1])
    destinations = indicator(number[move(members.row, members.col)], len(order))
    sources = shares(destinations.T @ gather(to_columns, members.col))
    in_model = np.diff(sources.indptr) > 0
    factor = carried(level.factor @ to_columns.T)[:, order[in_model]]
    kept_ids, is_alone = set(ids[order].tolist()), np.bincount(primary)[primary] == 1
    return replace(
        level,
        memberships=_capped_at_primary(number[primary], carried(level.memberships)[:, order]),
        cover=canonical(cover[:, order].astype(bool)),
        primary=number[primary],
        factor=canonical(factor) if issparse(level.factor) else factor.toarray(),
        columns=np.where(in_model, np.cumsum(in_model) - 1, -1).astype(np.int32),
        loadings={
            name: table @ sources[in_model].T.toarray() for name, table in level.loadings.items()
        },
        relative_error=None,
        fitted_mixing=None,
        fitted_columns=None,
        lasting_ids=ids[order].astype(np.int64),
        ids_used=max(level.unused_id, int(ids.max()) + 1),
        given_names={lasting: name for lasting, name in names.items() if lasting in kept_ids},
        left_out=None if level.left_out is None else level.left_out & is_alone,
        edited=True,
    )


def _numbering(primary: Ints, cover: csr_array) -> Ints:
    """Return the communities that are left, by their new numbers. The last ones fill any gaps."""
    order, n_main = in_use(primary.astype(np.int32), cover), len(np.unique(primary))
    main = order[:n_main]
    places = np.arange(n_main)
    places[np.setdiff1d(places, main)] = main[main >= n_main]
    return np.concatenate([places, order[n_main:]])


def _capped_at_primary(primary: Ints, memberships: csr_array) -> csr_array:
    """Return the memberships, capped so that each node's main community is its strongest."""
    entries = memberships.tocoo()
    leads = memberships[np.arange(len(primary)), primary][entries.row]
    entries.data = np.where(entries.data > leads, _SECONDARY_CAP * leads, entries.data)
    return shares(entries)


def _edited(result: Result, levels: list[Level], depth: int, change: str) -> Result:
    where = f" at level {depth}" if len(levels) > 1 else ""
    notes = (*result.notes, f"Edited{where}: {change}.")
    return replace(result, levels=linked(levels), notes=notes, stability_tables=None)
