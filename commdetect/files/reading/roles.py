"""Decides which columns of an edge list hold the two ends, the weight and the layer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from ...base.errors import OptionError, suggest
from ...data.convert import DEFAULT_WEIGHT
from . import headers
from .cells import Table
from .numbers import MISSING, is_number
from .source import option, quoted

DEFAULT_LAYER = "layer"
_ROLES = ("source", "target", "weight", "layer")
_UNIT = re.compile(r"(?<=\w) *[(\[].*[)\]]$")  # As in "Weight (calls)".
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|\d\d?:\d\d(:[\d.]+)?")
# Years, dates as 20240131, and Unix times from 1980 on in seconds down to nanoseconds.
_TIME = re.compile(
    r"(19|20)\d\d((0\d|1[012])[0-3]\d(\d{6})?)?|"
    r"([3-9]\d{8}|[12]\d{9})(\d{3}){0,3}(\.\d+)?"
)
# A column of nothing but such numbers is weights in a large unit.
_ROUND = re.compile(r"\d{1,3}0{7,}(\.0*)?")


@dataclass(frozen=True)
class Roles:
    """Column positions."""

    width: int
    source: int
    target: int
    weight: int | None = None
    layer: int | None = None

    def spelt(self) -> str:
        """Return the roles as ``columns=`` takes them."""
        at = {getattr(self, role): role for role in _ROLES}
        return ",".join(at.get(column, "-") for column in range(self.width))


def choose_roles(
    table: Table,
    names: list[str] | None,
    columns: str | Sequence[str] | None,
    weight: str | None,
    layer: str | None,
) -> Roles:
    """Follow ``columns``, else the header, else what the first rows hold."""
    if columns is not None:
        roles = _stated(columns, len(names) if names else table.usual_width())
    elif names is not None:
        roles = _named(table, names, weight, layer)
    else:
        for name, value in (("weight", weight), ("layer", layer)):
            if value not in (None, name):
                _ask(
                    table,
                    f"{name}={value!r}, but no header names the columns.",
                    f"source,target,{name}",
                )
        roles = _guessed(table, weighted=weight is not None)
    roles = roles if weight is not None else replace(roles, weight=None)
    return roles if layer is not None else replace(roles, layer=None)


def _stated(columns: str | Sequence[str], width: int) -> Roles:
    words = [
        w.strip().lower() for w in (columns.split(",") if isinstance(columns, str) else columns)
    ]
    used = [word for word in words if word not in ("-", "_", "")]
    if not {"source", "target"} <= set(used) <= set(_ROLES) or len(set(used)) < len(used):
        raise OptionError(
            f"columns={columns!r} must give the role of each column from the left: source and "
            "target once each, weight and layer at most once, and - to skip one."
        )
    return Roles(max(width, len(words)), **{word: words.index(word) for word in used})


def _named(table: Table, names: list[str], weight: str | None, layer: str | None) -> Roles:
    def column(role: str, name: str | None, usual: Sequence[str]) -> int | None:
        if name in (None, DEFAULT_WEIGHT if role == "weight" else DEFAULT_LAYER):
            return headers.find([_UNIT.sub("", name) for name in names], usual)
        assert name is not None
        at = names.index(name) if name in names else headers.find(names, [headers.plain(name)])
        if at is None:
            raise table.source.error(f"{role}={name!r} names no column. {suggest(name, names)}")
        return at

    layer_at = column("layer", layer, headers.LAYERS)
    weight_at = column("weight", weight, headers.WEIGHTS)
    if weight_at == layer_at:
        weight_at = None
    ends = headers.named_ends(names) or headers.possible_ends(names, (weight_at, layer_at))[:2]
    if len(ends) < 2:
        _ask(table, f"The header {names} names no source and target.", "source,target,weight")
    return Roles(len(names), ends[0], ends[1], weight_at, layer_at)


def _guessed(table: Table, weighted: bool) -> Roles:
    width = max(2, table.usual_width())
    rows = [row for row in table.head if row.width == width]
    columns = [[row.cells[at] for row in rows] for at in range(width)]
    if width == 2:
        fractions = [any(re.fullmatch(r"-?\d+[.,]\d*[1-9]", x) for x in cells) for cells in columns]
        if fractions == [False, True] and all(map(is_number, columns[1])):
            _ask(table, "The second column looks like weights, not nodes.", "source,target")
        return Roles(2, 0, 1)
    if columns[2][0].startswith("{"):
        return Roles(width, 0, 1, weight=2)

    left = [at for at in range(width) if at < 2 or not _all(_DATE, columns[at])]
    if len(left) == 4 and _are_times(columns[left[3]]):
        left.pop()
    layer = _layer_among([set(columns[at]) for at in left[:3]], len(rows)) if left[2:] else None
    if layer is not None:
        layer = left.pop(layer)
    source, target, *others = left
    roles = Roles(width, source, target, layer=layer)
    if len(others) > 1 or (others and not _mostly_numbers(columns[others[0]])):
        _ask(
            table,
            f"It has {width} columns, and no header to say what they hold.",
            "source,target,-",
        )
    if layer is None and others and _starts_with_numbered_layer(columns):
        _ask(table, "The first column may number layers.", "layer,source,target")
    if others and weighted and _are_times(columns[others[0]]):
        problem = f"Column {others[0] + 1} may hold times, such as {quoted(columns[others[0]][0])}"
        _weight_or_not(table, problem, roles, others[0])
    if others and weighted and width == 3 and _repeats_pairs(*columns):
        problem = "Pairs repeat with another whole number in column 3, which may be a layer or time"
        _weight_or_not(table, problem, roles, 2)
    return replace(roles, weight=others[0]) if others else roles


def _all(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return all(map(pattern.fullmatch, cells))


def _are_times(cells: list[str]) -> bool:
    return _all(_TIME, cells) and not _all(_ROUND, cells)


def _mostly_numbers(cells: Sequence[str] | set[str]) -> bool:
    return 2 * sum(is_number(cell) or cell.lower() in MISSING for cell in cells) >= len(cells)


def _layer_among(columns: list[set[str]], n_rows: int) -> int | None:
    """Find the one column of a few words that the two others, which share labels, never use."""
    found = []
    for at, words in enumerate(columns):
        first, second = (column for other, column in enumerate(columns) if other != at)
        if any(map(is_number, words)) or words & (first | second) or not first & second:
            continue
        # In "ann 12 3", a rating of item 12, the ratings are fewer than the people.
        ratings = at < 2 and _mostly_numbers(second) and len(second) < len(words)
        if len(words) <= max(3, n_rows / 4) and not ratings and not _mostly_numbers(words):
            found.append(at)
    return found[0] if len(found) == 1 else None


def _starts_with_numbered_layer(columns: list[list[str]]) -> bool:
    first, second, third = map(set, columns[:3])
    few = len(columns[0]) >= 10 and 3 * len(first) <= min(len(second), len(third))
    return few and 2 * len(second & third) > len(second | third)


def _repeats_pairs(sources: list[str], targets: list[str], thirds: list[str]) -> bool:
    pairs = len(set(zip(sources, targets, strict=True)))
    repeats = len(set(zip(sources, targets, thirds, strict=True))) - pairs
    return repeats >= max(3, pairs / 20) and all(map(str.isdigit, thirds))


def _weight_or_not(table: Table, problem: str, roles: Roles, column: int) -> NoReturn:
    raise table.source.error(
        f"{problem}. Pass {option('columns', roles.spelt())} to skip it, or write weight or layer "
        "in place of the -.",
        table.head[0].line,
    )


def _ask(table: Table, problem: str, example: str) -> NoReturn:
    raise table.source.error(
        f"{problem} Give each column's role (source, target, weight, layer, or - to skip it), "
        f"as in {option('columns', example)}.",
        table.head[0].line if table.head else None,
    )
