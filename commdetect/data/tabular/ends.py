"""Finds the source and target columns of an edge table, from their names or values."""

from __future__ import annotations

from itertools import combinations

from . import names
from .columns import SAMPLE_ROWS, Column

Ends = tuple[Column, Column]

_SELDOM_AN_END = ("id", "edge", "type")
_MAX_CANDIDATES = 30
_MIN_OVERLAP = 0.5
# With fewer rows or distinct labels than these, a pattern in a column may be chance.
MIN_EVIDENCE_ROWS = 5
MIN_EVIDENCE_LABELS = 10


def find_ends(columns: list[Column]) -> Ends | None:
    """Return the source and target among these columns, or None if the user must choose."""
    candidates = _candidates(columns)
    unnamed = [x for x in columns if x.name is None and x.labels and not x.holds_dates]
    unnamed = [x for x in unnamed if not _is_relation(x, unnamed)]
    if len(unnamed) > 2 and all(x.is_numeric for x in unnamed):
        first, second, *later = unnamed
        rival = next((x for x in later if x in candidates), None)
        is_doubtful = rival is not None and _contradicts_usual_order(first, second, rival)
        return None if is_doubtful or not {first, second} <= set(candidates) else (first, second)
    return _by_names_or_values(columns, candidates)


def _by_names_or_values(columns: list[Column], candidates: list[Column]) -> Ends | None:
    header = [column.name or "" for column in columns]
    pairs = {x: (columns[x.ends[0]], columns[x.ends[1]]) for x in names.pairs(header)}
    first_two = [x for x in candidates if x.plain_name not in _SELDOM_AN_END][:2]
    named = {x.family: ends for x, ends in pairs.items() if set(ends) == set(first_two)}
    named |= {x.family: ends for x, ends in reversed(pairs.items()) if x.is_explicit}
    ends = next(iter(named.values())) if named else _by_values(candidates)
    if ends is None or names.SOURCE_AND_TARGET in named:
        return named.get(names.SOURCE_AND_TARGET)
    is_explicit = any(pair.is_explicit for pair in pairs)
    may_describe = not is_explicit and _may_be_attributes(ends, candidates)
    # With two or more other columns, "from" and "to" may be a time interval.
    are_times = len(columns) > 3 and all(x.holds_dates or x.may_hold_times for x in ends)
    splits_a_pair = any(len(set(ends) & set(pair)) == 1 for pair in pairs.values())
    is_doubtful = (len(named) > 1 or are_times) if named else (splits_a_pair or _lists_nodes(*ends))
    return None if is_doubtful or may_describe else ends


def _may_be_attributes(ends: Ends, columns: list[Column]) -> bool:
    """Whether the pair may be attributes of two other columns, as classes are of pupils.

    That is so if its rows repeat, and two other columns have more distinct labels.
    """
    own = sorted(len(x.labels) for x in ends)
    others = sorted(len(x.labels) for x in columns if x not in ends and not x.may_hold_times)
    repeats = len(set(zip(ends[0].cells, ends[1].cells, strict=True))) < len(ends[0].cells)
    return repeats and len(others) > 1 and others[-2] > own[0] and others[-1] >= own[1]


def _n_labels(ends: Ends) -> int:
    return len(ends[0].labels | ends[1].labels)


def _lists_nodes(one: Column, other: Column) -> bool:
    """Whether the columns list nodes, such as ids and names: no label is in two rows."""
    n_rows = len(one.cells)
    is_one_to_one = one.name is not None and _n_labels((one, other)) == 2 * n_rows < SAMPLE_ROWS
    return n_rows >= MIN_EVIDENCE_ROWS and (is_one_to_one or one.cells == other.cells)


def _candidates(columns: list[Column]) -> list[Column]:
    """Return the columns that may hold nodes.

    Times and row numbers never do. Dates and fractions do only if the first two columns share some.
    """
    unnamed = [x for x in columns if x.labels and x.plain_name not in names.TIMES_AND_ROWS]
    possible = [x for x in unnamed if not (x.holds_dates or x.has_fractions)]
    if len(possible) < 2 <= len(unnamed) and unnamed[0].overlap(unnamed[1]):
        # Labels such as 1.1 and 1.2, but not nodes beside their weights.
        return unnamed[:2] if unnamed[0] not in possible else []
    return possible


