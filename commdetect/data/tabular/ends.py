"""Finds the two columns that hold the ends of the edges, where names or values settle it."""

from __future__ import annotations

from itertools import combinations

from . import names
from .columns import Column

Ends = tuple[Column, Column]

_SELDOM_AN_END = ("id", "edge", "type")
_MOST_CANDIDATES = 30
TELLING_ROWS, TELLING_LABELS = 5, 10
"""With fewer, a pattern in a column may well be chance."""


def find_ends(columns: list[Column]) -> Ends | None:
    """Choose among the columns that have no other role. None means that the user must."""
    candidates = _candidates(columns)
    first_two = [x for x in candidates if x.plain_name not in _SELDOM_AN_END][:2]
    pairs = {
        pair: (columns[pair.ends[0]], columns[pair.ends[1]])
        for pair in names.pairs([column.name or "" for column in columns])
    }
    named = {x.family: ends for x, ends in pairs.items() if set(ends) == set(first_two)}
    named |= {x.family: ends for x, ends in reversed(pairs.items()) if x.is_explicit}
    if names.SOURCE_AND_TARGET in named:
        return named[names.SOURCE_AND_TARGET]
    if named:
        ends, *others = named.values()
        # Beside two more columns, from and to may say when.
        are_times = len(columns) > 3 and all(x.holds_dates or x.may_hold_times for x in ends)
        return None if others or are_times else ends

    found = _by_values(candidates)
    if found is None or any(len(set(found) & set(ends)) == 1 for ends in pairs.values()):
        return None
    are_copies = found[0].cells == found[1].cells and len(found[0].cells) >= TELLING_ROWS
    return None if are_copies else found


def _candidates(columns: list[Column]) -> list[Column]:
    """Leave out what can hardly be nodes, unless nothing else is there."""
    unnamed = [x for x in columns if x.labels and x.plain_name not in names.TIMES_AND_ROWS]
    possible = [x for x in unnamed if not (x.holds_dates or x.has_fractions)]
    if len(possible) >= 2:
        return possible
    if len(columns) == 3 and columns[0].name is None and columns[0].overlap(columns[1]):
        return columns[:2]  # Labels such as 1.1 and 1.2.
    return next((group for group in (unnamed, columns) if len(group) == 2), [])


def _by_values(candidates: list[Column]) -> Ends | None:
    """The ends are the two columns that share far more labels than any other two.

    Failing that, they are the first two, if the columns after them can only be amounts.
    """
    if not 2 <= len(candidates) <= _MOST_CANDIDATES:
        return None
    first, second, *others = candidates
    if not others:
        return first, second
    for at in 0, 1:
        if _is_relation(candidates[at], candidates[1 - at], others[0]):
            return _by_values(candidates[:at] + candidates[at + 1 :])
    if _may_count_rows(first, second, others[0]):
        is_clear = second.n_shared(others[0]) >= TELLING_LABELS and _are_alike(second, others[0])
        return _by_values(candidates[1:]) if is_clear else None

    leading, *pairs = combinations(candidates, 2)
    pairs = [leading, *(pair for pair in pairs if _are_alike(*pair))]
    best, *rest = sorted(pairs, key=lambda pair: -pair[0].n_shared(pair[1]))
    is_clear = all(best[0].n_shared(best[1]) > 2 * one.n_shared(other) for one, other in rest)
    if is_clear and best != leading:
        return best if all(_is_no_end(x, best) for x in set(leading) - set(best)) else None
    # Without a header the weight comes third by custom, but named columns have any order.
    is_customary = first.name is None and first.overlap(second) > 0
    return leading if (is_clear or is_customary) and _can_lead(first, second, others) else None


def _are_alike(one: Column, other: Column) -> bool:
    """Say whether two columns draw on the same labels, as the ends of edges do."""
    if not (one.is_numeric and other.is_numeric):
        return one.overlap(other) > 0
    # Any two columns of small numbers overlap, but ends seldom meet in a row, as those do.
    shun_each_other = 4 * one.n_equal(other) <= one.n_equal_by_chance(other)
    return one.overlap(other) >= 0.5 and shun_each_other and len(one.cells) >= TELLING_ROWS


def _is_no_end(column: Column, ends: Ends) -> bool:
    """Say whether a column may be passed over for two later ones."""
    if any(map(column.overlap, ends)) and ends[0].n_shared(ends[1]) < TELLING_LABELS:
        return False
    return column.rises or len(column.labels) < len(ends[0].labels | ends[1].labels)


def _is_relation(column: Column, *ends: Column) -> bool:
    """Say whether a column is a few words that two ends never use, as in "work ana bo"."""
    are_few = column.holds_categories and len(column.labels) <= min(len(x.labels) for x in ends)
    is_apart = not any(map(column.overlap, ends))
    return are_few and is_apart and ends[0].n_shared(ends[1]) > 0


def _may_count_rows(first: Column, second: Column, third: Column) -> bool:
    """Row numbers before numbered nodes look just like a tree with whole weights."""
    counts = first.rises and len(first.labels) == len(first.cells) >= TELLING_ROWS
    repeats = len(second.labels) < len(second.cells)
    return counts and repeats and second.is_numeric and third.overlap(second) > 0


def _can_lead(first: Column, second: Column, others: list[Column]) -> bool:
    if first.plain_name in _SELDOM_AN_END or second.plain_name in _SELDOM_AN_END:
        return False
    has_header, rest_is_numeric = first.name is not None, all(x.is_numeric for x in others)
    if overlap := first.overlap(second):
        overlaps = (end.overlap(x) for x in others for end in (first, second))
        if has_header and max(overlaps) > 0.8 * overlap:
            return False
        return rest_is_numeric or 4 * first.n_equal(second) <= len(first.cells)
    # Two kinds of node, such as users and items, share no label.
    if not (first.is_numeric or second.is_numeric):
        return rest_is_numeric
    fewest = min(len(first.labels), len(second.labels))
    may_be_relation = fewest <= min(5, len(first.cells) / 5) and fewest < len(others[0].labels)
    return rest_is_numeric and not (has_header or may_be_relation)
