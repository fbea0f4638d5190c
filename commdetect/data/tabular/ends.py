"""Finds the two columns that hold the ends of the edges, where names or values settle it."""

from __future__ import annotations

from itertools import combinations

from . import names
from .columns import Column

Ends = tuple[Column, Column]

_SELDOM_AN_END = ("id", "edge", "type")
_MOST_CANDIDATES = 30
_LEAST_TELLING_ROWS = 5


def find_ends(columns: list[Column]) -> Ends | None:
    """Choose among the columns that have no other role. None means that the user must."""
    candidates = _candidates(columns)
    likely = [column for column in candidates if _plain(column) not in _SELDOM_AN_END]
    pairs = {
        pair: (columns[pair.ends[0]], columns[pair.ends[1]])
        for pair in names.pairs([column.name or "" for column in columns])
    }
    named: dict[int, Ends] = {}
    for pair, ends in pairs.items():
        if pair.is_explicit:
            named.setdefault(pair.family, ends)
    for pair, ends in pairs.items():
        if set(ends) == set(likely[:2]):
            named.setdefault(pair.family, ends)
    if named:
        # Beside person1 and person2, from and to may be years.
        return named.get(0) or (named.popitem()[1] if len(named) == 1 else None)

    found = _by_values(candidates)
    splits_pair = found and any(len(set(found) & set(ends)) == 1 for ends in pairs.values())
    return None if splits_pair else found


def _plain(column: Column) -> str | None:
    return None if column.name is None else names.plain(column.name)


def _candidates(columns: list[Column]) -> list[Column]:
    """Leave out what can hardly be nodes, unless nothing else is there."""
    unnamed = [
        x for x in columns if _plain(x) not in (*names.TIMES, *names.ROW_NUMBERS) and x.labels
    ]
    possible = [x for x in unnamed if not (x.holds_dates or x.has_fractions)]
    if len(possible) >= 2:
        return possible
    if len(columns) == 3 and columns[0].name is None and columns[0].overlap(columns[1]):
        return columns[:2]  # Labels such as 1.1 and 1.2.
    return next((group for group in (unnamed, columns) if len(group) == 2), [])


def _by_values(candidates: list[Column]) -> Ends | None:
    """Ends share their labels. The first two columns stand unless another two share far more."""
    if not 2 <= len(candidates) <= _MOST_CANDIDATES:
        return None
    first, second, *others = candidates
    if not others:
        return first, second
    rivals = [pair for pair in combinations(candidates, 2) if _is_rival(pair, (first, second))]
    if not rivals:
        return (first, second) if _can_lead(first, second, others) else None
    for column in first, second:
        if _is_relation(column, rivals[0]):
            return _by_values([other for other in candidates if other is not column])
    source, target = rivals[0]
    n_nodes = len(source.labels | target.labels)
    passed_over = [column for column in (first, second) if column not in rivals[0]]
    are_no_nodes = all(x.counts_rows_or_time or len(x.labels) < n_nodes for x in passed_over)
    return rivals[0] if len(rivals) == 1 and are_no_nodes else None


def _is_rival(pair: Ends, leading: Ends) -> bool:
    one, other = pair
    overlap = one.overlap(other)
    if overlap <= 2 * leading[0].overlap(leading[1]):
        return False
    if not (one.is_numeric and other.is_numeric) or any(_is_relation(x, pair) for x in leading):
        return True
    # Any two columns of small numbers overlap, but ends seldom meet in a row, as those do.
    shun_each_other = 4 * one.n_equal(other) <= one.n_equal_by_chance(other)
    return overlap >= 0.5 and shun_each_other and len(one.cells) >= _LEAST_TELLING_ROWS


def _is_relation(column: Column, ends: Ends) -> bool:
    """Say whether a column is a few words that those ends never use, as in "work ana bo"."""
    are_few = column.holds_categories and len(column.labels) <= min(len(x.labels) for x in ends)
    return are_few and not any(map(column.overlap, ends))


def _can_lead(first: Column, second: Column, others: list[Column]) -> bool:
    if _plain(first) in _SELDOM_AN_END or _plain(second) in _SELDOM_AN_END:
        return False
    rest_is_numeric = all(column.is_numeric for column in others)
    if overlap := first.overlap(second):
        # Without a header the weight comes third by custom, but named columns have any order.
        is_alike = (max(x.overlap(first), x.overlap(second)) > 0.8 * overlap for x in others)
        if first.name is not None and first.is_numeric and any(is_alike):
            return False
        return rest_is_numeric or 4 * first.n_equal(second) <= len(first.cells)
    # Two kinds of node, such as users and items, share no label.
    if first.name is not None and (first.is_numeric or second.is_numeric):
        return False
    fewest = min(len(first.labels), len(second.labels))
    may_be_relation = fewest <= min(5, len(first.cells) / 5) and fewest < len(others[0].labels)
    return rest_is_numeric and not may_be_relation