def _by_values(candidates: list[Column]) -> Ends | None:
    """Return the two columns that share far more labels than any other two, or None."""
    if not 2 <= len(candidates) <= _MAX_CANDIDATES:
        return None
    candidates = [x for x in candidates if not _is_relation(x, candidates)]
    first, second, *others = candidates
    if not others:
        return first, second
    alike = [pair for pair in combinations(candidates, 2) if _share_labels(*pair)]
    if not alike:
        # The ends of trees and two-mode data share few labels, and are usually text before numbers.
        are_text = not (first.is_numeric or second.is_numeric)
        return (first, second) if are_text and all(x.is_numeric for x in others) else None
    best, *rivals = sorted(alike, key=lambda pair: -pair[0].n_shared(pair[1]))
    if any(2 * one.n_shared(other) >= best[0].n_shared(best[1]) for one, other in rivals):
        return None
    passed = [x for x in candidates if x.position < best[1].position and x not in best]
    return best if all(_can_skip(column, best) for column in passed) else None


def _is_relation(column: Column, columns: list[Column]) -> bool:
    """Whether a column is a few words beside two that share labels, as in "work ana bo"."""
    others = [x for x in columns if x is not column]
    if len(others) < 2 or not column.holds_categories or any(map(column.overlap, others)):
        return False
    one, other = others[:2]
    return one.overlap(other) > 0 and len(column.labels) <= min(len(one.labels), len(other.labels))


def _share_labels(one: Column, other: Column) -> bool:
    """Whether two columns draw on the same labels, as the ends of edges do."""
    if not (one.is_numeric and other.is_numeric):
        return one.overlap(other) > 0
    # Any two columns of small numbers overlap, but source and target are seldom equal in a row.
    has_evidence = len(one.cells) >= MIN_EVIDENCE_ROWS
    return has_evidence and one.overlap(other) >= _MIN_OVERLAP and one.seldom_equals(other)


def _can_skip(column: Column, ends: Ends) -> bool:
    """Whether an earlier column can be skipped in favour of these two."""
    is_rival = any(map(column.overlap, ends)) and ends[0].n_shared(ends[1]) < MIN_EVIDENCE_LABELS
    return not is_rival and (column.rises or len(column.labels) < _n_labels(ends))


def _contradicts_usual_order(first: Column, second: Column, third: Column) -> bool:
    """Whether the values contradict the usual order of unnamed numbers: source, target, weight."""
    rivals, later_are_alike = [(first, third), (second, third)], _share_labels(second, third)
    is_varied = len(third.labels) >= MIN_EVIDENCE_LABELS
    # Weights hardly ever link the nodes of another column into exactly one tree.
    if is_varied and any(map(_is_tree, rivals)) and not _is_tree((first, second)):
        return True
    if first.counts_rows and len(second.labels - first.labels) <= 1:  # Children and their parents.
        return later_are_alike and second.n_shared(third) >= MIN_EVIDENCE_LABELS
    orders_rows = first.may_hold_times or (first.counts_rows and is_varied)
    # The first rows of a sorted file have few sources.
    ends = [second] if first.is_sorted and not later_are_alike else [first, second]
    shares_more = max(map(third.overlap, ends)) >= max(_MIN_OVERLAP, 2 * first.overlap(second))
    is_simple = any(_share_labels(*x) and not _n_loops_and_repeats(*x) for x in rivals)
    is_simpler = is_simple and _n_loops_and_repeats(first, second) >= MIN_EVIDENCE_ROWS
    # Weights and layers have far fewer values than nodes do, and repeat each of them often.
    few = min(MIN_EVIDENCE_LABELS, len(third.labels) / 2, len(third.cells) / MIN_EVIDENCE_ROWS)
    return orders_rows or shares_more or is_simpler or any(len(x.labels) < few for x in ends)


def _is_tree(ends: Ends) -> bool:
    if _n_labels(ends) != len(ends[0].cells) + 1:
        return False
    import networkx

    return bool(networkx.is_tree(networkx.Graph(zip(ends[0].cells, ends[1].cells, strict=True))))


def _n_loops_and_repeats(one: Column, other: Column) -> int:
    pairs = set(zip(one.cells, other.cells, strict=True))
    return len(one.cells) - sum(source != target for source, target in pairs)
